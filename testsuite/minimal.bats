#!/usr/bin/env bats
# For a build without SDL2, libslirp and libfdt, which testsuite/portability makes.
# shellcheck disable=SC2154 # run sets stderr
load helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	assemble exits.elf <<<'.org 0x100; l.ori r3, r0, 0; l.nop 1'
}

@test "the main job works" {
	sim -f "$SRCDIR/sim.cfg" --mprofile "$WORKLOADS/queens.or32"
	mprofiler -p 0x100 0x103 | grep -E '^00000100: +1 #$'
	profiler | grep -w attacks
}

@test "without SDL2, a warning says so and frames go to files" {
	examples=$SRCDIR/testsuite/examples
	assemble square.elf "$examples/start.S" -O2 "$examples/square.c"
	printf rq >keys
	run -0 --separate-stderr sim -q -f "$examples/board.cfg" --set kbd.rxfile=keys \
		--set vga.display=window square.elf
	[[ $stderr == *'built without SDL2'* && -s vga_out0000.bmp ]]
}

@test "without libslirp, a warning says so and the program runs" {
	run -0 --separate-stderr sim -q --net=slirp exits.elf
	[[ $stderr == *'built without libslirp'* ]]
}

@test "without libfdt, a device tree can be neither made nor changed" {
	refuses 'built without libfdt' sim --dump-dtb=tree
	echo '/dts-v1/; / { };' | dtc -q -o tree.dtb
	refuses 'built without libfdt' sim --dtb=tree.dtb --append=quiet exits.elf
	sim -q --dtb=tree.dtb exits.elf
}
