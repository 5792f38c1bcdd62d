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
	sim -q -f "$FIRMWARE_BOARD" "$@" "$FIRMWARE" </dev/null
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
}

@test "growth is judged against each of several baselines" {
	firmware --set dc.enabled=0 --mprofile=slow >/dev/null
	run -122 mprofiler -f slow --budget growth=1% --baseline slow --baseline sim.mprofile --format json
	jq_strict '[.rows[] | .result, (.where | split(",")[0])] ==
		["ok", "since slow", "exceeded", "since sim.mprofile"]' <<<"$output"
	run -0 firmware --budget growth=0% --baseline slow --baseline sim.mprofile
}

@test "sim needs neither mprofiler nor a temporary file, and measures as mprofiler does" {
	local budgets=(--budget={cycles:sum_history,worst:journal_append,stack,latency}"=1e9")

	mprofiler "${budgets[@]}" >expected
	cp "$BUILD/sim" alone
	bounded env PATH=/nonexistent TMPDIR=/nonexistent ./alone -q -f "$FIRMWARE_BOARD" \
		"${budgets[@]}" "$FIRMWARE" </dev/null 2>table
	diff expected table
	firmware --mprofile=- --profile "${budgets[@]}" 2>messages | mprofiler -f - "${budgets[@]}" >piped
	diff expected piped
	tail -n 5 messages | diff expected -
}

@test "a budget that could never fail, or cannot be read, is refused" {
	refuses "nearest are 'sum_history'" mprofiler --budget cycles:sum_histry=1
	refuses "unknown stack 'nobody'" mprofiler --budget stack:nobody=1
	refuses "nearest are 'cycles'" firmware --budget cycle=1
	refuses 'MEASURE[:NAME]=LIMIT' firmware --budget stack
	refuses 'no number' firmware --budget stack=5ms
	refuses 'needs --baseline' firmware --budget growth=1%
	refuses '(the baseline)' firmware --mprofile --budget growth=1% --baseline sim.mprofile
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

@test "a run that was cut short passes no budget, but can exceed one" {
	rm sim.mprofile
	run -123 firmware --mprofile --max-cycles=1e6 --budget cycles=2e6
	run -125 mprofiler --budget cycles=2e6 --budget stack=1K --format csv
	[[ $output == *'cycles=2e6,unknown,10000'*'stopped before its end'* && $output != *,ok,* ]]
	run -122 profiler --budget cycles:never_reached=1 --budget cycles=9e5
	run -125 profiler --budget call:uart_init=1 # later calls could lower the mean
	run -122 firmware --max-instructions=1e6 --budget cycles=9e5
	refuses 'cannot be a baseline' mprofiler -f "$BATS_FILE_TMPDIR/run" --budget growth=1e6% \
		--baseline sim.mprofile

	printf 'stepi 1000\nquit\n' >commands
	run -125 firmware --commands=commands --budget cycles=1e9
	head -c -1 "$BATS_FILE_TMPDIR/run" >truncated
	run -125 mprofiler -f truncated --budget cycles=1e9
	run -122 mprofiler -f truncated --budget cycles=1e6
}

@test "a run that got stuck or was killed passes no budget" {
	assemble stuck.elf <<<$'.org 0x100\n1: l.j 1b\nl.nop'
	run -121 sim -q --mprofile=stuck --budget cycles=1e15 stuck.elf </dev/null
	run -125 mprofiler -f stuck --budget cycles=1e15
	[[ $output == *'got stuck'* ]]
	run -122 sim -q --budget instructions=1 stuck.elf </dev/null

	assemble long.elf <<<$'.org 0x100\n1: l.addi r3, r3, 1\nl.sfnei r3, 0\nl.bf 1b\nl.nop\nl.nop 1'
	run -124 timeout 0.5 "$BUILD/sim" -q --mprofile=killed long.elf
	run -125 mprofiler -f killed --budget cycles=1e15
	[[ $output == *'stopped before its end'* ]]
}

@test "a script's exit is a whole run, and its failure is not" {
	printf 'wait 5ms\nexit\n' >script
	run -0 firmware --script=script --budget stack=1K
	printf 'timeout 5ms\nexpect never\n' >script
	run -122 firmware --script=script --mprofile=failed
	run -125 mprofiler -f failed --budget stack=1K
}

# interrupted SETUP HANDLER: runs SETUP, then counts down for 30,000 instructions and exits.
interrupted() {
	assemble app.elf <<-END
		.macro set spr, value
		l.movhi r4, hi(\value)
		l.ori r4, r4, lo(\value)
		l.mtspr r0, r4, \spr
		.endm
		.macro uart offset, value
		l.movhi r5, 0x9000
		l.ori r4, r0, \value
		l.sb \offset(r5), r4
		.endm
		.equ SR, 17; .equ PICMR, 0x4800; .equ TTMR, 0x5000
		.org 0x100
		$1
		.type spin, @function
		spin: l.ori r6, r0, 10000
		1: l.sfnei r6, 1
		l.bf 1b
		l.addi r6, r6, -1
		l.nop 1
		.size spin, . - spin
		.org 0x500
		$2
		.org 0x800
		$2
	END
	sim -q --timing=off --mprofile=app.run app.elf </dev/null
	mprofiler -f app.run --interrupts --format json >interrupts.json
}

@test "an interrupt that still waits at the end counts with its wait so far" {
	interrupted 'set TTMR, 0x60000000 + 1000' l.rfe
	jq_strict '.rows[0] | .interrupt == "tick" and .count == 0 and .function == "spin" and
		.waiting > 28990 and .waiting < 29010 and .max_latency == .waiting' interrupts.json
	run -122 mprofiler -f app.run --budget latency:tick=28990
	run -0 mprofiler -f app.run --budget latency=29010

	interrupted 'set PICMR, 4; uart 1, 2' l.rfe
	run -122 mprofiler -f app.run --budget latency:uart=20000
	interrupted 'set PICMR, 4; set SR, 5; uart 1, 2; l.nop; l.nop' \
		'set PICMR, 0; uart 1, 0; uart 1, 2; l.rfe'
	run -122 mprofiler -f app.run --budget latency:uart=20000
}

@test "a request whose handler runs at the end does not wait, nor does a line that was never wanted" {
	interrupted 'set TTMR, 0x60000000 + 1000; set SR, 3' 'l.j spin; l.nop'
	jq_strict '.rows[0] | .count == 1 and .waiting == 0 and .max_latency < 5' interrupts.json
	interrupted 'set SR, 5; uart 1, 2' l.rfe
	jq_strict '.rows == []' interrupts.json
}

@test "a call that is still open at the end counts for the worst" {
	interrupted 'l.jal spin; l.nop' l.rfe
	run -122 mprofiler -f app.run --budget worst:spin=30001
	run -0 mprofiler -f app.run --budget worst:spin=30002
	run -122 sim -q --timing=off --max-cycles=5000 --budget worst:spin=4990 app.elf
}

@test "a recording that does not say how its run ended is whole only if the guest exited in it" {
	run -0 mprofiler -f "$BATS_TEST_DIRNAME/recording/version2.mprofile" --budget cycles=29689
	run -125 mprofiler -f "$BATS_TEST_DIRNAME/recording/version2-stopped.mprofile" --budget cycles=1e9
	[[ $output == *'does not show that the guest exited'* ]]
}
