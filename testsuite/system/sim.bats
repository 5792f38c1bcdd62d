#!/usr/bin/env bats
# The command line of sim: hooks, statuses, limits, statistics, traces and bad usage.
# shellcheck disable=SC2154 # run sets stderr and stderr_lines
load ../helpers
load machine

@test "hooks print or1ksim's text and the guest's status is sim's" {
	guest hooks 'l.movhi r3, 0xdead' 'l.nop 2' "l.ori r3, r0, 0x141" 'l.nop 4' \
		'l.ori r3, r0, 10' 'l.nop 4' 'l.nop 3' 'l.nop 5' 'l.nop 99' 'l.addi r3, r0, -7' 'l.nop 1'
	run -249 --separate-stderr sim --timing=off --engine=interpreter hooks.elf
	diff - <(echo "$output") <<-'END'
		report(0xdead0000);
		A
		****************** counters reset ******************
		cycles 7, insn #8
		****************** counters reset ******************
		exit(-7)
		@reset : cycles 7, insn #8
		@exit  : cycles 10, insn #11
		 diff  : cycles 3, insn #3
	END
	[[ -z $stderr ]]
	run -249 sim -q hooks.elf
	[[ $output == *"counters reset"* && $output != *exit* ]]
}

@test "a status that is not zero never becomes zero" {
	guest wide 'l.ori r3, r0, 0x200' 'l.nop 12'
	run -1 --separate-stderr sim --stats=s.json wide.elf
	[[ -z $output ]]
	holds s.json '.exit_status == 1 and .guest_status == 512 and .ending == "exit"'
}

@test "hooks give the cycles, the clock period, a repeatable random number and a sign of life" {
	local report=('l.or r3, r11, r11' 'l.nop 2')
	guest values 'l.nop' 'l.nop 6' "${report[@]}" 'l.nop 7' "${report[@]}" 'l.nop 11' \
		"${report[@]}" 'l.nop 10' "${report[@]}" 'l.or r3, r12, r12' 'l.nop 12'
	run -0 --separate-stderr sim --timing=off --set sim.clkcycle=10ns values.elf
	[[ $output == "$(printf 'report(0x%08x);\n' 1 10000 1 0x6b8b4567)" ]]
	run -0 --separate-stderr sim --timing=off --set memory.random_seed=2 values.elf
	[[ ${lines[3]} == 'report(0x59b997fa);' ]]
}

@test "suspending ends the run with or1ksim's line" {
	guest suspend 'l.ori r3, r0, 0x80' 'l.mtspr r0, r3, 0x4000' 'l.nop 1'
	run -0 --separate-stderr sim suspend.elf
	[[ $output == 'SUSPEND: PMR[SUME] bit was set.' ]]
}

@test "limits stop the run with status 123, the instruction limit exactly" {
	busy_guest
	for count in 0 1 3 1048577; do
		run -123 sim -q --max-instructions="$count" --stats=s.json busy.elf
		holds s.json ".instructions == $count and .ending == \"max-instructions\""
	done
	run -123 sim -q --timing=off --max-cycles=2e6 --stats=s.json busy.elf
	[[ $output == *"limit of 2000000 cycles at pc 0x00000108"* ]]
	holds s.json '.cycles == 2000000 and .exit_status == 123'
	run -123 sim -q --timeout=0.1 --stats=s.json busy.elf
	holds s.json '.ending == "timeout" and .instructions > 0'
}

@test "a guest that exits on the last instruction allowed has exited" {
	exiting_guest
	run -0 sim --max-instructions=1 exits.elf
}

@test "a guest that can do nothing more ends with 121, unless that is suppressed for a limit" {
	guest loop 'stuck: l.j stuck' 'l.nop'
	guest doze 'l.ori r3, r0, 0x10' 'l.mtspr r0, r3, 0x4000' 'l.nop 1'
	run -121 --separate-stderr sim loop.elf
	[[ ${stderr_lines[-1]} == *"no more progress"*" in stuck"* && $stderr != *CPI* ]]
	run -121 sim doze.elf
	run -121 sim --max-instructions=1000 doze.elf
	run -123 sim --suppress=endless --max-instructions=1e15 --stats=s.json loop.elf
	holds s.json '.instructions == 1e15'
	run -123 sim --suppress=endless --max-cycles=1e15 --stats=s.json doze.elf
	holds s.json '.cycles == 1e15 and .instructions == 2'
	run -123 sim --suppress=endless --timeout=0.1 loop.elf
}

