#!/usr/bin/env bats
# profiler --where, against mprofiler's figures and the whole profile.
# shellcheck disable=SC2016 # jq's variables
load ../helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	sim -q -f "$FIRMWARE_BOARD" --mprofile --profile=calls "$FIRMWARE" </dev/null >/dev/null
}

setup() {
	cd "$BATS_TEST_TMPDIR" && ln -s "$BATS_FILE_TMPDIR"/* .
}

@test "a filter that passes everything changes no report" {
	for report in --format=json '--graph --inlines' '--contexts --depth=9' --export={folded,perfetto}; do
		# shellcheck disable=SC2086 # several words
		cmp <(profiler $report) <(profiler $report --where 'task!="main" || task=="main"')
	done
	profiler --export=callgrind | sed '/^jcnd/,+1d' >whole
	profiler --export=callgrind --where 1 | cmp - whole
}

@test "each function's own costs are mprofiler's, whatever the keys" {
	costs='[.rows[] | select(.accesses > 0) | {function, cycles, reads, writes, bytes, dmisses, idle}] | sort'
	while read -r filter; do
		mprofiler --by function --where "$filter" --format json | jq "$costs" >wanted
		jq_strict 'length > 0' wanted
		profiler --where "$filter" --format json | jq "$costs" | diff - wanted
	done <<-'END'
		task=="analyser_stack"
		cycle>=100001 && cycle<700003
		inside("run_sampler") || handler=="tick"
		object=="current" && kind==read
	END
}

@test "the calls of the tasks add up to the run's, also without data addresses" {
	calls() { profiler -f calls --format json "$@" | jq '[.rows[] | {(.function): .calls}] | add'; }
	for task in $(mprofiler -f calls --by task --format json | jq -r '.rows[].task'); do
		calls --where "task=='$task'"
	done >parts
	calls >whole
	jq_strict -s --slurpfile whole whole '. as $parts | (map(.queue_take // 0) | map(select(. > 0)) | length > 1) and
		all($whole[0] | to_entries[]; .key as $f | .value == ($parts | map(.[$f] // 0) | add))' parts
}

@test "graphs and exports hold only what passes, under its callers" {
	local where=(--where 'inside("sum_history")')
	cycles=$(profiler --format json | jq '.rows[] | select(.function == "sum_history").inclusive_cycles')
	profiler --export=folded "${where[@]}" >folded
	run -1 grep -v 'run_analyser;.*sum_history' folded
	[[ $(awk '{ sum += $NF } END { print sum }' folded) == "$cycles" ]]
	profiler --export=callgrind "${where[@]}" >callgrind
	grep -q "^summary: $cycles " callgrind
	for report in --graph --contexts --export=callgrind --format=csv; do
		profiler $report "${where[@]}" >narrowed
		grep -q run_analyser narrowed
		run -1 grep -E 'run_sampler|tick_vector' narrowed
	done
	profiler --export=perfetto --where 'task=="sampler_stack" && handler!="tick"' |
		jq_strict '[.traceEvents[] | select(.ph == "X").name] |
			any(. == "run_sampler") and all(. != "sum_history" and . != "tick_vector")'
	profiler --compare calls "${where[@]}" --format json | jq_strict --argjson cycles "$cycles" \
		'.totals | .cycles == $cycles and .baseline_cycles == $cycles'
}

@test "a phase is selected with --phases" {
	filter=(--phases sum_history --where 'phase!="(start)"' --format json)
	[[ $(profiler "${filter[@]}" | jq .totals.cycles) == "$(mprofiler --by kind "${filter[@]}" | jq .totals.cycles)" ]]
	(($(profiler "${filter[@]}" | jq .totals.cycles) < $(profiler --format json | jq .totals.cycles)))
}

@test "a filter that cannot be applied is refused" {
	refuses analyser_stack profiler --where 'task=="analyzer_stack"'
	refuses 'does not apply to --coverage' profiler --coverage --where 'mode==user'
	refuses 'needs the key phase' profiler --phases main
	refuses 'control flow only' profiler -f calls --where 'addr<100'
}
