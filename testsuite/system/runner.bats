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
