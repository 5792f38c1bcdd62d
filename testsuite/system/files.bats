# No output costs the user a file.
# shellcheck disable=SC2154,SC2094 # run sets stderr, start sets pid, and inputs are named as outputs
load ../helpers
load machine

# Every output of sim, as the words that come before its file's name.
OUTPUTS=(--mprofile= --profile= '--mprofile-format=classic --mprofile=' --stats= --save= --record-input=
	--log-devices= --pcap= --dump-dtb= '--uart=file:,' '--set sim.profile=1 --set sim.prof_file='
	'--set sim.exe_log=1 --set sim.exe_log_file=' '--set memory.log='
	'--set sim.exe_bin_insn_log=1 --set sim.exe_bin_insn_log_file=')

# writing OUTPUT FILE ARGUMENT...: runs sim with one of those.
writing() {
	local words
	read -ra words <<<"$1$2"
	sim -q "${words[@]}" "${@:3}"
}

# spares FILE TEXT COMMAND...: the command is refused with that text, and the file stays as it was.
spares() {
	cp "$1" "$BATS_TEST_TMPDIR/.before"
	refuses "${@:2}"
	cmp "$1" "$BATS_TEST_TMPDIR/.before"
}

# app.elf sends a zero byte and an 0xff to the UART.
binary_guest() {
	guest app 'l.movhi r20, 0x9000' 'l.sb 0(r20), r0' 'l.ori r3, r0, 255' 'l.sb 0(r20), r3' \
		'l.ori r3, r0, 0' 'l.nop 12'
}

only_files() {
	[[ $(find . -type f ! -name '.before' ! -name 'separate-stderr*' -printf '%P\n' | LC_ALL=C sort | xargs) == "$*" ]]
}

@test "no output replaces an input, under any of its names" {
	binary_guest
	cp "$SRCDIR/sim.cfg" board
	echo continue >commands
	echo 'send "a"' >script
	yes | head -c 65536 | tee disk initrd >rx
	ln commands hard
	ln -s script soft
	for each in "${OUTPUTS[@]}"; do
		spares board 'is an input' writing "$each" ./board -f board app.elf
		spares commands 'is an input' writing "$each" hard --commands=commands app.elf
		spares script 'is an input' writing "$each" soft --script=script app.elf
		spares initrd 'is an input' writing "$each" "$PWD/initrd" --initrd=initrd app.elf
		spares rx 'is an input' writing "$each" rx app.elf <rx
		spares rx 'is an input' writing "$each" rx --set ethernet.rxfile=rx app.elf
		spares disk disk writing "$each" disk --set ata.baseaddr=0x9e000000 --set ata.file=disk app.elf
	done
	sim -q --save=snapshot app.elf >/dev/null
	spares snapshot 'is an input' sim --restore=snapshot --record-input=snapshot app.elf
	mkdir .or1ksim
	mv board .or1ksim
	HOME=$PWD spares .or1ksim/board 'is an input' sim -f board --stats=.or1ksim/board app.elf
}

@test "no two outputs share a file, even one that does not exist yet" {
	binary_guest
	ln -s new link
	for each in "${OUTPUTS[@]}"; do
		other=--stats
		[[ $each != --stats= ]] || other=--save
		refuses 'another use' writing "$each" ./new $other=link app.elf
		only_files app.elf
	done
	redirected() { sim -q --stats=out app.elf >out; }
	refuses 'standard output' redirected
}

@test "no output replaces a file of another kind that the run does not use" {
	binary_guest
	sim -q --mprofile=recording --save=snapshot --record-input=inputs app.elf >/dev/null
	sim -q --mprofile-format=classic --mprofile=classic --enable-profile app.elf >/dev/null
	cp app.elf program
	for format in srec ihex binary; do
		or1k-elf-objcopy -O $format app.elf $format
	done
	head -c 4096 /dev/zero >zeros
	tr '\0' '\377' <zeros >erased
	echo text | tee disk.img >main.c
	for each in "${OUTPUTS[@]}"; do
		for file in program srec ihex binary zeros erased disk.img main.c recording classic sim.profile \
			snapshot inputs; do
			case $each$file in
			*prof*=recording | *prof*=classic | *prof*=sim.profile | --save=snapshot | *input=inputs) ;;
			*) spares $file "$file holds" writing "$each" $file app.elf ;;
			esac
		done
	done
	spares program 'holds a program' sim --set ethernet.txfile=program app.elf
	spares program 'holds a program' sim --uart=file:program app.elf
	for file in program srec zeros snapshot classic main.c; do
		spares $file "$file holds" mprofiler -f recording --html $file
		spares $file "$file holds" profiler -f recording -o $file
		spares $file "$file holds" sim -q --commands=<(echo "info registers > $file") app.elf
	done
	spares recording 'holds a recording' sim -q --commands=<(echo save recording) app.elf
	spares recording 'is an input' mprofiler -f - --html recording <recording
}

@test "a command can be run again, whatever its outputs are called, and leaves nothing else" {
	binary_guest
	for each in "${OUTPUTS[@]}"; do
		for file in out out.bin; do
			writing "$each" $file app.elf >/dev/null
			writing "$each" $file app.elf >/dev/null
			only_files app.elf $file
			rm $file
		done
	done
	sim -q --uart=file:,out app.elf
	head -c 512 /dev/zero >out
	spares out 'holds binary data' sim -q --uart=file:,out app.elf
}

@test "an output to a descriptor adds to what its file holds" {
	exiting_guest
	echo earlier | tee log >report
	sim -q --mprofile --stats=/dev/stderr exits.elf 2>>log
	[[ $(head -1 log) == earlier ]]
	sed 1d log | jq_strict '.exit_status == 0'
	profiler -o /dev/stdout >>report
	[[ $(head -1 report) == earlier && $(wc -l <report) -gt 2 ]]
}

