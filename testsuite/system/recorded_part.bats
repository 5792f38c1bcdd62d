#!/usr/bin/env bats
# --record-from and --record-until: the parts of a run tell together what the whole does.
# shellcheck disable=SC2016 # jq's variables
load ../helpers
load recorded_part

PROGRAMS=$SRCDIR/testsuite/guests/objects

build() {
	or1k-elf-gcc "$2" -g -ffreestanding -nostdlib -o app "$PROGRAMS/start.S" "$PROGRAMS/$1.c" \
		-lgcc -Wl,--section-start=.vectors=0,-Ttext=0x1000,-Tdata=0x3000,-e,0x100,-N \
		-Wl,--no-warn-rwx-segments
}

app() {
	sim -q "${options[@]}" "$@" app
}

firmware() {
	sim -q -f "$FIRMWARE_BOARD" "$@" "$FIRMWARE" </dev/null
}

# rows RECORDING FILTER ARGUMENT...
rows() {
	mprofiler -f "$1" --format=json "${@:3}" | jq -c ".rows[] | $2"
}

# eighths: seven cycles that are spread over the run in `whole`.
eighths() {
	local step=$(($(cycles_of whole) / 8))

	seq $step $step $((7 * step))
}

# The later part has the whole run's depths, and does not pretend to know what was written.
stacks_agree() {
	local name

	for name in whole after; do
		mprofiler -f $name --stacks --format=json >$name.json
		jq_strict '.rows | map(del(.written, .unwritten))' <$name.json >$name.rows
	done
	diff whole.rows after.rows
	jq_strict '.rows | length > 1 and all(.written == null and .unwritten == null)' <after.json
}

@test "the firmware's parts add up, when cut in a task, a handler or an allocator" {
	parts_add_up firmware 3000000 run_analyser uart_interrupt tick_vector malloc
	stacks_agree
}

@test "tasks that switch by calls keep their names, stacks and open calls" {
	build cooperative -O0
	parts_add_up app dig
	# shellcheck disable=SC2046 # one cycle each
	parts_add_up app $(eighths)
	stacks_agree
}

@test "calls of an allocator that are open in several tasks at the start still give blocks" {
	build preemptive -O2
	options=(--set allocator.function=take --set allocator.size_arg=2)
	parts_add_up app on_tick 20000 20500 21000 21500
	diff <(rows whole '[.leaked_blocks, .leaked_bytes]' --heap | sort) \
		<(rows after '[.leaked_blocks, .leaked_bytes]' --heap | sort)
}

@test "a kernel's tasks keep their names and states" {
	times() {
		for file; do
			mprofiler -f "$file" --tasks --format=json
		done | jq -sc '[.[].rows[]] | group_by(.task)[] |
			[.[0].task, (map(.running) | add), (map(.ready // 0) | add), (map(.blocked // 0) | add)]'
	}
	"$SRCDIR/testsuite/system/rtos/build-kernel" app freertos inversion
	app --mprofile=whole >whole.out
	for cycle in $(eighths | sed -n '2p;4p;6p'); do
		parts_add_up app "$cycle"
		diff <(times whole) <(times before after)
	done
}

@test "a part starts at a phase, has the blocks from before it, and counts no allocation of theirs" {
	build data -O2
	parts_add_up app phase:7 grow
	app --mprofile=after --record-from=phase:7
	[[ $(rows after .phase --by phase) == '"7"' ]]
	mprofiler -f whole --heap --format=json >whole.json
	mprofiler -f after --heap --format=json | jq_strict --slurpfile whole whole.json '
		.totals.blocks == 0 and .totals.leaked_bytes > 0 and
		.totals.leaked_bytes == $whole[0].totals.leaked_bytes'
}

@test "from one call of a function to the next, in a small file that both engines write alike" {
	firmware --mprofile=whole >/dev/null
	for engine in translator interpreter; do
		firmware --engine=$engine --mprofile=$engine --profile=flow --max-cycles=4e6 \
			--record-from=spectrum_compute --record-until=spectrum_compute >/dev/null || (($? == 123))
	done
	cmp translator interpreter
	profiler -f translator --function spectrum_compute --format=json | jq_strict '.rows[0].calls == 1'
	diff <(profiler -f translator --export=folded) <(profiler -f flow --export=folded)
	(($(cycles_of translator) * 10 < $(cycles_of whole)))
	(($(stat -c %s translator) * 2 < $(stat -c %s whole)))
	# The run was stopped later, but the part is whole.
	profiler -f translator --budget "cycles=$(cycles_of translator)"
	run -122 profiler -f translator --budget "cycles=$(($(cycles_of translator) - 1))"
}

@test "a part's totals are the simulator's between its ends, also after --restore" {
	firmware --mprofile=part --record-from=2e6 --record-until=5e6 >/dev/null
	firmware --mprofile=before --record-until=2e6 >/dev/null
	first=$(cycles_of before)
	last=$((first + $(cycles_of part)))
	((first >= 2000000 && first < 2002000 && last >= 5000000 && last < 5002000))
	run -123 firmware --max-cycles="$first" --stats=first.json
	run -123 firmware --max-cycles="$last" --stats=last.json
	profiler -f part --format=json | jq_strict --slurpfile a first.json --slurpfile b last.json '
		.totals as $part | all("cycles", "reads", "writes", "accesses"; $part[.] == $b[0][.] - $a[0][.])'
	run -123 firmware --max-cycles=1e6 --save=snapshot
	firmware --restore=snapshot --mprofile=restored --record-from=2e6 --record-until=5e6 >/dev/null
	diff <(mprofiler -f part --dump | cksum) <(mprofiler -f restored --dump | cksum)
}

@test "a start that is never reached is an error, and an end that is not is a warning" {
	build data -O2
	refuses 'nothing was recorded, as --record-from=phase:8 was not reached: no l.nop marked' \
		app --mprofile --record-from=phase:8
	refuses 'record-from=1e9 was not reached: the run ended in cycle' app --profile --record-from=1e9
	run -0 app --mprofile --record-from=grow --record-until=churn
	[[ $output == *'recorded to its end, as --record-until=churn was not reached: no function'* ]]
	(($(cycles_of sim.mprofile) > 0))
}

@test "a WHERE that can never be right is refused before any file is replaced" {
	build data -O2
	app --mprofile
	cp sim.mprofile earlier
	refuses "--record-from: unknown function 'grwo'; the nearest are 'grow'" app --mprofile --record-from=grwo
	refuses "--record-until: a cycle is a whole number" app --mprofile --record-until=12x
	refuses 'a phase is phase:0 to phase:255' app --mprofile --record-from=phase:256
	refuses 'is not after' app --mprofile --record-from=200 --record-until=100
	refuses 'need a recording' app --record-from=grow
	refuses 'need a recording' app --check --record-from=grow
	cmp earlier sim.mprofile
}
