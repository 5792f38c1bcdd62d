#!/usr/bin/env bats
# A sample of each released file format, made by that release. Later ones must read it the same.
# shellcheck disable=SC2016 # jq's variables
load ../helpers
load machine

RECORDINGS=$BATS_TEST_DIRNAME/recording
SAMPLES=$BATS_TEST_DIRNAME/snapshots

# Every format has its version after eight bytes of magic.
version_of() {
	od -An -tu1 -j8 -N1 "$1" | tr -d ' '
}

@test "a recording of format version 1, which no release wrote, is refused" {
	cp "$RECORDINGS/version2.mprofile" old.mprofile
	printf '\1' | dd of=old.mprofile bs=1 seek=8 conv=notrunc status=none
	for program in mprofiler profiler; do
		refuses 'version 1, from before the first release; record the run again' $program -f old.mprofile
	done
}

@test "a recording of format version 2 still opens" {
	mprofiler -f "$RECORDINGS/version2.mprofile" --dump | sha256sum |
		grep ^b3410a2d41bdfc3553e23a9a74bdb211890c1f2b16effec992ba7d74d66ea344
	profiler -f "$RECORDINGS/version2.mprofile" --format json | jq_strict '
		.complete and .totals.cycles == 29689 and .totals.accesses == 21339 and
		[.rows[] | .function, .calls, .cycles, .dmisses] ==
		["scatter", 700, 21077, 129, "reset", 1, 8563, 1, "miss", 1, 27, 1, "tick", 1, 22, 0]'
	mprofiler -f "$RECORDINGS/version2.mprofile" --caches --format json |
		jq_strict '[.miss_rates[] | select(.recorded).misses] == [7, 131]'
}

# The scenario `inversion` of rtos/ on its FreeRTOS, from cycle 20000 on. The task `high` had
# measured its wait, with the calls around it, as 261091 cycles.
@test "a recording of format version 3 still opens" {
	file=$RECORDINGS/version3.mprofile
	mprofiler -f "$file" --dump | sha256sum | grep ^cbfb927016aef7ee7161f2c8f85c492a6b96efbd6d709d7e3c8cbbd6da92e975
	mprofiler -f "$file" --tasks --format json | jq_strict '.rows[] | select(.task == "high") |
		[.running, .blocked, .longest_wait, .holder] == [1947, 258445, 259242, "low"]'
	mprofiler -f "$file" --stacks --format json | jq_strict '[.rows[].depth] == [64, 64, 80, 64, 108, 120]'
	profiler -f "$file" --export folded | grep -x 'low;work 38123'
}

# The programs of guests/objects, without -g. The .folded files are from recordings that held r1,
# and the depths are those that the programs found in their paint.
@test "format 2 gives the call stacks and depths that a recording of r1 does" {
	depths() {
		mprofiler -f "$RECORDINGS/version2-$1.mprofile" --stacks --format json |
			jq_strict --argjson depths "$2" '[.rows[] | select(.entry).depth] == $depths'
	}
	for file in "$RECORDINGS"/version2-{cooperative,preemptive}.{mprofile,profile}; do
		profiler -f "$file" --export=folded | sort | diff - <(sort "${file%.*}.folded")
	done
	depths cooperative '[8, 244, 196, 276, 356]'
	depths preemptive '[208, 292, 0]'
}

# The program subtracts a register from r1, and restores r1 without having used it.
@test "a stack budget is refused where format 2 lacks the size of an alloca" {
	refuses 'lacks the size of an alloca' profiler -f "$RECORDINGS/version2-alloca.mprofile" --budget stack=100
	mprofiler -f "$RECORDINGS/version2-alloca.mprofile" --stacks | grep 'a stack may be deeper'
	profiler -f "$RECORDINGS/version2-cooperative.mprofile" --budget stack=356
}

# The snapshot was saved in the middle of the run that the log recorded.
@test "a snapshot and an input log of format version 1 still run to the end" {
	sample() {
		sim -q -f "$SAMPLES/board.cfg" --replay-input="$SAMPLES/version1.input" \
			--stats=stats.json "$@" "$SAMPLES/version1.srec" </dev/null
	}
	[[ $(sample) == FIRSTSECONDTHIRD. ]]
	holds stats.json '.cycles == 140520549'
	[[ $(sample --restore="$SAMPLES/version1.snapshot") == HIRD. ]]
	holds stats.json '.cycles == 140520549'
}

@test "each released version up to today's has a sample, and the next is refused" {
	machine=(-q -f "$SAMPLES/board.cfg" --max-cycles=100 "$SAMPLES/version1.srec")
	run -123 sim "${machine[@]}" --mprofile=new.mprofile --save=new.snapshot --record-input=new.input
	for stem in "$RECORDINGS/mprofile" "$SAMPLES"/{snapshot,input}; do
		kind=${stem##*/}
		[[ $kind == mprofile ]] && first=2 || first=1
		for ((version = first; version <= $(version_of "new.$kind"); version++)); do
			[[ $(version_of "${stem%/*}/version$version.$kind") == "$version" ]]
		done
		printf %b "\\x$(printf %x $version)" | dd of="new.$kind" bs=1 seek=8 conv=notrunc status=none
	done
	refuses "version $(version_of new.mprofile)" mprofiler -f new.mprofile
	refuses "format $(version_of new.snapshot)" sim "${machine[@]}" --restore=new.snapshot
	refuses "format $(version_of new.input)" sim "${machine[@]}" --replay-input=new.input
}
