#!/usr/bin/env bats
# Recordings hold exactly a run's accesses, and mprofiler shows them.
# shellcheck disable=SC2016 # jq's variables
load ../helpers

DATA=$BATS_TEST_DIRNAME/recording

# record NAME SIM-ARGUMENT...: assembles and runs one of the programs in $DATA.
record() {
	assemble "$1.elf" "$DATA/$1.S"
	sim -q --mprofile "${@:2}" "$1.elf"
}

# Standard input is what mprofiler must print, from both formats.
shows() {
	cat >expected
	mprofiler "$@" | diff expected -
	mprofiler -f classic "$@" | diff expected -
}

record_both_formats() {
	record known --mprofile-format=classic --mprofile=classic
	record known
}

@test "--dump lists the known accesses, from both engines and both formats" {
	for engine in interpreter translator; do
		for format in compact classic; do
			record known --engine=$engine --mprofile-format=$format
			mprofiler --dump | diff "$DATA/known.dump" -
		done
	done
	mprofiler --dump 0x2001 0x2004 | diff - <(grep ' 0000200[14] ' "$DATA/known.dump")
}

@test "a classic file is a little-endian address and a type byte for each access" {
	record known --mprofile-format=classic
	awk '{ printf " %s %08x\n", $3, index("RW F", $1) + $2 }' "$DATA/known.dump" >expected
	od -An -v -w8 -tx4 --endian=little sim.mprofile | diff expected -
}

@test "--dump adds the physical address and the address space with the MMU on" {
	record mapped --set dmmu.enabled=1
	mprofiler --dump | grep ^R | diff - <(
		cat <<-EOF
			R 32 40000008 00000110 - 00000000
			R 32 00006100 00000900
			R 32 40000008 00000110 00008008 00006000
			R  8 40000009 0000011c 0000a009 00006000
		EOF
	)
}

@test "the four views, byte for byte" {
	record_both_formats
	shows 0x2000 0x2008 <<-EOF
		00002000:          2 R          1 W            F
		00002004:          1 R          2 W            F
		00002008:            R            W            F
	EOF
	shows --width 0x1ffc 0x2007 <<-EOF
		00001ffc:            B            H            W
		00002000:            B          1 H          2 W
		00002004:          2 B          1 H            W
	EOF
	shows -a -g 1 8192 8199 <<-EOF
		00002000:          3
		00002002:          0
		00002004:          1
		00002006:          2
	EOF
	printf '%s:%11d %s\n' 00000000 0 '' 00000100 11 '#######' 00000200 2 '###' |
		shows -p --group=8 0 0x2ff
}

@test "with no range only touched groups are listed, and FROM cuts into a group" {
	record_both_formats
	printf '%s:%11d %s\n' 00000000 13 '########' 00000400 4 '#####' 00002000 6 '######' |
		shows --pretty -g 10
	printf '%s:%11d\n' 00002000 1 00002004 3 | shows -a 0x2001
	printf '%s:%11d\n' fffffff8 0 fffffffc 0 | shows -a 0xfffffffa 0xffffffff
	printf '%s:%11d\n' 00000000 23 80000000 0 | shows -a -g 31 0 0xffffffff
}

@test "-m has or1ksim's header, and groups of a byte" {
	record_both_formats
	shows -m a 08192 8193 <<-EOF
		start = 00002000 (00002000); end = 00002001; group_bits = 00000000
		00002000:          2
		00002001:          1
	EOF
	shows -g 2 --mode=detailed 8197 8199 <<-EOF
		start = 00002005 (00002004); end = 00002007; group_bits = 00000003
		00002004:          1 R          1 W            F
	EOF
}

@test "on a terminal, empty rows fold and rows name their symbols" {
	command -v script || skip "script, from util-linux, is not installed"
	record known
	bounded script -qec "'$BUILD/mprofiler' -p 0x1f0 0x20b" /dev/null </dev/null | tr -d '\r' >shown
	diff - shown <<-EOF
		000001f0: ... 4 empty rows
		00000200:          1 #  leaf
		00000204:          1 #  leaf+0x4
		00000208:          0    leaf+0x8
	EOF
}

