# Predictions from recordings of several cores, held against running or building again.
# shellcheck disable=SC2016,SC2153 # jq has variables; cores.bash sets CORES
load ../helpers
load machine
load cores

SHARED_BUS=--set=bus.arbiter=wb_intercon

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	sed '/section ic/s/128 nways = 2/32 nways = 1/; /section dc/s/128 nways = 2/64 nways = 1/' \
		"$CORES/board.cfg" >board.cfg
	echo 'section memory name = fast baseaddr = 0x1000000 size = 4608 delayr = 1 delayw = 1 end' >>board.cfg
	cat >link.ld <<-'END'
		SECTIONS {
			.vectors 0 : { start.o(.text) }
			.fast 0x1000000 : { INCLUDE fast.ld }
			.text 0x2000 : { INCLUDE order.ld *(.text .text.*) }
			.rodata : { *(.rodata*) } .data : { *(.data*) } .bss : { *(.bss*) }
		}
	END
	touch fast.ld order.ld
	or1k-elf-gcc -c -o start.o "$CORES/start.S"
}

# build KIND GCC-ARGUMENT...: that function of kinds.c runs on each core.
build() {
	or1k-elf-gcc -nostdlib -O2 -g -ffreestanding -fno-reorder-functions -fno-toplevel-reorder \
		-ffunction-sections -fdata-sections -mhard-mul -T link.ld -Wl,--no-warn-rwx-segments \
		-DKIND="$1" -DROUNDS=8 -o app.elf start.o "$CORES/kinds.c" "${@:2}"
}

simulate() {
	sim -q -f board.cfg --cores="${CORE_COUNT:-3}" "$@" app.elf </dev/null
}

# predict CACHE:SIZE:WAYS:LINE SIM-ARGUMENT...: leaves the row in row.json, and the statistics of the
# recorded run and of a real one with that cache in before.json and after.json.
predict() {
	local cache size ways line

	IFS=: read -r cache size ways line <<<"$1"
	cache=${cache/cache/c}
	simulate --mprofile --stats=before.json "${@:2}"
	mprofiler --caches=rates --geometry "$1" --format=json >rates.json
	jq '.miss_rates[] | select(.recorded | not)' rates.json >row.json
	simulate --stats=after.json "${@:2}" --set="$cache.nsets=$((size / ways / line))" \
		--set="$cache.nways=$ways" --set="$cache.blocksize=$line"
}

# The cycles change by over 5%, and are predicted to within 2%.
cycles_come_true() {
	predict "$@"
	holds row.json "$(jq .cycles before.json) as \$old | $(jq .cycles after.json) as \$new |
		(\$new / \$old - 1 | fabs) > 0.05 and (.cycles / \$new - 1 | fabs) < 0.02"
}

# saving_comes_true PREDICTED SIM-ARGUMENT...: for the program as it has been rebuilt.
saving_comes_true() {
	simulate --stats=after.json "${@:2}"
	holds after.json "($(jq .cycles before.json) - .cycles) / $1 - 1 | fabs < 0.1"
}

predicted_in() {
	sed -n 's/.*Predicted saving: \([0-9]*\) .*/\1/p' "$1"
}

@test "other caches are predicted for cores that work alone, read one table, lock, meet or wake each other" {
	for kind in independent shared_table rare_lock barriers woken; do
		build $kind
		cycles_come_true icache:2048:1:32
		holds row.json ".misses / $(jq .imisses after.json) - 1 | fabs < 0.06"
		cycles_come_true dcache:8192:2:32 $SHARED_BUS
	done
	build shared_table
	predict dcache:8192:2:32
	holds row.json ".misses / $(jq .dmisses after.json) - 1 | fabs < 0.02"
}

@test "so is an L2 that the cores share" {
	build independent
	cycles_come_true l2:32768:2:16 --set=bus.arbiter=litex --set=l2.enabled=1 --set=sdram.enabled=1
}

@test "cores that queue for a lock gain only what they save while they hold it" {
	build busy_lock
	cycles_come_true dcache:8192:2:32
	predict icache:2048:1:32
	holds row.json ".change > -0.02 * .cycles and .misses < $(jq .imisses before.json) / 2"
}

