# The csr.json of an invented SoC, with CSRs of $width bits. A CSR here is [name, bits, type].
def events($prefix; $bits): ["status", "pending", "enable"] | map([$prefix + "ev_" + ., $bits]);

[
  ["ctrl", [["reset", 2], ["scratch", 32], ["bus_errors", 32, "ro"]]],
  ["identifier_mem", []],
  ["timer0", [["load", 32], ["reload", 32], ["en", 1], ["update_value", 1], ["value", 32]] + events(""; 1)],
  ["uart", [["rxtx", 8], ["txfull", 1], ["rxempty", 1]] + events(""; 2) + [["txempty", 1], ["rxfull", 1]]],
  ["sdram", [["dfii_control", 4], ["dfii_pi0_wrdata", 32], ["dfii_pi0_rddata", 32, "ro"]]],
  ["ethmac",
    [["sram_writer_slot", 1], ["sram_writer_length", 11], ["sram_writer_errors", 32]] + events("sram_writer_"; 1)
    + [["sram_reader_start", 1], ["sram_reader_ready", 1], ["sram_reader_level", 2], ["sram_reader_slot", 1],
       ["sram_reader_length", 11]] + events("sram_reader_"; 1) + [["preamble_crc", 1], ["crc_errors", 32]]],
  ["leds", [["out", 4]]],
  ["switches", [["in", 4, "ro"]]],
  ["ddrphy", [["half_sys8x_taps", 9, "ro"], ["burstdet_seen", 2, "ro"]]]
]
| to_entries | map({ name: .value[0], csrs: .value[1], base: (3758096384 + 2048 * .key) })
| {
  csr_bases: map({ (.name): .base }) | add,
  csr_registers: map(.name as $block | foreach .csrs[] as $csr ({ next: .base };
      .size = ($csr[1] / $width | ceil) | .addr = .next | .next += 4 * .size;
      { ($block + "_" + $csr[0]): { addr, size, type: ($csr[2] // "rw") } })) | add,
  constants: {
    config_platform_name: "invented", config_identifier: "Demo", config_clock_frequency: 100000000,
    config_cpu_type_mor1kx: null, config_cpu_variant_standard: null, config_cpu_reset_addr: 256,
    config_csr_data_width: $width, uart_interrupt: 1, timer0_interrupt: 2, ethmac_interrupt: 3,
    ethmac_rx_slots: 2, ethmac_tx_slots: 2, ethmac_slot_size: 2048
  },
  memories: {
    rom: { base: 0, size: 65536, type: "cached" },
    sram: { base: 16777216, size: 8192, type: "cached" },
    main_ram: { base: 1073741824, size: 1048576, type: "cached" },
    ethmac: { base: 2147483648, size: 8192, type: "io+linker" },
    ethmac_rx: { base: 2147483648, size: 4096, type: "io" },
    ethmac_tx: { base: 2147487744, size: 4096, type: "io" },
    csr: { base: 3758096384, size: 65536, type: "io" }
  },
  cores: { uart: "UART" }
}