@test "a file that is a channel both ways keeps its input" {
	guest app 'l.movhi r20, 0x9000' 'l.ori r3, r0, 62' 'l.sb 0(r20), r3' \
		'l.movhi r4, 16' '2: l.sfnei r4, 0' 'l.bf 2b' 'l.addi r4, r4, -1' \
		'1: l.lbz r3, 5(r20)' 'l.andi r3, r3, 1' 'l.sfeqi r3, 0' 'l.bf 1b' 'l.nop' \
		'l.lbz r3, 0(r20)' 'l.j 1b' 'l.sb 0(r20), r3'
	printf abc >both
	run sim -q --uart=file:both --max-cycles=2e7 app.elf
	[[ $(cat both) == 'abc>abc' ]]
}

@test "an image that a run only added to is still no run's output" {
	binary_guest
	for output in --uart=file: '--set ethernet.txfile='; do
		truncate -s 4096 disk
		writing "$output" disk app.elf
		spares disk 'holds binary data' sim --stats=disk app.elf
		rm disk
	done
	touch own
	sim -q --uart=file:own app.elf
	sim -q --uart=file:own app.elf
	sim -q --uart=file:,own app.elf
}

@test "runs share a file that is appended to, until two of them write" {
	busy_guest
	binary_guest
	guest sends 'l.movhi r20, 0x9000' 'l.sb 0(r20), r0' 'l.ori r3, r0, 10' 'l.nop 4' '1: l.j 1b' 'l.mac r3, r3'
	start --set ethernet.txfile=tx busy.elf
	sim -q --set ethernet.txfile=tx app.elf
	sim -q --uart=file:tx app.elf
	kill "$pid"
	finish
	[[ $status == 143 && $(wc -c <tx) == 2 ]]

	start --uart=file:tx sends.elf
	printf '\0\377\0' >expected
	await cmp -s tx expected
	sim -q --set ethernet.txfile=tx app.elf
	spares tx 'in use by another run' sim -q --uart=file:tx app.elf
	kill "$pid"
	finish
	[[ $status == 143 && $(wc -c <tx) == 3 ]]
}

@test "two runs cannot write one file" {
	busy_guest
	exiting_guest
	start --profile=a --stats=b --save=c --record-input=d --log-devices=e --pcap=f --uart=file:,g busy.elf
	for taken in --mprofile=a --stats=b --save=c --record-input=d --stats=e --pcap=f --uart=file:,g; do
		refuses 'in use by another run' sim $taken exits.elf
	done
	kill "$pid"
	finish
	[[ $status == 143 ]]
	profiler -f a --format json | jq_strict .complete
	sim -q --mprofile=a exits.elf
}

@test "an earlier recording survives a run that fails" {
	exiting_guest
	mkdir store
	ln -s store/real link
	for format in compact classic; do
		sim -q --mprofile-format=$format --mprofile=link exits.elf
		chmod 640 store/real
		capped() { (ulimit -f 64 && sim -q --enable-mprofile --mprofile=link "$WORKLOADS/sort.or32"); }
		spares link 'link is as it was' capped
		[[ -L link && $(stat -c %s store/real.orrery-failed) == 65536 ]]
		spares link 'No space left' sim -q --mprofile=link --stats=/dev/full exits.elf
		sim -q --mprofile=link exits.elf
		[[ -L link && $(stat -c %a store/real) == 640 ]]
		only_files exits.elf store/real
	done
}

@test "an earlier recording survives runs that are killed" {
	exiting_guest
	busy_guest
	sim -q --mprofile exits.elf
	cp sim.mprofile good
	for _ in 1 2; do
		start --mprofile busy.elf
		kill -KILL "$pid"
		finish
		cmp good sim.mprofile.orrery-backup
	done
	spares good 'rename it' sim --mprofile --budget growth=5% --baseline=sim.mprofile.orrery-backup exits.elf
	sim -q --mprofile exits.elf
	only_files busy.elf err exits.elf good out sim.mprofile
}

@test "bytes after the end of a recording, a snapshot or an input log are refused" {
	exiting_guest
	sim -q --mprofile=recording --save=snapshot --record-input=inputs exits.elf
	for file in recording snapshot inputs; do
		cat $file $file >$file.twice
		echo | cat $file - >$file.longer
	done
	for more in twice longer; do
		for report in -a --by=function --stacks --html=page --budget=cycles=1e9; do
			refuses "after the recording's end" mprofiler -f recording.$more $report
		done
		refuses "after the recording's end" profiler -f - <recording.$more
		refuses damaged sim --restore=snapshot.$more exits.elf
		refuses damaged sim --replay-input=inputs.$more exits.elf
	done
}

@test "profiler never takes an old call log for a newer recording" {
	guest old 'l.jal old_work' 'l.nop' 'old_work: l.nop 12'
	guest new 'l.jal new_work' 'l.nop' 'new_work: l.nop 12'
	sim -q --enable-profile old.elf
	touch -d yesterday sim.profile
	sim -q --mprofile new.elf
	for option in -q -c; do
		run -0 profiler $option
		[[ $output == *new_work* && $output != *old_work* ]]
	done
	truncate -s 10 sim.mprofile
	refuses 'cut short' profiler -c
	sim -q --enable-mprofile new.elf
	refuses 'sim.profile is of an earlier run' profiler -c
	sim -q --enable-profile --enable-mprofile new.elf
	profiler -c | grep new_work
}
