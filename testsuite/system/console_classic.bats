#!/usr/bin/env bats
# or1ksim's console commands, and how commands arrive.
# shellcheck disable=SC2016 # $ belongs to the console's language
load ../helpers
load console

counter() {
	assemble app.elf <<-'END'
		.org 0x100
		.global _start
	_start:	l.movhi r1, 0
		l.ori r3, r0, 0x1234
	loop:	l.addi r4, r4, 1
		l.j loop
		l.sw 0x200(r0), r4
	self:	l.j self
		l.nop
	END
}

@test "t, r, dm, de, dh and dv have or1ksim's formats" {
	counter
	commands '--timing=off app.elf' t 'dm _start 0x110' 'de _start+4 0x108' 'dh 0x100 0x108' \
		'dm 0x70000000' 'dv 0x100 0x108 rom'
	says '^S 00000100: 18200000 l.movhi' \
		'^00000100 <_start>:       18200000  l.movhi r1,0 \(executed\) \[cycle 1, #1]$' \
		'^00000104:                a8601234  l.ori r3,r0,0x1234 \(next insn\) $' \
		'^GPR28: 00000000  .*GPR31: 00000000  flag: 0$' \
		'^00000100 <_start>:       18 20 00 00 a8 60 12 34 9c 84 00 01 03 ff ff ff $' \
		'^00000104:                a8601234  l.ori r3,r0,0x1234$' '^18200000$' '^a8601234$' \
		'^70000000: +XX XX' '^module rom\(clk, data, addr, ce, we, disout\)' "mem\['h41] = 32'ha8601234;"
}

@test "pr, pc, pm, cm and reset change the machine" {
	counter
	commands app.elf 'pr 4 40' 'pr 0 1' 'pr 32 1' 'pr 4' 'pc loop' 'run 3 hush' 'pm 0x204 7' \
		'cm 0x200 0x300 8' 'dh 0x300 0x308' 'p $r0' reset 'p $r4 + *0x200 + $instructions' 'p $pc'
	says '0 to 31' '^Usage: pr' '^00000029$' '^00000007$' '= 0$' '= 0$' '0x100 <_start>'
}

@test "break toggles, breaks lists, and a hit stops before the instruction" {
	counter
	commands app.elf 'run 100 hush' 'break loop' 'break 0x110' breaks 'break 0x110' 'break lop' \
		'run -1 hush' 'p $pc'
	says '^Breakpoint at 0x00000108 set\.$' '^---\[breakpoints]' 'at 0x00000110$' 'at 0x00000108$' \
		'^Breakpoint at 0x00000110 cleared\.$' "^Label .lop' does not exist.*'loop'" \
		'^Breakpoint hit\.$' '0x108 <loop>'
}

@test "N instructions are exactly N, on either engine, and a jump to itself returns" {
	counter
	for engine in translator interpreter; do
		commands "--engine=$engine app.elf" 'run 300003 hush' r 'stepi 1' r 'pc self' 'run 1001 hush' \
			'p $instructions' step
		says '#300003]' 'GPR04: 000186a1' '#300004]' '\(delay insn\)' '= 301005$' '^=> 0x00000114'
	done
}

@test "hist, stats and the reports cover the run so far" {
	counter
	commands '--mprofile app.elf' 'run 302 hush' 'hist > recent' 'stats 2' 'stats 3' 'stats 4' \
		'mprofile -ma 512 513' 'stats clear' 'run 30 hush' 'stats 2' 'mprofile -a 0x200 0x200' profile \
		'mprofile --nonsense' 'p $instructions'
	says 'l.addi +used +100x' '^302 instructions' 'l.j, l.sw +100x' 'arith, jump +100x' \
		'^00000200: +100$' '^Cleared' '^30 instructions' '^00000200: +110$' '^instructions +332$' \
		nonsense '= 332$'
	[[ $(wc -l <recent) == 200 && $(tail -n 1 recent) == *l.sw* ]]
	[[ $(mprofiler -a 0x200 0x200 2>&1) == '00000200:        110' ]]
	commands app.elf mprofile
	says 'start sim with --mprofile'
}

