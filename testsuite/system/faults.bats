# When the host fails, what was written stays good, and the status says what happened.
# shellcheck disable=SC2154 # run sets stderr
load ../helpers
load console

# Stores at scattered addresses for ever, so that even a compact recording grows fast.
busy_guest() {
	assemble busy.elf <<-'END'
		.org 0x100
		l.movhi r6, 1
		1: l.muli r3, r3, 12345
		l.addi r3, r3, 77
		l.srli r4, r3, 16
		l.add r4, r4, r6
		l.j 1b
		l.sb 0(r4), r3
	END
}

# on_disk_of KIB COMMAND...: no file can grow beyond that size. Messages go through a pipe.
on_disk_of() {
	{ (ulimit -f "$1" && "${@:2}") 2>&1 >&4 | cat >&2 && return "${PIPESTATUS[0]}"; } 4>&1
}

to_full() {
	"$@" >/dev/full
}

# counted RECORDING: how many writes it holds.
counted() {
	mprofiler -f "$1" --by kind --format json | jq '[.rows[].writes] | add // 0'
}

@test "every output of sim reports a full disk" {
	subject app -g
	for flag in --mprofile --profile --stats --save --record-input --pcap --dump-dtb; do
		refuses 'No space left' sim -q $flag=/dev/full app.elf
		refuses 'File too large' on_disk_of 0 sim -q $flag=file app.elf
	done
	for keys in 'sim.exe_log=1 sim.exe_log_file' 'sim.exe_bin_insn_log=1 sim.exe_bin_insn_log_file' \
		'sim.verbose=0 memory.log'; do
		refuses 'No space left' sim -q --set "${keys% *}" --set "${keys#* }=/dev/full" app.elf
		refuses 'File too large' on_disk_of 0 sim -q --set "${keys% *}" --set "${keys#* }=file" app.elf
	done
	for flag in --enable-mprofile --enable-profile; do
		refuses 'File too large' on_disk_of 0 sim -q $flag app.elf
	done
	echo 'print 1' >script
	for flag in --trace --help --version --mprofile=- --commands=script; do
		refuses 'No space left' to_full sim -q $flag app.elf
	done
}

@test "every report says that the disk is full or the pipe closed" {
	subject app -g
	run -3 sim -q --mprofile app.elf
	to_file() { on_disk_of 0 "$@" >file; }
	mkfifo pipe
	to_closed() (exec 5<>pipe && exec >pipe 5<&- && "$@")
	while read -ra words; do
		run -125 to_full "${words[@]}"
		[[ ${lines[-1]} == *'No space left on device' ]]
		run -125 to_file "${words[@]}"
		[[ ${lines[-1]} == *'File too large' ]]
		run to_closed "${words[@]}"
		[[ $status == 141 || ($status == 125 && $output == *'Broken pipe') ]]
	done <<-'END'
		mprofiler -p 0 0x10000
		mprofiler --by function --format json
		mprofiler --dump
		mprofiler --caches
		mprofiler --stacks
		mprofiler --place RAM
		mprofiler --html -
		mprofiler --budget cycles=1e9
		profiler
		profiler --graph
		profiler --export callgrind
	END
}

@test "a file that is replaced stays as it was if the disk fills up" {
	subject app -g
	run -3 sim -q --mprofile app.elf
	mkdir out
	echo old >out/kept
	refuses 'File too large' on_disk_of 0 profiler -o out/kept
	refuses 'File too large' on_disk_of 1 mprofiler --html out/kept --source "$SRCDIR"
	refuses 'File too large' on_disk_of 1 sim -q --save=out/kept app.elf
	[[ $(cat out/kept) == old && $(ls -A out) == kept ]]
}

