#!/usr/bin/env bats
# The files of disks and flashes: who may change them, and what restored and replayed runs see.
# shellcheck disable=SC2154 # run sets stderr
load ../helpers
load machine
load pictures

DRIVERS=$BATS_TEST_DIRNAME/drivers
SAMPLES=$BATS_TEST_DIRNAME/snapshots
BOARD=(-q -f "$DRIVERS/board.cfg" --set ata.dev_type0=1)
FLASH=(--set cfi_flash.baseaddr=0xf0000000 --set cfi_flash.file=flash.img)

# disk.img begins with the number 0, which app.elf raises to 3, and goes on with text.
counting_disk() {
	compile app.elf "$DRIVERS/counter.c"
	printf '\0\0text' >disk.img
	truncate -s 1M disk.img
	cp disk.img start.img
}

counts() {
	sim "${BOARD[@]}" "$@" app.elf
}

reported() {
	grep -o 'report(0x[0-9a-f]*' <<<"$output" | cut -c 16- | xargs
}

count_in() {
	od -An -tx1 -N2 "$1" | tr -d ' '
}

@test "a restored run writes on to an image that is still as it was saved" {
	counting_disk
	run -123 counts --max-cycles=5e5 --save=saved
	run -0 --separate-stderr counts --restore=saved
	[[ $(reported) == '02 03' && -z $stderr && $(count_in disk.img) == 0003 ]]
}

@test "a restored run sees the snapshot's disk, and leaves a later or another image alone" {
	counting_disk
	run -123 counts --max-cycles=5e5 --save=saved
	counts
	head -c 1M /dev/zero >zeros.img
	seq 200000 >other.img
	truncate -s 1M other.img
	for image in disk.img zeros.img other.img; do
		cp $image before
		run -123 --separate-stderr counts --set ata.file=$image --restore=saved --max-cycles=15e5 \
			--save=second
		[[ $(reported) == 02 && $stderr == *"$image is not known to be as it was in saved"* ]]
		run -0 --separate-stderr counts --set ata.file=$image --restore=second
		[[ $(reported) == 03 ]]
		cmp before $image
	done
	run -0 --separate-stderr counts --set ata.file=new.img --set ata.size=1 --restore=second
	[[ -z $stderr && $(count_in new.img) == 0003 ]]
	cmp -i 2 start.img new.img
}

@test "the console's restore keeps what was written since the save" {
	counting_disk
	run -0 --separate-stderr counts -i <<-END
		run 20000 hush
		save saved
		continue
		restore saved
		run 20000 hush
		save early
		restore early
		continue
		restore saved
		quit
	END
	[[ $(reported) == *'02 03'*'02 03' && $(count_in disk.img) == 0003 ]]
}

@test "a snapshot is refused if a read-only disk has changed" {
	counting_disk
	run -123 counts --set ata.read_only=1 --max-cycles=5e5 --save=saved
	run -0 counts --set ata.read_only=1 --restore=saved
	printf x | dd of=disk.img bs=1 seek=900000 conv=notrunc status=none
	refuses 'disk.img has other contents than when saved was begun' \
		counts --set ata.read_only=1 --restore=saved
}

@test "a replay is refused if a disk has changed, unless a snapshot brings it" {
	counting_disk
	run -123 counts --max-cycles=5e5 --save=saved
	cp start.img disk.img
	counts --record-input=log
	refuses 'disk.img has other contents than when log was begun' counts --replay-input=log
	run -0 --separate-stderr counts --replay-input=log --restore=saved
	[[ $(reported) == '02 03' && $(count_in disk.img) == 0003 ]]
	run -0 --separate-stderr counts --replay-input=log --set ata.file=start.img
	[[ $(reported) == '01 02 03' ]]
}

@test "runs share an image only if none writes it" {
	counting_disk
	busy_guest
	start "${BOARD[@]}" busy.elf
	refuses 'disk.img is in use by another run' counts
	refuses 'disk.img is in use by another run' counts --set ata.read_only=1
	kill "$pid"
	finish
	start "${BOARD[@]}" --set ata.write_back=0 busy.elf
	refuses 'disk.img is in use by another run' counts
	run -0 --separate-stderr counts --set ata.write_back=0
	kill "$pid"
	finish
	[[ $(reported) == '01 02 03' ]]
	cmp start.img disk.img
	refuses 'disk.img' counts --set ata.dev_type1=1 --set ata.dev_file1=./disk.img
}

@test "a flash's file changes only with write_back, and never by restoring" {
	compile app.elf "$DRIVERS/flash.c"
	flash() { sim "${BOARD[@]:0:3}" "${FLASH[@]}" "$@" app.elf; }
	printf boot >flash.img
	run -0 flash
	[[ $output == *'flash.img is left as it is; set cfi_flash.write_back = 1'* ]]
	run -0 flash --set cfi_flash.write_back=0
	[[ $output != *'left as it is'* && $(<flash.img) == boot ]]
	run -123 flash --max-cycles=10 --save=saved
	printf later >flash.img
	run -0 flash --set cfi_flash.write_back=1 --restore=saved
	[[ $(<flash.img) == later ]]
}

# The first release saved them after counter.c had counted to 1. The flash began with "boot", and the
# memory controller had been told to put it at 0xf0000000 in or1ksim's way.
@test "snapshots of format 1 with a disk and a flash still restore" {
	sample() {
		sim -q -f "$SAMPLES/storage.cfg" "$@" "$SAMPLES/storage.srec"
	}
	printf later | tee flash.img >disk.img
	truncate -s 1M disk.img
	cp disk.img before
	for name in storage storage-no-write-back; do
		for write_back in 0 1; do
			run -0 --separate-stderr sample --restore="$SAMPLES/$name.snapshot" \
				--set cfi_flash.write_back=$write_back --set cpu.core=mor1kx
			[[ $(reported) == '02 03' && $(<flash.img) == later ]]
			cmp before disk.img
		done
		run -0 sample --restore="$SAMPLES/$name.snapshot" --set cpu.core=mor1kx -i <<<'dm 0xf0000000'
		[[ ${output// /} == *626f6f74* ]]
	done
}
