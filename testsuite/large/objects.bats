#!/usr/bin/env bats
# newlib's heap and stacks.
# shellcheck disable=SC2016 # jq's variables
load ../helpers

@test "a program that does little but allocate is counted exactly, in a small recording" {
	"$SRCDIR/testsuite/guests/or1k-cc" "$GUESTS" -O2 -g -o app.elf \
		"$SRCDIR/testsuite/guests/objects/churn.c"
	sim -q --mprofile --stats=stats.json app.elf </dev/null | tr -d '\r' >expected
	mprofiler --heap --format=json |
		jq -r '.rows[] | select(.function == "main") | [.blocks, .freed, .bytes] | @csv' |
		diff - expected
	jq_strict --argjson size "$(stat -c %s sim.mprofile)" '4 * $size < .accesses' stats.json
	mprofiler --stacks --format=json | jq_strict '[.rows[].task] == ["main"]'
}