@test "a recording that fills the disk is the start of the whole one, and can be read" {
	busy_guest
	run -123 sim -q --max-instructions=3000000 --mprofile=whole busy.elf
	size=$(($(stat -c %s whole) / 1024)) before=0
	for room in 2 $((size / 3)) $((size * 2 / 3)) $((size - 1)); do
		refuses 'File too large' on_disk_of $room sim -q --max-instructions=3000000 --mprofile=cut busy.elf
		cmp -n $((room * 1024)) cut whole
		run -0 --separate-stderr counted cut
		[[ $stderr == *'cut short'* ]]
		((output >= before))
		before=$output
	done
	((before > 0))
}

@test "a recording into a pipe that closes ends the run" {
	busy_guest
	sim -q --mprofile=- busy.elf 2>err | head -c 300000 >start
	[[ ${PIPESTATUS[0]} == 125 && $(cat err) == *'Broken pipe' ]]
	(($(counted start) > 0))
}

# signal_in_mid_recording SIGNAL: leaves sim's status in $status.
signal_in_mid_recording() {
	"$BUILD/sim" -q --timeout=100 --mprofile=taken --stats=s.json busy.elf 3>&- &
	bounded bash -c 'until find . -name taken -size +300k | grep -q .; do sleep 0.01; done'
	kill -"$1" $!
	status=0
	wait $! || status=$?
}

@test "SIGTERM completes the recording, and SIGKILL leaves what was written" {
	busy_guest
	signal_in_mid_recording TERM
	((status == 143))
	run -0 --separate-stderr counted taken
	[[ ! $stderr && $output == "$(jq .writes s.json)" ]]
	rm taken
	signal_in_mid_recording KILL
	((status == 137))
	run -0 --separate-stderr counted taken
	[[ $stderr == *'cut short'* ]]
	((output > 0))
}

# sweep PROGRAM ARGUMENT...: fails one allocation after another. Each run must say so, or else do
# just what it does with enough memory.
sweep() {
	local number expected found step=${ALLOCATION_STEP:-7}
	failing() {
		bounded env LD_PRELOAD=./fail.so FAIL_ALLOCATION="$1" "$BUILD/$2" "${@:3}" 2>&1 </dev/null
		echo "status $?"
	}
	expected=$(failing 0 "$@" || true)
	for ((number = 1; ; number += step)); do
		: >failed
		found=$(failing $number "$@" || true)
		[[ -s failed ]] || break
		# Only libdw may need tools/last_resort.c.
		[[ $found != *'in a library'* || $(<failed) == */libdw.* ]] || found='a crash'
		found=${found#sim: warning: there is too little memory for the translator*$'\n'}
		[[ $found == "$expected" || $found =~ (memory|unavailable).*status\ 125$ ]] || {
			echo "allocation $number of $*: $found"
			return 1
		}
	done
	((number > 4 * step))
}

prepare_failures() {
	! grep -q __asan_init "$BUILD/sim" || skip "AddressSanitizer's allocator cannot be replaced"
	gcc -D_GNU_SOURCE -shared -fPIC -o fail.so "$BATS_TEST_DIRNAME/faults/fail_allocation.c"
	subject app -g "$@"
}

@test "a failed allocation is reported" {
	prepare_failures
	sweep sim -q --mprofile --stats=s.json --save=saved app.elf
	run -3 sim -q --mprofile app.elf
	sweep mprofiler -p 0x2000 0x2010
	sweep profiler
}

@test "so is each one while debugging information is read" {
	prepare_failures -O1
	run -3 sim -q --mprofile app.elf
	printf '%s\n' 'print table' 'info line fill' >script
	ALLOCATION_STEP=1 sweep profiler --inlines
	ALLOCATION_STEP=13 sweep mprofiler --html -
	ALLOCATION_STEP=1 sweep sim -q --commands=script app.elf
}

@test "a crash with memory to spare stays a crash" {
	busy_guest
	! grep -q __asan_init "$BUILD/sim" || skip "AddressSanitizer keeps the signal"
	ulimit -c 0
	signal_in_mid_recording ABRT
	((status == 134))
}
