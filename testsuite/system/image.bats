#!/usr/bin/env bats
# Each image format runs, and a file that is no program is refused with its cause.
load ../helpers

# The program's status, 42, comes from a table that is neither code nor plain data.
setup() {
	cd "$BATS_TEST_TMPDIR" || return
	assemble app.elf <<-'END'
		.org 0x100
		l.movhi r4, hi(table)
		l.ori r4, r4, lo(table)
		l.lwz r3, 0(r4)
		l.nop 1
		.section .init_array, "aw", @init_array
		table: .word 42
	END
}

# overwrite FILE OFFSET BYTES, with the bytes as \xHH.
overwrite() {
	printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

@test "a constructor table is loaded like any other data" {
	run -42 sim app.elf
}

@test "an ELF file runs without a section table" {
	overwrite app.elf 32 '\x00\x00\x00\x00'
	overwrite app.elf 48 '\x00\x00\x00\x00'
	run -42 sim app.elf
}

@test "an ELF file runs without program headers" {
	overwrite app.elf 44 '\x00\x00'
	run -42 sim app.elf
}

@test "the two older machine numbers run" {
	overwrite app.elf 18 '\x84\x72'
	run -42 sim app.elf
	overwrite app.elf 18 '\x34\x26'
	run -42 sim app.elf
}

@test "S-records and Intel HEX run under any name, with either line ending" {
	for format in srec ihex; do
		or1k-elf-objcopy -O "$format" app.elf image
		tr -d '\r' <image >unix
		sed 's/$/\r/' unix >dos
		run -42 sim unix
		run -42 sim dos
	done
}

@test "a raw binary runs if its name says what it is" {
	or1k-elf-objcopy -O binary app.elf app.bin
	run -42 sim app.bin
	mv app.bin app
	refuses "app: not an ELF, S-record or Intel HEX file" sim app
}

@test "an image can come through a pipe" {
	run -42 sim <(cat app.elf)
}

@test "a missing or empty file and a directory are refused" {
	touch empty empty.bin
	mkdir folder
	refuses "missing: No such file or directory" sim missing
	refuses "empty: the file is empty" sim empty
	refuses "empty.bin: the file is empty" sim empty.bin
	refuses "folder: is a directory" sim folder
}

@test "a host program, an object file and source text are refused" {
	echo l.nop >source.s
	or1k-elf-as -o object.o source.s
	refuses "not for OpenRISC" sim "$BUILD/sim"
	refuses "object.o: an object file" sim object.o
	refuses "source.s: not an ELF" sim source.s
}

@test "a truncated image is refused, wherever it was cut" {
	or1k-elf-objcopy -O srec app.elf app.srec
	or1k-elf-objcopy -O ihex app.elf app.hex
	for image in app.elf app.srec app.hex; do
		for length in 20 60 500 -30; do
			head -c "$length" "$image" >short
			refuses "short: truncated" sim short
		done
	done
}

@test "a damaged record is refused with its line, and libbfd prints nothing" {
	printf '%s\n' S0030000FC S107010015000001E2 S9030100FB >bad.srec
	printf '%s\n' :0401000015000001E5 :040104001500zz01E1 :00000001FF >bad.hex
	refuses "bad.srec:2: bad checksum" sim bad.srec
	refuses "bad.hex:2: unexpected character" sim bad.hex
}

@test "a segment outside memory is refused with its address" {
	or1k-elf-objcopy -O srec --change-addresses 0x70000000 app.elf far.srec
	refuses 0x70000000 sim far.srec
}

@test "a bad image leaves an earlier recording alone" {
	echo earlier >sim.mprofile
	head -c 100 app.elf >short
	refuses truncated sim --mprofile short
	[[ $(<sim.mprofile) == earlier ]]
}

@test "S-records may end with their count, which must be right" {
	or1k-elf-objcopy -O srec app.elf full
	grep '^S[0-3]' full | tr -d '\r' >records
	count=$(grep -c '^S[1-3]' records)
	cat records <(printf 'S503%04X%02X\n' "$count" $((~(3 + (count >> 8) + count) & 255))) >s5
	cat records <(printf 'S604%06X%02X' "$count" $((~(4 + (count >> 8) + count) & 255))) >s6
	run -42 sim s5
	run -42 sim s6
	sed 3d s5 >gap
	refuses "the count is not that of the $((count - 1)) data records" sim gap
	cat s5 records >joined
	refuses "joined: truncated" sim joined
}

# uimage OUT OPTION...: wraps the file "payload".
uimage() {
	mkimage -A or1k -T standalone -C none -a 0 -e 0x100 -d payload "${@:2}" "$1" >/dev/null
}

@test "a uImage runs under any name, plain or compressed, from its load address" {
	or1k-elf-objcopy -O binary app.elf whole
	tail -c +257 whole >payload
	uimage uImage -a 0x100
	run -42 sim uImage
	gzip <whole >payload
	uimage packed.img -C gzip
	run -42 sim packed.img
}

@test "a uImage of a Linux kernel gets a device tree" {
	assemble tree.elf <<-'END'
		.org 0x100
		l.lbz r3, 0(r3)
		l.nop 1
	END
	or1k-elf-objcopy -O binary tree.elf payload
	uimage kernel -O linux -T kernel
	run -$((0xd0)) sim kernel
	uimage firmware
	run -0 sim firmware
}

@test "a uImage that is damaged, cut short or of another kind is refused" {
	or1k-elf-objcopy -O binary app.elf payload
	uimage good
	for length in 30 100; do
		head -c "$length" good >short
		refuses "short: truncated" sim short
	done
	for offset in 40 100; do
		cp good bent
		overwrite bent "$offset" '\x55'
		refuses "bent: damaged: bad checksum" sim bent
	done
	uimage arm -A arm
	refuses "not for OpenRISC" sim arm
	uimage ramdisk -T ramdisk
	refuses "not a kernel, firmware or standalone program" sim ramdisk
	uimage lzma -C lzma
	refuses "make it with -C none or -C gzip" sim lzma
	uimage false-gzip -C gzip
	refuses "not in gzip format" sim false-gzip
}

# link_with OUT SCRIPT SOURCE...
link_with() {
	or1k-elf-gcc -O1 -g -nostdlib -Wl,--no-warn-rwx-segments -T <(echo "$2") -o "$1" "${@:3}"
}

@test "the main job runs on firmware whose data is copied from a ROM that is smaller than its .bss" {
	link_with rom.elf 'MEMORY { rom : ORIGIN = 0, LENGTH = 32K  ram : ORIGIN = 0x80000, LENGTH = 512K }
		SECTIONS { .text : { *(.vectors) *(.text*) } >rom
		.data : { data_start = .; *(.data) data_end = .; } >ram AT>rom
		data_load = LOADADDR(.data); .bss : { *(.bss) } >ram }' "$BATS_TEST_DIRNAME/rom_firmware.c"
	ram='section memory baseaddr = 0x80000 size = 512K type = pattern pattern = 0x55 end'
	echo "section memory size = 32K delayw = -1 end $ram" >sim.cfg
	run -7 sim -f sim.cfg --mprofile rom.elf
	[[ $(mprofiler -p -g 20 0x0 0x10000) == 00000000:*'#'* ]]
	mprofiler --by object --format json | jq_strict 'any(.rows[]; .object == "samples" and .reads == 1)'

	# A ROM that is described as RAM keeps its fill after the data.
	echo "section memory size = 256K type = pattern pattern = 0xff end $ram" >sim.cfg
	[[ $(sim -q -f sim.cfg -i rom.elf <<<'print/z *0x10000') == *0xffffffff* ]]
	refuses "outside memory from 0x00084000 on, in its .bss" \
		sim -f sim.cfg --set 'memory[1].size=16K' rom.elf
}

@test "headers, padding and a device's registers need no memory" {
	cat >app.S <<-'END'
		.text
		l.movhi r4, hi(status)
		l.ori r4, r4, lo(status)
		l.lwz r3, 0(r4)
		l.nop 1
		.data
		status: .word 42
	END
	link_with gaps.elf 'PHDRS { all PT_LOAD FILEHDR PHDRS; io PT_LOAD; }
		SECTIONS { .text 0x100 : { *(.text) } :all  .data 0x1800 : { *(.data) } :all
		.registers 0x90000000 (NOLOAD) : { . += 0x1000; } :io }' app.S
	cat >sim.cfg <<-'END'
		section memory baseaddr = 0x100 size = 0x100 end
		section memory baseaddr = 0x1800 size = 0x100 end
	END
	run -42 sim -f sim.cfg gaps.elf
	refuses "the section at 0x00001800" sim -f sim.cfg --set 'memory[1].baseaddr=0x1900' gaps.elf
}

@test "a program for Linux is named as such" {
	printf '%s\n' '.global _start' '_start: l.ori r11, r0, 93' 'l.sys 1' >exit.S
	or1k-elf-gcc -nostdlib -static -Wl,-e,_start,-Ttext-segment=0x10000 -o static exit.S
	refuses "static: a program for Linux" sim static
	overwrite static 16 '\x00\x03'
	refuses "position-independent program for Linux" sim static
}

@test "an entry point that the board never reaches is named, unless a debugger can go there" {
	printf '%s\n' '.global _start' '_start: l.ori r3, r0, 42' 'l.nop 1' >start.S
	or1k-elf-gcc -nostdlib -Wl,-e,_start,-Ttext=0x2000 -o far.elf start.S
	or1k-elf-objcopy -O srec far.elf far.srec
	for image in far.elf far.srec; do
		refuses "the entry point, 0x00002000, is never reached" \
			sim --set memory.type=exitnops "$image"
	done
	# shellcheck disable=SC2016 # the console's register
	run -42 sim -q -i far.elf <<<$'set $pc = 0x2000\ncontinue'

	printf '%s\n' '.global _start' '_start: .rept 80' 'l.addi r3, r3, 1' .endr 'l.nop 1' >long.S
	or1k-elf-gcc -nostdlib -Wl,-e,_start,-Ttext=0 -o over.elf long.S
	run -16 sim -q over.elf
	[[ $output == *"0x00000000, may never be reached"*"in the middle of _start" ]]
}
