#!/usr/bin/env bats
# What the translator does only in long runs and large programs, against the interpreter.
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

# engines_agree SIM-ARGUMENT...
engines_agree() {
	local engine

	for engine in interpreter translator; do
		sim -q -f "$SRCDIR/testsuite/timing/b.cfg" --engine=$engine --stats=stats.json "$@" \
			program.elf >$engine
		jq 'del(.engine, .seconds)' stats.json >>$engine
	done
	grep -q '^report(0x' translator
	diff interpreter translator
}

@test "a full translation cache is flushed, and the run goes on" {
	write_large_program 140000 2
	engines_agree --timing=off
	engines_agree --timing=mor1kx
}

@test "a full timing memo is forgotten, and the run goes on" {
	write_large_program 40000 12
	engines_agree --timing=mor1kx
}

# Pairs of loads in one line, in one set, or anywhere, with branches that follow the addresses.
write_crowded_program() {
	assemble program.elf <<-'END'
		.org 0x100
		l.ori r3, r0, 0x8019
		l.mtspr r0, r3, 17
		l.ori r4, r0, 0x6255
		l.ori r5, r0, 60000
		lap:
		.irp apart, 0x18, 0x300, 0x3c0
		l.mul r3, r3, r4
		l.addi r3, r3, 1
		l.srli r6, r3, 22
		l.srli r8, r3, 14
		l.andi r6, r6, 0x340
		l.andi r8, r8, \apart
		l.xor r8, r8, r6
		l.lwz r7, 0x4000(r6)
		l.lwz r9, 0x4000(r8)
		l.sfltsi r3, 0
		l.bf 1f
		l.add r11, r11, r7
		l.sw 0x4000(r8), r3
		1:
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

@test "misses and hits in the older way are timed alike once they are frequent" {
	local ways sets

	write_crowded_program
	for ways in 1 2 4; do
		for sets in 2 64; do
			engines_agree --set={ic,dc}.nways=$ways --set=ic.nsets=$sets --set=dc.nsets=8 \
				--set=memory.delayw=1
		done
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
	engines_agree --timing=off
}
