# Several cores: --cores and --schedule-seed.
# shellcheck disable=SC2154,SC2016 # run sets output; the console reads $pc
# shellcheck disable=SC2030,SC2031,SC2153 # each test sets its own ENGINES; cores.bash sets CORES
load ../helpers
load machine
load snapshots
load console
load cores

setup_file() {
	for name in busy locks patch phases race ring timers; do
		cores_guest "$BATS_FILE_TMPDIR/$name.elf" $name
	done
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	ln -s "$BATS_FILE_TMPDIR"/*.elf .
}

virt() {
	sim -q --board=virt --dtb=none "$@" </dev/null
}

timed() {
	sim -q -f "$CORES/board.cfg" "$@" </dev/null
}

# stuck CASE OPTION...: runs that case of stuck.c on three cores, at the level in LEVEL.
stuck() {
	cores_guest stuck.elf stuck -DCASE="$1" "${LEVEL:--O2}"
	virt --cores=3 --stats=s.json "${@:2}" stuck.elf
}

@test "locks hold between 1 to 8 cores, whatever the seed" {
	for cores in 1 2 3 8; do
		sum=$(printf %08x $((500 * cores * (cores + 1) / 2)))
		for seed in 0 1 2; do
			run -0 virt --cores=$cores --schedule-seed=$((cores > 1 ? seed : 0)) locks.elf
			[ "$(xargs <<<"$output")" = "cores 0000000$cores atomic $sum locked $sum ticket $sum" ]
		done
	done
}

@test "locks and ompic give the same output as on QEMU" {
	command -v qemu-system-or1k || skip 'qemu-system-or1k is not installed'
	cores_guest locks.elf.short locks -DROUNDS=20
	for cores in 2 4; do
		for program in locks.elf.short ring.elf; do
			bounded qemu-system-or1k -M virt -smp $cores -nographic -nic none -kernel $program \
				</dev/null >expected
			virt --cores=$cores $program | diff expected -
		done
	done
	grep -x '  status 4003000c' expected
}

@test "each core has a timer of its own, and no core sees time go backwards" {
	run -0 virt --cores=3 timers.elf
	[ "$(xargs <<<"$output")" = 'ticks 0000003c ticks 0000001e ticks 00000014' ]
}

@test "the interrupt that wakes a timed core comes before its next l.mtspr" {
	assemble wake.elf <<-'END'
		.org 0x100
		l.mfspr r3, r0, 128
		l.sfeqi r3, 0
		l.bf 1f
		l.ori r4, r0, 2
		l.mtspr r0, r4, 0x4800
		l.ori r4, r0, 0x8005
		l.mtspr r0, r4, 17
		l.ori r4, r0, 0x10
		l.ori r5, r0, 0x8001
		l.mtspr r0, r4, 0x4000
		l.mtspr r0, r5, 17
		l.nop 12
	1:	l.addi r3, r3, 1
		l.sfeqi r3, 100
		l.bnf 1b
		l.movhi r4, 0x9800
		l.movhi r5, 0x4001
		l.j .
		l.sw 0(r4), r5
		.org 0x800
		l.ori r3, r0, 0
		l.nop 12
	END
	timed --cores=2 --max-cycles=1e5 wake.elf
}

@test "code that one core writes is what the others run" {
	run -0 virt --cores=3 patch.elf
	[ "$output" = 'stale 00000000' ]
}

@test "an I-cache keeps another core's old code until it is invalidated" {
	for engine in translator interpreter; do
		run -0 timed --cores=3 --engine=$engine patch.elf
		[ "$output" = 'stale 0000004e' ] # twice in each of 39 changes
	done
}

@test "a line that two cores write causes coherence misses, and lines of their own none" {
	cores_guest shared.elf neighbours -DPADDING=0
	cores_guest padded.elf neighbours -DPADDING=7
	for timing in mor1kx or1200 flat; do
		timed --cores=2 --timing=$timing --stats=shared.json shared.elf
		timed --cores=2 --timing=$timing --stats=padded.json padded.elf
		holds padded.json '.coherencemisses < 5'
		holds shared.json ".coherencemisses > 1000 and .coherencemisses <= .dmisses and
			.cycles > 1.05 * $(jq .cycles padded.json)"
	done
}

@test "timed runs are the same stepped and on both engines, recorded or not, and restored or not" {
	for options in --timing=mor1kx '--timing=flat --schedule-seed=3' '--set=dc.nways=1' '--set=dc.nways=4' \
		--set=bus.arbiter=wb_intercon '--set=bus.arbiter=litex --set=l2.enabled=1 --set=sdram.enabled=1 --schedule-seed=1'; do
		read -ra options <<<"--cores=3 $options"
		timed "${options[@]}" --stats=plain.json phases.elf
		timed "${options[@]}" "${STEPPED[@]}" --stats=stepped.json phases.elf
		diff <(counts stepped.json) <(counts plain.json)
		for engine in translator interpreter; do
			timed "${options[@]}" --engine=$engine --stats=recorded.json --mprofile=$engine phases.elf
			diff <(counts plain.json) <(counts recorded.json)
		done
		cmp translator interpreter
	done
	export ENGINES='translator translator interpreter'
	resumes_alike 4 6 /dev/null -f "$CORES/board.cfg" --cores=3 phases.elf
	resumes_alike 5 4 /dev/null -f "$CORES/board.cfg" --cores=3 patch.elf
	resumes_alike 6 4 /dev/null -f "$CORES/board.cfg" --cores=3 --set=bus.arbiter=litex --set=l2.enabled=1 locks.elf
}

@test "an exception is listed with the cycle of its own core, however that ran" {
	assemble astray.elf <<-'END'
		.org 0x100
		l.ori r3,r0,1000
		1: l.sfnei r3,1
		l.bf 1b
		l.addi r3,r3,-1
		l.movhi r4,0x4000
		l.jr r4
		l.nop
		.org 0x200
		2: l.j 2b
		l.addi r3,r3,1
	END
	for way in --engine=translator --engine=interpreter "${STEPPED[*]}"; do
		read -ra options <<<"$way"
		run -123 virt --cores=2 --timing=off --max-cycles=5000 "${options[@]}" astray.elf
		[[ $output == *'last exceptions'*' 3005 0x40000000 0x200 '* ]]
	done
}

@test "cores that share a bus wait for it, and find each other's lines in the L2" {
	timed --cores=1 --set=bus.arbiter=litex --set=l2.enabled=1 --stats=one.json phases.elf
	timed --cores=2 --set=bus.arbiter=litex --set=l2.enabled=1 --stats=two.json phases.elf
	holds two.json ".cores[0].causes.dbus > 10 * $(jq .causes.dbus one.json) and
		.il2misses < 1.5 * $(jq .il2misses one.json) and .cores[0].cycles == (.cores[0].causes | add)"
}

@test "a core that runs ahead into a spin is released on time" {
	local caches=(--set={ic,dc}.{nsets=64,nways=1})

	cores_guest even.elf kinds -DKIND=shared_table
	timed --cores=1 "${caches[@]}" --stats=one.json even.elf
	timed --cores=4 "${caches[@]}" --stats=four.json even.elf
	holds four.json ".cycles < 1.016 * $(jq .cycles one.json)"
}

@test "a board whose cores cannot share its memory is refused with the options that mend it" {
	for board in '--set=l2.enabled=1' '--set=l2.enabled=1 --timing=or1200' \
		'--set=bus.arbiter=litex --timing=or1200' '--set=bus.arbiter=litex --set=l2.enabled=1 --timing=or1200'; do
		read -ra options <<<"$board"
		run -125 timed --cores=2 "${options[@]}" phases.elf
		read -ra advice <<<"$(sed -E 's/.* (add|with) //' <<<"$output")"
		timed --cores=2 "${options[@]}" "${advice[@]}" phases.elf
	done
}

@test "seeds give other interleavings, and each repeats" {
	for seed in $(seq 20); do
		virt --cores=2 --schedule-seed="$seed" race.elf >>counts || echo "$seed" >>failing
	done
	(($(sort -u counts | wc -l) > 2))
	grep -x 'count 00000028' counts
	seed=$(head -n 1 failing)
	run -1 virt --cores=2 --schedule-seed="$seed" --engine=interpreter race.elf
	[ "$output" = "$(sed -n "${seed}p" counts)" ]
}

@test "--stats has each core's figures, and sleeping cores run nothing" {
	cores_guest two.elf busy -DWORKERS=2
	virt --cores=4 --stats=s.json two.elf
	holds s.json '(.cores | length) == 4 and .instructions == ([.cores[].instructions] | add) and
		.cycles == .cores[0].cycles and all(.cores[]; .cycles == (.causes | add)) and
		.cores[1].instructions > 1e6 and .cores[3].instructions < 50 and .cores[3].cycles == .cycles'
	virt --stats=s.json busy.elf
	holds s.json 'has("cores") | not'
}

@test "a sleeping core that another has just called is not hung, wherever a limit falls" {
	assemble call.elf <<-'END'
		.org 0x100
			l.ori r3, r0, 2
			l.mtspr r0, r3, 0x4800 # PICMR
			l.ori r4, r0, 0x10
			l.mfspr r5, r0, 128 # COREID
			l.sfne r5, r0
			l.bf 2f
			l.ori r6, r0, 8
		1:	l.sfne r6, r0
			l.bf 1b
			l.addi r6, r6, -1
			l.movhi r7, 0x9800
			l.movhi r8, 0x4001
			l.sw 0(r7), r8
		2:	l.mtspr r0, r4, 0x4000 # PMR
			l.nop
			l.nop 1
	END
	run -2 virt --cores=2 --timing=off --stats=s.json call.elf
	for limit in $(seq $(($(jq .instructions s.json) - 1))); do
		run -123 virt --cores=2 --timing=off --max-instructions="$limit" call.elf
	done
}

@test "a run that is saved and restored on its way ends as the straight one does" {
	export ENGINES='translator interpreter'
	resumes_alike 1 5 /dev/null --board=virt --dtb=none --cores=3 locks.elf
	resumes_alike 2 5 /dev/null --board=virt --dtb=none --cores=4 --schedule-seed=5 ring.elf
	resumes_alike 3 3 /dev/null --board=virt --dtb=none --cores=2 timers.elf
	run -125 virt --cores=4 --restore=straight.snap timers.elf
	[[ $output == *cpu.cores* ]]
}

@test "restoring keeps the schedule while cores doze until their ticks" {
	cores_guest dozers.elf dozers
	resumes_alike 1 4 /dev/null -f "$CORES/board.cfg" --cores=3 --schedule-seed=7 dozers.elf
}

@test "the board gets an ompic, and a device tree that gives the same board" {
	need_fdt=$(sim --board=virt --cores=4 --dump-dtb=four.dtb 2>&1) || skip "$need_fdt"
	sim --board=four.dtb --timing=off --dump-config >four.cfg
	grep -E 'cores += 4' four.cfg
	grep 'section ompic' four.cfg
	sim --board=virt --cores=2 --dump-config >two.cfg
	sim -q -f two.cfg ring.elf </dev/null | diff - <(virt --cores=2 ring.elf)
	run -1 grep ompic <(sim --board=virt --dump-config)
}

@test "a bad count of cores, or a seed for one core, is refused" {
	refuses 'from 1 to 8' virt --cores=9 locks.elf
	refuses 'from 1 to 8' virt --cores=0 locks.elf
	refuses 'add --cores' virt --schedule-seed=1 locks.elf
}

@test "a lock that is never released names its holder" {
	for LEVEL in -O0 -O2; do
		run -121 stuck forgotten
		[[ $output == *'deadlock: core 0 waits for spi_lock'*'held by core 1'*'was taken at'* ]]
		[[ $output == *'Core 1 sleeps at park'*'Core 2 spins'* ]]
		holds s.json '[.findings[].name] == ["deadlock"]'
		run -121 stuck ticket
		[[ $output == *'core 0 waits for queue.serving'*'held by core 1'* ]]
		run -121 stuck packed_twice
		[[ $output == *'Core 1 spins'*'packed_lock'*'held by itself'* ]]
		run -121 stuck crossed
		[[ $output == *'Core 0 '*'i2c_lock'*'held by core 1'*'Core 1 '*'spi_lock'*'held by core 0'* ]]
	done
	run -123 stuck under_tick --max-cycles=7e7
	[[ $output == *'note: deadlock: core '[02]' waits for spi_lock'*'held by core 1'* ]]
}

@test "the holder is named though the waiters break each other's reservations, or back off" {
	for case in contended backing_off; do
		cores_guest stuck.elf stuck -DCASE=$case
		for options in '--cores=3 --timing=off' --cores=3 --cores=8 '--cores=4 --set=bus.arbiter=litex'; do
			read -ra options <<<"$options"
			run -121 timed "${options[@]}" --max-cycles=5e6 stuck.elf
			[[ $output == *'deadlock: core '?' waits for spi_lock'*'held by '@(core 1|itself)' since'* ]]
		done
	done
}

@test "other hangs of several cores are told by the core that causes them" {
	run -121 stuck crash
	holds s.json "[.findings[] | .name, .backtrace[0].line] ==
		[\"unaligned-access\", $(grep -n CRASHES "$CORES/stuck.c" | cut -d: -f1)]"
	run -121 stuck poll
	[[ $output == *'endless-poll: the guest polls uart.LSR'*'Core 0 spins'*'waits for ready'* ]]
	run -121 stuck barrier
	[[ $output == *'endless-loop: the guest waits for ready'* && $output != *held* ]]
	run -121 stuck asleep
	[[ $output == *endless-sleep* ]]
	run -0 stuck patient
	[ -z "$output" ]
}

@test "both engines make the same recording, and recording changes nothing" {
	virt --cores=3 --stats=plain.json locks.elf
	for engine in translator interpreter; do
		virt --cores=3 --engine=$engine --stats=recorded.json --mprofile=$engine locks.elf
		diff <(counts plain.json) <(counts recorded.json)
	done
	cmp translator interpreter
}

@test "the console steps one core while the others run, forwards and backwards" {
	cores_guest plain.elf locks -O0
	virt --cores=3 --stats=straight.json plain.elf
	commands '--board=virt --dtb=none --cores=3 --stats=debugged.json plain.elf' \
		'break take_ticket if $coreid == 2' continue continue 'info threads' delete \
		'core 1' 'print $pc' 'print $coreid' 'stepi 700' 'print $coreid' 'reverse-stepi 700' \
		'print $pc' 'thread core 0' 'print $coreid' 'watch ticket_sum' continue continue \
		reverse-continue 'core 3' delete continue
	says '^\[Core 2\]' '^\[Core 2\]' 'core 0 +running' 'core 1 +running' '^\* .*core 2' \
		'Switching to core 1' '= 1$' '= 1$' '= 0$' 'New value' 'New value' 'New value' \
		'There is no core 3' 'exited with status 0'
	[ "$(grep -E '^\$.* = .*0x' <<<"$output" | cut -d= -f2 | uniq | wc -l)" = 1 ]
	diff <(counts straight.json) <(counts debugged.json)
}

@test "a breakpoint stops each time at an instruction that waits for the other cores" {
	cat >ordered.c <<-'END'
		#include "cores.h"
		static volatile uint32_t arrived;
		void core_main(uint32_t core)
		{
			for (uint32_t i = 0; i < 4; i++)
				__asm__ volatile("device: l.sb 7(%0), r0; timer: l.mfspr r11, r0, 0x5001"
						 : : "r"(UART) : "r11");
			meet(&arrived);
			finish(0);
		}
	END
	assemble ordered.elf "$CORES/start.S" ordered.c -I"$CORES" -Og -ffreestanding
	mapfile -t forwards < <(yes continue | head -n 24)
	for options in --timing=off --timing=mor1kx --schedule-seed=1; do
		commands "-f '$CORES/board.cfg' --cores=3 $options ordered.elf" 'break *device' 'break *timer' \
			"${forwards[@]}" "${forwards[@]/#/reverse-}" delete continue
		[ "$(grep -c '^Breakpoint [12],' <<<"$output")" = $((24 + 23)) ]
		says 'no further' 'exited with status 0'
		commands "-f '$CORES/board.cfg' --cores=3 $options ordered.elf" 'break *device' 'break *timer' \
			'ignore 1 99' 'ignore 2 99' continue 'info breakpoints'
		says 'device, hit 12 times' 'timer, hit 12 times'
	done
}

@test "the trace and the execution log tell whose instructions they show" {
	run -123 timed --cores=3 --max-instructions=300 --stats=s.json --trace --set=sim.exe_log=1 \
		--set=sim.exe_log_type=simple locks.elf
	echo "$output" >trace
	for log in trace executed.log; do
		awk '/^CPU / { core = $2 } /^(S )?[0-9a-f]+:? .*l\./ { n[core]++ }
			END { print "[" n[0] "," n[1] "," n[2] "]" }' $log >shown.json
		holds s.json "[.cores[].instructions] == $(<shown.json)"
	done
}

@test "history repeats an edit in the very turn in which it was made" {
	local run=('break take_lock if $coreid == 1' 'continue' 'ignore 1 40' continue 'set var locked_sum = 0x100000'
		'set $r20 = 7' delete 'break print_value' continue)

	cores_guest plain.elf locks -O0
	commands '--board=virt --dtb=none --cores=3 --stats=once.json plain.elf' "${run[@]}" delete continue
	says 'locked 0010'
	commands '--board=virt --dtb=none --cores=3 --stats=twice.json plain.elf' "${run[@]}" \
		'print locked_sum' delete reverse-continue 'break print_value' continue 'print locked_sum' \
		delete continue
	[ "$(grep -E '^\$.* = ' <<<"$output" | cut -d= -f2 | uniq -c | awk '{ print $1 }')" = 2 ]
	diff <(counts once.json) <(counts twice.json)
}

@test "an input log repeats a run of several cores" {
	cores_guest poll.elf stuck -DCASE=poll
	(sleep 0.2 && echo x) | sim -q --board=virt --dtb=none --cores=3 --record-input=log \
		--stats=first.json poll.elf || true
	holds first.json '.findings[0].name == "endless-sleep" and .cores[1].instructions > 1e5'
	run -121 virt --cores=3 --replay-input=log --stats=again.json poll.elf
	holds again.json ".cores == $(jq -c .cores first.json)"
}
