# The GDB server, packet by packet. large/gdb.bats drives it with the real GDB.
# shellcheck disable=SC2154 # server.bash sets port, link, reply and ack
load ../helpers
load server

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	assemble app.elf <<-'END'
		.org 0x100
		l.ori r3, r0, 0x8011	/* turns the instruction cache on */
		l.mtspr r0, r3, 17
	loop:	l.addi r4, r4, 1	/* 0x108 */
		l.lwz r5, 0x400(r0)
		l.sfeqi r5, 0
		l.bf loop		/* 0x114 */
		l.sw 0x404(r0), r4
		l.ori r3, r5, 0
		l.nop 1
	END
}

@test "it says where it waits, on loopback, and reports the guest's status" {
	serve app.elf
	grep "target remote 127.0.0.1:$port.*waits for GDB" server.err
	grep -i "0100007F:$(printf %04x "$port") 00000000:0000 0A" /proc/net/tcp
	connect
	asks '?' S05
	asks g "$(printf '%0264d' 0)0000010000008001"
	asks M400,4:0000002a OK
	asks c W2a
	server_exits_with 42
}

@test "section debug starts it, --nosrv does not, and a port in use is refused" {
	keys=(--set debug.enabled=1 --set debug.rsp_enabled=1)
	SERVER_OPTION=--quiet serve "${keys[@]}" --set debug.rsp_port=0
	refuses "$port" sim "${keys[@]}" --set debug.rsp_port="$port" app.elf
	refuses 70000 sim --srv=70000 app.elf
	run -123 sim "${keys[@]}" --nosrv --max-cycles=100 app.elf
	[[ $output != *Listening* ]]
	connect
	asks m100,4 00000000
	send k
	server_exits_with 0
}

@test "whatever it does not know gets the empty reply, and no warning" {
	serve app.elf
	connect
	for packet in vMustReplyEmpty qTStatus qXfer:threads:read::0,10 QPassSignals:e vFlashDone \
		qCRC:0,4 Z9,0,4 A b9600 vFile:open:2f,0,0 '' '~'; do
		asks "$packet" ''
	done
	[[ $(wc -l <server.err) == 2 ]]
}

