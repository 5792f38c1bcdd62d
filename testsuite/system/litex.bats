# LiteX's csr.json as a board, and the models of its cores.
# shellcheck disable=SC2154 # run sets stderr
load ../helpers
load machine
load boards

# soc WIDTH [FILTER]: csr.json is an invented SoC with CSRs of that many bits, changed by the filter.
soc() {
	jq -n --argjson width "$1" -f "$SRCDIR/testsuite/system/boards/litex.jq" | jq "${2:-.}" >csr.json
}

# csr NAME: the address of a CSR's last word, which has its low bits.
csr() {
	jq ".csr_registers.$1 | .addr + 4 * (.size - 1)" csr.json
}

# set_csr NAME VALUE: steps for `prober` that write all of a CSR's words.
set_csr() {
	jq -r --argjson value "$2" ".constants.config_csr_data_width as \$width | .csr_registers.$1 |
		range(.size) as \$i | \"put32 \(.addr + 4 * \$i), \(\$value / pow(2; \$width * (.size - 1 - \$i)) | floor)\"" csr.json
}

# await_csr NAME VALUE: steps that poll until the CSR has the value.
await_csr() {
	printf '%s\n' "li r4, $(csr "$1")" '9: l.lwz r3, 0(r4)' "l.sfnei r3, $2" 'l.bf 9b' l.nop
}

@test "the SoC's processor, memories and blocks come from csr.json" {
	soc 32
	prober p "get32 $(csr ctrl_scratch)" 'get32 0xe0000800' 'get32 0xe0000804' 'get32 0xe0000810' \
		"put32 $(csr leds_out), 5" "get32 $(csr leds_out)" "put32 $(csr switches_in), 5" \
		"get32 $(csr switches_in)" 'put32 0x2000, 1' 'get32 0x2000' 'put32 0x40000000, 9' 'get32 0x40000000'
	[ "$(reported --board=csr.json --log-devices=log p.elf)" = '12345678 44 65 0 5 0 0 9' ]
	grep -q ' leds.OUT ' log
	run -0 --separate-stderr sim --board=csr.json --dump-config
	[[ $stderr == *'banks of registers: '*sdram* && $stderr == *leds* && $stderr != *uart* ]]
	[[ $output == *'clkcycle = 10000ps'* && $output != *'section dmmu'* ]]
	soc 32 '.constants |= del(.config_cpu_variant_standard) + { "config_cpu_variant_linux+fpu": null }'
	run -0 sim -q --board=csr.json --dump-config
	[[ $output == *'hardfloat = 1'*'section dmmu'* ]]
}

@test "with 8-bit CSRs a register is several words, in either order" {
	local base=0xe0000004
	soc 8
	prober p "get32 $base" "get32 $base+12" "put32 $base+4, 0x1ab" "get32 $base+4" "get8 $base+7"
	[ "$(reported --board=csr.json --log-devices=log p.elf)" = '12 78 ab ab' ]
	grep -q ' litex_ctrl.SCRATCH3 ' log
	soc 8 '.constants.config_csr_ordering_little = null'
	[ "$(reported --board=csr.json p.elf)" = '78 12 ab ab' ]
}

@test "an 8-bit CSR answers in any byte of its word, in models and in banks" {
	local base=0xe0000004 leds switches
	soc 8
	leds=$(csr leds_out)
	prober p "get8 $base" "get16 $base" "put8 $base+4, 0xab" "get8 $base+5" 'get8 0xe0000800' \
		"put8 $leds, 5" "get8 $leds" "get32 $leds" "put32 $leds, 6" "get8 $leds+2"
	[ "$(reported --board=csr.json p.elf)" = '12 12 ab 44 5 5 6' ]
	echo "<device><peripherals><peripheral><name>LEDS</name><baseAddress>$leds</baseAddress><registers>
		<register><name>OUT</name><addressOffset>0</addressOffset><size>8</size></register>
		</registers></peripheral></peripherals></device>" >csr.svd
	[ "$(reported --board=csr.json --svd=csr.svd p.elf)" = '12 12 ab 44 5 5 6' ]
	switches=$(csr switches_in)
	prober q "li r4, $switches" '1: l.lbz r3, 0(r4)' 'l.andi r3, r3, 2' 'l.sfeqi r3, 0' 'l.bf 1b' l.nop
	run -121 sim -q --board=csr.json q.elf
	echo "${lines[-1]}" >more.cfg
	sim -q --board=csr.json -f more.cfg q.elf
}

