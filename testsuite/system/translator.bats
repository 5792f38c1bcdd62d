#!/usr/bin/env bats
# What the engines do only in long runs and large programs, against stepping.
load ../helpers

# write_large_program BLOCKS LAPS: each lap runs a hot loop that misses the D-cache, and then each block
# once. A block loads from a random place, and branches on what it drew.
write_large_program() {
	assemble program.elf - -DBLOCKS="$1" -DLAPS="$2" <<-'END'
		.macro draw
		l.mul r3, r3, r4
		l.addi r3, r3, 1
		l.srli r6, r3, 17
		l.lbz r7, 0(r6)
		l.add r11, r11, r7
		.endm

		.org 0x100
		l.ori r3, r0, 0x8019
		l.mtspr r0, r3, 17
		l.ori r4, r0, 0x6255
		l.ori r5, r0, LAPS
		lap: l.ori r8, r0, 5000
		hot: draw
		l.sfnei r8, 0
		l.bf hot
		l.addi r8, r8, -1
		.rept BLOCKS
		draw
		l.sfltsi r3, 0
		l.bf . + 8
		l.sw 0x80(r0), r11
		.endr
		l.sfnei r5, 1
		l.bf lap
		l.addi r5, r5, -1
		l.ori r3, r11, 0
		l.nop 2
		l.ori r3, r0, 0
		l.nop 1
	END
}

# results SIM-ARGUMENT...: what the program reports, and the run's figures.
results() {
	sim -q -f "$SRCDIR/testsuite/timing/b.cfg" --stats=stats.json "$@" program.elf
	jq 'del(.engine, .seconds)' stats.json
}

# engines_match_steps SIM-ARGUMENT...
engines_match_steps() {
	local engine

	results "${STEPPED[@]}" "$@" >stepped
	grep -q '^report(0x' stepped
	for engine in interpreter translator; do
		results --engine=$engine "$@" >$engine
		diff stepped $engine
	done
}

@test "a full translation cache is flushed, and the run goes on" {
	write_large_program 140000 2
	engines_match_steps --timing=off
	engines_match_steps --timing=mor1kx
}

@test "a full timing memo is forgotten, and the run goes on" {
	write_large_program 40000 12
	engines_match_steps --timing=mor1kx
}

# A load, and then a load or a store: in one line, in one set, or anywhere, with branches that follow the addresses.
write_crowded_program() {
	assemble program.elf <<-'END'
		.org 0x100
		l.ori r3, r0, 0x8019
		l.mtspr r0, r3, 17
		l.ori r4, r0, 0x6255
		l.ori r5, r0, 1500
		lap:
		.irp stores, 0, 1
		.irp apart, 0x18, 0x300, 0x3c0
		l.mul r3, r3, r4
		l.addi r3, r3, 1
		l.srli r6, r3, 22
		l.srli r8, r3, 14
		l.andi r6, r6, 0x340
		l.andi r8, r8, \apart
		l.xor r8, r8, r6
		l.lwz r7, 0x4000(r6)
		.if \stores
		l.sw 0x4000(r8), r3
		.else
		l.lwz r9, 0x4000(r8)
		.endif
		l.sfltsi r3, 0
		l.bf 1f
		l.add r11, r11, r7
		l.sw 0x4000(r8), r3
		1:
		.endr
		.endr
		/* A TLB register, or one of another unit. */
		l.andi r10, r3, 0x4001
		l.mtspr r10, r0, 0xa00
		l.sfnei r5, 1
		l.bf lap
		l.addi r5, r5, -1
		l.ori r3, r11, 0
		l.nop 2
		l.ori r3, r0, 0
		l.nop 1
	END
}

@test "misses and hits in the older way are timed as when stepped" {
	local ways sets

	write_crowded_program
	for ways in 1 2 4; do
		for sets in 2 64; do
			engines_match_steps --set={ic,dc}.nways=$ways --set=ic.nsets=$sets --set=dc.nsets=8 \
				--set=memory.delayw=1
		done
	done
}

# Sums TTCR while the timer restarts, stops at its period, stands still and runs on.
@test "a polled timer reads as when stepped, also where it wraps or stops" {
	local timing

	assemble program.elf <<-'END'
		.org 0x100
		l.ori r3, r0, 0x8019
		l.mtspr r0, r3, 17
		.irp ttmr, 0x40000e11, 0x80002345, 0x00000100, 0xc0000100
		l.mtspr r0, r0, 0x5001
		l.movhi r3, hi(\ttmr)
		l.ori r3, r3, lo(\ttmr)
		l.mtspr r0, r3, 0x5000
		l.ori r5, r0, 4000
		1: l.slli r6, r5, 3
		l.lwz r7, 0x4000(r6)
		l.mfspr r8, r0, 0x5001
		l.add r11, r11, r8
		l.sfnei r5, 1
		l.bf 1b
		l.addi r5, r5, -1
		.endr
		l.ori r3, r11, 0
		l.nop 2
		l.ori r3, r0, 0
		l.nop 1
	END
	for timing in off flat mor1kx; do
		engines_match_steps --timing=$timing
	done
}

@test "a block longer than a translation is cut anywhere, also by a fault" {
	assemble program.elf <<-'END'
		.org 0x100
		l.j start
		l.ori r5, r0, 3000
		.org 0x600
		l.mfspr r8, r0, 64
		l.add r11, r11, r8
		l.mfspr r8, r0, 32
		l.addi r8, r8, 4
		l.mtspr r0, r8, 32
		l.rfe
		start: l.ori r4, r0, 0x6255
		.rept 100
		l.mul r3, r3, r4
		l.addi r3, r3, -1
		l.srli r6, r3, 24
		l.sfeqi r6, 0
		l.cmov r6, r4, r0
		l.lwz r7, 0x100(r6)
		l.addc r11, r11, r7
		.endr
		l.sfnei r5, 1
		l.bf start
		l.addi r5, r5, -1
		l.ori r3, r11, 0
		l.nop 2
		l.ori r3, r0, 0
		l.nop 1
	END
	engines_match_steps --timing=off
}