@test "a breakpoint takes effect and goes at once, in code that is cached and translated" {
	serve app.elf
	connect
	send c
	until send_raw $'\x03' && receive && asks p4 '*' && ((16#$reply > 1000000)); do
		send c
	done
	run -1 grep endless-loop server.err
	for type in 0 1; do
		asks "Z$type,10c,4" OK
		asks "Z$type,10c,4" OK
		asks m10c,4 84a00400
		asks c S05
		asks p21 0000010c
		asks "z$type,10c,4" OK
	done
	asks M400,4:00000007 OK
	asks c W07
}

@test "device registers can be read and written, and looking takes nothing" {
	serve app.elf
	connect
	asks m90000005,1 60
	asks M90000007,1:5a OK
	asks m90000007,1 5a
	asks m92000000,4 0000a000
	asks m40000000,4 E01
	asks M40000000,1:00 E01
	asks m1fffffe,4 0000
}

@test "a step is one instruction, in a delay slot too, and a jump to itself returns" {
	serve app.elf
	connect
	for pc in 104 108 10c 110 114 118; do
		asks s S05
		asks p21 00000$pc
	done
	asks g '*'
	asks "G$reply" OK
	asks 'vCont;s:1' S05
	asks p21 00000108
	asks bs S05
	asks p21 00000118
	asks 'vCont;r118,11c' S05
	asks 'vCont;r108,114' S05
	asks p21 00000114
	asks 'X200,8:'$'\x15\x01\x01\x01''}]}]}]}]' OK
	asks m200,8 150101017d7d7d7d
	asks M200,8:0000000015000000 OK
	asks c200 S02
	asks p21 '0000020[04]'
}

@test "watchpoints of each kind, forwards and backwards" {
	serve app.elf
	connect
	asks Z3,402,1 OK
	asks c 'T05rwatch:402;'
	asks z3,402,1 OK
	asks Z2,404,4 OK
	asks c 'T05watch:404;'
	asks c 'T05watch:404;'
	asks m404,4 00000002
	asks bc 'T05watch:404;'
	asks m404,4 00000001
	asks p21 00000118
	asks z2,404,4 OK
	asks Z4,3fc,8 OK
	asks bc 'T05awatch:400;'
	asks z4,3fc,8 OK
	asks bc 'T05replaylog:begin;'
	asks p21 00000100
}

@test "l.trap and the exceptions that DSR selects stop the guest, which can then go on" {
	assemble faults.elf <<-'END'
		.org 0x100
		l.trap 1
		l.lwz r3, 1(r0)
		.org 0x600
		l.ori r3, r0, 6
		l.nop 1
	END
	serve faults.elf
	connect
	asks c S05
	asks p20 00000100
	asks p21 00000100
	asks "qRcmd,$(hex 'readspr 3015')" "$(hex '    2000')"
	asks "qRcmd,$(hex 'writespr 3014 20')" OK
	asks c S0a
	asks p21 00000104
	asks C0a W06
}

@test "with --strict-npc, NPC reads 0 from a change until the guest goes on" {
	npc_reads() { asks "qRcmd,$(hex 'readspr 10')" "$(hex "$(printf %8s "$1")")"; }
	serve --strict-npc app.elf
	connect
	asks P21=00000100 OK
	npc_reads 100
	for change in P21=00000108 "qRcmd,$(hex 'writespr 10 108')"; do
		asks "$change" OK
		npc_reads 0
		asks p21 00000108
		asks s S05
		npc_reads 10c
	done
}

@test "without a debugger, a stall ends the run and says why" {
	assemble stall.elf <<-'END'
		.org 0x100
		l.ori r3, r0, 0x2000
		l.mtspr r0, r3, 0x3014
		l.trap 1
	END
	run -121 sim --set debug.enabled=1 stall.elf </dev/null
	[[ $output == *'debug unit'* ]]
}

@test "monitor runs the console's commands, except those that would resume the guest" {
	serve app.elf
	connect
	for command in 'print 6 * 7:42' 'continue:GDB' 'nonsense:nonsense' 'readspr x:usage'; do
		said=
		send "qRcmd,$(hex "${command%:*}")"
		while receive && [[ $reply != OK ]]; do
			said+=${reply#O}
		done
		[[ $said == *"$(hex "${command#*:}")"* ]]
	done
	asks p21 00000100
}

@test "logs show a debugger's writes, and nothing twice after going backwards" {
	serve --set sim.exe_log=1 --set memory.log=memory.log app.elf
	connect
	for packet in s s s bs bs s s s; do
		asks $packet S05
	done
	asks M401,7:00000012345678 OK
	send k
	server_exits_with 0
	[[ $(grep -c EXECUTED executed.log) == 4 ]]
	tail -n 4 memory.log | diff - <(printf '%s\n' '[00000400] -> read 00000000' \
		'[00000401] -> DIRECT write 00' '[00000402] -> DIRECT write 0000' \
		'[00000404] -> DIRECT write 12345678')
}

@test "an interrupt that DSR selects stops the guest once, before its handler" {
	assemble tick.elf <<-'END'
		.org 0x100
		l.movhi r3, 0x6000
		l.ori r3, r3, 50
		l.mtspr r0, r3, 0x5000
		l.ori r3, r0, 0x8003
		l.mtspr r0, r3, 17
	1:	l.j 1b
		l.addi r4, r4, 1
		.org 0x500
		l.ori r3, r0, 5
		l.nop 1
	END
	serve tick.elf
	connect
	asks "qRcmd,$(hex 'writespr 3014 10')" OK
	asks c S0e
	asks p21 '0000011[48]'
	asks c W05
}

@test "malformed packets are refused and change nothing" {
	serve app.elf
	connect
	for packet in m m100 m100,4x m123456789,4 M100,4:12 M100,1:zz X100,4:a 'X100,1:}' G12 p23 P3=1 \
		P23=00000000 Z0 Z2,0,0 cxyz 'vCont;x' qRcmd,1 qXfer:features:read:other.xml:0,10 \
		"M0,3000:$(printf '%024576d' 0)"; do
		asks "$packet" E01
	done
	# shellcheck disable=SC2016 # packets start with a dollar
	send_raw 'noise$M100,1:00#00$unfinished'
	asks m100,4 a8608011
	[[ $ack == -+ ]]
	send_raw -
	receive
	[[ $reply == a8608011 ]]
}

@test "a dropped connection or a detach leaves the guest for the next client" {
	serve app.elf
	connect
	asks s S05
	asks Z0,11c,4 OK
	# shellcheck disable=SC2016 # packets start with a dollar
	send_raw '$m10'
	disconnect
	connect
	asks p21 00000104
	send c
	read -rN1 -u "$link"
	disconnect
	server_says 'runs on'
	connect
	asks M400,4:00000009 OK
	asks D OK
	server_exits_with 9
}

@test "a limit ends the run, be it waiting or running" {
	run -123 sim --srv=0 --timeout=0.1 app.elf
	serve --max-instructions=1000 app.elf
	connect
	asks c X18
	server_exits_with 123
}
