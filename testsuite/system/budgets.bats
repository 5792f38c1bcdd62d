# Budgets on the example firmware. Each is tried at the figure of another view, and just below.
load ../helpers

setup_file() {
	sim -q -f "$FIRMWARE_BOARD" --mprofile="$BATS_FILE_TMPDIR/run" --stats="$BATS_FILE_TMPDIR/s.json" \
		"$FIRMWARE" </dev/null >/dev/null
}

setup() {
	cd "$BATS_TEST_TMPDIR" && ln -s "$BATS_FILE_TMPDIR/run" sim.mprofile
}

firmware() {
	TMPDIR=$PWD sim -q -f "$FIRMWARE_BOARD" "$@" "$FIRMWARE" </dev/null
}

# is_tight BUDGET FIGURE
is_tight() {
	run -0 mprofiler --budget "$1=$2"
	run -122 profiler --budget "$1<=$(($2 - 1))"
	[[ $output == *exceeded* ]]
}

@test "cycles and instructions, of the run and of a function" {
	is_tight cycles "$(jq .cycles "$BATS_FILE_TMPDIR/s.json")"
	is_tight instructions "$(jq .instructions "$BATS_FILE_TMPDIR/s.json")"
	read -r cycles calls < <(profiler | awk '$NF == "sum_history" { print $3, $5 }')
	is_tight cycles:sum_history "$cycles"
	is_tight call:sum_history $(((cycles + calls - 1) / calls))
	run -0 mprofiler --budget cycles:print_finding=1s
	refuses inlined mprofiler --budget call:print_finding=1s
}

@test "stack depth and interrupt latency, of the worst and by name" {
	mprofiler --stacks --format json >stacks.json
	is_tight stack "$(jq '[.rows[].depth] | max' stacks.json)"
	is_tight stack:run_sampler "$(jq '.rows[] | select(.stack == "sampler_stack").depth' stacks.json)"
	mprofiler --interrupts --format json >interrupts.json
	is_tight latency:uart "$(jq '.rows[] | select(.interrupt == "uart").max_latency' interrupts.json)"
	run -122 mprofiler --budget latency=100us --format json
	jq_strict '.rows[0] | .limit == 5000 and (.where | startswith("tick in journal_append"))' <<<"$output"
}

@test "sim holds its own run to budgets, and against a baseline" {
	run -0 firmware --budget growth=0% --budget stack=1K --baseline sim.mprofile
	run -122 firmware --set dc.enabled=0 --budget growth:journal_append=1% --baseline sim.mprofile \
		--stats=s.json
	[[ $output == *'checksum 5eb19590'*exceeded* && $(jq .exit_status s.json) == 122 ]]
	[[ $(ls) != *sim-budget* ]]
}

@test "a budget that could never fail, or cannot be read, is refused" {
	refuses "nearest are 'sum_history'" mprofiler --budget cycles:sum_histry=1
	refuses "unknown stack 'nobody'" mprofiler --budget stack:nobody=1
	refuses "nearest are 'cycles'" firmware --budget cycle=1
	refuses 'MEASURE[:NAME]=LIMIT' firmware --budget stack
	refuses 'no number' firmware --budget stack=5ms
	refuses 'needs --baseline' firmware --budget growth=1%
	refuses 'is the baseline' firmware --mprofile --budget growth=1% --baseline sim.mprofile
	refuses 'goes only with' mprofiler --budget cycles=1 --stacks
	head -c 30000 sim.mprofile >short
	run -125 mprofiler -f short --budget cycles=1e9
}

@test "the worst call is bounded, without the handlers that interrupt it" {
	assemble calls.elf <<-'END'
		.org 0x100
		.type start, @function
		start: .irp laps, 10, 1000, 20
		l.jal spin
		l.ori r3, r0, \laps
		.endr
		l.nop 1
		.size start, . - start
		.type spin, @function
		spin: l.sys 0
		1: l.sfnei r3, 1
		l.bf 1b
		l.addi r3, r3, -1
		l.jr r9
		l.nop
		.size spin, . - spin
		.org 0xc00
		l.nop
		l.rfe
	END
	rm sim.mprofile
	sim -q --timing=off --mprofile calls.elf
	is_tight worst:spin 3003
	is_tight call:spin 1033
	refuses 'needs a function' mprofiler --budget worst=5
}
