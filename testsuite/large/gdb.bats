#!/usr/bin/env bats
# The real GDB on the example firmware and on Linux.
# shellcheck disable=SC2154 # server.bash sets port
load ../helpers
load ../system/host
load ../system/server
load ../system/cores

# debug ELF: runs the commands on standard input, and stops at the first error.
debug() {
	{ echo "target ${TARGET:-remote} 127.0.0.1:$port" && cat; } >commands
	bounded "$GUESTS/bin/or1k-elf-gdb" -nx -batch -ex 'set width 0' -x commands "$1" >gdb.out 2>&1 ||
		{ cat gdb.out && return 1; }
	cat gdb.out
}

# shows PATTERN...: lines of GDB's output match these, in this order.
shows() {
	local line=0 pattern found
	for pattern; do
		found=$(tail -n +$((line + 1)) gdb.out | grep -nEm1 -- "$pattern") ||
			{ echo "missing after line $line: $pattern" && return 1; }
		((line += ${found%%:*}))
	done
}

@test "load, breakpoints, steps and devices, and a run that they do not disturb" {
	sim -q -f "$FIRMWARE_BOARD" --stats=alone.json "$FIRMWARE" </dev/null >alone.out
	serve -q -f "$FIRMWARE_BOARD" --stats=debugged.json
	debug "$FIRMWARE" <<-'END'
		load
		compare-sections
		break journal_append if journal.count == 3
		hbreak trend_update
		continue
		delete 2
		continue
		backtrace
		print journal.entries[2].sequence + 1
		next 3
		finish
		x/bx 0x90000005
		info registers system
		monitor readspr 1
		monitor contineu
		delete
		continue
	END
	shows 'Transfer rate' 'matched' 'Breakpoint 2, trend_update' 'Breakpoint 1, journal_append' \
		'#1 .*run_analyser' '= 3$' '^0x90000005:.0x[26]0' '^ttmr ' '^     727$' \
		'contineu.*continue' 'exited normally'
	run -1 grep -E 'MIS-MATCHED|warning|rror' gdb.out
	server_exits_with 0
	diff alone.out server.out
	[[ $(jq_strict .cycles alone.json) == "$(jq .cycles debugged.json)" ]]
}

@test "a watchpoint stops right after the store, and going backwards finds the one before" {
	serve -f "$FIRMWARE_BOARD" "$FIRMWARE"
	debug "$FIRMWARE" <<-'END'
		break journal_append
		ignore 1 4
		continue
		delete
		watch -l journal.count
		continue
		x/i $ppc
		reverse-continue
		x/i $pc
		reverse-continue
		delete
		reverse-finish
		monitor backtrace
		reverse-next
		reverse-stepi
		rwatch -l journal.count
		continue
		delete
		reverse-continue
		print $pc
		kill
	END
	shows 'Old value = 4' 'New value = 5' 'l.sw' 'New value = 4' 'l.sw' 'New value = 3' \
		'^#0 .*run_analyser' 'Value = 3' 'No more reverse-execution history' '0x100 '
	server_exits_with 0
}

@test "going backwards finds a store in a delay slot, and leaving there repeats no output" {
	assemble app.elf - -g <<-'END'
		.org 0x100
		l.ori r3, r0, '!'
		l.j 1f
	slot:	l.sw 0x400(r0), r3
	1:	l.nop 4
	last:	l.nop 12
	END
	serve -q app.elf
	debug app.elf <<-'END'
		tbreak *last
		continue
		watch *(int *) 0x400
		reverse-continue
		print $pc == slot
		disconnect
	END
	shows 'Old value = 33' 'New value = 0' '= 1$'
	debug app.elf <<<detach
	server_exits_with 33
	[[ $(<server.out) == '!' ]]
}

@test "next stays in its function while the tick timer interrupts it" {
	serve -f "$FIRMWARE_BOARD" "$FIRMWARE"
	debug "$FIRMWARE" <<-'END'
		tbreak sum_history
		continue
		set $ttmr = 0x60000800
		set $ttcr = 0
		set $epcr0 = 0
		next 600
		print $epcr0
		kill
	END
	shows '^.1 = [1-9]'
	run -1 grep -E ' at (start.S|kernel.c)|\?\?' <(sed '1,/sum_history/d' gdb.out)
}

@test "a function can be called from a delay slot, and the jump still happens" {
	assemble app.elf - -g <<-'END'
		.org 0x100
		l.ori r1, r0, 0x4000
		l.j far
	slot:	l.ori r3, r0, 7
		l.ori r3, r0, 1
	far:	l.nop 1
		.type twice, @function
	twice:	l.jr r9
		l.add r11, r3, r3
	END
	serve app.elf
	debug app.elf <<-'END'
		break *slot
		continue
		print (int) twice(21)
		continue
	END
	shows '= 42$' 'exited with code 07'
	server_exits_with 7
}

@test "Ctrl-C stops the guest, which runs on after a detach until GDB comes back" {
	assemble app.elf <<-'END'
		.org 0x100
		l.ori r3, r0, '!'
		l.nop 4
	1:	l.j 1b
		l.addi r4, r4, 1
	END
	serve app.elf
	debug app.elf <<-'END'
		shell (until [ -s server.out ]; do sleep 0.02; done; kill -INT $PPID) &
		continue
		set $r5 = $r4
		detach
	END
	shows 'received signal SIGINT' 'detached'
	run -1 grep 'no more progress' gdb.out
	server_says 'runs on'
	debug app.elf <<-'END'
		print $r5 != 0 && $r4 != $r5
		kill
	END
	shows '= 1$'
	server_exits_with 0
}

