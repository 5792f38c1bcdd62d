#!/usr/bin/env bats
# The timing models against cycle counts measured on the RTL.
load ../helpers

TIMING=$SRCDIR/testsuite/timing

# Columns 3 to 7 of a result are the RTL's; 9 to 13 are ours, and 14 is the sum of the causes.
setup_file() {
	local engine

	for engine in interpreter translator; do
		"$TIMING/compare" "$BUILD/sim" --engine=$engine >"$BATS_FILE_TMPDIR/$engine"
	done
}

# no_row_has CONDITION: prints the compared rows, of either engine, that meet an awk condition.
no_row_has() {
	awk -F '\t' '
		function off(ours, theirs) { return ours > 1.001 * theirs || ours < 0.999 * theirs }
		'"$1"' { print FILENAME, $0; found = 1 }
		END { exit found || !NR }' "$BATS_FILE_TMPDIR"/{interpreter,translator}
}

@test "every measured row is compared, and every micro-program was measured" {
	diff <(tail -q -n +2 "$TIMING"/{cycles,systems}.tsv | sort) <(cut -f 1-8 "$BATS_FILE_TMPDIR/interpreter" | sort)
	diff <(basename -s .s "$TIMING"/micro/*.s | sort) \
		<(sed -n 's|^micro/\([^\t]*\).*|\1|p' "$TIMING/cycles.tsv" | sort -u)
}

# The OR1200's RTL gives orbit another result than mor1kx's does. Orrery's is that of mor1kx.
@test "instructions and results are the RTL's" {
	# shellcheck disable=SC2016 # awk's fields
	no_row_has '$1 $2 == "workloads/orbitor1200" { $7 = "0x4283c361" } $9 != $3 || $13 "" != $7 ""'
}

@test "cycles and misses are within 0.1% of the RTL's" {
	# shellcheck disable=SC2016
	no_row_has 'off($10, $4) || off($11, $5) || off($12, $6)'
}

@test "the causes add up to the cycles" {
	# shellcheck disable=SC2016
	no_row_has '$14 != $10'
}

@test "both engines count the same" {
	diff "$BATS_FILE_TMPDIR"/{interpreter,translator}
}

@test "the manual prints the present error table" {
	"$TIMING/error-table" <"$BATS_FILE_TMPDIR/interpreter" >table
	diff table <(sed -n '/^| System or programs | Rows /,/^| All /p' "$SRCDIR/doc/reference/timing.md")
}

@test "two cores are within 1% of the RTL if they share only the bus, and 5% if they share lines" {
	needs_the_manuals_compiler
	"$TIMING/cores/compare" "$BUILD/sim" | tee "$BATS_TEST_TMPDIR/rows"
	awk '$5 * $5 > ($2 == "bus" ? 1 : 25) { exit 1 } END { if (NR != 14) exit 1 }' "$BATS_TEST_TMPDIR/rows"
}
