#!/usr/bin/env bats
# The UART's channels to sockets and terminals, and what happens when the host lacks them.
# shellcheck disable=SC2154 # run sets stderr and stderr_lines; serve sets pid and port
load ../helpers
load machine
load host

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	assemble echo.elf "$BATS_TEST_DIRNAME/uart_echo.S"
	guest greet 'l.movhi r20, 0x9000' "l.ori r4, r0, 'H'" 'l.sb 0(r20), r4' 'l.nop 12'
}

setup() {
	cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR"/*.elf .
}

teardown() {
	[[ -z ${helper:-} ]] || kill "$helper"
}

@test "a TCP channel says where it listens, on loopback, and takes one client after another" {
	serve 'Console listening for telnet on port' --uart=tcp:0 echo.elf
	grep 'does not wait' err
	listens_on_loopback "$port"
	refuses "127.0.0.1:$port: Address already in use" sim --uart="tcp:$port" echo.elf
	exec 5<>"/dev/tcp/127.0.0.1/$port"
	printf first >&5
	hears 5 FIRST
	exec 5>&-
	[[ $(printf second. | bounded socat -t 60 - "TCP:127.0.0.1:$port") == SECOND. ]]
	finish
	[[ $status == 0 && ! -s out ]]
}

@test "a client that comes late gets what it missed" {
	guest early 'l.movhi r20, 0x9000' "l.ori r4, r0, 'H'" 'l.sb 0(r20), r4' 'l.ori r3, r0, 10' \
		'l.nop 4' '1: l.lbz r3, 0(r20)' 'l.sfeqi r3, 0' 'l.bf 1b' 'l.nop' 'l.nop 12'
	serve listening --uart=tcp:0 early.elf
	await test -s out
	exec 5<>"/dev/tcp/127.0.0.1/$port"
	hears 5 H
	printf '\7' >&5
	finish
	((status == 7))
}

@test "with wait the run says that it waits, and a limit still ends it" {
	serve 'waits for a client' --uart=tcp:localhost:0,wait greet.elf
	[[ $(bounded cat <"/dev/tcp/127.0.0.1/$port") == H ]]
	finish
	((status == 0))
	run -123 sim --timeout=0.1 --uart=tcp:0,wait greet.elf
	[[ $output == *'stopped while waiting for a client'* ]]
	run -0 sim --uart=tcp:0 greet.elf
	[[ $output == *'no client came'* ]]
}

@test "a client gets every byte of a flood, and one that leaves does not end the run" {
	guest flood 'l.movhi r20, 0x9000' 'l.movhi r4, 0x30' '1: l.addi r4, r4, -1' 'l.sfnei r4, 0' \
		'l.bf 1b' 'l.sb 0(r20), r4' 'l.nop 12'
	serve waits --timing=off --uart=tcp:0,wait flood.elf
	(($(bounded wc -c <"/dev/tcp/127.0.0.1/$port") == 0x300000))
	finish
	serve waits --timing=off --uart=tcp:0,wait flood.elf
	: <"/dev/tcp/127.0.0.1/$port"
	finish
	((status == 0))
}

@test "a pseudo-terminal is named and linked, and its link goes with it" {
	serve /dev/pts/ --uart=pty:serial echo.elf
	grep -F "$(readlink serial) " err
	exec 5<>serial
	printf 'a\rb.' >&5
	hears 5 $'A\rB.'
	finish
	[[ $status == 0 && ! -L serial ]]
	echo precious >serial
	refuses 'cannot make the link serial' sim --uart=pty:serial echo.elf
	[[ $(cat serial) == precious ]]
}

@test "a serial port is set to its rate and raw for the run, then set back" {
	socat PTY,link=port,b2400 PTY,link=far,rawer 3>&- &
	helper=$!
	await test -e far -a -e port
	exec 5<>far 6<>port
	stty -g <&6 >before
	"$BUILD/sim" -q --timeout=60 --uart=tty:device=port,baud=115200 echo.elf 3>&- &
	pid=$!
	await bash -c 'stty -F port | grep -q 115200'
	printf 'a\rb.' >&5
	hears 5 $'A\rB.'
	finish
	((status == 0))
	stty -g <&6 | cmp - before
}

@test "keys typed in an xterm reach the guest, and the window goes with the run" {
	Xvfb -displayfd 5 -nolisten tcp 5>display 3>&- 2>/dev/null &
	helper=$!
	await test -s display
	DISPLAY=:$(<display)
	export DISPLAY
	"$BUILD/sim" -q --timeout=60 --uart='xterm:-title guest -geometry +0+0' \
		--set uart.copy_output=1 echo.elf >out 3>&- &
	pid=$!
	bounded xdotool search --sync --onlyvisible --name guest mousemove --window %1 20 20
	window=$(<"/proc/$pid/task/$pid/children")
	bounded xdotool type 'typed.'
	finish
	[[ $status == 0 && $(cat out) == TYPED. && ! -e /proc/${window% } ]]
}

@test "a missing xterm, display or serial port is named, and nothing else is harmed" {
	falls_back() {
		run -0 --separate-stderr bounded env "${@:3}" "$BUILD/sim" -q --uart="$2" echo.elf <<<ok.
		echo "$stderr"
		[[ $output == OK. && ${#stderr_lines[@]} == 1 && $stderr == *"$1"*'standard input'* ]]
	}
	sleep 600 3>&- &
	helper=$!
	mkdir bin
	falls_back 'DISPLAY is not set' xterm: -u DISPLAY
	falls_back 'cannot run xterm: No such file' xterm DISPLAY=none PATH="$PWD/bin"
	printf '#!/bin/sh\necho "xterm: no such font" >&2\n' >bin/xterm
	chmod +x bin/xterm
	falls_back 'xterm: no such font' xterm DISPLAY=none PATH="$PWD/bin"
	falls_back 'absent: No such file' tty:device=absent
	falls_back '/dev/null: not a terminal' tty:/dev/null
	kill -0 "$helper"
}

@test "a malformed channel is refused" {
	for channel in tcp: tcp:telnet tcp:0,now tcp:-1; do
		refuses 'tcp:[ADDRESS:]PORT' sim --uart=$channel echo.elf
	done
	refuses 'not a numeric address' sim --uart=tcp:nowhere:0 echo.elf
	refuses 'a standard rate' sim --uart=tty:baud=12345 echo.elf
	refuses 'tty:device=PATH' sim --uart=tty:speed=9600 echo.elf
	refuses 'enables no uart' sim --set uart.enabled=0 --uart=pty echo.elf
}

@test "copy_output shows a file's text on standard output, but never twice" {
	run -0 sim -q --uart=file:,tx --set uart.copy_output=1 greet.elf
	[[ $output == H && $(cat tx) == H ]]
	run -0 sim -q --set uart.copy_output=1 greet.elf
	[[ $output == H ]]
}