@test "in extended mode a program can be run again" {
	serve -q "$WORKLOADS/queens.or32"
	TARGET=extended-remote debug "$WORKLOADS/queens.or32" <<-'END'
		continue
		break main
		run
		delete
		continue
	END
	shows 'exited normally' 'Breakpoint 1, main' 'exited normally'
}

@test "Linux: breakpoints, memory and watchpoints through the MMU, forwards and backwards" {
	serve -f "$SRCDIR/testsuite/guests/linux.cfg" --timing=off "$GUESTS/vmlinux"
	debug "$GUESTS/vmlinux" <<-'END'
		break start_kernel
		continue
		print linux_banner
		break run_init_process
		continue
		backtrace
		next 4
		delete
		watch -l jiffies
		continue
		reverse-continue
		backtrace 3
		delete
		tbreak kernel_clone
		continue
		print ((struct thread_info *) $r10)->task->comm
		detach
	END
	shows 'Breakpoint 1, start_kernel' 'Linux version' 'Breakpoint 2, run_init_process' \
		'kernel_init' 'New value' 'New value' 'do_timer|tick_' 'kernel_clone' '= "(init|kthreadd)'
	wait "$server" || true
	server=
	grep 'init: ok' server.out
}

@test "an RTOS: threads with their own stacks, a step through the scheduler, and the past" {
	"$SRCDIR/testsuite/system/rtos/build-kernel" app freertos inversion
	serve app
	debug app <<-'END'
		break give
		continue
		info threads
		thread 5
		backtrace 5
		delete
		finish
		break suspend
		continue
		delete
		tbreak kernel.c:reschedule
		continue
		while pxCurrentTCB->uxPriority == 3
		stepi
		end
		thread
		break medium
		reverse-continue
		info threads
		delete
		continue
	END
	shows '"low" hit Breakpoint 1' '"medium" \(suspended' '"high" \(blocked on spi_lock, held by low' \
		'take \(' 'in high ' '"high" hit Breakpoint 2' 'Current thread is 5' \
		'"medium" hit Breakpoint 4' '"high" \(blocked, ' 'exited normally'
	run -1 grep SIGTRAP gdb.out
}

@test "the console numbers and names threads as GDB does" {
	"$SRCDIR/testsuite/system/rtos/build-kernel" app freertos reuse
	local stops=('break foreman' continue 'break worker' continue 'break delay' continue delete
		'break worker' continue 'info threads')
	printf '%s\n' "${stops[@]}" | sim -q -i app | awk '/^[* ] [0-9]+ +[a-z]/ { sub(/^./, ""); print $1, $2 }' >console
	grep -x '5 worker#2' console
	serve app
	printf '%s\n' "${stops[@]}" 'monitor info threads' kill | debug app
	sed -En 's/^[* ] ([0-9]+) +Thread [0-9]+ "([^"]*)".*/\1 \2/p' gdb.out | cmp - console
	awk '/^[* ] [0-9]+ +[a-z]/ { sub(/^./, ""); print $1, $2 }' gdb.out | cmp - console
}

@test "several cores: a thread each, steps, watchpoints and the past, in a run that they do not disturb" {
	cores_guest race.elf race -Og
	sim -q -f "$CORES/board.cfg" --cores=3 --stats=alone.json race.elf </dev/null >alone.out && alone=0 || alone=$?
	serve -q -f "$CORES/board.cfg" --cores=3 --stats=debugged.json race.elf
	debug race.elf <<-'END'
		break core_main if core == 2
		continue
		info threads
		delete
		next 2
		print core
		thread 2
		stepi 3
		monitor readspr 80
		watch count
		continue
		continue
		reverse-continue
		delete
		break core_main
		reverse-continue
		reverse-continue
		reverse-continue
		reverse-continue
		continue
		continue
		continue
		delete
		continue
	END
	shows 'Thread 3 .*hit Breakpoint 1, core_main \(core=2\)' '^  1 .*core 0' '^  2 .*core 1' '^\* 3 .*core 2' \
		'^.1 = 2$' '^ +1$' 'Old value = 0' 'New value = 1' 'New value = 2' 'New value = 1' \
		'Breakpoint 3, .*core='{2,0,1} 'No more reverse' 'Breakpoint 3, .*core='{1,0,2} 'exited'
	run -1 grep SIGTRAP gdb.out
	server_exits_with "$alone"
	diff alone.out server.out
	[[ $(jq_strict -c .cores alone.json) == "$(jq -c .cores debugged.json)" ]]
}

@test "Linux on two cores: tasks are threads, on whichever core they run" {
	need_library fdt
	serve -q --board=virt --cores=2 --initrd="$GUESTS/rootfs.cpio" "$GUESTS/linux-boards/virt"
	debug "$GUESTS/linux-boards/virt" <<-'END'
		break secondary_start_kernel
		continue
		monitor readspr 80
		delete
		break run_init_process
		continue
		info threads
		stepi 5
		backtrace
		reverse-stepi 5
		kill
	END
	shows 'Breakpoint 1, .*secondary_start_kernel' '^ +1$' 'Breakpoint 2, .*run_init_process' \
		'"swapper/0" \(suspended.* __switch_to' 'ksoftirqd/1' 'kernel_init' 'run_init_process'
	run -1 grep SIGTRAP gdb.out
}