@test "a raw binary goes where the SoC starts" {
	soc 32 '.memories.rom.base = 268435456 | .constants.config_cpu_reset_addr = 268435456'
	printf '\xa8\x60\0\7\x15\0\0\x0c' >bios.bin # exits with 7
	run -7 sim -q --board=csr.json bios.bin
	run -7 sim -q --board=ar100 bios.bin
	run -7 sim -q --board=csr.json --load-address=0x40000000 --set cpu.reset_address=0x40000000 bios.bin
}

# low_memory LAYOUT DEED: runs that part of low_memory.c under --check, after the program has used
# the addresses from 0 as a BIOS does. They are its `rom`, or a `ram` that holds none of it.
low_memory() {
	local link=-Ttext=0,-Tbss=0x10000000

	soc 32 '.memories.sram.base = 268435456 | .constants.config_cpu_reset_addr = 0'
	if [[ $1 == ram ]]; then
		link=-Ttext=0x20000000,-Tbss=0x10000000
		soc 32 '.memories.sram.base = 268435456 | .memories.main_ram.base = 0 |
			.memories.rom.base = 536870912 | .constants.config_cpu_reset_addr = 536870912'
	fi
	or1k-elf-gcc -g "${OPTIMISE:--O2}" -nostdlib -fno-toplevel-reorder -fno-delete-null-pointer-checks \
		"-Wl,$link" "-D${1^^}" "-DDEED=$2" "$SRCDIR/testsuite/system/boards/low_memory.c" -o low.elf
	sim -q --board=csr.json --check --max-cycles=1e7 "${@:3}" low.elf
}

@test "a program may checksum its ROM at 0, test and load a RAM at 0, and restart, under --check" {
	local case
	for case in 'rom nothing' 'rom restart' 'rom read_table' 'ram nothing' 'ram load_and_run'; do
		for OPTIMISE in -O0 -O2; do
			# shellcheck disable=SC2086 # two arguments
			run -0 low_memory $case
			[ -z "$output" ]
		done
	done
}

@test "null pointers are found in such a program, and a short walk from 0 is a note" {
	local layout
	for layout in rom ram; do
		run -122 low_memory $layout read_member
		[[ $output == *'error: null-pointer: 4-byte read'*' 0x00000008'*'#0 '*' in read_member'* ]]
		run -122 low_memory $layout write_member --engine=interpreter
		[[ $output == *'error: null-pointer: 4-byte write'*' 0x00000004'*'#0 '*' in write_member'* ]]
		run -122 low_memory $layout read_then_work
		[[ $output == *'error: null-pointer: 4-byte read'*'#0 '*' in read_member'* ]]
		run -122 low_memory $layout call_null --set ic.enabled=1
		[[ $output == *'error: null-pointer: jump through a null pointer'*' in call_null'* ]]
		run -0 low_memory $layout short_walk
		[[ $output == *'note: null-pointer: 1-byte read through what may be'*' in sum'* ]]
	done
}

@test "the UART echoes its input at its baud rate, whichever way a character is taken" {
	local width take
	for width in 8 32; do
		for take in ev_pending rxtx; do
			soc $width "if \"$take\" == \"rxtx\" then .constants.config_uart_rx_fifo_rx_we = 1 else . end"
			prober p 'li r10, 40' '1:' "$(await_csr uart_rxempty 0)" "li r4, $(csr uart_rxtx)" \
				'l.lwz r6, 0(r4)' "put32 $(csr uart_ev_pending), 2" "$(await_csr uart_txfull 0)" \
				"li r4, $(csr uart_rxtx)" 'l.sw 0(r4), r6' 'l.sfnei r10, 1' 'l.bf 1b' 'l.addi r10, r10, -1' \
				"$(await_csr uart_txempty 1)"
			seq 1000 1007 >input
			sim -q --board=csr.json --stats=s.json --check p.elf <input >output
			cmp output input
			holds s.json '.cycles > 41 * 8680 and .cycles < 42 * 8680'
		done
	done
}

