#!/usr/bin/env bats
# The console on Linux, where addresses are virtual and most have no TLB entry.
# shellcheck disable=SC2016 # $ belongs to the console's language, and to `commands`
load ../helpers
load ../system/console

@test "through a pipe: stacks cross exceptions, and user memory is found by the page tables" {
	commands '-f "$SRCDIR/testsuite/guests/linux.cfg" "$GUESTS/vmlinux"' \
		'tbreak timer_interrupt' c bt 'tbreak ksys_write' c bt 'info tlb > before' 'p buf' \
		'p ((struct thread_info *)$r10)->task->pid' 'p init_task.comm' 'info tlb > after' finish \
		'watch jiffies_64' rc bt
	says '^#0 .* timer_interrupt' '<.*exception>' '^#.* start_kernel' '^#0 .* ksys_write' \
		'<.*exception>' '"init: hello from OpenRISC user space' '= 1$' '"swapper"' \
		'Value returned is .* = 37$' '^Old value' '^#.* timer_interrupt'
	grep -q -- '-> 0x' before
	diff before after
}

@test "on a terminal: break, complete a name, and go on to the end" {
	run -0 on_terminal '
		see "(sim) "; send "tbreak start_kerne\t\r"; see "Temporary breakpoint 1"
		see "(sim) "; send "c\r"; see "start_kernel () at main.c"
		see "(sim) "; send "info spr SR\r"; see "DME IME"
		see "(sim) "; send "tbreak sys_reboot\r"; send "c\r"; see "init: ok"
		see "Temporary breakpoint 2, "; see "(sim) "; send "q\r"' -i -f "$SRCDIR/testsuite/guests/linux.cfg" "$GUESTS/vmlinux"
}

@test "a blocked task's backtrace goes on into its own process" {
	printf '%s\n' 'sleep 100 &' 'sleep 1; sync' >typed
	printf '%s\n' 'break ksys_sync' c 'info threads' 'thread sleep' bt 'thread init' bt 'thread sync' bt >commands
	run -0 sim -q -m 64M --initrd="$GUESTS/rootfs.cpio" --sysroot="$GUESTS/rootfs" --append=quiet \
		--commands=commands "$GUESTS/vmlinux" <typed
	echo "$output"
	says '^\* 2 +sync \(tid [0-9]+\) .* running' '3 +init \(tid 1\) .* blocked on do_wait' \
		' in do_nanosleep' '<exception>' ' in sleep_main' ' in run_applet_and_exit .*"sleep"' \
		' in do_wait' ' in ash_main' ' in run_applet_and_exit .*"sh"' ' in run_applet_and_exit .*"sync"'
}
