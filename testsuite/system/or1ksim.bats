#!/usr/bin/env bats
# Set-ups that were made for or1ksim: its options, its early syntax and images, and real files.
# shellcheck disable=SC2154 # run sets stderr and stderr_lines
load ../helpers
load machine
load host

# coff OUT FLAGS
coff() {
	or1k-elf-gcc -c -DFLAGS="$2" -o coff.o "$BATS_TEST_DIRNAME/coff.S"
	or1k-elf-objcopy -O binary coff.o "$1"
}

@test "its options bundle, attach, follow the program and abbreviate as they did" {
	guest seven 'l.ori r3, r0, 7' 'l.nop 1'
	echo 'section memory size = 4096 baseaddr = 0x200000 end' >t.cfg
	run -7 sim seven.elf -qt -m1M -ft.cfg -d trace+uart,-sched --nosrv --strict-npc
	[[ ${#lines[@]} == 1 && $output == *l.ori* ]]
	run -7 sim --f t.cfg --m=1M --qui --n --d=spr --st --r --trace-p seven.elf
	[[ -z $output ]]
	refuses 'ambiguous option --tr' sim --tr seven.elf
}

@test "-f looks here, then under ~/.or1ksim, then under ~/.or1k" {
	guest period 'l.nop 7' 'l.ori r3, r11, 0' 'l.nop 12'
	mkdir -p home/.or1k home/.or1ksim
	picoseconds=0
	for folder in home/.or1k home/.or1ksim .; do
		echo "section sim clkcycle = $((++picoseconds))ps end" >"$folder/b.cfg"
		HOME=$PWD/home run "-$picoseconds" sim -m 1M -f b.cfg period.elf
	done
}

@test "the early syntax makes a device of each block, and the next section is read" {
	guest early 'l.movhi r20, 0x9000' 'l.lbz r4, 0x2000(r0)' 'l.sb 0(r20), r4' 'l.sb 8(r20), r4' \
		'l.nop 7' 'l.ori r3, r11, 0' 'l.nop 12'
	run -9 sim -q -f /dev/stdin early.elf <<-'END'
		section memory
		  type = pattern  pattern = 0x41  nmemories = 2
		  device 0  baseaddr = 0  size = 0x1000  enddevice
		  device 1  baseaddr = 0x2000  size = 0x1000  enddevice
		end
		section uart
		  nuarts = 2
		  device 0  baseaddr = 0x90000000  rxfile = "rx"  txfile = "first"  enddevice
		  device 1  baseaddr = 0x90000008  txfile = "second"  enddevice
		end
		section ata  enabled = 0  device 0  type = 0  enddevice
		end
		section sim  clkcycle = 9ps  end
	END
	[[ -z $output && $(cat first second) == AA ]]
}

@test "a generic device's window is a power of two, as far as there is room" {
	guest past 'l.movhi r4, 0xa000' 'l.lwz r3, 28(r4)' 'l.nop 2' 'l.lwz r3, 32(r4)' \
		'.org 0x200' 'l.mfspr r3, r0, 48' 'l.nop 12'
	generic=(-q --set generic.baseaddr=0xa0000000 --set generic.size=20)
	run -32 sim "${generic[@]}" past.elf
	[[ $output == *"0xa000001c went nowhere: it lies past the device's size"* ]]
	run -28 sim "${generic[@]}" --set 'memory[1].baseaddr=0xa0000018' --set 'memory[1].size=4' past.elf
}

@test "an or32 COFF image loads, with its symbols" {
	coff app 2
	run -121 sim --set memory.type=pattern --set memory.pattern=1 app
	[[ $output == $'report(0xc0ffc0ff);\nreport(0x00000000);\n'*_a_name_too_long_for_its_entry* ]]
	run -123 sim --max-instructions=1 app
	[[ $output == *' in _eight__'* ]]
	run -121 sim --mprofile app
	mprofiler --by function --format csv | grep '^_eight__,'
	mprofiler --by section --format csv | grep '^.data,1,'
	coff object 0
	refuses 'link it first' sim object
}

@test "a COFF image that is cut short is refused, or loses only symbols" {
	coff app 2
	for size in 20 207 220 235; do
		head -c $size app >short
		refuses truncated sim short
	done
	for size in 240 311 320; do
		head -c $size app >short
		run -121 sim short
	done
}

@test "each real configuration runs a program" {
	configs=${CONFIGS:-$SRCDIR/../shared/configs}
	[[ -d $configs ]] || skip "other people's files are not shipped; set CONFIGS to their folder"
	need_private_network
	guest hello 'l.ori r3, r0, 0x600d' 'l.nop 2' 'l.ori r3, r0, 0' 'l.nop 1'
	unset DISPLAY WAYLAND_DISPLAY
	for file in "$configs"/*.cfg; do
		mkdir "${file##*/}" && cd "${file##*/}"
		# One of them keeps a disk in /tmp, which is not the test's to write to.
		run --separate-stderr privately "$BUILD/sim" --nosrv -f /dev/stdin ../hello.elf \
			< <(sed 's|"/tmp/|"|' "$file")
		echo "$file: $status: $stderr"
		[[ $status == 0 && $output == $'report(0x0000600d);\nexit(0)\n'* ]]
		cd ..
	done
}
