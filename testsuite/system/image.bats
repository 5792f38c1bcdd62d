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
