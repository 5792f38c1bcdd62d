/* The memories are those of board.cfg. */
MEMORY {
	flash (rx) : ORIGIN = 0x00000000, LENGTH = 256K
	sram (rwx) : ORIGIN = 0x01000000, LENGTH = 128K
	fast (rwx) : ORIGIN = 0x02000000, LENGTH = 8K
}

ENTRY(_start)

SECTIONS {
	.vectors : { KEEP(*(.vectors)) *(.boot) } > flash

	/* An input section goes to the first pattern that matches it, so this precedes the rest. */
	.fast : ALIGN(4) {
		fast_start = .;
		KEEP(*(.fast_anchor))
		INCLUDE fast.ld
		. = ALIGN(4);
		fast_end = .;
	} > fast AT > flash
	fast_image = LOADADDR(.fast);

	/* At a fixed address, so that the size of .fast's image does not move the code. */
	.text 0x4000 : { *(.text .text.*) } > flash
	.rodata : { *(.rodata .rodata.*) } > flash

	.data : ALIGN(4) {
		data_start = .;
		*(.data .data.*)
		. = ALIGN(4);
		data_end = .;
	} > sram AT > flash
	data_image = LOADADDR(.data);

	.bss (NOLOAD) : ALIGN(4) {
		bss_start = .;
		*(.bss .bss.* COMMON)
		. = ALIGN(4);
		bss_end = .;
	} > sram AT > sram

	.heap (NOLOAD) : ALIGN(8) {
		heap_start = .;
		. += 16K;
		heap_end = .;
	} > sram

	/* Not cleared with .bss: the start-up code is already running on one of them. */
	.stacks (NOLOAD) : ALIGN(8) { *(.stacks) } > sram
}
