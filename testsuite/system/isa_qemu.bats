# Integer and floating-point arithmetic against an outside oracle.
load ../helpers

@test "seeded random arithmetic gives what QEMU gives" {
	command -v qemu-system-or1k >/dev/null || skip "qemu-system-or1k is not installed"
	for seed in $(seq "${ORRERY_PROGRAMS:-4}"); do
		assemble program.elf "$SRCDIR/testsuite/isa/arithmetic.S" -DSEED="$seed"
		bounded qemu-system-or1k -M virt -cpu any -display none -serial file:qemu.txt \
			-kernel program.elf
		[[ $(wc -l <qemu.txt) == 700 ]]
		for engine in interpreter translator; do
			echo "seed $seed, $engine: the first word that differs is the culprit"
			sim -f "$SRCDIR/testsuite/isa/machine.cfg" --timing=off --engine="$engine" \
				program.elf </dev/null >sim.txt
			diff qemu.txt sim.txt
		done
	done
}
