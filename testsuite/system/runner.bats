#!/usr/bin/env bats
# testsuite/run itself: nothing that goes wrong may be counted as a pass.
load ../helpers

# program NAME COMMANDS: a stand-in for a unit test.
program() {
	printf '#!/bin/sh\n%s\n' "$2" >"$1"
	chmod +x "$1"
}

@test "passes, failures and skips are added up over all files" {
	program good 'echo 1..2; echo ok 1 - a; echo ok 2 - b'
	program mixed 'echo 1..3; echo ok 1 - a; echo not ok 2 - b; echo "ok 3 c # skip why"; exit 1'
	run -0 "$SRCDIR/testsuite/run" good
	[[ ${lines[-1]} == "2 passed, 0 failed" ]]
	run -1 "$SRCDIR/testsuite/run" good mixed
	[[ ${lines[-1]} == "3 passed, 1 failed, 1 skipped" && $output == *"skip why"* ]]
}

@test "a crash, an early exit, an empty file and a missing one each count as a failure" {
	program crash 'echo 1..1; echo ok 1 - a; kill -SEGV $$'
	program early 'echo 1..2; echo ok 1 - a'
	program empty true
	run -1 "$SRCDIR/testsuite/run" crash early empty missing
	[[ ${lines[-1]} == "2 passed, 4 failed" ]]
}

# passes_with PROGRAM-TEXT TEST-BODY: runs one test whose profiler is that script.
passes_with() {
	program profiler "$1"
	printf 'load "%s"\n@test inner { %s; }\n' "$SRCDIR/testsuite/helpers" "$2" >inner.bats
	BUILD=$PWD "$SRCDIR/testsuite/run" inner.bats
}

@test "a crash fails a test even where the program's status is lost" {
	run -0 passes_with 'echo 1' 'profiler | cat'
	run -1 passes_with 'echo 1; kill -SEGV $$' 'profiler | cat'
	[[ $output == *"a program under test crashed"* ]]
	# shellcheck disable=SC2016 # the inner test expands it
	run -1 passes_with 'exit 134' '[[ $(profiler) != *wrong* ]]'
}

@test "a check of JSON fails on false and on no input, and no test uses one that does not" {
	run -0 passes_with 'echo true' 'profiler | jq_strict .'
	run -1 passes_with 'echo false' 'profiler | jq_strict .'
	run -1 passes_with 'exit 0' 'profiler | jq_strict .'
	run -1 grep -rE 'jq -[a-mo-z]*e[a-mo-z]* ' "$SRCDIR/testsuite/system" "$SRCDIR/testsuite/large"
}

@test "ONLY picks tests by name in both kinds of file, and must pick some" {
	printf '@test "%s" { %s; }\n' 'wanted test' true 'other test' false >two.bats
	cat >unit.c <<-'END'
		#include "testsuite/unit/harness.h"
		static void wanted_test(void **state) { (void)state; }
		static void other_test(void **state) { assert_null(state); }
		int main(void) {
			const struct CMUnitTest tests[] = { cmocka_unit_test(wanted_test), cmocka_unit_test(other_test) };
			return cmocka_run_group_tests(tests, NULL, NULL);
		}
	END
	cc -I"$SRCDIR" -o unit unit.c -lcmocka
	ONLY=wanted run -0 "$SRCDIR/testsuite/run" two.bats unit
	[[ ${lines[-1]} == "2 passed, 0 failed" ]]
	ONLY=wanted_ run -0 "$SRCDIR/testsuite/run" two.bats unit
	[[ ${lines[-1]} == "1 passed, 0 failed" ]]
	ONLY=absent run -1 "$SRCDIR/testsuite/run" two.bats unit
}
