# --save, --restore, --record-input and --replay-input.
load ../helpers
load machine
load snapshots

SAMPLES=$BATS_TEST_DIRNAME/snapshots

firmware() {
	sim -q -f "$FIRMWARE_BOARD" "$@" "$FIRMWARE" </dev/null
}

# echoes ARGUMENT...: runs a guest that echoes its input in capitals, up to a full stop.
echoes() {
	[[ -e echo.elf ]] || assemble echo.elf "$BATS_TEST_DIRNAME/uart_echo.S" -DTICKING
	sim -q -f "$SAMPLES/board.cfg" "$@" echo.elf
}

# type_slowly FILE WORD...: sends each word once the one before it has been echoed to FILE.
type_slowly() {
	for word in "${@:2}"; do
		printf %s "$word"
		await grep -qsi "$word" "$1"
	done
}

# flip FILE OFFSET: changes one byte.
flip() {
	printf '%b' "\\0$(printf %o $(($(od -An -tu1 -j"$2" -N1 "$1") ^ 0x44)))" |
		dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

@test "the firmware, restored at random points, ends as the straight run does" {
	echo '?tht?' >input
	ENGINES='translator translator interpreter' resumes_alike 1 12 input -f "$FIRMWARE_BOARD" "$FIRMWARE"
	grep -q 'h: heap' resumed.out
	resumes_alike 2 4 input -f "$FIRMWARE_BOARD" --timing=flat "$FIRMWARE"
	resumes_alike 3 4 input -f "$FIRMWARE_BOARD" --timing=off "$FIRMWARE"
}

@test "branch statistics go on from a snapshot, and are the same on both engines" {
	local queens=(-q --set bpb.enabled=1 --set bpb.btic=1 "$WORKLOADS/queens.or32")

	run -0 sim --engine=interpreter --stats=straight.json "${queens[@]}"
	run -123 sim --max-instructions=300000 --save=a.snap "${queens[@]}"
	run -0 sim --restore=a.snap --stats=resumed.json "${queens[@]}"
	holds resumed.json ".bpb.target_correct > 0 and .bpb == $(jq -c .bpb straight.json)"
}

@test "input from a file goes on where the snapshot left it, and other input is new" {
	assemble echo.elf "$BATS_TEST_DIRNAME/uart_echo.S"
	{ seq 3000 && echo .; } >input
	resumes_alike 4 8 input -f "$SAMPLES/board.cfg" echo.elf
	run -123 echoes --suppress=endless --max-cycles=1e5 --save=idle.snap <<<one
	echo two. >input
	run -0 echoes --restore=idle.snap <input
	[[ $output == TWO. ]]
}

@test "a recording of a restored run holds what ran after the snapshot" {
	run -123 firmware --max-instructions=3e6 --save=a.snap
	firmware --restore=a.snap --mprofile --stats=stats.json
	fetches=$(mprofiler --by mode --format json | jq '[.rows[].fetches] | add')
	holds stats.json ".instructions - 3e6 == $fetches"
}

@test "a snapshot of another configuration or program is refused with the difference" {
	run -123 firmware --max-cycles=1000 --save=a.snap
	refuses 'it has cpu.timing = mor1kx, this machine cpu.timing = off' \
		firmware --restore=a.snap --timing=off
	refuses 'it has dc.nsets = 32, this machine dc.nsets = 64' \
		firmware --restore=a.snap --set dc.nsets=64
	refuses 'only that one has section uart' firmware --restore=a.snap --set uart.enabled=0
	refuses 'only this machine has section bpb' firmware --restore=a.snap --set bpb.enabled=1
	exiting_guest
	refuses 'another program than exits.elf' sim -f "$FIRMWARE_BOARD" --restore=a.snap exits.elf
	firmware --restore=a.snap --set uart.channel=file:,console
	grep -q checksum console
}

@test "a damaged snapshot is refused before any output is replaced" {
	run -123 firmware --max-cycles=1e6 --save=good.snap
	size=$(stat -c %s good.snap)
	echo precious >sim.mprofile
	for at in 0 8 20 200 1000 $((size / 2)) $((size - 2)); do
		cp good.snap bad.snap
		flip bad.snap "$at"
		refuses 'bad.snap is ' firmware --restore=bad.snap --mprofile
		head -c "$at" good.snap >bad.snap
		refuses 'bad.snap is ' firmware --restore=bad.snap --mprofile
	done
	cat good.snap good.snap >bad.snap
	refuses 'damaged' firmware --restore=bad.snap
	refuses '/dev/zero is not a snapshot' firmware --restore=/dev/zero
	refuses 'cannot read absent' firmware --restore=absent
	refuses 'not an input log' firmware --replay-input=good.snap
	[[ $(<sim.mprofile) == precious ]]
}

@test "a save that fails leaves the old snapshot, and one that cannot work is refused at once" {
	limited() (ulimit -f 4 && firmware "$@")
	run -123 firmware --max-cycles=1000 --save=a.snap
	cp a.snap kept
	run -125 limited --max-cycles=2000 --save=a.snap
	[[ $output == *"a.snap"*"File too large"* ]]
	cmp a.snap kept
	[[ $(echo a.snap* .a.snap*) == 'a.snap .a.snap*' ]]
	refuses 'absent/a.snap' firmware --save=absent/a.snap
	refuses 'is an input' firmware --save="$FIRMWARE"
	refuses 'holds a snapshot' firmware --restore=a.snap --stats=a.snap
	refuses 'is an input' firmware --restore=a.snap --record-input=a.snap
	cmp a.snap kept
}

@test "a replay repeats a run whose input came at its own pace, with either engine" {
	# shellcheck disable=SC2094 # the typist reads what has been echoed
	type_slowly typed first second third. | echoes --record-input=log --stats=typed.json >typed
	for engine in translator interpreter; do
		echoes --replay-input=log --engine=$engine --stats=replayed.json <<<ignored. >replayed
		diff typed replayed
		diff <(counts typed.json) <(counts replayed.json)
	done
	cp log whole.log
	resumes_alike 5 4 /dev/null -f "$SAMPLES/board.cfg" --replay-input=whole.log echo.elf
	diff typed resumed.out
	flip log $(($(stat -c %s log) - 20))
	refuses 'log is damaged' echoes --replay-input=log
	refuses 'another configuration' echoes --replay-input=whole.log --timing=off
}

@test "a replay stops where the recorded run was stopped" {
	assemble echo.elf "$BATS_TEST_DIRNAME/uart_echo.S" -DTICKING
	echo hello >input
	start -f "$SAMPLES/board.cfg" --set uart.channel=file:input,/dev/stdout --record-input=log \
		--stats=first.json echo.elf
	# shellcheck disable=SC2154 # start sets it
	kill -TERM "$pid"
	finish
	run -123 echoes --replay-input=log --stats=second.json </dev/null
	[[ $output == *HELLO*"end of the recorded run"* ]]
	holds second.json ".cycles == $(jq .cycles first.json)"
}
