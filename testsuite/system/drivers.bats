#!/usr/bin/env bats
# Guest drivers against DMA, GPIO, keyboard, displays, ATA, flash and the memory controller.
# shellcheck disable=SC2154 # run sets stderr and stderr_lines
load ../helpers
load machine
load pictures

DRIVERS=$BATS_TEST_DIRNAME/drivers
BOARD=(-q -f "$DRIVERS/board.cfg" --max-cycles=100000000)
DISK=(--set ata.dev_type0=1)
FLASH=(--set cfi_flash.baseaddr=0xf0000000 --set cfi_flash.file=flash.img --set cfi_flash.write_back=1)
HARDWARE=(--set cpu.core=mor1kx)
CONTROLLER=(--set mc.baseaddr=0x93000000 --set mc.POC=0xa)
SECOND_MEMORY=(--set 'memory[1].baseaddr=0x08000000' --set 'memory[1].size=64K' --set 'memory[1].ce=1')

driver() {
	compile app.elf "$DRIVERS/$1.c" "${@:2}"
}

prepare() {
	:
}

# alike STATUS SIM-ARGUMENT...: both engines end so, in the cycles of stepping. Sets `output` and `stderr`.
alike() {
	prepare
	run "-$1" sim "${BOARD[@]}" "${STEPPED[@]}" --stats=stepped.json "${@:2}" app.elf
	for engine in interpreter translator; do
		prepare
		run "-$1" --separate-stderr sim "${BOARD[@]}" --engine=$engine --stats=$engine.json \
			"${@:2}" app.elf
		holds $engine.json ".cycles == $(jq .cycles stepped.json)"
	done
}

new_disk() {
	printf disk >disk.img
	truncate -s 1M disk.img
}

# bytes FILE OFFSET COUNT, in hexadecimal.
bytes() {
	od -An -v -tx1 -j "$2" -N "$3" "$1" | tr -d ' \n'
}

@test "DMA copies, wraps, follows lists, restarts, pauses and interrupts" {
	driver dma
	for timing in off flat mor1kx; do
		alike 0 --timing=$timing
	done
}

@test "mprofiler shows what DMA moved" {
	driver dma
	sim "${BOARD[@]}" --mprofile app.elf
	mprofiler --dma --format json >dma.json
	holds dma.json '.rows | map(select(.object == "to")) | length == 1 and
		(.[0] | .device == "dma" and .read_bytes == 0 and .written_bytes > 4 * 5000)'
	mprofiler --dump | grep ^DMA | head -n 2 >first
	or1k-elf-nm app.elf | awk '$3 == "from" { print "DMA R", $1, 32, "dma" }
		$3 == "to" { print "DMA W", $1, 32, "dma" }' | cmp - first
}

@test "cached data and code that DMA overwrote stay until they are invalidated or evicted" {
	driver stale
	alike 0 --timing=mor1kx
	alike 0 --timing=flat
	alike 0 --timing=mor1kx --mprofile
	driver stale -DSTALE=0
	alike 0 --timing=off
	alike 0 --timing=mor1kx --set ic.enabled=0 --set dc.enabled=0
}

# packets ID DATA...
packets() {
	perl -e 'print pack "N*", @ARGV' "$@"
}

has_size() {
	[[ -e $1 && $(stat -c %s "$1") -ge $2 ]]
}

@test "GPIO interrupts on edges, and trades pins with the host" {
	driver gpio
	mkfifo in
	exec 5<>in
	sim "${BOARD[@]:0:3}" --set gpio.channel=file:in,pins app.elf 3>&- &
	await has_size pins 16
	packets 0 1 >&5
	await has_size pins 24
	packets 0 170 0 85 2 1 >&5
	wait $!
	packets 0 512 0 256 0 0 | cmp - pins
}

