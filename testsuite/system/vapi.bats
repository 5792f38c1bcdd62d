#!/usr/bin/env bats
# Test benches drive devices through the VAPI server.
# shellcheck disable=SC2154 # serve sets pid and port
load ../helpers
load machine
load host

VAPI=(--set VAPI.enabled=1 --set VAPI.server_port=0)

# bench FD ID: connects, and greets with the id in the host's byte order.
bench() {
	eval "exec $1<>/dev/tcp/127.0.0.1/$port"
	perl -e 'print pack "L", hex $ARGV[0]' "$2" >&"$1"
}

# receives FD DIGITS...
receives() {
	local expected=${*:2} got
	expected=${expected// /}
	got=$(bounded dd bs=1 count=$((${#expected} / 2)) status=none <&"$1" | hex)
	echo "received $got"
	[[ $got == "$expected" ]]
}

@test "the run waits for each device's client, turns others away, and logs the packets" {
	assemble echo.elf "$BATS_TEST_DIRNAME/uart_echo.S"
	serve 'Waiting for VAPI tests with ids: 0x100 0x300' "${VAPI[@]}" --set VAPI.log_enabled=1 \
		--set uart.vapi_id=0x100 --set ethernet.vapi_id=0x300 echo.elf
	listens_on_loopback "$port"
	bench 5 0x101
	await grep -q "id 0x101 is no device's" err
	bench 5 0x100
	bench 6 0x100
	await grep -q 'id 0x100 has a client already' err
	run -1 grep 'All devices connected' err
	bench 6 0x301
	unhex 00000100 01000005 00000999 00000378 00000100 00000361 >&5
	receives 5 00000100 00000341
	unhex 00000100 0000032e >&5
	receives 5 00000100 0000032e
	finish
	((status == 0))
	grep 'All devices connected' err
	grep 'sent a packet for 0x999' err
	printf '%s\n' 0100001000005 0999000000378 0100000000361 0100100000341 010000000032e \
		010010000032e 0000200000000 | diff - vapi.log
}

@test "a bench drives the GPIO's pins and sees its outputs" {
	guest mirror 'l.movhi r20, 0x9100' 'l.ori r4, r0, 0xff00' 'l.sw 8(r20), r4' \
		'1: l.lwz r4, 0(r20)' 'l.andi r4, r4, 0xff' 'l.slli r5, r4, 8' 'l.sfnei r4, 0xff' \
		'l.bf 1b' 'l.sw 4(r20), r5' 'l.nop' 'l.nop' 'l.nop 12'
	serve Waiting "${VAPI[@]}" --set gpio.baseaddr=0x91000000 --set gpio.vapi_id=0x200 mirror.elf
	bench 5 0x200
	unhex 00000200 0000005a >&5
	receives 5 00000200 00005a00
	unhex 00000200 000000ff >&5
	finish
	((status == 0))
}

@test "a limit ends the wait for a bench that never comes" {
	exiting_guest
	run -123 sim "${VAPI[@]}" --set uart.vapi_id=1 --timeout=0.1 exits.elf
	[[ $output == *'stopped while waiting for VAPI tests with ids: 0x1'* ]]
}

@test "overlapping ids are refused, and a server without devices does not hold the run up" {
	exiting_guest
	refuses 'VAPI ids overlap' sim "${VAPI[@]}" --set uart.vapi_id=9 --set ethernet.vapi_id=8 exits.elf
	run -0 sim "${VAPI[@]}" exits.elf
	[[ $output == *'no device has a vapi_id'* ]]
}
