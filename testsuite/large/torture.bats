#!/usr/bin/env bats
# GCC's execution tests, on the built-in board. Each one checks its own results.
load ../helpers

TEST_COUNT=1644

# run_one FOLDER SIM-ARGUMENT... PROGRAM: prints "pass NAME" or "FAIL NAME ...".
run_one() {
	local name=${*: -1} status=0

	name=${name##*/}
	sim --stats="$1/$name.json" "${@:2}" >"$1/$name.out" 2>&1 || status=$?
	if ((status == 0)); then
		echo "pass $name"
	else
		echo "FAIL $name: status $status: $(tail -n 1 "$1/$name.out")"
	fi
}

# all_pass NAME SIM-ARGUMENT...: leaves the statistics in the file's folder NAME.
all_pass() {
	export -f run_one sim run_built bounded
	mkdir "$BATS_FILE_TMPDIR/$1"
	printf '%s\0' "$GUESTS"/torture/*.elf |
		xargs -0 -n 1 -P "$(nproc)" bash -c 'run_one "$@"' - "$BATS_FILE_TMPDIR/$1" "${@:2}" >results
	grep -v '^pass ' results | head -n 20
	[[ $(grep -c '^pass ' results) == "$TEST_COUNT" && $(wc -l <results) == "$TEST_COUNT" ]]
}

counts() (
	cd "$BATS_FILE_TMPDIR/$1" &&
		jq -r '"\(input_filename) \(.instructions | numbers) \(.cycles | numbers)"' ./*.json
)

@test "all 1,644 pass on the interpreter" {
	all_pass interpreter --engine=interpreter
}

@test "all 1,644 pass on the translator" {
	all_pass translator --engine=translator
}

@test "all 1,644 pass on the translator with timing off" {
	all_pass untimed --engine=translator --timing=off
}

@test "in the runs above, both engines counted the same instructions and cycles" {
	counts interpreter >interpreted
	counts translator >translated
	[[ $(wc -l <interpreted) == "$TEST_COUNT" ]]
	diff interpreted translated
}