@test "a guest that has crashed into zeros, or takes one fault for ever, ends with 121" {
	guest zeros 'l.sys 0'
	guest bus 'l.movhi r4, 0x4000' 'l.lwz r3, 0(r4)' '.org 0x200' 'l.rfe'
	guest tlb 'l.ori r3, r0, 0x8021' 'l.mtspr r0, r3, 17' 'l.lwz r3, 0(r0)' '.org 0x900' 'l.rfe'
	guest vectorless 'l.ori r3, r0, 0xc001' 'l.mtspr r0, r3, 17' 'l.sys 0'
	for program in zeros bus tlb vectorless; do
		for timing in off flat mor1kx; do
			run -121 sim --timing=$timing $program.elf
			# Recording runs every lap, so it shows what skipping them must come to.
			local limited=(-q "--timing=$timing" --suppress=all --max-instructions=50001 "$program.elf")
			run -123 sim --stats=skipped.json "${limited[@]}"
			run -123 sim --stats=run.json --profile "${limited[@]}"
			diff <(jq 'del(.seconds)' skipped.json) <(jq 'del(.seconds)' run.json)
		done
	done
	run -121 sim bus.elf
	[[ $output == *'last exception was 0x200 (EPCR 0x00000104, EEAR 0x40000000)'*$'\n''section registers name = bank_40000000 '*' end' ]]
}

@test "SIGINT and SIGTERM leave statistics and a recording that agree" {
	busy_guest
	for signal in 2 15; do
		start -q --enable-mprofile --stats=s.json busy.elf
		kill "-$signal" "$pid"
		finish
		[[ $status == $((128 + signal)) ]]
		holds s.json ".exit_status == $status and .accesses * 8 == $(stat -c %s sim.mprofile)"
	done
}

@test "SIGUSR1 turns the trace on" {
	busy_guest
	start -q busy.elf
	kill -USR1 "$pid"
	await grep -q l.mac out
	kill "$pid"
	finish
	[[ $status == 143 ]]
}

@test "--help ends quietly when its reader has gone" {
	mkfifo pipe
	to_closed() (exec 5<>pipe && exec >pipe 5<&- && sim --help)
	run -141 to_closed
	[[ -z $output ]]
}

@test "output that cannot be written is status 125, and a stalled reader cannot outlast a limit" {
	guest chatty '1: l.nop 2' 'l.j 1b' 'l.addi r3, r3, 1'
	full() { sim --engine=interpreter chatty.elf >/dev/full; }
	closed() { sim --engine=interpreter chatty.elf >&-; }
	refuses 'standard output: No space left' full
	refuses 'standard output: Bad file' closed
	sim chatty.elf 2>err | head -1 >/dev/null
	[[ ${PIPESTATUS[0]} == 125 && $(cat err) == *"Broken pipe" ]]
	mkfifo stalled
	unread() { sim --timeout=0.1 chatty.elf 1<>stalled 2>&1; }
	run -123 unread
}

@test "a guest that exits after a stalled reader lost its text does not pass for a success" {
	guest long 'l.ori r4, r0, 8000' '1: l.nop 2' 'l.sfnei r4, 0' 'l.bf 1b' 'l.addi r4, r4, -1' 'l.nop 1'
	mkfifo stalled
	lossy() { sim --timeout=0.2 long.elf 1<>stalled; }
	run -123 lossy
	[[ $output == *'standard output is incomplete'*'time limit'* ]]
}

@test "after a stop a recording waits for a slow reader, but not for one that has stalled" {
	busy_guest
	mkfifo stalled
	stall() { sim --timeout=0.1 --enable-mprofile --mprofile=stalled busy.elf 5<>stalled; }
	refuses 'reader has stalled' stall
	sim -q --timeout=0.1 --enable-mprofile --mprofile=- --stats=s.json busy.elf |
		{ sleep 0.8 && wc -c >size; }
	holds s.json ".ending == \"timeout\" and .accesses * 8 == $(cat size)"
}

@test "a full disk ends a run that records" {
	busy_guest
	exiting_guest
	refuses 'No space left' sim --engine=interpreter --mprofile=/dev/full exits.elf
	refuses 'No space left' sim --engine=interpreter --stats=/dev/full exits.elf
	capped() { (ulimit -f 64 && sim --engine=interpreter --enable-mprofile busy.elf); }
	refuses 'File too large' capped
}