@test "the UART's events are levels, or edges in an older SoC" {
	local pending
	soc 32
	pending=$(csr uart_ev_pending)
	prober p "get32 $pending" "put32 $pending, 1" "get32 $pending" "$(await_csr uart_rxempty 0)" \
		"put32 $(csr uart_ev_enable), 2" 'l.mfspr r3, r0, 0x4802' 'l.nop 2' "put32 $pending, 2" \
		'l.mfspr r3, r0, 0x4802' 'l.nop 2'
	printf x >input
	[ "$(reported --board=csr.json p.elf <input)" = '1 1 2 0' ]
	soc 32 'del(.cores)'
	[ "$(reported --board=csr.json p.elf <input)" = '0 0 2 0' ]
}

@test "scripts and --uart reach the SoC's UART" {
	soc 32
	prober p "put32 $(csr uart_rxtx), 0x3e" "$(await_csr uart_rxempty 0)" "get32 $(csr uart_rxtx)"
	[[ $(sim -q --board=csr.json --expect='>' --send=A p.elf) == '>report(0x00000041);' ]]
	printf B >input
	[ "$(reported --board=csr.json --uart=file:input,output p.elf)" = 42 ]
	[ "$(<output)" = '>' ]
}

@test "the timer counts cycles down, reloads and interrupts" {
	local width engine
	for width in 8 32; do
		soc $width
		prober p "$(set_csr timer0_load 70000)" "$(set_csr timer0_reload 99999)" \
			"put32 $(csr timer0_ev_pending), 1" "put32 $(csr timer0_ev_enable), 1" \
			"put32 $(csr timer0_update_value), 1" "get32 $(csr timer0_value)" "put32 $(csr timer0_en), 1" \
			"$(await_csr timer0_ev_pending 1)" 'l.mfspr r3, r0, 0x4802' 'l.nop 2' \
			"put32 $(csr timer0_ev_pending), 1" "$(await_csr timer0_ev_pending 1)"
		for engine in translator interpreter; do
			[[ $(reported --board=csr.json --timing=off --engine=$engine --stats=s.json p.elf) == *'70 4' ]]
			holds s.json '.cycles > 170000 and .cycles < 170150'
		done
	done
}

@test "a timer that has run out is a hang to wait for, with its register's name" {
	soc 32
	prober p "put32 $(csr timer0_ev_pending), 1" "$(await_csr timer0_ev_pending 1)"
	run -121 sim -q --board=csr.json p.elf
	[[ $output == *'polls litex_timer.EV_PENDING.ZERO'* ]]
}

@test "each phase of the SDRAM controller reads what it was given to write" {
	soc 8
	prober p "$(set_csr sdram_dfii_pi0_wrdata 4660)" "get32 $(csr sdram_dfii_pi0_rddata)" \
		"get32 $(csr sdram_dfii_pi0_rddata)-4"
	[ "$(reported --board=csr.json p.elf)" = '34 12' ]
}

@test "a DDR PHY shows what the BIOS needs to level it" {
	soc 8
	prober p "get32 $(csr sdram_dfii_pi0_rddata)" "get32 $(csr ddrphy_burstdet_seen)" \
		"get32 $(csr ddrphy_half_sys8x_taps)" "get32 $(csr ddrphy_half_sys8x_taps)-4"
	[ "$(reported --board=csr.json p.elf)" = 'ff ff 8 0' ]
}

@test "LiteEth sends back each frame that it receives, through its slots" {
	local width slot
	for width in 8 32; do
		soc $width
		for slot in 1 2 3; do
			printf '\x40\0\0\0' && printf "$slot%.0s" {1..64}
		done >frames
		prober p 'li r10, 3' '1:' "$(await_csr ethmac_sram_writer_ev_pending 1)" \
			"get32 $(csr ethmac_sram_writer_slot)" 'l.slli r6, r3, 11' 'li r7, 0x80000000' 'l.add r6, r6, r7' \
			"get32 $(csr ethmac_sram_writer_length)" "li r7, 0x80001800" \
			'2: l.lwz r5, 0(r6)' 'l.sw 0(r7), r5' 'l.addi r6, r6, 4' 'l.addi r3, r3, -4' 'l.sfnei r3, 0' \
			'l.bf 2b' 'l.addi r7, r7, 4' "put32 $(csr ethmac_sram_writer_ev_pending), 1" \
			"put32 $(csr ethmac_sram_reader_slot), 1" "$(set_csr ethmac_sram_reader_length 64)" \
			"put32 $(csr ethmac_sram_reader_start), 1" "$(await_csr ethmac_sram_reader_ev_pending 1)" \
			"put32 $(csr ethmac_sram_reader_ev_pending), 1" 'l.sfnei r10, 1' 'l.bf 1b' 'l.addi r10, r10, -1'
		rm -f sent
		[ "$(reported --board=csr.json --net=file --set liteeth.rxfile=frames --set liteeth.txfile=sent --check p.elf)" = '0 40 1 40 0 40' ]
		cmp frames sent
	done
}

