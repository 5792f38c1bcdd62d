# Runs the commands of doc/guide/tuning.md, and checks what it says of their output.
load ../helpers
load guide

setup_file() {
	run_guide tuning
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# shellcheck disable=SC2016 # awk's fields
@test "the tutorial finds the loop that misses" {
	claim 'profiler --top 4' 'NR == 4 && $9 == "sum_history" && $1 > 2.5 * $6'
	claim '--by function,line,object' \
		'NR == 2 && $1 $2 $3 == "sum_historytrend.c:17history" && $4 == $5 && $6 > 90'
	claim "17p' trend.c" 'NR == 4 && /history\[age\]\[bin\]/'
	claim --caches=evictions 'NR == 4 && $2 == "history" && $3 == "history"'
	claim --caches=rates '$1 $2 == "8KiB" && $3 > -3 && $NF > -10'
	claim --caches=rates '$1 $2 == "32KiB" && $NF < -25'
}

# shellcheck disable=SC2016
@test "the tutorial's fix keeps the checksum and saves a fifth of the cycles" {
	[[ $(output_of 'sim -q' | grep -cx 'checksum 5eb19590') == 3 ]]
	claim '--compare before' 'NR == 2 && $1 == "sum_history" && $7 * 7 < $6'
	claim '--compare before' '$1 == "total" && $5 < -20'
}

@test "the tutorial's placement saves what was predicted" {
	predicted=$(output_of 'grep -E' | sed -n 's/.*Predicted saving: \([0-9]*\) .*/\1/p')
	((predicted > 0))
	claim '--compare fixed' \
		"\$1 == \"total\" && -\$4 * 0.9 < $predicted && $predicted < -\$4 * 1.1"
}

# shellcheck disable=SC2016
@test "the tutorial's answers on stacks, heap, latency and coverage hold" {
	for stack in main handler sampler analyser reporter console; do
		claim --stacks "\$1 == \"${stack}_stack\" && \$5 > 0 && \$5 < \$6"
	done
	claim --heap '$1 == "total" && $2 == 96 && $3 == 96'
	claim --interrupts '$1 == "tick" && $8 > 1000 && $9 == "journal_append"'
	claim --coverage '$1 == "panic" && $2 == "false"'
	claim --coverage '$1 == "print_tasks" && $2 == "false"'
}

@test "the tutorial shows what its commands print" {
	needs_the_manuals_compiler
	diff -u "$SRCDIR/doc/guide/tuning.md" page
}