@test "the keyboard answers commands and types text in scan code set 1" {
	driver keyboard
	printf 'a?\001\377 Z\t\033\n' >text
	alike 0 --set kbd.rxfile=text
	[[ $(cut -c 16-17 <<<"$output" | xargs) == \
		'1e 9e 2a 35 b5 aa 39 b9 2a 2c ac aa 0f 8f 01 81 1c 9c' ]]
	[[ $stderr == *'a US keyboard lacks'* ]]
	printf 'X%.0s' {1..200} >text && echo >>text
	run -0 --separate-stderr sim "${BOARD[@]}" --set kbd.channel=fd:0,1 app.elf <text
	[[ ${#lines[@]} == 802 ]]
}

@test "on a real core the keyboard is an 8042 with a PS/2 keyboard" {
	driver i8042
	printf 'aB\r\n\ra' >text
	alike 0 "${HARDWARE[@]}" --set kbd.rxfile=text
}

@test "a keyboard whose file is missing warns and stays quiet" {
	driver keyboard
	run -121 --separate-stderr sim "${BOARD[@]:0:3}" --set kbd.rxfile=absent app.elf
	[[ ${stderr_lines[0]} == *'absent: No such file or directory; no text will be typed' ]]
}

@test "VGA shows each format and bank, and interrupts for frames, lines, switches and errors" {
	driver vga
	alike 0 --set vga.txfile=v
	[[ $stderr == *"vga: the guest's frame does not lie in memory"* ]]
	shows v0000.bmp 1 0 f8f8f8
	shows v0000.bmp 2 1 040404
	shows v0001.bmp 0 0 003cc6
	shows v0002.bmp 1 0 020304
	shows v0003.bmp 1 0 040506
	shows v0004.bmp 0 0 123456
	shows v0005.bmp 0 0 abcdef
	[[ ! -e v0006.bmp ]]
}

@test "on a real core VGA has the RTL's flags and cursor registers" {
	driver vga_rtl
	alike 0 "${HARDWARE[@]}" --set vga.display=none
}

@test "the frame buffer writes a frame when it changes, and the last at the end" {
	driver fb
	alike 0
	shows fb_out0000.bmp 0 0 ff0000
	shows fb_out0000.bmp 0 1 00ff00
	shows fb_out0001.bmp 0 1 00ff00
	shows fb_out0001.bmp 600 400 ffffff
	shows fb_out0001.bmp 601 400 0000ff
	[[ $(bytes fb_out0000.bmp 28 1) == 08 && $(bytes fb_out0001.bmp 28 1) == 18 ]]
	[[ ! -e fb_out0002.bmp ]]
	sim "${BOARD[@]:0:3}" --set fb.refresh_rate=30000000 --timing=off app.elf
	refuses 'absent/0000.bmp' sim "${BOARD[@]}" --set fb.txfile=absent/ app.elf
}

@test "ATA identifies itself, reads, writes and takes its time" {
	driver ata
	prepare() { new_disk; }
	alike 0 "${DISK[@]}" --timing=flat
	alike 0 "${DISK[@]}" --timing=mor1kx
	[[ $(bytes disk.img $((300 * 512)) 4) == 6469736b && $(stat -c %s disk.img) == 1048576 ]]
}

@test "on a real core ATA latches INTRQ, takes half-words and has the usual commands" {
	driver ata_rtl
	prepare() { new_disk; }
	alike 2 "${HARDWARE[@]}" "${DISK[@]}"
	[[ $output == 'report(0x00000000);' && $(bytes disk.img $((7 * 512)) 4) == 01000101 ]]
}

@test "flash has unlock bypass, erases several sectors at once and aborts a bad buffer" {
	driver flash_chip
	alike 0 "${HARDWARE[@]}" "${FLASH[@]:0:2}" --set cfi_flash.size=32M --set cfi_flash.erase_delay=5000
	[[ $stderr == *'broke the rules of the write buffer'* ]]
}

@test "flash answers queries, programs, erases and runs its new code" {
	driver flash
	prepare() { printf boot >flash.img; }
	alike 0 "${FLASH[@]}" --timing=off
	[[ $output == 'report(0x00000000);' && $stderr == *'programmed a word that was not erased'* ]]
	alike 0 "${FLASH[@]}" --timing=mor1kx --set cfi_flash.program_delay=500 \
		--set cfi_flash.erase_delay=1000
	[[ $output == 'report(0x00000001);' ]]
	[[ $(bytes flash.img 0 4) == ffffffff && $(bytes flash.img 131070 12) == ffff44004800a9600007ffff ]]
	refuses 'at most 128 MiB' sim "${BOARD[@]}" "${FLASH[@]}" --set cfi_flash.size=129M app.elf
	truncate -s 17M flash.img
	refuses 'flash.img is larger than the flash' sim "${BOARD[@]}" "${FLASH[@]}" app.elf
}

@test "code in a flash that is programmed runs stale until it is invalidated" {
	driver flash -DCACHED
	prepare() { printf boot >flash.img; }
	alike 0 "${FLASH[@]}" --timing=mor1kx --set ic.nways=4
}

@test "a flash whose file is read-only works, unless it is told to write back" {
	local powerless=()
	driver flash
	printf boot >flash.img
	chmod a-w flash.img
	[[ ! -w flash.img ]] || powerless=(unshare -U)
	"${powerless[@]}" test ! -w flash.img || skip 'root cannot give up its rights here'
	run -0 bounded "${powerless[@]}" "$BUILD/sim" "${BOARD[@]}" "${FLASH[@]:0:4}" app.elf
	[[ $(<flash.img) == boot ]]
	refuses 'flash.img: Permission denied' bounded "${powerless[@]}" "$BUILD/sim" "${BOARD[@]}" \
		"${FLASH[@]}" app.elf
}

@test "images are whole after a kill" {
	new_disk
	printf boot >flash.img
	for device in ata flash; do
		driver $device -DLINGER
		start "${BOARD[@]:0:3}" "${DISK[@]}" "${FLASH[@]}" app.elf
		kill -KILL "$pid"
		finish
		[[ $status == 137 ]]
	done
	[[ $(bytes disk.img $((300 * 512)) 4) == 6469736b && $(stat -c %s disk.img) == 1048576 ]]
	[[ $(bytes flash.img 131072 8) == 44004800a9600007 ]]
}

@test "a write that the host refuses ends the run and names the image" {
	limited() { (ulimit -f 100 && "$@"); }
	new_disk
	driver ata
	run -125 --separate-stderr limited sim "${BOARD[@]}" "${DISK[@]}" --engine=interpreter app.elf
	[[ $stderr == *'cannot write to disk.img: File too large'* ]]
	printf boot >flash.img
	driver flash
	run -125 --separate-stderr limited sim "${BOARD[@]}" "${FLASH[@]}" --engine=interpreter app.elf
	[[ $stderr == *'cannot write to flash.img: File too large'* ]]
}

@test "the memory controller maps, protects and times its memories" {
	driver mc
	for timing in flat mor1kx; do
		alike 2 "${CONTROLLER[@]}" "${SECOND_MEMORY[@]}" --timing=$timing
		[[ $output == 'report(0x00000000);' ]]
	done
}

@test "on a real core the memory controller resets, decodes and protects as the RTL does" {
	driver mc_rtl
	alike 2 "${HARDWARE[@]}" "${CONTROLLER[@]}" "${SECOND_MEMORY[@]}"
	[[ $output == 'report(0x00000005);' ]]
	guest app 'l.movhi r4, 0x9300' 'l.ori r5, r0, 0x125' 'l.sw 0x10(r4), r5' 'l.sw 0x1000(r0), r5'
	run -121 sim "${BOARD[@]}" "${HARDWARE[@]}" "${CONTROLLER[@]}" app.elf
	[[ $output == *'the memory controller write-protects RAM'* ]]
}

@test "a board boots from the flash that the memory controller puts everywhere" {
	assemble app.elf "$DRIVERS/boot.S" -Wl,-Ttext=0xf0000000
	for timing in off mor1kx; do
		alike 42 "${CONTROLLER[@]}" "${FLASH[@]}" --set memory.ce=1 --timing=$timing
	done
}

# resumes STATUS SIM-ARGUMENT...: a run that is saved and restored four times ends as a whole one does.
resumes() {
	local cycles from=()
	prepare
	run "-$1" sim "${BOARD[@]}" --timing=mor1kx --stats=whole.json "${@:2}" app.elf
	cycles=$(jq .cycles whole.json)
	prepare
	for fifth in 1 2 3 4; do
		run -123 sim "${BOARD[@]}" --timing=mor1kx "${from[@]}" --save=saved \
			--max-cycles=$((cycles * fifth / 5)) "${@:2}" app.elf
		from=(--restore=saved)
	done
	run "-$1" sim "${BOARD[@]}" --timing=mor1kx "${from[@]}" --stats=parts.json "${@:2}" app.elf
	holds parts.json ".cycles == $cycles"
}

@test "snapshots hold stale lines, the memory map and a busy flash" {
	driver stale
	resumes 0
	driver mc
	resumes 2 "${CONTROLLER[@]}" "${SECOND_MEMORY[@]}"
	driver flash
	prepare() { printf boot >flash.img; }
	resumes 0 "${FLASH[@]}" --set cfi_flash.erase_delay=1000
}

@test "a debugger sees memory behind a stale line, and a memory wherever it answers" {
	driver stale
	run -0 --separate-stderr sim "${BOARD[@]}" --timing=mor1kx -i app.elf <<-END
		break stale.c:$(grep -n 'BYTES(line)' "$DRIVERS/stale.c" | cut -d: -f1)
		continue
		dm 0x$(printf %x $((0x$(or1k-elf-nm app.elf | awk '$3 == "buffer" { print $1 }') + 16)))
		quit
	END
	[[ ${output// /} == *11223344* ]]
	printf boot >flash.img
	assemble app.elf "$DRIVERS/boot.S" -Wl,-Ttext=0xf0000000
	run -0 --separate-stderr sim "${BOARD[@]}" "${CONTROLLER[@]}" "${FLASH[@]}" --set memory.ce=1 \
		-i app.elf <<<$'dm 0x100\nquit'
	[[ ${output// /} == *1860f000* ]]
}
