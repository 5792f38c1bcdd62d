# --board, --svd and --dump-config: boards as data.
# shellcheck disable=SC2154 # run sets stderr and stderr_lines
load ../helpers
load machine
load boards

BOARDS=$SRCDIR/testsuite/system/boards

# dumped SECTION OPTION...: the sections of that type in the dump, each on a line.
dumped() {
	sim -q --dump-config "${@:2}" >dump.cfg || return
	paste -sd' ' dump.cfg | sed 's/  */ /g; s/ end /\n/g; s/ end$//' | sed -n "s/^section $1 //p"
}

@test "the processor starts at cpu.reset_address, and keeps its vectors" {
	printf '%s\n' 'l.ori r3, r0, 1' 'l.nop 2' 'l.sys 0' '.org 0xc00' 'l.ori r3, r0, 0' 'l.nop 12' |
		assemble zero.elf
	[ "$(reported --set cpu.reset_address=0 zero.elf)" = 1 ]
	refuses 'must be a multiple of 4' sim --set cpu.reset_address=2 zero.elf
	refuses 'no memory at the reset vector, 0x40000000' sim --set cpu.reset_address=1G zero.elf
}

@test "a program that is linked elsewhere is told how to start" {
	echo 'l.nop 12' | assemble far.elf - -Wl,-Ttext=0x10000,-e,0x10000
	refuses 'use --set cpu.reset_address=0x10000' sim far.elf
	sim -q --board=ar100 far.elf
}

@test "a UART's registers can be wide and spaced" {
	prober p 'put32 0x9000001c, 0x1ab' 'get32 0x9000001c' 'get32 0x90000014' 'put32 0x90000000, 10'
	[ "$(reported --set uart.reg_shift=2 --set uart.reg_width=4 --log-devices=log p.elf)" = 'ab 60' ]
	[ "$(awk '{ print $5 }' log | paste -sd' ')" = 'uart.SCR uart.SCR uart.LSR uart.THR' ]
	prober q 'get32 0x90000014'
	[ "$(reported --set uart.reg_shift=2 --set uart.reg_width=4 --set uart.little_endian=1 q.elf)" = 60000000 ]
	prober r 'get8 0x9000000a' 'get8 0x9000000b'
	[ "$(reported --set uart.reg_shift=1 r.elf)" = '60 0' ]
	refuses 'need a uart.reg_shift of at least 2' sim --set uart.reg_width=4 p.elf
}

@test "the dump of each shipped board dumps the same, and gives the same run" {
	local board
	prober p 'li r4, 500' '1: l.sw 0x2000(r0), r4' 'l.sfnei r4, 0' 'l.bf 1b' 'l.addi r4, r4, -1'
	for board in $(sim --complete --board); do
		sim --board="$board" --set cpu.reset_address=0x100 --dump-config >once.cfg
		sim -f once.cfg --dump-config | cmp - once.cfg
		sim -q --board="$board" --set cpu.reset_address=0x100 --mprofile=a p.elf
		sim -q -f once.cfg --mprofile=b p.elf
		cmp a b
	done
	[ -s a ]
}

