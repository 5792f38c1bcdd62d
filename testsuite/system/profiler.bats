#!/usr/bin/env bats
# profiler charges every cycle to a function, however control got there.
# shellcheck disable=SC2016 # jq's variables
load ../helpers

DATA=$BATS_TEST_DIRNAME/recording

# Name, calls, self and inclusive cycles of each function, by name.
rows() {
	profiler --format csv "$@" | tail -n +2 | awk -F, '{ print $1, $3, $5, $4 }' | LC_ALL=C sort
}

expected_calls() {
	cat <<-EOF
		asker 1 3 3
		catcher 1 14 22
		even 2 22 37
		far 1 2 2
		indirect 1 2 2
		locator 1 5 5
		longjmp 1 3 3
		main 1 25 154
		odd 2 15 26
		recurse 4 38 38
		reset 1 10 164
		service 1 2 2
		setjmp 1 3 3
		straddler 1 8 10
		switcher 1 5 5
		system_call 1 5 7
		tail_caller 1 2 7
		tail_end 1 2 2
		tail_middle 1 3 5
		thrower 1 2 5
	EOF
}

# The profile's totals are those of stats.json, its rows add up to them, and none exceeds them.
reconciles() {
	profiler --format json >profile.json 2>warnings
	[[ ! -s warnings ]]
	jq_strict --slurpfile stats stats.json '
		($stats[0] | . + .causes | .fetches = .instructions |
			reduce ("tlbmisses", "l2misses", "l2writebacks", "rowmisses") as $both (.;
				.[$both] = .["i" + $both] + .["d" + $both])) as $counted |
		.rows as $rows | .totals.cycles as $cycles |
		.complete and (.totals | length) == 33 and
		all(.totals | del(.bytes) | to_entries[]; .value == $counted[.key]) and
		all(.totals | to_entries[]; .key as $key | .value == ([$rows[][$key]] | add)) and
		all($rows[]; .cycles <= .inclusive_cycles and .inclusive_cycles <= $cycles)
	' profile.json
}

@test "recursion, indirect and tail calls, jump tables, longjmp and exceptions" {
	assemble calls.elf "$DATA/calls.S"
	sim -q --timing=off --profile --mprofile calls.elf
	rows -f sim.profile | diff <(expected_calls) -
	rows -f sim.mprofile | diff <(expected_calls) -
}

@test "interrupts at any instruction leave every function's calls as they are" {
	for period in 4 5 6 7 9 11 13; do
		assemble calls.elf "$DATA/calls.S" -DTICK=$period
		sim -q --timing=off --profile --stats=stats.json --max-cycles=100000 calls.elf
		reconciles
		rows | grep -v ^tick | cut -d' ' -f1,2 | diff <(expected_calls | cut -d' ' -f1,2) -
		# The handlers count apart, and a jump whose slot was interrupted runs again.
		jq_strict '(.rows | map({ (.function): . }) | add) as $f |
			$f.tick.calls > 10 and $f.tick.cycles == 3 * $f.tick.calls and
			$f.catcher.inclusive_cycles ==
				([$f.catcher, $f.setjmp, $f.thrower, $f.longjmp | .cycles] | add) and
			([$f.reset, $f.tick, $f.system_call | .inclusive_cycles] | add) == .totals.cycles
		' profile.json
	done
}

@test "each task has its own call stack" {
	assemble tasks.elf "$DATA/tasks.S"
	sim -q --timing=off --profile tasks.elf
	rows | diff - <(printf '%s\n' 'first 1 73 1113' 'reset 1 5 1118' 'second 1 58 1098' \
		'work 20 2000 2000' 'yield 20 80 80')
}

@test "totals agree with --stats under every timing model" {
	for timing in off flat mor1kx; do
		for workload in sort queens orbit; do
			sim -q --timing=$timing --profile --stats=stats.json "$WORKLOADS/$workload.or32"
			reconciles
		done
	done
	jq_strict '.totals | .imisses > 0 and .dmisses > 0 and .muldiv > 0' profile.json
}

@test "sleep is charged to the function that slept" {
	assemble sleep.elf <<-EOF
		.org 0x100
		sleeper: l.movhi r3, 0x6000
		l.ori r3, r3, 5000
		l.mtspr r0, r3, 0x5000
		l.ori r3, r0, 0x8003
		l.mtspr r0, r3, 17
		l.ori r3, r0, 0x10
		l.mtspr r0, r3, 0x4000
		l.trap 0
		.org 0x500
		waker: l.ori r3, r0, 0
		l.nop 1
	EOF
	sim -q --timing=off --set pm.enabled=1 --profile --stats=stats.json sleep.elf
	reconciles
	jq_strict '.rows[0] | .function == "sleeper" and .idle > 4900' profile.json
}

@test "the table" {
	assemble tasks.elf "$DATA/tasks.S"
	sim -q --timing=off --profile tasks.elf
	profiler | diff - <(
		cat <<-EOF
			Cycles by function, with --timing=off

			self      %  inclusive      %  calls  instructions  function
			2000   90.3       2000   90.3     20          2000  work
			  80    3.6         80    3.6     20            80  yield
			  73    3.3       1113   50.2      1            73  first
			  58    2.6       1098   49.5      1            58  second
			   5    0.2       1118   50.5      1             5  reset

			cycles          2216
			  issue         2216  100.0%
			instructions    2216
			reads              0
			writes             0
		EOF
	)
	sim -q --timing=mor1kx --profile tasks.elf
	profiler | grep -E 'imisses +dmisses +function'
}

@test "names stay text" {
	assemble tasks.elf "$DATA/tasks.S"
	or1k-elf-objcopy --redefine-sym 'work=@x,"y"\z' --redefine-sym $'yield=é\e[2J\xff' tasks.elf
	sim -q --timing=off --profile tasks.elf
	profiler --format=csv | grep -F "\"'@x,\"\"y\"\"\\z\",0x"
	profiler --format=json | jq_strict '[.rows[:2][].function] == ["@x,\"y\"\\z", "é\u001b[2J\ufffd"]'
	profiler | grep -F 'é?[2J?'
}

@test "with no -f, the newer recording that has a profile in it" {
	refuses "no sim.profile or sim.mprofile" profiler
	assemble tasks.elf "$DATA/tasks.S"
	sim -q --timing=off --mprofile tasks.elf
	profiler | grep timing=off
	sim -q --timing=flat --profile tasks.elf
	touch -d '1 hour ago' sim.mprofile
	profiler | grep timing=flat
	touch -d '2 hours ago' sim.profile
	profiler | grep timing=off
	sim -q --enable-mprofile tasks.elf
	refuses "sim.profile is of an earlier run" profiler
	sim -q --timing=flat --profile --enable-mprofile tasks.elf
	touch -r sim.mprofile -d '1 second ago' sim.profile
	profiler | grep timing=flat
	refuses "without cycles or symbols" profiler -f sim.mprofile
	refuses "unknown format 'xml'" profiler --format xml
	refuses "with -f" profiler sim.profile
}

# shellcheck disable=SC2154 # run sets stderr
@test "a recording needs no other file, and says what it lacks" {
	assemble tasks.elf "$DATA/tasks.S"
	sim -q --timing=off --profile=named tasks.elf
	or1k-elf-strip tasks.elf
	sim -q --timing=off --profile tasks.elf
	rm tasks.elf
	profiler -f - <named | grep -w yield
	run --separate-stderr profiler
	[[ $status == 0 && $output == *"20          2000  0x00000154"* && $stderr == *"has no symbols"* ]]
	head -c -1 named | profiler -f - --format json | jq_strict '.complete == false'
}
