# Reports on recordings of several cores.
# shellcheck disable=SC2154,SC2016 # run sets output; jq has variables
load ../helpers
load machine
load cores

# record NAME CORES OPTION...: NAME.elf to NAME.mprofile and NAME.json, on the timed board.
record() {
	sim -q -f "$CORES/board.cfg" --cores="$2" --mprofile="$1.mprofile" --stats="$1.json" "${@:3}" \
		"$1.elf" </dev/null >/dev/null
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	for name in locks movers ring timers; do
		cores_guest $name.elf $name
		record $name 3
	done
	cores_guest patterns.elf patterns
	record patterns 2 --set=dc.nways=4
	cp movers.elf named.elf
	record named 2 --set='os.current_task=running[cpu]' --set=os.task_name=name
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	ln -s "$BATS_FILE_TMPDIR"/* .
}

# report PROGRAM NAME FILTER OPTION...: the filter holds of the JSON report, with --stats in $s.
report() {
	"$1" -f "$2.mprofile" --format=json "${@:4}" >report.json 2>messages
	[ ! -s messages ]
	jq_strict --argjson s "$(<"$2.json")" "$3" report.json >/dev/null || { cat report.json && false; }
}

@test "the key cpu gives each core's figures of --stats, with any other key" {
	for name in locks movers ring timers; do
		for other in '' ,function ,task ,object ,paddr ,interval ,context ,cacheline; do
			report mprofiler $name '[.rows | group_by(.cpu)[] | [map(.cycles), map(.fetches),
				map(.writes), map(.idle), map(.coherencemisses) | add]] ==
				[$s.cores[] | [.cycles, .instructions, .writes, .causes.idle, .coherencemisses]]' \
				--by "cpu$other"
		done
	done
	report mprofiler locks '.totals.cycles == $s.cores[2].cycles' --by function --where 'cpu == 2'
}

@test "intervals count by each core's own clock, and a sleep is its own core's" {
	report mprofiler ring '.rows[:-1] | length > 3 and all(.cycles > 2900 and .cycles < 3100)' \
		--by interval --interval 1000
	report mprofiler ring '[.rows[] | select(.idle > 0) | .function] == ["park"]' --by function
}

@test "coherence misses are charged to the data, and shown only where there are several cores" {
	report mprofiler locks '[.rows[] | select(.coherencemisses > 0) | .kind] == ["read"]' --by kind
	report mprofiler locks '.rows[0].coherencemisses > 500' --by object --where 'object == "ticket_sum"'
	report profiler locks '.totals.coherencemisses == $s.coherencemisses'
	cp locks.elf one.elf
	record one 1
	report mprofiler one '.totals | has("coherencemisses") | not' --by function
	report mprofiler one '.totals.coherencemisses == 0' --by function --metrics coherencemisses
}

@test "calls are followed on each core, and in tasks that move between cores" {
	for name in movers named; do
		report profiler $name '[.rows[] | select(.function | IN("work", "fill", "yield", "malloc")) |
			{(.function): .calls}] | add == {work: 120, fill: 240, yield: 123, malloc: 120}'
		profiler -f $name.mprofile --export=folded >folded
		[ "$(grep -o '.*fill' folded | sed 's/.*task_main/task_main/' | sort -u)" = 'task_main;work;fill' ]
		report mprofiler $name '.rows | length == 1 and .[0].blocks == 120 and .[0].freed == 120 and
			.[0].max_lifetime < 1000' --heap
	done
	report profiler movers '.rows[] | select(.function == "work") | .calls == 120' --where 'cpu < 3'
}

@test "tasks keep their names and stacks from core to core" {
	report mprofiler movers '[.rows[].task] | sort ==
		["core1", "core2", "main", "stacks[0]", "stacks[1]", "stacks[2]"]' --tasks
	report mprofiler movers '.rows | length == 6' --stacks
	report mprofiler named '([.rows[].running] | add) == ([$s.cores[].cycles] | add) and
		([.rows[] | select(.task | IN("red", "green", "blue")) | .cpus] == ["0,1", "0,1", "0,1"]) and
		([.rows[] | select(.task | startswith("idle")) | .cpus] | sort == ["0", "1"])' --tasks
}

@test "interrupts and masks are followed on each core" {
	report mprofiler timers '.rows[0] | .count == 60 + 30 + 20 and .longest < 400' --interrupts
	report mprofiler timers '.masked[0] | .cycles < 400 and .cpu < 3' --interrupts
}

@test "branches are counted as if no block had been cut" {
	report profiler locks '[.rows[] | select(.executions == 1500)] | length > 2' --blocks
	report profiler movers '[.rows[] | select(.taken > 0) | [.executions, .taken]] == [[1920, 1680]]' \
		--blocks --function fill
}

@test "the budget of a whole run is its elapsed time" {
	cycles=$(jq '[.cores[].cycles] | max' locks.json)
	profiler -f locks.mprofile --budget "cycles=$cycles"
	run -122 profiler -f locks.mprofile --budget "cycles=$((cycles - 1))"
	profiler -f locks.mprofile | grep "sums over 3 cores; the run took $cycles cycles"
}

@test "a Perfetto trace has a line for each core, and --dump names the core" {
	profiler -f movers.mprofile --export=perfetto >trace.json
	jq_strict --argjson s "$(<movers.json)" '[.traceEvents[] | select(.tid <= 3)] |
		[.[] | select(.name == "thread_name") | .args.name] == ["cpu 0", "cpu 1", "cpu 2"] and
		[map(select(.ph == "X")) | group_by(.tid)[] | map(.args.cycles) | add] == [$s.cores[].cycles]' trace.json
	profiler -f movers.mprofile --export=perfetto --where 'cpu == 1' >trace.json
	jq_strict '[.traceEvents[] | select(.ph == "X" and .tid <= 3) | .tid] | unique == [2]' trace.json
	[ "$(mprofiler -f ring.mprofile --dump | awk '/^CPU/ { c = $2 } /^F/ { n[c]++ } END { print n[0], n[1], n[2] }')" = \
		"$(jq -r '[.cores[].instructions] | join(" ")' ring.json)" ]
}

@test "--sharing tells true from false sharing, and leaves out private lines" {
	report mprofiler patterns '[.rows[] | {(.object): .sharing}] | add == {mailbox: "true", broadcast: "true",
		finished: "true", settings: "false", bytes: "false", "heap:core_main:32": "false", table: null}' --sharing
	report mprofiler patterns '.rows[] | select(.object == "settings") | [.readers, .writers, .reads, .writes,
		.handovers, .false_handovers] == ["1", "0", 100, 100, 100, 100]' --sharing
	report mprofiler patterns '[.fields[] | select(.field | test("^settings|^bytes")) |
		[.field, .offset, .bytes, .cpu, .reads, .writes]] | sort == [["bytes", 0, 1, 0, 100, 100],
		["bytes", 1, 1, 1, 100, 100], ["settings.hot", 0, 4, 0, 0, 100], ["settings.limit", 4, 4, 1, 100, 0]]' --sharing
	report mprofiler patterns '[.objects[] | select(.sharing == "false") | .object] | sort ==
		["bytes", "heap:core_main:32", "settings"]' --sharing
}

@test "--sharing accounts for every coherence miss and its cycles" {
	for name in patterns locks movers; do
		report mprofiler $name '[.rows, .fields, .objects | map(.coherencemisses) | add] ==
			[range(3) | $s.coherencemisses]' --sharing
	done
	# Only the line's first miss has another cause.
	report mprofiler patterns '.rows[0] | .dmisses == 100' --by object --where 'object == "broadcast"'
	report mprofiler patterns ".rows[] | select(.object == \"broadcast\") | .coherencemisses == 99 and
		(.cycles / $(jq '.rows[0].dmiss' report.json) | . > 0.98 and . < 1)" --sharing=objects
}

@test "--sharing sorts pages by their use, and tells where tasks ran" {
	for pair in table:read-only alone:private broadcast:one-writer mailbox:several-writers; do
		address=0x$(or1k-elf-nm patterns.elf | awk -v name="${pair%:*}" '$3 == name { print $1 }')
		report mprofiler patterns "[.rows[].use] == [\"${pair#*:}\"]" --sharing=pages "$address" "$address"
	done
	report mprofiler named '[.rows[] | select(.task == "red") | .cpus, .migrations > 0, .cpu0 > 0] == ["0,1", true, true]
		and ([.rows[].cpu1] | add) == $s.cores[1].cycles' --sharing=tasks
}

@test "--sharing on one core is about tasks, and a handler shares no stack" {
	cp movers.elf tasks.elf
	record tasks 1
	report mprofiler tasks '.objects[] | select(.object == "done") | .sharing == "true" and
		.writers == "stacks[0], stacks[1], stacks[2]" and .cycles == 0' --sharing
	report mprofiler timers '[.objects[].object] | any(. == "ticks") and all(startswith("stack") | not)' --sharing
}

@test "--sharing gives one table as CSV, and refuses what it cannot give" {
	run -0 mprofiler -f patterns.mprofile --sharing --format=csv --sort=object --top=1
	[[ ${#lines[@]} == 2 && ${lines[0]} == cacheline,paddr,sharing,* && ${lines[1]} == *,true,*broadcast* ]]
	refuses 'takes lines, fields' mprofiler -f patterns.mprofile --sharing=words
	refuses 'handovers' mprofiler -f patterns.mprofile --sharing --sort=handover
	sim -q -f "$CORES/board.cfg" --cores=2 --profile=flow patterns.elf
	refuses 'control flow only' mprofiler -f flow --sharing
}

@test "a part of a run has each core's calls, tasks and heap, and the parts add up" {
	for name in movers named; do
		options=(2 '--set=os.current_task=running[cpu]' --set=os.task_name=name)
		[ $name = named ] || options=(3)
		for cycle in 3000 3007 3019 5040 5061 9000; do
			cp $name.elf head.elf && cp $name.elf tail.elf
			record head "${options[@]}" --record-until=$cycle
			record tail "${options[@]}" --record-from=$cycle
			for part in head tail; do
				report mprofiler $part true --by cpu,task,context --metrics fetches
				jq '.rows[]' report.json
			done | jq -s 'group_by(.cpu, .task, .context) | map(.[0] + {fetches: map(.fetches) | add})' >parts
			report mprofiler $name true --by cpu,task,context --metrics fetches
			diff parts <(jq '.rows | sort_by(.cpu, .task, .context)' report.json)
			report mprofiler tail '.stray_frees == 0 and .totals.leaked_blocks == 0' --heap
			report profiler tail true
		done
	done
}

@test "a core that sleeps when a part begins keeps its place in time" {
	cp ring.elf part.elf
	record part 3 --record-from=2000
	report profiler part true
	report mprofiler part '[.rows | group_by(.cpu)[] | map(.interval) | max] as $ends |
		all($ends[]; . <= $s.cycles - 2000 and . > $s.cycles - 2500)' --by cpu,interval --interval 100
}

@test "a core that is restored asleep has only the rest of its sleep in the recording" {
	run -123 sim -q -f "$CORES/board.cfg" --cores=3 --max-cycles=2500 --save=snapshot ring.elf
	cp ring.elf rest.elf
	record rest 3 --restore=snapshot
	for other in '' ,function ,line ,context ,block ,object ,task; do
		report mprofiler rest '[.rows | group_by(.cpu)[] | map(.cycles) | add] as $cycles |
			($cycles | length) == 3 and all($cycles[]; . - ($s.cycles - 2500) | fabs < 20)' --by "cpu$other"
	done
	report profiler rest '.totals.idle > 30000 and [.rows[] | select(.idle > 0) | .function] == ["park"]'
	report profiler rest '.totals.idle > 10000' --where 'cpu == 2'
}