@test "a prompt that also polls the network is said to wait for its UART" {
	soc 32
	local network=("li r4, $(csr ethmac_sram_writer_ev_pending)" '1: l.lwz r3, 0(r4)' 'l.sfnei r3, 0' 'l.bf 2f' l.nop)
	local again=('l.bf 1b' l.nop 2:)
	local interrupts=("put32 $(csr uart_ev_enable), 2" 'l.ori r3, r0, 2' 'l.mtspr r0, r3, 0x4800'
		'l.ori r3, r0, 0x8005' 'l.mtspr r0, r3, 17')
	prober polls "li r6, $(csr uart_rxempty)" "${network[@]}" 'l.lwz r3, 0(r6)' 'l.sfnei r3, 0' "${again[@]}"
	prober buffers "${interrupts[@]}" 'put32 0x40000000, 0' 'li r6, 0x40000000' "${network[@]}" 'l.lwz r3, 0(r6)' \
		'l.sfeqi r3, 0' "${again[@]}"
	for program in polls buffers; do
		run -121 sim -q --board=csr.json $program.elf </dev/null
		[[ $output == *'object: litex_uart'* && $output == *'of litex_uart has ended'* ]]
	done
	[[ $output == *'also polls liteeth.SRAM_WRITER_EV_PENDING'* ]]
	prober p "${interrupts[@]}" "$(await_csr ethmac_sram_writer_ev_pending 1)"
	run -121 sim -q --board=csr.json p.elf </dev/null
	[[ $output == *'the guest polls liteeth.SRAM_WRITER_EV_PENDING'* ]]
}

@test "the generated device tree has LiteX's nodes, and imports as the same devices" {
	soc 32 '.memories.rom.base = 268435456 | .memories.main_ram += { base: 0, size: 8388608 }'
	sim -q --board=csr.json --dump-dtb=first.dtb
	[ "$(fdtget first.dtb /ethernet@e0002800 reg-names)" = 'mac buffer' ]
	[ "$(fdtget -tx first.dtb /ethernet@e0002800 reg | cut -d' ' -f3-)" = '80000000 2000' ]
	run -0 sim -q --board=first.dtb --dump-config
	[[ $output == *'section litex_uart'*'section litex_ctrl'*'section liteeth'*'buffer = 0x80000000'* ]]
}

@test "the order of the file's keys makes no difference" {
	soc 32 '.csr_bases.aux = 3758112768 | .csr_registers += { aux_rxtx: { addr: 3758112768, size: 1 },
		aux_txfull: { addr: 3758112772, size: 1 } }'
	sim -q --board=csr.json --dump-config >first.cfg
	jq -S . csr.json >sorted.json
	sim -q --board=sorted.json --dump-config | cmp - first.cfg
	grep -A1 -m1 'section litex_uart' first.cfg | grep 0xe0001800
}

@test "a bad csr.json is refused with the cause" {
	local filter message
	while IFS=';' read -r filter message; do
		soc 32 "$filter"
		refuses "$message" sim --board=csr.json --dump-config
	done <<-'EOF'
		del(.memories);this is not LiteX's csr.json
		.constants |= del(.config_cpu_type_mor1kx) + { config_cpu_type_vexriscv: null };processor is vexriscv
		.csr_bases.uart = "0xe0001800";block uart: its base must be an integer
		.csr_registers.leds_out.size = 100000;leds_out has a bad addr or size
		.constants.uart_interrupt = 40;block uart: litex_uart.irq cannot be
		.constants.config_csr_data_width = 64;csr_width cannot be
		.memories.sram.size = -1;sram must be an integer
		del(.constants.config_clock_frequency);config_clock_frequency must be
	EOF
	soc 32
	head -n 20 csr.json >cut.json
	refuses 'cut.json:21: bad JSON' sim --board=cut.json --dump-config
	echo 'csr_base,uart,0xe0001800,,' >csr.csv
	refuses '--csr-json' sim --board=csr.csv --dump-config
}
