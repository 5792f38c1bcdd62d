# Programs of several cores.

CORES=$SRCDIR/testsuite/guests/cores

# cores_guest OUT.elf NAME GCC-ARGUMENT...: builds testsuite/guests/cores/NAME.c, by default at -O2.
cores_guest() {
	assemble "$1" "$CORES/start.S" "$CORES/$2.c" -O2 -g -ffreestanding -fno-reorder-functions \
		-mhard-mul -mhard-div "${@:3}"
}
