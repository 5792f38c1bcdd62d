# Every hang is explained, and nothing else is taken for one.
# shellcheck disable=SC2154,SC2030,SC2031 # start sets pid, and run sets output
load ../helpers
load machine
load bugs

HANGS=$SRCDIR/testsuite/guests/hangs
SHELL_SOURCE=$HANGS/shell.c

setup_file() {
	prepare_bugs
	build_shell "$BATS_FILE_TMPDIR/shell0.elf" -O0
	build_shell "$BATS_FILE_TMPDIR/shell2.elf" -O2
}

# shell LEVEL INPUT OPTION...: runs the second firmware, built at that level, into s.json.
shell() {
	printf %s "$2" >input
	sim -q --stats=s.json "${@:3}" "$BATS_FILE_TMPDIR/shell$1.elf" <input
}

# hangs LETTER FINDING PATTERN [OPTION...]: at both levels, and at the line marked with the letter.
hangs() {
	local level line
	line=$(grep -n "HANGS.* ${1:-input} " "$SHELL_SOURCE" | cut -d: -f1)
	for level in 0 2; do
		run -121 shell $level "$1" "${@:4}"
		# shellcheck disable=SC2053 # the text is a pattern
		[[ $output == *"error: $2: "*$3* ]]
		holds s.json ".ending == \"stuck\" and [.findings[].name] == [\"$2\"] and
			any(.findings[0].backtrace[]; .file == \"shell.c\" and .line == $line)"
	done
}

@test "the first fault behind a spinning handler is named" {
	for bug in unaligned unmapped wrong-width illegal null-call; do
		is_reported $bug 121
	done
}

@test "storms and faults inside a handler are named" {
	for bug in tick-unacknowledged line-unserviced fault-ignored; do
		is_reported $bug 121 --max-cycles=1e9
	done
	# Its stack comes down to RAM in the end, so this one cannot be proved.
	is_noted wild-stack 123 --max-cycles=1e7
}

@test "a wait that nothing can end is named, although the scheduler ticks" {
	for bug in wrong-bit line-masked lost-wakeup; do
		is_reported $bug 121 --timeout=100
	done
}

@test "faults are named with other start-up code, and with empty vectors" {
	hangs A unaligned-access 'unaligned 32-bit read from 0x00008001'
	hangs B bus-error 'write to unmapped address 0x50000000; the nearest region is uart'
	hangs E illegal-instruction 'no handler for vector 0x700'
	hangs J bus-error 'instruction fetch from unmapped address 0x60000000'
	hangs Z runaway 'empty memory at 0x00200000'
	hangs N double-fault "0x50000000*in fault_again*unaligned 32-bit write"
}

@test "a polled bit is named, also behind a call, a counter, a delay or a tick" {
	for letter in C D T; do
		hangs $letter endless-poll 'uart.MSR.CTS*bit 4, 0x10*which nothing will set' \
			--max-cycles=1e9
	done
	hangs '' endless-poll 'uart.LSR.DR*The input of uart has ended'
	hangs S endless-poll 'TTCR*timer has stopped'
}

@test "storms, and waits for a variable, are named in the second firmware" {
	hangs K tick-storm 'never acknowledged'
	run -121 shell 2 I
	[[ $output == *'interrupt-storm: the interrupt from uart on line 2 is never serviced'* ]]
	[[ $output != *'no PIC'* ]]
	run -121 shell 2 I --set pic.enabled=0
	[[ $output == *'interrupt-storm: '*'The board has no PIC'*'pic.enabled=1'* ]]
	hangs F endless-loop 'waits for ready' --max-instructions=1e12
	hangs M endless-loop 'uart has raised interrupt line 2, but PICMR masks it'
	hangs W endless-loop 'waits for ready*The tick timer runs'
}

@test "a guest that exits with a failure from a fault's handler has the fault described" {
	guest fails 'l.lwz r3, 1(r0)' '.org 0x600' 'l.ori r3, r0, 9' 'l.nop 12'
	run -9 sim fails.elf
	[[ $output == *'note: unaligned-access: unaligned 32-bit read from 0x00000001'* ]]
	run -9 sim -q fails.elf
	[[ -z $output ]]
}

@test "nothing is reported of the correct firmware or the workloads" {
	sim -q -f "$FIRMWARE_BOARD" "$FIRMWARE" </dev/null >/dev/null 2>err
	for workload in "$WORKLOADS"/*.or32; do
		sim -q --timing=off "$workload" </dev/null >/dev/null 2>>err
	done
	[[ ! -s err ]] || { cat err && false; }
}

@test "long waits that do end are left alone" {
	for level in 0 2; do
		run -7 shell $level tzhcifpu7
		holds s.json '.findings == [] and .cycles > 2e7'
		[[ $output != *sim:* ]]
	done
}

# patient PROGRAM GCC-ARGUMENT...: builds that function of patient.c into patient.elf.
patient() {
	assemble patient.elf "$HANGS/boot.S" "$HANGS/patient.c" -g -O2 -ffreestanding "-DPROGRAM=$1" "${@:2}"
}

# ends PROGRAM [NOTE]: with status 0, and with that one note or none.
ends() {
	patient "$1"
	echo "$1"
	run -0 sim -q --timing=off --max-cycles=1e9 --stats=s.json patient.elf <"${INPUT:-/dev/null}"
	holds s.json '.ending == "exit" and .findings == []'
	[[ $(sed -n 's/^sim: \([a-z]*: [a-z-]*\).*/\1/p' <<<"$output") == "${2:+note: $2}" ]]
	[[ -z ${2:-} || $output == *' at patient.c:'* ]]
}

@test "a poll with a time-out gets a note at most" {
	for program in poll_until_count poll_until_flag poll_with_slow_tick; do
		ends $program endless-poll
	done
}

@test "a timer that runs out during a survey is not taken for one that stands still" {
	for ((later = 512; later <= 532; later++)); do
		patient poll_timer -DLATER=$later
		sim -q --timing=off patient.elf </dev/null
	done
}

@test "a guest that a watchdog will stop, reset or rescue is left to it" {
	for program in watch_poll watch_and_reset watch_once; do
		ends $program endless-poll
	done
	ends watch_runaway runaway
	ends watch_null_call runaway
	ends watch_fault_handler unaligned-access
	ends watch_fault_storm exception-storm
	ends watch_sleep
	ends watch_by_device
}

@test "a loop that ends only if the tick strikes at one place is left alone" {
	for program in race_for_place race_for_variable race_between_reads; do
		ends $program
	done
}

@test "a handler that gets further each time is no storm" {
	ends retry_fault exception-storm
	ends count_in_interrupt interrupt-storm
	for program in count_in_tick fill_in_tick wait_in_tick; do
		ends $program tick-storm
	done
	ends emulate_stores
	head -c 100000 /dev/zero | tr '\0' '\1' >ones
	INPUT=ones ends drain_input
}

@test "the report and the cycle of the stop depend on neither the engine nor a recording" {
	for letter in A D K T; do
		run -121 shell 2 $letter
		expected="$output $(jq -c 'del(.seconds, .engine)' s.json)"
		for option in --engine=interpreter --mprofile; do
			run -121 shell 2 $letter $option
			[[ "$output $(jq -c 'del(.seconds, .engine)' s.json)" == "$expected" ]]
		done
	done
}

@test "skipping a polling loop gives the totals of running it" {
	for timing in off flat mor1kx; do
		run -0 shell 2 xhy0 --timing=$timing
		mv s.json skipped.json
		run -0 shell 2 xhy0 --timing=$timing --profile
		diff <(jq 'del(.seconds)' skipped.json) <(jq 'del(.seconds)' s.json)
	done
}

@test "a proved hang gets the same verdict under any limit that does not come first" {
	guest loop '1: l.j 1b' 'l.nop'
	guest doze 'l.ori r3, r0, 0x10' 'l.mtspr r0, r3, 0x4000'
	for limit in --timeout={2,100} --max-cycles={1e7,1e12} --max-instructions={1e7,1e12}; do
		for program in loop doze; do
			run -121 sim "$limit" --stats=s.json $program.elf
			holds s.json '.cycles < 3e6 and (.findings[0].name | startswith("endless"))'
		done
		run -121 shell 2 W "$limit"
	done
	for limit in --max-{cycles,instructions}=6e5; do
		run -121 sim "$limit" loop.elf
		run -123 sim "${limit/6e5/1e5}" loop.elf
	done
}

@test "firmware that idles under its tick, or counts, gets one note and reaches its limit" {
	for letter in R P; do
		run -123 shell 2 $letter --max-cycles=2e7
		[[ $output == *'note: endless-loop'*' in shell at shell.c:'*'the guest was at:'* ]]
		[[ $output != *note:*note:* ]]
		holds s.json '.findings == []'
	done
}

@test "a limit or a signal shows the last exceptions and device accesses" {
	run -123 shell 2 t --max-cycles=100000
	[[ $output == *'in wait_for_time at shell.c:'*'last exceptions'*'tick timer in '* ]]
	[[ $output == *'last device accesses'*'uart.LSR'*'repeatedly'*'uart.RBR           0x74 '* ]]
	run -123 shell 2 A --max-instructions=50000
	[[ $output == *'note: unaligned-access'*'in hang_in_fault'* ]]
	busy_guest
	start busy.elf
	kill "$pid"
	finish
	[[ $status == 143 && $(cat err) == *'the guest was at:'*'#0 0x000001'* ]]
}

@test "findings can be suppressed by name and by place" {
	run -123 shell 2 C --suppress=endless-poll --max-cycles=5e6
	run -123 shell 2 K --suppress=endless,tick-storm --max-cycles=3e6
	run -123 shell 2 C --suppress='endless-poll:wait_for_*' --max-cycles=5e6
	run -123 shell 2 C --suppress=endless-poll:uart.MSR --max-cycles=5e6
	run -121 shell 2 C --suppress=endless-poll:elsewhere --suppress=runaway --max-cycles=5e6
	refuses "nearest are 'tick-storm'" shell 2 C --suppress=tickstorm
}

@test "a guest that polls for input that can still come waits at no cost" {
	mkfifo keys
	exec 4<>keys
	start --stats=s.json "$BATS_FILE_TMPDIR/shell2.elf" --set uart.channel=fd:4,1
	await grep -q '^State:.S' "/proc/$pid/status"
	printf x >&4
	await grep -q 'x done' out
	await grep -q '^State:.S' "/proc/$pid/status"
	printf 3 >&4
	finish
	((status == 3))
	holds s.json '.cycles < 1e7 and .findings == []'
	printf C >&4
	run -121 sim "$BATS_FILE_TMPDIR/shell2.elf" <&4
	[[ $output == *uart.MSR.CTS* ]]
}

@test "a terminal is told that the guest waits for input" {
	mkfifo keys
	bounded script -qefc "$(printf '%q ' "$BUILD/sim" "$BATS_FILE_TMPDIR/shell2.elf")" /dev/null \
		<>keys >out 3>&- &
	await grep -q 'waiting for input' out
	echo 0 >keys
	wait $!
}

# sleepers LETTER GCC-ARGUMENT...
sleepers() {
	or1k-elf-gcc -O1 -fno-toplevel-reorder -g -ffreestanding -nostdlib -o sleepers.elf "-DMISTAKE='$1'" \
		"${@:2}" -Wl,--section-start=.vectors=0,-Ttext=0x2000,-e0x100 \
		"$HANGS/sleepers.c"
}

@test "a stuck task gets one early note, under a scheduler that compares times" {
	while read -r letter name; do
		sleepers "$letter" -DHEARTBEAT
		line=$(grep -n "HANGS.* $letter " "$HANGS/sleepers.c")
		run -123 sim -q --timing=off --max-cycles=2e7 --stats=s.json sleepers.elf </dev/null
		[[ $output == *"note: $name"*" in worker at sleepers.c:${line%%:*}"*' in retire '*..*'the guest was at'* ]]
		[[ $output != *"note: $name"*"note: $name"* ]]
		holds s.json '.findings == []'
		expected=$output
		for option in --engine=interpreter --mprofile; do
			run -123 sim -q --timing=off --max-cycles=2e7 $option sleepers.elf </dev/null
			[[ $output == "$expected" ]]
		done
	done <<-'END'
		N runaway
		R exception-storm
		S unaligned-access
		P endless-poll
	END
}

@test "a task that waits for a key gets no note, and nor does one that is suppressed" {
	sleepers K
	run -123 sim -q --timing=off --max-cycles=2e7 sleepers.elf </dev/null
	[[ $output != *note:* ]]
	sleepers P
	run -123 sim -q --timing=off --max-cycles=2e7 --suppress=endless-poll:worker sleepers.elf </dev/null
	[[ $output != *note:* ]]
}

@test "a halt with an interrupt shut out is not taken for idling" {
	guest halts 'l.movhi r3, 0x6000' 'l.ori r3, r3, 100' 'l.mtspr r0, r3, 0x5000' '1: l.j 1b' 'l.nop'
	run -121 sim halts.elf
}

@test "a guest that asks for a reboot ends the run" {
	guest reboots 'l.ori r3, r0, 5' 'l.nop 13' 'l.nop 1'
	for engine in translator interpreter; do
		run -0 sim -q --engine=$engine --stats=s.json reboots.elf
		[[ $output == *'asked for a reboot'* ]]
		holds s.json '.ending == "reboot" and .instructions == 2'
	done
	sim -q --save=ended reboots.elf
	run -0 sim -q --restore=ended --stats=s.json reboots.elf
	holds s.json '.ending == "reboot"'
}