@test "info, set, cuc, stall and help answer" {
	counter
	commands app.elf info 'set sim debug 1' 'set sim' 'set ic nsets 4' cuc stall help
	says '^VR   : 0x' '^SR   : 0x00008001$' '^addr & fe000000 == 00000000 to 01ffffff' '^sec:sim$' \
		'^Keys of sim:.* clkcycle' '--set ic.nsets=4' 'not provided.*profiler --blocks' --srv reverse-continue
}

@test "device registers can be read, decoded and written" {
	counter
	commands app.elf 'x/1xb 0x90000005' 'p uart.LSR' 'set uart.SCR = 0x5a' 'dm 0x90000000 0x90000001' \
		'info ethernet'
	says '<uart.LSR>:.0x60$' '0x60 \[ THRE TEMT ]' ' 60 .. 5a XX' 'MODER +0x0000a000 \[.*PAD'
}

@test "a mistyped command gets a suggestion and never resumes the guest" {
	counter
	commands app.elf stepi contnue '' ste nex 'continue now' 'run' 'run 5 hus' 'stepi x' 'stepi 0' \
		'finish 2' bakctrace 'info regsters' 'p $instructions'
	says "^contnue: Unknown command. Did you mean 'continue'" "'step'" "'next'" "'backtrace'" \
		"'registers'" '= 1$'
}

@test "commands are awaited, and the end of input is no empty line" {
	counter
	mkfifo to from
	sim -q -i --stats=stats.json app.elf <to >from 3>&- &
	exec 7>to 8<from
	read -r -N 6 -u 8 prompt
	[[ $prompt == '(sim) ' ]]
	printf 'stepi\n\nstepi' >&7
	exec 7>&-
	cat <&8
	wait $!
	[[ $(jq .instructions stats.json) == 3 ]]
}

@test "commands may have CRLF, a byte-order mark, tabs, comments or UTF-16" {
	counter
	printf '\xef\xbb\xbfstepi\t2\r\n# nothing\r\np\t$instructions\r\n' >utf8
	iconv -f utf8 -t utf16le utf8 >utf16
	for file in utf8 utf16; do
		run -0 sim -q -i app.elf <$file
		says '= 2$'
		run -0 sim -q -i app.elf < <(cat $file)
		says '= 2$'
		run -0 sim -q --commands=$file app.elf
		says '= 2$'
	done
}

@test "a file of commands stops at its first mistake, and a failed command keeps its target" {
	counter
	printf 'stepi\nstpi\nstepi\n' >script
	refuses 'script:2: stpi: Unknown command' sim -q --commands=script app.elf
	refuses nowhere sim -q --commands=nowhere app.elf
	echo 'source itself' >itself
	echo kept >target
	commands app.elf 'source itself' 'dm nonsense > target'
	says 'nested too deeply'
	[[ $(<target) == kept ]]
}

@test "a trace line belongs to its command: it is redirected, and shown in the past" {
	counter
	commands app.elf 'run 2 > first' 'rsi 2' 'run 2 > again'
	[[ $output != *'S 000'* && $(grep -c '^S 000' first) == 2 ]]
	diff first again
}

@test "no command overwrites the program or a recording, and a report needs a recording" {
	counter
	commands '--mprofile=taken app.elf' 'r > app.elf' 'r > taken' 'save taken' 'si 3' profile
	says 'app.elf is an input' 'taken has another use' 'taken has another use' _start
	commands '--check app.elf' mprofile profile
	says 'not recorded' 'not recorded'
}

@test "the console needs no program" {
	commands '' 'pm 0x100 0xa8600007' 'pm 0x104 0x1500000c' continue
	((status == 7))
}

@test "the time limit ends a console that waits" {
	counter
	mkfifo silent
	run -123 sim -q -i --timeout=0.2 app.elf <>silent
}