@test "longer lines are seen to be falsely shared, though the recorded cores never met" {
	build counters
	cycles_come_true dcache:2048:1:32 --set=dc.blocksize=16
	holds before.json '.coherencemisses < 10'
}

@test "cycles that depend on polling with a timeout, or on a timer, are left out" {
	build timeouts
	predict icache:2048:1:32
	holds row.json '.cycles == null and .change == null and .misses > 0'
	holds rates.json '.note | test("poll, in another order")'
	mprofiler --savings | grep 'for --function-order, a saving .* is not advised, as the cores may'
	for bus in none wb_intercon; do
		build paced
		predict icache:2048:1:32 --set=bus.arbiter=$bus
		holds rates.json '.paced_by_time and any(.miss_rates[]; .cycles == null)'
	done
}

@test "nothing is promised where the faster cores do more of the work" {
	for kind in counted_jobs locked_jobs stop_flag samples background backing_off; do
		build $kind
		for geometry in dcache:512:1:32 dcache:8192:2:32; do
			predict $geometry --set='memory[0].delayr=12' $SHARED_BUS
			echo "$kind: $(jq -c . row.json) $(jq -c '[.cycles, .dmisses]' after.json)"
			holds row.json "def near(truth): . == null or (. / truth - 1 | fabs) < 0.02;
				(.cycles | near($(jq .cycles after.json))) and (.misses | near($(jq .dmisses after.json)))"
		done
	done
}

@test "cycles are left out if the cores may lock into step on the bus" {
	build independent -UROUNDS -DROUNDS=40
	CORE_COUNT=4 predict dcache:8192:2:32 --set=bus.arbiter=litex --set=l2.enabled=1 --set=sdram.enabled=1
	holds rates.json '.note | test("lock into step")'
	holds row.json '.cycles == null'
}

@test "--place, --function-order and --savings come true" {
	for bus in none wb_intercon; do
		: >order.ld
		build barriers
		simulate --mprofile --stats=before.json --set=bus.arbiter=$bus
		mprofiler --savings --format=json >savings.json
		mprofiler --place fast >fast.ld
		build barriers
		saving_comes_true "$(predicted_in fast.ld)" --set=bus.arbiter=$bus
		holds savings.json "any(.savings[]; .kind == \"place\" and .saving == $(predicted_in fast.ld))"
		: >fast.ld
		build barriers
		mprofiler --function-order >order.ld
		build barriers
		saving_comes_true "$(predicted_in order.ld)" --set=bus.arbiter=$bus
	done
}

@test "a run too long to keep is read again, to see which core holds up the others" {
	build barriers -UROUNDS -DROUNDS=600
	simulate --mprofile --stats=before.json
	holds before.json '.instructions > 17e6'
	mprofiler --function-order >order.ld
	mprofiler --function-order -f <(cat sim.mprofile) | grep 'not advised, as the run is too long'
	build barriers -UROUNDS -DROUNDS=600
	saving_comes_true "$(predicted_in order.ld)"
}

@test "--field-order joins the fields that one core uses, but not those that two write" {
	build scan_records
	simulate --mprofile --stats=before.json
	mprofiler --field-order >advice
	build scan_records '-DFIELDS=uint32_t key, value, name[7], notes[7];'
	saving_comes_true "$(predicted_in advice)"
	build padded
	simulate --mprofile
	mprofiler --field-order=mailbox | grep 'No other order'
}

@test "evictions are those of each core's own cache, and the working set is that of all" {
	build independent
	simulate --mprofile --set=dc.nsets=256 --stats=s.json
	mprofiler --caches --geometry dcache:16K:1:32 --format=json >all.json
	holds all.json '([.evictions[] | select(.object == "own" and .evicted_by == "own")] == []) and
		([.evictions[] | select(.cache == "icache").evictions] | add > 1000) and
		([.working_set[].data_bytes] | max) > 4096 and
		.working_set[-1].interval + .working_set[1].interval >= '"$(jq .cycles s.json) - 100"
}
