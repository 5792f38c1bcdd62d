/* The input sections that go to fast SRAM. `mprofiler --place fast > fast.ld` chooses them. */
