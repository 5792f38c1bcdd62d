#!/usr/bin/env bats
# What lies below the first-level caches, as users meet it. timing.bats holds its cycles to the RTL's.
# shellcheck disable=SC2016,SC2154 # jq's variables; run sets stderr
load ../helpers
load machine
load boards

TIMING=$SRCDIR/testsuite/timing

# With both caches on, `first` and `second` evict each other from the L2 of litex-sdram.cfg, and from its D-cache.
thrasher() {
	cat >thrash.S <<-'EOF'
		.org 0x100
		.global _start
		_start: l.ori r3, r0, 0x8019
		l.mtspr r0, r3, 17
		l.ori r6, r0, 100
		1: l.sw 0x2800(r0), r6
		l.lwz r3, 0x4800(r0)
		l.lwz r3, 0x2800(r0)
		l.lwz r3, 0x5400(r0)
		l.sfnei r6, 1
		l.bf 1b
		l.addi r6, r6, -1
		l.nop 1
		.macro object name, address
		.org \address
		.type \name, @object
		\name: .word 0
		.size \name, 4
		.endm
		object first, 0x2800
		object second, 0x4800
		object calm, 0x5400
	EOF
	or1k-elf-gcc -nostdlib -Wl,-Ttext=0 -o thrash.elf thrash.S
}

# cycles_of PROGRAM SYSTEM: the RTL's.
cycles_of() {
	awk -v program="workloads/$1" -v name="$2" '$1 == program && $2 == name { print $4 }' "$TIMING/systems.tsv"
}

# litex FILTER: csr.json is the measured SoC, as far as time goes.
litex() {
	jq -n --argjson width 32 -f "$SRCDIR/testsuite/system/boards/litex.jq" |
		jq '.memories |= { main_ram: { base: 0, size: 8388608 }, ethmac } |
			.constants |= del(.config_cpu_variant_standard) + { "config_cpu_variant_linux+fpu": null } | '"$1" >csr.json
}

@test "the variables that thrash the L2 are named, and the totals are those of --stats" {
	thrasher
	sim -q -f "$TIMING/litex-sdram.cfg" --mprofile --stats=stats.json thrash.elf
	mprofiler --by object --metrics l2misses,l2writebacks,rowmisses,ibus,dbus --format json >objects.json
	jq_strict '[.rows[] | select(.object | IN("first", "second", "calm")) | { (.object): [.l2misses, .l2writebacks] }] | add ==
		{ first: [101, 0], second: [100, 100], calm: [1, 0] }' objects.json
	jq_strict --slurpfile stats stats.json '$stats[0] as $s | .totals | [.l2misses, .l2writebacks, .rowmisses, .ibus, .dbus] ==
		[$s.il2misses + $s.dl2misses, $s.dl2writebacks, $s.irowmisses + $s.drowmisses, $s.causes.ibus, $s.causes.dbus] and
		.rowmisses > 200 and .ibus + .dbus > 0' objects.json
}

@test "the keys l2set, bank and row place an access" {
	thrasher
	sim -q -f "$TIMING/litex-sdram.cfg" --mprofile thrash.elf
	mprofiler --by object,l2set,bank,row --where 'kind == "read"' --format json >places.json
	jq_strict '[.rows[] | [.object, .l2set, .bank, .row]] | sort ==
		[["calm", 320, 2, 2], ["first", 128, 1, 1], ["second", 128, 1, 2]]' places.json
	sim -q -f "$TIMING/generic.cfg" --mprofile thrash.elf
	run -0 --separate-stderr mprofiler --by bank
	[[ $stderr == *'has no SDRAM'* ]]
}

@test "mor1kx-generic, or1200-generic and imported LiteX SoCs count as their RTL does" {
	sim -q --board=mor1kx-generic --stats=stats.json "$TIMING/workloads/tree.bin"
	[ "$(jq .cycles stats.json)" = "$(cycles_of tree generic)" ]
	sim -q --board=or1200-generic --stats=stats.json "$TIMING/workloads/tree.bin"
	[ "$(jq .cycles stats.json)" = "$(cycles_of tree or1200)" ]
	litex 'del(.csr_bases.sdram)'
	sim -q --board=csr.json --stats=stats.json "$TIMING/workloads/tree.bin" </dev/null
	[ "$(jq .cycles stats.json)" = "$(cycles_of tree litex-sram)" ]
	litex '.constants += { config_l2_size: 8192, config_platform_name: "sim", config_clock_frequency: 1000000 }'
	sim -q --board=csr.json --stats=stats.json "$TIMING/workloads/tree.bin" </dev/null
	jq_strict --argjson rtl "$(cycles_of tree litex-sdram)" '.cycles / $rtl - 1 | fabs < 0.001' stats.json
}

# copying SYSTEM CSR: the cycles of a fixed loop, after that value has gone to a channel that is to copy 1,000 words.
copying() {
	prober copy 'put32 0x9a000024, 1000' 'put32 0x9a000028, 0x10000' 'put32 0x9a000030, 0x20000' "put32 0x9a000020, $2" \
		'li r6, 2000' '9: l.sfnei r6, 0' 'l.bf 9b' 'l.addi r6, r6, -1'
	sim -q -f "$TIMING/$1.cfg" --set dma.baseaddr=0x9a000000 --stats=stats.json copy.elf
	jq .cycles stats.json
}

@test "DMA delays the processor on a shared bus only" {
	local delay=$(($(copying generic 0x19) - $(copying generic 0x18)))

	echo "$delay"
	((delay >= 2000 && delay < 12000))
	[ "$(copying b 0x19)" = "$(copying b 0x18)" ]
}

@test "a run that is saved and restored counts the same" {
	local system

	for system in litex-sdram generic A-default-bus; do
		sim -q -f "$TIMING/$system.cfg" --stats=whole.json "$TIMING/workloads/tree.bin"
		run -123 sim -q -f "$TIMING/$system.cfg" --max-instructions=400003 --save="$system.snapshot" "$TIMING/workloads/tree.bin"
		sim -q -f "$TIMING/$system.cfg" --restore="$system.snapshot" --stats=resumed.json "$TIMING/workloads/tree.bin"
		diff <(jq '.causes, .dl2misses, .drowmisses' whole.json) <(jq '.causes, .dl2misses, .drowmisses' resumed.json)
	done
}

@test "an impossible hierarchy is refused with its cause" {
	local system=(-f "$TIMING/litex-sdram.cfg" "$TIMING/workloads/tree.bin")

	refuses 'no memory is named "DRAM"' sim --set bus.memory=DRAM "${system[@]}"
	refuses 'would do little but refresh' sim --set sdram.trefi=100ns "${system[@]}"
	refuses 'sdram.trp is 1000 cycles' sim --set sdram.trp=10us "${system[@]}"
}

@test "a data sheet's refresh period, given for its interval, is refused with the true limit" {
	refuses 'from 1ps to 1ms' sim --set sdram.trefi=64ms -f "$TIMING/litex-sdram.cfg" "$TIMING/workloads/tree.bin"
}

@test "--verbose describes the L2 and the SDRAM, in cycles" {
	run -123 sim -V --max-instructions=1 -f "$TIMING/litex-sdram.cfg" "$TIMING/workloads/tree.bin"
	[[ $output == *'L2: 512 sets, 1-way, 16-byte lines'* ]]
	[[ $output == *'SDRAM: 4 banks, 2048-byte rows; in cycles, CL 2, tRP 2, tRCD 2, tRAS 5, tRFC 7, tREFI 782'* ]]
}