@test "the statistics add up, and the summary repeats them" {
	run -0 --separate-stderr sim --set bpb.enabled=1 --stats=s.json "$WORKLOADS/queens.or32"
	holds s.json '(.causes | add) == .cycles and .causes.issue == .instructions
		and .accesses == .fetches + .reads + .writes and .timing == "mor1kx"
		and (.cpi - .cycles / .instructions | fabs) < 1e-6 and .imisses > 0
		and (.miss_rates.icache - .imisses / .fetches | fabs) < 1e-9
		and .bpb.branches > .bpb.taken'
	[[ $stderr == *"$(jq .instructions s.json) instructions in $(jq .cycles s.json) cycles, CPI"* ]]
	[[ $stderr == *hazard*"I-cache miss rate"*"D-cache miss rate"* ]]
}

@test "a cache that is off or not modelled does not pass for one that never misses" {
	exiting_guest
	run -0 sim exits.elf
	[[ $output == *'I-cache unused'* && $output != *'miss rate'* ]]
	sim --timing=off --stats=s.json exits.elf
	holds s.json '.miss_rates.icache == null and .miss_rates.itlb == 0'
}

@test "statistics or a recording on standard output move the guest's text to standard error" {
	guest report 'l.nop 2' 'l.nop 12'
	sim -q --stats=- report.elf >s.json 2>err
	holds s.json '.instructions == 2'
	grep -q '^report' err
	sim -q --mprofile=- report.elf >piped 2>err
	sim -q --mprofile report.elf
	cmp piped sim.mprofile
	refuses 'only one' sim --mprofile=- --stats=- report.elf
}

@test "the trace has or1ksim's format" {
	guest traced 'l.ori r3, r0, 0x1234' 'l.sw 0x400(r0), r3' 'l.sh 0x404(r0), r3' \
		'l.sb 0x406(r0), r3' 'l.sfeqi r3, 0x1234' 'l.jal 1f' 'l.mtspr r0, r3, 0x20' \
		'1: l.lwz r4, 1(r0)' '.org 0x200' 'l.ori r3, r0, 0' 'l.nop 2' 'l.nop 12' \
		'.org 0x600' '.word 0xfc000000' '.org 0x700' 'l.movhi r5, 0x4000' \
		'l.jr r5' 'l.nop'
	run -0 --separate-stderr sim -qt traced.elf
	diff - <(echo "$output") <<-'END'
		S 00000100: a8601234 l.ori   r3,r0,0x1234    r3         = 00001234  flag: 0
		S 00000104: d4001c00 l.sw    0x400(r0),r3    [00000400] = 00001234  flag: 0
		S 00000108: dc001c04 l.sh    0x404(r0),r3    [00000404] = 1234      flag: 0
		S 0000010c: d8001c06 l.sb    0x406(r0),r3    [00000406] = 34        flag: 0
		S 00000110: bc031234 l.sfeqi r3,0x1234                              flag: 1
		S 00000114: 04000002 l.jal   0x2                                    flag: 1
		S 00000118: c0001820 l.mtspr r0,r3,0x20      SPR[0020]  = 00001234  flag: 1
		S 0000011c: 84800001 l.lwz   r4,0x1(r0)      exception 0x600        flag: 1
		S 00000600: fc000000 <invalid>
		S 00000700: 18a04000 l.movhi r5,0x4000       r5         = 40000000  flag: 1
		S 00000704: 44002800 l.jr    r5                                     flag: 1
		S 00000708: 15000000 l.nop   0                                      flag: 1
		S 40000000: -------- <not fetched: exception 0x200>
		S 00000200: a8600000 l.ori   r3,r0,0         r3         = 00000000  flag: 1
		report(0x00000000);
		S 00000204: 15000002 l.nop   0x2                                    flag: 1
	END
}

