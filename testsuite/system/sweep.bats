#!/usr/bin/env bats
# The example that sweeps over configurations with GNU parallel.
# shellcheck disable=SC2154 # run sets stderr
load ../helpers

sweep() {
	HOME=$PWD SIM=$(printf %q "$BUILD/sim") bounded "$SRCDIR/testsuite/examples/sweep" "$@"
}

@test "each row has the figures of a run by hand, in the order of the values" {
	cp "$WORKLOADS/sort.or32" "it's {1} here.or32"
	cp "$SRCDIR/sim.cfg" "my board.cfg"
	echo '"dc.nsets","dc.nways","cycles","causes.dmiss"' >expected
	for sets in 256 16; do
		for ways in 1 2; do
			sim -q --set dc.nsets=$sets --set dc.nways=$ways --stats=stats "$WORKLOADS/sort.or32"
			jq -r "[$sets, $ways, .cycles, .causes.dmiss] | @csv" stats >>expected
		done
	done
	[[ $(cut -d, -f3 expected | sort -u | wc -l) == 5 ]]
	for where in -j2 -S:; do
		sweep $where -f "my board.cfg" -c cycles,causes.dmiss "it's {1} here.or32" \
			dc.nsets=256,16 dc.nways=1,2 | diff expected -
	done
}

@test "runs whose configuration writes a file take turns" {
	echo '.org 0x100; 1: l.j 1b; l.nop 2' | assemble busy.elf
	echo 'section memory size = 1M end section uart baseaddr = 0x90000000 channel = "file:,tx" end' >board.cfg
	HOME=$PWD SIM="$(printf %q "$BUILD/sim") --timeout=0.5" run -3 --separate-stderr \
		bounded "$SRCDIR/testsuite/examples/sweep" -j3 -f board.cfg -c exit_status busy.elf memory.delayr=1,2,3
	[[ $output == $'"memory.delayr","exit_status"\n1,123\n2,123\n3,123' && $stderr != *'in use'* ]]
}

@test "a run that is refused is named, and the others still get their rows" {
	run -1 --separate-stderr sweep -c exit_status "$WORKLOADS/queens.or32" ic.nsets=3,4
	[[ $output == $'"ic.nsets","exit_status"\n4,0' && $stderr == *'ic.nsets cannot be "3"'* ]]
	refuses 'no run has a figure cylces' sweep -c cycles,cylces "$WORKLOADS/queens.or32" dc.nsets=4
	refuses 'cannot read absent.elf' sweep absent.elf dc.nsets=1
	refuses "'nsets' is not of the form" sweep "$WORKLOADS/queens.or32" nsets
}