@test "a file changes a board's sections, and adds those that it lacks" {
	cat >more.cfg <<-EOF
		section uart baud = 9600 end
		section uart baseaddr = 0x01c28400 channel = file:/dev/null,/dev/null end
		section memory name = sram_a2 size = 128K end
		section memory name = DRAM baseaddr = 0x40000000 size = 1M end
		section ic nsets = 128 end
		section register address = 0x01c20000 reset = 0x1000 end
	EOF
	run -0 --separate-stderr dumped uart --board=ar100 -f more.cfg
	[[ ${#lines[@]} == 2 && ${lines[0]} == *0x01c28000*'baud = 0x00002580'* && -z $stderr ]]
	[[ $(dumped memory --board=ar100 -f more.cfg) == *'size = 0x00020000'*$'\n'*DRAM* ]]
	[ "$(dumped ic --board=ar100 -f more.cfg)" = 'enabled = 1 nsets = 128 nways = 1 blocksize = 16' ]
	[[ $(dumped register --board=ar100 -f more.cfg | grep 0x01c20000) == *PLL_CPUX*0x00001000*0x10000000* ]]
	[[ $(dumped memory --board=ar100 -f more.cfg -m 4M) == *0x00020000*0x00400000 ]]
}

@test "a node's byte windows in one word make one bank" {
	dtc -q -O dtb -o bytes.dtb <<-'EOF'
		/dts-v1/;
		/ {
			#address-cells = <1>;
			#size-cells = <1>;
			memory@0 { reg = <0 0x100000>; };
			leds@91000000 { reg = <0x91000000 1>, <0x91000001 1>, <0x91000004 1>; };
		};
	EOF
	[ "$(sim -q --board=bytes.dtb --dump-config | grep -c 'section registers')" = 2 ]
}

@test "a file that names the or1200 model gets that core" {
	echo 'section cpu timing = or1200 end' >cpu.cfg
	[[ $(dumped cpu -f cpu.cfg -m 1M) == *'core = or1200'* ]]
}

@test "what is no board is refused with advice" {
	refuses 'no board is named "ar10"; --board takes built-in, ' sim --board=ar10 --dump-config
	refuses 'cannot open the board gone.dtb' sim --board=gone.dtb --dump-config
	refuses 'compile it with dtc' sim --board="$BOARDS/soc.dts" --dump-config
	refuses 'goes with --svd' sim --board="$BOARDS/soc.svd" --dump-config
	refuses 'goes with -f' sim --board="$SRCDIR/sim.cfg" --dump-config
	refuses 'neither a compiled device tree nor' sim --board="$BUILD/obj/tools/sim/main.o" --dump-config
	refuses 'cannot be over 4 MiB' sim --board=/dev/zero --dump-config
}

@test "a device tree gives memories, models, and banks that are listed once" {
	dtc -q -o soc.dtb "$BOARDS/soc.dts"
	prober p 'put32 0xa0002000, 0x6f' 'put32 0xa0002000, 10' 'put8 0xa0001003, 0x78' \
		'put32 0xa0004010, 5' 'get32 0xa0004010' 'put32 0x20000ffc, 6' 'get32 0x20000ffc'
	run -0 --separate-stderr sim --board=soc.dtb --timing=off --stats=s.json p.elf
	[[ ${lines[*]} == *o* && ${lines[*]} == *'(0x00000005)'*'(0x00000006)'* && $output != *$'\n'x* ]]
	[ "$stderr" = 'sim: without a model, so only banks of registers: spi_controller' ]
	[ "$(dumped sim --board=soc.dtb)" = 'clkcycle = 20000ps' ]
	[ "$(dumped dc --board=soc.dtb)" = 'enabled = 1 nsets = 128 nways = 4 blocksize = 16' ]
	[[ $(dumped ethernet --board=soc.dtb) == *'0xa0003000 irq = 7'* ]]
	[[ $(dumped registers --board=soc.dtb) != *0xa0005000* ]]
	refuses 'an input of this run (the board)' sim -q --board=soc.dtb --stats=soc.dtb p.elf
}

@test "nodes of one name, and a node's windows, get names of their own" {
	dtc -q -o soc.dtb <<-'END'
		/dts-v1/; / { #address-cells = <1>; #size-cells = <1>;
		memory@0 { reg = <0 0x8000 0x10000 0x8000>; };
		i2c@a0000000 { reg = <0xa0000000 0x100>; };
		I2C@a0001000 { reg = <0xa0001000 0x100 0xa0002000 0x100>; }; };
	END
	[ "$(dumped registers --board=soc.dtb | cut -d'"' -f2 | xargs)" = 'i2c I2C_a0001000 I2C_a0002000' ]
	[ "$(dumped memory --board=soc.dtb | cut -d'"' -f2 | xargs)" = 'memory memory_10000' ]
}

@test "a library is loaded only when it is needed, and named if it cannot be" {
	prober p
	dtc -q -o soc.dtb "$BOARDS/soc.dts"
	echo '{}' >csr.json
	mkdir broken
	touch broken/lib{dw.so.1,expat.so.1,fdt.so.1,jansson.so.4}
	broken() { bounded env LD_LIBRARY_PATH=broken "$BUILD/sim" -q "$@" p.elf; }
	broken --timing=off
	refuses 'cannot load libexpat' broken --svd="$BOARDS/soc.svd"
	refuses 'cannot load libfdt' broken --board=soc.dtb
	refuses 'cannot load libfdt' broken --dump-dtb=tree
	refuses 'cannot load libjansson' broken --board=csr.json
	or1k-elf-gcc -g -nostdlib -Wl,-Ttext=0x100,-e,0x100 -x c -o p.elf - <<<'void f(void) { for (;;); }'
	run broken --commands=<(echo 'info line f')
	[[ $output == *'cannot load libdw'* ]]
}

@test "a generated device tree imports as the board that it came from" {
	local keys=(--set uart.reg_shift=2 --set uart.reg_width=4 --set pic.edge_trigger=1)
	sim "${keys[@]}" --dump-dtb=first.dtb
	sim -q --board=first.dtb --dtb=auto --dump-dtb=second.dtb
	cmp first.dtb second.dtb
}

@test "a damaged device tree is refused" {
	dtc -q -o soc.dtb "$BOARDS/soc.dts"
	head -c 200 soc.dtb >cut.dtb
	refuses 'cut.dtb: a damaged device tree' sim --board=cut.dtb --dump-config
	echo '/dts-v1/; / { };' | dtc -q -o empty.dtb
	refuses 'describes no memory' sim --board=empty.dtb --dump-config
}

@test "an SVD file gives names and values through derivedFrom, arrays, clusters and fields" {
	dumped register --svd="$BOARDS/soc.svd" | diff - "$BOARDS/soc.registers"
	dumped registers --svd="$BOARDS/soc.svd" | diff - <(
		cat <<-EOF
			baseaddr = 0x40000000 size = 256 name = "TIMER0"
			baseaddr = 0x40001000 size = 256 name = "TIMER1"
			baseaddr = 0x40002000 size = 16 name = "PORTA"
			baseaddr = 0x40002100 size = 16 name = "PORTB"
			baseaddr = 0x90000000 size = 128 name = "SERIAL"
		EOF
	)
	prober p 'get32 0x40001000' 'put32 0x40001000, 0xffffffff' 'get32 0x40001000' 'get8 0x90000005'
	run -0 --separate-stderr sim --svd="$BOARDS/soc.svd" --timing=off --log-devices=log p.elf
	[ "$stderr" = 'sim: without a model, so only banks of registers: PORTB, PORTA, TIMER1, TIMER0' ]
	[[ $output == *0x80000102*0x7fffffff*0x00000060* ]]
	grep -c TIMER1.CTRL log | grep -x 3
}

@test "a board with an SVD file dumps as a file that gives the same run" {
	prober p 'get32 0x40001000' 'put8 0x40002108, 3'
	sim -q --svd="$BOARDS/soc.svd" --dump-config >all.cfg
	sim -q --svd="$BOARDS/soc.svd" --mprofile=a p.elf
	sim -q -f all.cfg --mprofile=b p.elf
	cmp a b
}

@test "an SVD file reads the same however it is saved" {
	sim -q --svd="$BOARDS/soc.svd" --dump-config >plain.cfg
	{ printf '\xef\xbb\xbf\n' && sed 's/$/\r/' "$BOARDS/soc.svd"; } >windows.svd
	iconv -t UTF-16 "$BOARDS/soc.svd" >wide.svd
	sed 's/utf-8/Windows-1252/; s/Counts/Z\xe4hlt/' "$BOARDS/soc.svd" >latin.svd
	for file in windows wide latin; do
		sim -q --svd=$file.svd --dump-config | cmp - plain.cfg
	done
}

@test "a bad SVD file is refused with its line, and an enormous one quickly" {
	local edit message
	while IFS='|' read -r edit message; do
		sed "$edit" "$BOARDS/soc.svd" >bad.svd
		refuses "$message" sim --svd=bad.svd --dump-config
		[[ $stderr == 'sim: bad.svd'* ]]
	done <<-'EOF'
		$d|bad XML: no element found
		s/derivedFrom="TIMER0"/derivedFrom="TIMER9"/|derivedFrom names "TIMER9"
		0,/<peripheral>/s//<peripheral derivedFrom="TIMER1">/|leads in a circle
		s/0x40001000/0x4000100g/|<baseAddress> must be a number
		s/0x40001000/0xfffffff0/|TIMER1 runs past address 0xffffffff
		s/\[7:4\]/7..4/|<bitRange> must be like
		s/<name>CTRL<.name>//|this register has no name
		s/<dim>2</<dim>60000</|more than 60000 registers
		s/<dim>2</<dim>1000000</|<dim> cannot be over
		s/device/board/|this is no SVD file
	EOF
}
