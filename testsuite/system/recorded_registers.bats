#!/usr/bin/env bats
# r1 in a recording: however it is set, on both engines, and when something else changes it.
load ../helpers

# Runs 1000 rounds with a frame of 16 bytes below 0x8000.
rounds() {
	assemble app.elf <<-'END'
		.org 0x100
		l.ori r1, r0, 0x8000
		l.ori r4, r0, 1000
	round:	l.addi r1, r1, -16
		l.addi r4, r4, -1
		l.sfeqi r4, 0
		l.bnf round
		 l.addi r1, r1, 16
		l.nop 12
	END
}

# stacks_are JSON: the top and depth of each stack.
stacks_are() {
	mprofiler --stacks --format=json | jq -c '[.rows[] | [.top, .depth]]' | diff - <(echo "$1")
}

@test "both engines record arrays of variable length, alloca and frame pointers alike" {
	for level in -O0 -O2; do
		or1k-elf-gcc $level -ffreestanding -nostdlib -o app.elf \
			"$SRCDIR"/testsuite/guests/objects/{start.S,variable.c} -lgcc \
			-Wl,--section-start=.vectors=0,-Ttext=0x1000,-Tdata=0x3000,-e,0x100,-N,--no-warn-rwx-segments
		for timing in off mor1kx; do
			for engine in translator interpreter; do
				sim -q --timing=$timing --engine=$engine --{mprofile=$engine.m,profile=$engine.p} app.elf
			done
			cmp translator.m interpreter.m
			cmp translator.p interpreter.p
		done
	done
}

@test "a value that r1 has for one instruction counts, in a delay slot too" {
	assemble app.elf <<-'END'
		.org 0x100
		l.ori r1, r0, 0x8000
		l.ori r4, r0, 1000
	round:	l.addi r1, r1, -4
		l.sub r1, r1, r4
		l.add r1, r1, r4
		l.addi r4, r4, -4
		l.sfeqi r4, 0
		l.bnf round
		 l.ori r1, r0, 0x8000
		l.nop 12
	END
	sim -q --mprofile app.elf
	stacks_are '[["0x00008000",1004]]'
}

@test "a run that is restored starts with the snapshot's r1" {
	rounds
	run -123 sim -q --max-instructions=1002 --save=snapshot app.elf
	sim -q --restore=snapshot --mprofile app.elf
	stacks_are '[["0x00008000",16]]'
}

@test "r1 follows a debugger that sets it, and that goes back to before" {
	rounds
	# shellcheck disable=SC2016 # the console's registers
	printf '%s\n' 'stepi 1002' 'set $r1 = 0x20000' 'stepi 500' quit | sim -q -i --mprofile app.elf
	stacks_are '[["0x00008000",16],["0x00020000",16]]'
	# Back into a round, where r1 is 16 lower than at the end of one.
	printf '%s\n' 'stepi 1002' 'reverse-stepi 3' continue | sim -q -i --mprofile app.elf
	stacks_are '[["0x00008000",16]]'
}
