#!/usr/bin/env bats
# The longest time with interrupts masked: mprofiler --interrupts, and the budget.
load ../helpers

# record MAIN: the code may call these functions. Each instruction takes a cycle.
record() {
	assemble app.elf - -g -Wa,-g <<-END
		.macro function name, sr
		.type \\name, @function
		\\name: l.ori r3, r0, \\sr; l.mtspr r0, r3, 17; l.jr r9; l.nop
		.size \\name, . - \\name
		.endm
		.macro call name; l.jal \\name; l.nop; .endm
		.macro pass cycles; .rept \\cycles; l.nop; .endr; .endm
		.org 0x100
		l.j main; l.nop
		.org 0x500
		tick: l.mtspr r0, r0, 0x5000; pass 48; l.rfe
		.org 0x1000
		function enable, 0x8007; function disable, 0x8001; function only_tick, 0x8003
		main: $1
		l.ori r3, r0, 0; l.nop 1
	END
	sim -q --timing=off --set pm.enabled=1 --profile=sim.mprofile app.elf
}

rows() {
	mprofiler --interrupts=masked --format json | jq -r "[.rows[] | \"$1\"] | join(\"; \")"
}

@test "the longest stretch is found without an interrupt, and start-up is left out" {
	record 'pass 900; call enable; call disable; pass 30; call enable; call disable; pass 100; call enable
		call disable; pass 70; call enable'
	[[ $(rows '\(.masked) \(.cycles) \(.begun_in) \(.begin_caller) \(.ended_in) \(.open)') == \
		'both 106 disable main enable false' ]]
	run -0 mprofiler --interrupts
	[[ ${lines[0]} == 'No interrupt or other exception was taken.' && ${lines[2]} == both*106* ]]
	[[ $output != *latency* ]]
	mprofiler --interrupts --format json | jq_strict '.rows == [] and .masked[0].cycles == 106'
	run -0 mprofiler --budget masked=106
	run -122 profiler --budget masked=105
	[[ $output == *'from disable'*'to enable'* ]]
	run -122 sim -q --timing=off --budget masked:tick=105 app.elf
}

@test "each kind counts once it has been enabled, and a handler masks too" {
	record 'call only_tick; l.movhi r3, 0x6000; l.ori r3, r3, 20; l.mtspr r0, r3, 0x5000; pass 500'
	[[ $(rows '\(.masked) \(.cycles) \(.begun_in) \(.ended_in)') == 'tick 50 tick tick' ]]
	refuses 'enabled no interrupt' mprofiler --budget masked:external=1e9
	record 'call enable; call only_tick; pass 200; call disable; pass 10; call enable'
	[[ $(rows '\(.masked) \(.cycles)') == 'external 222; tick 16' ]]
	run -0 mprofiler --budget masked:tick=16
	run -122 mprofiler --budget masked=221
}

@test "a stretch that is still open counts, beside the longest that has ended" {
	record 'call enable; call disable; pass 30; call enable; call disable; pass 300'
	[[ $(rows '\(.cycles) \(.ended_in) \(.open)') == '304 (still masked) true; 36 enable false' ]]
	run -122 mprofiler --budget masked=303
	[[ $output == *'to the end'* ]]
}

@test "sleep does not count, since the request ends it" {
	record 'call enable; call disable; l.movhi r3, 0x6000; l.ori r3, r3, 9000; l.mtspr r0, r3, 0x5000
		l.ori r3, r0, 0x10; l.mtspr r0, r3, 0x4000; l.mtspr r0, r0, 0x5000; call enable'
	mprofiler --by kind --format json | jq_strict '.totals.idle > 8000'
	[[ $(rows '\(.cycles)') == 12 ]]
}

@test "the firmware's longest critical section is named by its own lines, and explains the worst wait" {
	sim -q -f "$FIRMWARE_BOARD" --mprofile "$FIRMWARE" </dev/null >/dev/null
	line_of() { grep -n "$1" "$SRCDIR/testsuite/firmware/journal.c" | head -n 1 | cut -d: -f1; }
	# shellcheck disable=SC2016 # jq's variables
	mprofiler --interrupts --format json | jq_strict --arg begin "journal.c:$(line_of interrupts_disable)" \
		--arg stop "journal.c:$(line_of interrupts_restore)" '([.rows[].max_latency] | max) as $wait |
		.masked[0] | [.begin_line, .end_line, .task] == [$begin, $stop, "analyser_stack"] and .cycles >= $wait'
}

@test "what cannot be measured is said, or refused" {
	record 'pass 10'
	run -0 mprofiler --interrupts
	[[ ${#lines[@]} == 2 && ${lines[1]} == 'No interrupt was masked after it had been enabled.' ]]
	refuses 'enabled no interrupt' mprofiler --budget masked=1e9
	refuses 'tick or external' mprofiler --budget masked:uart=1
	refuses "'masked' or nothing" mprofiler --interrupts=all
	old=$BATS_TEST_DIRNAME/recording/version2.mprofile
	mprofiler -f "$old" --interrupts | grep 'format 2 does not tell'
	refuses 'format 2' mprofiler -f "$old" --budget masked=1e9
}