@test "both engines write the same files, of under a quarter of a byte an access" {
	for workload in "$WORKLOADS"/*.or32; do
		for timing in off mor1kx; do
			sim -q --timing=$timing --mprofile --stats=stats.json "$workload" >/dev/null
			jq_strict --argjson size "$(stat -c %s sim.mprofile)" '4 * $size < .accesses' stats.json
			[[ $(mprofiler -a -g 31) == "$(printf '00000000: %10d' "$(jq .accesses stats.json)")" ]]
		done
	done
	for timing in off flat mor1kx; do
		for engine in interpreter translator; do
			sim -q --timing=$timing --engine=$engine --mprofile=$engine.mprofile \
				--profile=$engine.profile --max-instructions=300000 \
				"$WORKLOADS/sort.or32" || (($? == 123))
		done
		cmp interpreter.mprofile translator.mprofile
		cmp interpreter.profile translator.profile
	done
}

@test "a workload reads the same from a compact file, a classic file and a pipe" {
	sim -q --timing=off --mprofile "$WORKLOADS/orbit.or32"
	sim -q --timing=off --enable-mprofile --mprofile=classic "$WORKLOADS/orbit.or32"
	mprofiler --dump >dump
	[[ -s dump ]]
	cmp dump <(mprofiler --dump -f classic)
	mprofiler -w >rows
	shows -w <rows
	sim -q --timing=off --mprofile=- "$WORKLOADS/orbit.or32" | mprofiler -w -f - | diff rows -
}

# shellcheck disable=SC2154 # run sets stderr
@test "Ctrl-C leaves a complete recording" {
	assemble endless.elf <<-EOF
		.org 0x100
		start: l.addi r3, r3, 1
		l.j start
		l.sw 0x2000(r0), r3
	EOF
	run timeout --preserve-status --kill-after=60 -s INT 0.5 \
		"$BUILD/sim" --mprofile --stats=stats.json endless.elf
	((status == 130))
	run --separate-stderr mprofiler -a -g 31
	[[ -z $stderr && $output == "$(printf '00000000: %10d' "$(jq .accesses stats.json)")" ]]
}

# shellcheck disable=SC2154 # run sets stderr
@test "a file that was cut short is read up to the cut, with a warning" {
	record_both_formats
	head -c -1 sim.mprofile >short
	run --separate-stderr mprofiler --dump -f short
	[[ $status == 0 && $output == "$(<"$DATA/known.dump")" && $stderr == *"cut short"* ]]
	head -c 20 classic >short
	run --separate-stderr mprofiler --dump -f short
	[[ $status == 0 && $output == "$(head -n 2 "$DATA/known.dump")" && $stderr == *"cut short"* ]]
}

@test "half of a short run's recording still holds the start of the run" {
	sim -q --mprofile "$WORKLOADS/sort.or32"
	head -c $(($(stat -c %s sim.mprofile) / 2)) sim.mprofile >half
	mprofiler --dump -f half >start 2>warning
	grep "cut short" warning
	(($(wc -l <start) > 100000))
	cmp -n "$(stat -c %s start)" start <(mprofiler --dump)
}

@test "a full disk is one line" {
	record known
	refuses "/dev/full: No space left" sim -q --mprofile=/dev/full known.elf
	refuses "/dev/full: No space left" sim -q --enable-mprofile --mprofile=/dev/full known.elf
	to_full() { "$@" >/dev/full; }
	refuses "No space left" to_full mprofiler 0 0xffffffff
	refuses "No space left" to_full mprofiler --dump
	refuses "No space left" to_full profiler
}

@test "a recording that cannot be opened leaves the other alone" {
	assemble known.elf "$DATA/known.S"
	echo earlier >sim.mprofile
	refuses "nowhere/file" sim --mprofile --profile=nowhere/file known.elf
	refuses "sim.mprofile" sim --mprofile --profile=./sim.mprofile known.elf
	[[ $(<sim.mprofile) == earlier ]]
}

@test "bad usage and bad files get one line" {
	refuses "cannot open sim.mprofile" mprofiler
	record known --profile
	refuses "is above TO" mprofiler 0x200 0x100
	refuses "0 to 31, not '40'" mprofiler -g 40
	refuses "'0x100000000' is not a 32-bit address" mprofiler 0 0x100000000
	refuses "'0x' is not" mprofiler 0x
	refuses "name a file with -f" mprofiler sim.mprofile
	refuses "too many" mprofiler 1 2 3
	refuses "unknown mode 'x'" mprofiler -m x
	refuses "unknown option --nope" mprofiler --nope
	refuses "unknown option -x" mprofiler -xd
	refuses "-g needs a value" mprofiler -g
	refuses "control flow only" mprofiler -f sim.profile
	refuses "control flow only" mprofiler --dump -f sim.profile
	refuses "/dev/null is empty" mprofiler -f /dev/null
	refuses "Is a directory" mprofiler -f .
	refuses "not a recording" mprofiler -f known.elf
	echo 'Look! The fifth byte of this text is a valid type.' >text
	refuses "not a recording" mprofiler -f text
	printf xxxx | dd of=sim.mprofile bs=1 seek=60 conv=notrunc status=none
	refuses "damaged" mprofiler
	mprofiler -h | grep -q '^Usage: mprofiler'
	mprofiler --version | grep -q Orrery
}

@test "a classic view of scattered accesses takes less memory than --by address" {
	assemble scatter.elf <<-'END'
		.org 0x100
		l.movhi r3, 0x800
		1: l.lwz r4, -4(r3)
		l.addi r3, r3, -256
		l.sfnei r3, 0x1000
		l.bf 1b
		l.nop
		l.ori r3, r0, 0
		l.nop 12
	END
	sim -q -m 128M --mprofile scatter.elf
	bounded time -f %M -o classic "$BUILD/mprofiler" -a 0x1000 >rows
	bounded time -f %M -o query "$BUILD/mprofiler" --by address --top 1 0x1000
	[[ $(grep -c 'fc: *1$' rows) == $((0x8000000 / 256 - 16)) ]]
	(($(<classic) <= $(<query)))
}

@test "--image is refused where no function or line of it could be named" {
	assemble app.elf <<<'.org 0x100; l.ori r3, r0, 0; l.nop 12'
	sim -q --mprofile app.elf
	refuses 'does not take --image' mprofiler --dump --image app.elf
	refuses '--image needs --by or --where' mprofiler -a --image app.elf
	for report in --by=function --compare=sim.mprofile --caches --html=page.html --stacks --heap \
		--interrupts --dma --place=RAM; do
		refuses 'missing.elf' mprofiler $report --image missing.elf
	done
}
