#!/usr/bin/env bats
# Programs that outgrow what the translator keeps.
load ../helpers

# write_program BLOCKS LAPS: each lap runs a hot loop that misses the D-cache, and then each block
# once. A block loads from a random place, and branches on what it drew.
write_program() {
	assemble large.elf - -DBLOCKS="$1" -DLAPS="$2" <<-'END'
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
			large.elf >$engine
		jq 'del(.engine, .seconds)' stats.json >>$engine
	done
	grep -q '^report(0x' translator
	diff interpreter translator
}

@test "a full translation cache is flushed, and the run goes on" {
	write_program 140000 2
	engines_agree --timing=off
	engines_agree --timing=mor1kx
}

@test "a full timing memo is forgotten, and the run goes on" {
	write_program 40000 12
	engines_agree --timing=mor1kx
}
