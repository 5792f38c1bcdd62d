#!/usr/bin/env bats
# Guest drivers against the UART and the Ethernet MAC, and the channels behind them.
# shellcheck disable=SC2154 # run sets stderr and stderr_lines
load ../helpers
load machine

uart_guest() {
	assemble echo.elf "$BATS_TEST_DIRNAME/uart_echo.S" "$@"
}

ethernet_sim() {
	[[ -e eth.elf ]] || assemble eth.elf "$BATS_TEST_DIRNAME/ethernet_echo.S"
	sim -q -f /dev/stdin -m 1M "$@" eth.elf <<-END
		section pic enabled = 1 end
		section ethernet baseaddr = 0x92000000 irq = 4 end
	END
}

# frame FIRST-BYTE SIZE: a frame as a packet file holds it. FIRST-BYTE, in octal, fills its address.
frame() {
	perl -e 'print pack("L/a", chr(oct $ARGV[0]) x 6 . "x" x ($ARGV[1] - 6))' "$1" "$2"
}

@test "an interrupt-driven guest gets all of a long input, in the same cycles every time" {
	uart_guest
	{ seq -f 'line %g of the input' 500 && printf .; } >in
	for engine in translator interpreter; do
		sim -q --engine="$engine" --stats="$engine.json" echo.elf <in >out
		tr '[:lower:]' '[:upper:]' <in | cmp - out
	done
	holds translator.json ".cycles == $(jq .cycles interpreter.json) and .causes.device > 0"
}

@test "latched interrupts and a 16450 serve the same guest" {
	uart_guest
	run -0 --separate-stderr sim -q --set pic.edge_trigger=1 --set uart.16550=0 echo.elf <<<'abc def.'
	[[ $output == 'ABC DEF.' ]]
}

@test "a guest whose input has ended can make no more progress" {
	uart_guest
	run -121 --separate-stderr sim -q echo.elf <<<'no end'
	[[ $output == 'NO END' ]]
}

@test "a guest that waits for input sleeps, with or without a tick, and its output shows at once" {
	mkfifo keys
	for variant in -UTICKING -DTICKING; do
		uart_guest "$variant"
		exec 5<>keys
		printf a >&5
		start -q --set uart.channel=fd:5,1 echo.elf
		sleep 0.5
		read -r -a process <"/proc/$pid/stat"
		printf b. >&5
		finish
		[[ $status == 0 && $(cat out) == AB. ]]
		((process[13] + process[14] < $(getconf CLK_TCK) / 4))
	done
}

@test "open input does not keep a guest waiting that it cannot interrupt" {
	mkfifo keys
	guest deaf 'l.movhi r20, 0x9000' 'l.ori r4, r0, 1' 'l.sb 1(r20), r4' 'l.ori r4, r0, 0x8005' \
		'l.mtspr r0, r4, 17' '1: l.j 1b' 'l.nop'
	run -121 sim deaf.elf <>keys
	run -123 sim --set uart.irq=0 --max-cycles=5e6 deaf.elf <>keys
	guest dozing 'l.movhi r20, 0x9000' 'l.ori r4, r0, 1' 'l.sb 1(r20), r4' 'l.ori r4, r0, 0x10' \
		'l.mtspr r0, r4, 0x4000' 'l.nop 1'
	run -121 sim dozing.elf <>keys
}

@test "a guest that does not use the UART leaves standard input alone" {
	exiting_guest
	[[ $({ sim -q exits.elf && cat; } <<<untouched) == untouched ]]
}

@test "file channels replace their output and copy nothing to standard output" {
	uart_guest
	printf hi. >rx
	echo 'longer, older text' >tx
	run -0 --separate-stderr sim -q --set uart.channel=file:rx,tx echo.elf
	[[ -z $output && $(cat tx) == HI. ]]
	run -0 --separate-stderr sim -q --set uart.channel=fd: echo.elf <rx
	[[ $output == HI. ]]
	refuses 'cannot write to /dev/full' \
		sim --engine=interpreter --set uart.channel=file:rx,/dev/full echo.elf
}

@test "a channel that cannot be had is named" {
	uart_guest
	unset DISPLAY
	run -0 --separate-stderr sim -q --engine=interpreter --set uart.channel=xterm echo.elf <<<ok.
	[[ $output == OK. && ${#stderr_lines[@]} == 1 && $stderr == *'"xterm"'*'standard input'* ]]
	refuses 'unknown channel "serial:1"' sim --set uart.channel=serial:1 echo.elf
	refuses 'descriptor 77 is not open' sim --set uart.channel=fd:0,77 echo.elf
	refuses 'fd:IN,OUT' sim --set uart.channel=fd:in,out echo.elf
	refuses 'cannot write to no/tx' sim --set uart.channel=file:rx,no/tx echo.elf
	refuses 'is an input' sim --set uart.channel=file:rx,./rx echo.elf
	mkfifo unread
	run -123 sim --timeout=0.1 --set uart.channel=file:rx,unread echo.elf
	[[ $output == *'waiting for a reader of unread'* ]]
}

@test "two devices can hold one interrupt line" {
	guest shared 'l.movhi r20, 0x9000' 'l.ori r4, r0, 2' 'l.sb 1(r20), r4' 'l.sb 9(r20), r4' \
		'l.sb 1(r20), r0' 'l.mfspr r3, r0, 0x4802' 'l.nop 2' \
		'l.sb 9(r20), r0' 'l.mfspr r3, r0, 0x4802' 'l.nop 12'
	run -0 --separate-stderr sim -q --set 'uart[1].baseaddr=0x90000008' --set uart.irq=5 shared.elf
	[[ $output == 'report(0x00000020);' ]]
}

@test "an Ethernet driver echoes the frames meant for it, appending them to the file" {
	{ frame 377 60 && frame 2 60 && frame 377 1514 && frame 377 6; } >eth_rx
	frame 1 9 >eth_tx
	ethernet_sim --set ethernet.rtx_type=file
	{ frame 1 9 && frame 377 60 && frame 377 1514 && frame 377 6; } | cmp - eth_tx
}

@test "a damaged or missing packet file, or a tap, warns and leaves the network quiet" {
	{ frame 377 60 && frame 377 60 | head -c 30; } >eth_rx
	run -121 ethernet_sim
	[[ $output == *'middle of a frame'* ]]
	frame 377 60 | cmp - eth_tx
	echo 'plain text' >eth_rx
	run -121 ethernet_sim
	[[ $output == *'no packet file'* ]]
	run -121 ethernet_sim --set ethernet.rxfile=absent
	[[ $output == *'absent does not exist'* ]]
	run -121 ethernet_sim --set ethernet.rtx_type=tap
	[[ $output == *'frames are dropped'* ]]
}

@test "a generic device goes by its configured name" {
	guest poke 'l.movhi r20, 0xa000' 'l.sw 16(r20), r0' 'l.ori r3, r0, 0' 'l.nop 12'
	run -0 sim -q --mprofile --log-devices=log --set generic.baseaddr=0xa0000000 \
		--set generic.size=256 --set generic.name=csr poke.elf
	[[ $output == *'csr: the write at 0xa0000010'* ]]
	grep -q ' csr+0x10' log
	mprofiler --by region,object --where 'addr==0xa0000010' --format json >rows.json
	holds rows.json '.rows | length == 1 and .[0].region == "csr" and .[0].object == "csr"'
}
