#!/usr/bin/env bats
# The eight workloads give the checksums of their host builds.
load ../helpers

# all_give_their_checksums SIM-ARGUMENT...
all_give_their_checksums() {
	local name scale checksum count=0

	while read -r name scale checksum; do
		[[ $scale == small ]] || continue
		echo "$name"
		sim "$@" "$WORKLOADS/$name.or32" >printed </dev/null
		grep -Fx "report($checksum);" printed
		count=$((count + 1))
	done <"$SRCDIR/testsuite/workloads/expected.tsv"
	((count == 8))
}

@test "the interpreter gives every checksum" {
	all_give_their_checksums -f "$SRCDIR/testsuite/workloads/plain.cfg" --engine=interpreter
}

@test "the translator gives every checksum" {
	all_give_their_checksums -f "$SRCDIR/testsuite/workloads/plain.cfg" --engine=translator
}

@test "the translator gives every checksum with timing off" {
	all_give_their_checksums -f "$SRCDIR/testsuite/workloads/plain.cfg" --timing=off
}

@test "the shipped sim.cfg gives every checksum while recording" {
	all_give_their_checksums -f "$SRCDIR/sim.cfg" --mprofile
}

@test "the built-in board gives every checksum" {
	all_give_their_checksums
}
