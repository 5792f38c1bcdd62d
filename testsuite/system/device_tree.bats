#!/usr/bin/env bats
# The device tree, command line and initrd that a program gets. Linux gets them in large/.
load ../helpers
load machine
load host

setup() {
	need_library fdt
	cd "$BATS_TEST_TMPDIR" && guest exits 'l.ori r3, r0, 0' 'l.nop 12'
}

# has NODE PROPERTY TYPE VALUE: in tree.dtb. The types are fdtget's.
has() {
	fdtget -t "$3" tree.dtb "$1" "$2" | tee /dev/stderr | grep -qxF -- "$4"
}

@test "the tree describes the configuration, and dtc finds no fault in it" {
	sim -q -m 48M --set sim.clkcycle=20ns --set 'uart[1].baseaddr=0x90000100' --set 'uart[1].irq=7' \
		--set 'memory[1].baseaddr=48M' --set 'memory[1].size=16M' --set ethernet.irq=9 \
		--set 'memory[2].baseaddr=0x80000000' --dump-dtb=tree.dtb exits.elf
	dtc -I dtb -O dts -o tree.dts tree.dtb 2>complaints
	cat complaints
	[[ ! -s complaints ]]
	has /memory@0 reg x '0 4000000'
	has /cpus/cpu@0 clock-frequency u 50000000
	has /chosen stdout-path s serial0:921600
	has serial0 compatible s ns16550a
	has serial1 compatible s ns16450
	has serial1 reg x '90000100 8'
	has serial1 interrupts u 7
	has /ethernet@92000000 interrupts u 9
	sim -q --set ethernet.enabled=0 --dump-dtb=tree.dtb
	has / model s Orrery
	run -1 fdtget tree.dtb /ethernet@92000000 reg
}

@test "the tree names the interrupt controller that the core has" {
	for row in 'mor1kx 0 or1k-pic-level' 'mor1kx 1 or1k-pic-edge' 'or1200 0 or1200-pic' \
		'or1ksim 0 or1k-pic-level' 'or1ksim 1 or1k-pic' 'qemu 1 or1k-pic-level'; do
		read -r core edge name <<<"$row"
		sim -q --set cpu.core="$core" --set pic.edge_trigger="$edge" --dump-dtb=tree.dtb
		has /interrupt-controller compatible s "opencores,$name"
	done
}

@test "r3 leads to the tree, which leads to the initrd, and only when asked for" {
	guest magic 'l.nop 2' 'l.lwz r3, 0(r3)' 'l.nop 2' 'l.movhi r3, 0x100' 'l.lwz r3, 0(r3)' \
		'l.nop 2' 'l.ori r3, r0, 0' 'l.nop 12'
	printf 'ABCDE' >initrd
	run -0 sim -q --initrd=initrd --append='a="b c" d' --dump-dtb=tree.dtb magic.elf
	[[ ${lines[1]} == 'report(0xd00dfeed);' && ${lines[2]} == 'report(0x41424344);' ]]
	has /chosen bootargs s 'a="b c" d'
	has /chosen linux,initrd-start x 1000000
	has /chosen linux,initrd-end x 1000005
	run -0 sim -q magic.elf
	[[ ${lines[0]} == 'report(0x00000000);' ]]
}

@test "a given tree is passed on, with the command line of the configuration" {
	echo '/dts-v1/; / { model = "mine"; };' | dtc -O dtb -o mine.dtb
	run -0 sim -q -m 1M -f - --dump-dtb=tree.dtb exits.elf <<<'section linux dtb = mine.dtb bootargs = "ro" end'
	has / model s mine
	has /chosen bootargs s ro
}

@test "a kernel without a tree of its own gets one unasked" {
	guest kernel 'l.lbz r3, 0(r3)' 'l.nop 12' '.section .init.text, "ax"' '.word 0' \
		'.section __param, "a"' '.word 0'
	run -208 sim -q kernel.elf
	run -0 sim -q --dtb=none kernel.elf
}

@test "a bad tree or initrd is refused" {
	echo '/dts-v1/; / { model = "mine"; };' | tee mine.dts | dtc -O dtb | head -c 70 >cut.dtb
	head -c 100000 /dev/zero >large
	refuses 'not a compiled device tree' sim --dtb=mine.dts exits.elf
	refuses 'cut.dtb: a damaged device tree' sim --dtb=cut.dtb exits.elf
	refuses 'cannot read absent: No such file' sim --initrd=absent exits.elf
	refuses 'Is a directory' sim --initrd=. exits.elf
	refuses 'add more with -m' sim -m 64K --initrd=large exits.elf
	refuses 'add more with -m' sim -m 64K --initrd=/dev/zero exits.elf
	refuses 'needs a device tree' sim --dtb=none --append=ro exits.elf
	refuses no/tree.dtb sim --dump-dtb=no/tree.dtb exits.elf
	refuses 'is an input' sim --dump-dtb=exits.elf exits.elf
	refuses 'is an input' sim --initrd=large --dump-dtb=large exits.elf
	refuses 'is an input' sim --initrd=large --pcap=large exits.elf
	(($(wc -c <large) == 100000))
}
