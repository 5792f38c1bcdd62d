# Predictions for guests that time steers, in paced/, held against running again.
# shellcheck disable=SC2016 # jq's variables
load ../helpers

PACED=$SRCDIR/testsuite/system/paced
BOARD=(-f "$PACED/board.cfg")

# build GUEST [GCC-ARGUMENT...]: makes app, with whatever fast.ld lists in fast memory.
build() {
	echo "guest: $*"
	touch fast.ld
	or1k-elf-gcc -O2 -g -ffreestanding -nostdlib -ffunction-sections -fdata-sections -T "$PACED/link.ld" \
		-Wl,-e,0x100,--no-warn-rwx-segments -DGUEST="$1" "${@:2}" -o app "$PACED"/{start.S,kernel.c,guests.c}
}

# comes_true PERCENT CACHE SETS [SIM-ARGUMENT...]: predicts that two-way cache into rates.json, and its row
# into row.json. The misses, if given, are within PERCENT of a new run, and the cycles within 1%.
comes_true() {
	sim -q "${BOARD[@]}" "${@:4}" --mprofile app </dev/null >/dev/null
	mprofiler --caches=rates --geometry "$2:$((32 * $3)):2:16" --format json >rates.json
	sim -q "${BOARD[@]}" --set "${2:0:1}c.nsets=$3" --stats=again.json app </dev/null >/dev/null
	jq -c '.miss_rates[] | select(.recorded | not)' rates.json | tee row.json
	jq_strict --slurpfile again again.json "\$again[0] as \$run |
		def near(truth; percent): . == null or (. - truth | fabs) * 100 <= truth * percent;
		(.misses | near(\$run.${2:0:1}misses; $1)) and (.cycles | near(\$run.cycles; 1))" row.json
}

@test "a guest that delays, takes the time or waits for its messages still ends sooner" {
	for guest in counted_delays{,' -DUART_TICKS'} timed_delays 'timed_delays -O0' timestamps messages; do
		# shellcheck disable=SC2086 # several words
		build $guest
		comes_true 2 dcache 512
		jq_strict '.paced_by_time == false' rates.json
		jq_strict '.cycles and .misses and .change < -400000' row.json
	done
}

@test "a guest that waits for the clock or a device after each job gets misses, and no length" {
	for guest in deadlines 'deadlines -O0' progress_dots polled_ticks sleeps{,' -DUART_TICKS'} idle_task; do
		# shellcheck disable=SC2086 # several words
		build $guest
		comes_true 2 dcache 512
		jq_strict '.paced_by_time and (.note | contains("may get no shorter"))' rates.json
		jq_strict '.cycles == null and .change < -400000' row.json
		[[ $guest == idle_task ]] || jq_strict .misses row.json
	done
}

@test "the change for a guest that sleeps is that in the cycles for which it is awake" {
	build sleeps
	comes_true 2 dcache 512 --stats=before.json
	jq_strict -s 'def awake: .cycles - (.. | .idle? | numbers);
		((.[2] | awake) - (.[1] | awake)) / .[0].change | . > 0.98 and . < 1.02' row.json before.json again.json
}

@test "a guest that works until a certain time gets neither misses nor a length" {
	for guest in work_until_{time,tick{,' -O0',' -DUART_TICKS'},alarm,woken{,' -DUART_TICKS'}}; do
		# shellcheck disable=SC2086 # several words
		build $guest
		comes_true 2 dcache 128
		jq_strict '.cycles == null and .misses == null' row.json
	done
}

@test "a stripped kernel gets what a known one does, and no misses that other preemptions would change" {
	build contention
	comes_true 5 icache 512 --set os.current_task=current
	jq_strict '.cycles and .misses == null' row.json
	mprofiler --caches=rates --geometry dcache:1K:2:16,dcache:16K:2:16,icache:256:1:16 --format csv >known.csv
	or1k-elf-strip app
	comes_true 5 icache 512
	jq_strict '.cycles and .misses == null' row.json
	mprofiler --caches=rates --geometry dcache:1K:2:16,dcache:16K:2:16,icache:256:1:16 --format csv | diff known.csv -
	comes_true 5 dcache 64
	jq_strict .misses row.json
}

@test "a cache that a preempted guest leaves off has no misses, whatever its size" {
	build contention -DUNCACHED
	comes_true 0 icache 512
	jq_strict '.misses == 0' row.json
	jq_strict '.note | contains("left out") | not' rates.json
}

@test "--place counts no saving in waiting loops, and promises no shorter run where time sets the pace" {
	for guest in idle_task deadlines timed_delays; do
		: >fast.ld
		build $guest -DUNCACHED
		sim -q "${BOARD[@]}" --set 'memory[0].delayr=2' --mprofile --stats=before.json app
		mprofiler --place fast >fast.ld
		mprofiler --place fast --format json |
			jq_strict '(.rows[] | select(.name == "work").saving) > 0.8 * .totals.saving'
		[[ $guest == timed_delays ]] || grep -q 'Freed for waiting' fast.ld
	done
	build timed_delays -DUNCACHED
	sim -q "${BOARD[@]}" --set 'memory[0].delayr=2' --stats=after.json app
	jq_strict -s "(.[0].cycles - .[1].cycles) / $(sed -n 's/.*Predicted saving: \([0-9]*\) .*/\1/p' fast.ld) |
		. > 0.9 and . < 1.1" before.json after.json
}

@test "--savings puts first the caches that the guest leaves off" {
	build timestamps -DUNCACHED
	sim -q "${BOARD[@]}" --mprofile --stats=off.json app
	mprofiler --savings --format json >savings.json
	build timestamps
	sim -q "${BOARD[@]}" --stats=on.json app
	jq_strict -s '.[0].savings[0] as $best | $best.change == "both caches turned on" and
		((.[1].cycles - .[2].cycles) / $best.saving | . > 0.999 and . < 1.001)' savings.json off.json on.json
	mprofiler --caches=rates --geometry icache:1K:2:16 | grep "would save $(jq '.savings[0].saving' savings.json) cycles"
}