@test "hooks 8 and 9 trace a stretch, with either address or both" {
	guest stretch 'l.nop' 'l.nop 8' 'l.nop' 'l.nop 9' 'l.nop' 'l.nop 12'
	run -0 --separate-stderr sim -q --trace-physical --trace-virtual stretch.elf
	[[ ${#lines[@]} == 2 && ${lines[0]} == 'S 00000104: 00000104: 15000008 '* ]]
}

@test "--report-memory-errors names the access" {
	guest wild 'l.movhi r4, 0x4000' 'l.sh 2(r4), r0' '.org 0x200' 'l.nop 12'
	run -0 --separate-stderr sim -q --report-memory-errors wild.elf
	[[ $output == 'EXCEPTION: write out of memory (16-bit access to 40000002)' ]]
	run -0 --separate-stderr sim -q wild.elf
	[[ -z $output ]]
}

@test "a raw binary loads where it is told" {
	guest five 'l.ori r3, r0, 5' 'l.nop 12'
	or1k-elf-objcopy -O binary five.elf whole
	tail -c 8 whole >code
	run -5 sim --image-format=binary whole
	run -5 sim --load-address=0x100 code
}

@test "or1ksim's spellings work" {
	exiting_guest
	run -0 sim exits.elf --qui -m1M -d +spr --nosrv --strict-npc --enable-mprofile
	[[ $(stat -c %s sim.mprofile) == 8 ]]
	run -0 sim -v
	[[ $output == 'sim (Orrery) '* ]]
	run -0 sim -h
	[[ $output == Usage:*--mprofile* ]]
}

@test "bad usage gets one line" {
	exiting_guest
	refuses 'no program' sim
	refuses 'more than one program' sim exits.elf exits.elf
	refuses '--mprofile=FILE' sim --mprofile out exits.elf
	refuses '--frobnicate' sim --frobnicate exits.elf
	refuses 'option -x' sim -qx exits.elf
	refuses '-f needs a value' sim exits.elf -f
	refuses '--quiet takes no value' sim --quiet=1 exits.elf
	refuses 'or1200, mor1kx, flat or off' sim --timing=$'fast\ner' exits.elf
	for option in --max-cycles=-1 --max-cycles=1M --max-cycles=1.5 --max-instructions=1e30 \
		--timeout=0 --timeout=nan --memory=0 --memory=5G --engine= --stats= --load-address=-4; do
		refuses "${option%=*} cannot be" sim "$option" exits.elf
	done
}

@test "a refused run leaves old results alone and makes no new ones" {
	exiting_guest
	echo old | tee sim.mprofile s.json tx >before
	local outputs=(--mprofile --set 'uart.channel=file:/dev/null,tx')
	refuses 'absent.elf' sim "${outputs[@]}" --stats=s.json absent.elf
	refuses 'outside memory' sim "${outputs[@]}" --stats=s.json -m 256 exits.elf
	refuses 'no/p' sim "${outputs[@]}" --stats=s.json --profile=no/p exits.elf
	refuses 'no/s.json' sim "${outputs[@]}" --stats=no/s.json exits.elf
	refuses 'another use' sim "${outputs[@]}" --stats=./sim.mprofile exits.elf
	for file in sim.mprofile s.json tx; do
		cmp before "$file"
	done
	refuses 'no/p' sim --stats=new.json --profile=no/p exits.elf
	[[ ! -e new.json ]]
	refuses 'is an input' sim --mprofile=./exits.elf exits.elf
	run -0 sim exits.elf
}

@test "a device's file cannot also be an input or a result" {
	exiting_guest
	cp "$SRCDIR/sim.cfg" board.cfg
	echo old | tee rx >tx
	cksum exits.elf board.cfg rx tx >before
	local run=(sim -f board.cfg exits.elf)
	refuses 'exits.elf is an input' "${run[@]}" --set uart.channel=file:,./exits.elf
	refuses 'board.cfg is an input' "${run[@]}" --set ethernet.txfile=board.cfg
	refuses 'rx is an input' "${run[@]}" --set uart.channel=file:rx,tx --mprofile=rx
	refuses 'tx has another use' "${run[@]}" --set uart.channel=file:rx,tx --stats=tx
	cksum exits.elf board.cfg rx tx | cmp - before
}

@test "a terminal gets a progress line, which is erased, and a pipe does not" {
	busy_guest
	sim --timeout=2 busy.elf 2>err >/dev/null 3>&- &
	run -123 bounded script -qec "$(printf %q "$BUILD/sim") --timeout=2 busy.elf" /dev/null </dev/null
	wait $! || true
	[[ $output == *$'\rsim: 2 s, '*$' MIPS\033[K\r\033[Ksim: '*CPI*'time limit'* ]]
	[[ $(cat err) == *'time limit'* && $(cat err) != *MIPS* ]]
}
