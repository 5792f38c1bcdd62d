# Scripted conversations with a UART, and the log of device accesses.
load ../helpers
load machine

setup_file() {
	build_shell "$BATS_FILE_TMPDIR/shell.elf" -O2
}

shell() {
	sim -q --stats=s.json "$@" "$BATS_FILE_TMPDIR/shell.elf"
}

# talk LINE...: runs these lines as a script.
talk() {
	printf '%s\n' "$@" >talk.txt
	shell --script=talk.txt
}

@test "a conversation takes the same cycles on every run, whatever is on standard input" {
	run -4 talk '# a comment' 'expect "> "' 'send x' 'expect "x done\n> " # CR is ignored' \
		'wait 2 ms' "send 'y'" 'expect y done' 'send "\x34"'
	[[ $output == $'> x done\r\n> y done\r\n> ' ]]
	cycles=$(jq .cycles s.json)
	((cycles > 200000))
	for option in --engine=interpreter --mprofile --timeout=100; do
		run -4 shell --script=talk.txt $option <<<'ignored 1'
		holds s.json ".cycles == $cycles"
	done
}

@test "the example firmware answers a script on the command line" {
	run -0 sim -q -f "$FIRMWARE_BOARD" --expect 'frame 12' --send 't\n' --expect 'console is' \
		--expect checksum "$FIRMWARE"
	[[ $output == *'frame 12'*'console is ready'* ]]
	run -122 sim -q -f "$FIRMWARE_BOARD" --expect checksum --expect 'frame 12' "$FIRMWARE"
	[[ $output == *'"frame 12" had not come when the run ended'*'sent " 5eb19590\n"'* ]]
}

@test "a time-out is in simulated time, and gives 122 with the line and what came instead" {
	run -122 talk 'timeout 1ms' 'send t' 'expect "t done"'
	[[ $output == *'expect-failed: talk.txt:3: "t done" did not come within 0.001 s'*'sent "> "'* ]]
	holds s.json '.ending == "script" and .findings[0].name == "expect-failed" and
		.cycles >= 250000 and .cycles < 250020'
	run -0 talk 'timeout 5000000 cycles' 'send t' 'expect "t done"' exit
}

@test "a rejected text fails at once, and a crash is explained as well" {
	run -122 talk 'reject "y done"' 'send xyt' 'expect "t done"'
	[[ $output == *'talk.txt:1: "y done" came'* ]]
	holds s.json '.cycles < 1e6'
	run -122 talk 'send A' 'expect done'
	holds s.json '[.findings[].name] == ["unaligned-access", "expect-failed"]'
}

@test "a finished script ends the run once the guest waits for more, but not if it crashes" {
	for letter in x b; do
		run -0 talk "send $letter" 'expect done'
		holds s.json '.ending == "script" and .findings == []'
	done
	run -121 talk 'expect "> "' 'send B'
}

@test "a script may have CRLF, a byte-order mark, UTF-16 and no last newline" {
	printf '\xef\xbb\xbf\tsend x\r\n\r\nexpect x done \r\nsend 5' >crlf.txt
	iconv -f UTF-8 -t UTF-16LE crlf.txt >wide.txt
	run -5 shell --script=crlf.txt
	run -5 shell --script=wide.txt
}

# says TEXT LINE...: runs these lines as a script against a guest that sends printf's TEXT.
says() {
	printf %b "$1" >said
	guest says 'l.movhi r4, 0x9000' 'l.ori r5, r0, lo(text)' '1: l.lbz r6, 5(r4)' \
		'l.andi r6, r6, 0x20' 'l.sfeq r6, r0' 'l.bf 1b' 'l.lbz r3, 0(r5)' 'l.sfeq r3, r0' \
		'l.bf 2f' 'l.addi r5, r5, 1' 'l.j 1b' 'l.sb 0(r4), r3' '2: l.nop 12' \
		'text: .incbin "said"' '.byte 0'
	printf '%s\n' "${@:2}" >talk.txt
	sim -q --script=talk.txt says.elf
}

# shellcheck disable=SC1112,SC2016 # the quotes are what is tested
@test "comments, curly quotes and pasted blanks are no part of a text" {
	for text in 'panic  # never' $'panic\t// never' '“panic”' '‘panic’ # never' '„panic“' \
		'“panic"' $'\xc2\xa0panic\xc2\xa0'; do
		run -122 says 'a panic!' "reject $text"
		run -0 says 'a panic!' "expect $text"
	done
	for text in 'panic # never' 'panic #never' 'panic // never' 'panic# never' 'panic## never' \
		'panic// never' $'panic#\tnever' 'panic/* never */'; do
		refuses 'may be a comment or more text' says panic "reject $text"
	done
	for text in '«panic»' '« panic »' '»panic«' '‹panic›  # never' '「panic」' '`panic`' "\`panic'"; do
		refuses 'is no quote in a script' says panic "reject $text"
	done
	run -122 says '«panic»' 'reject "«panic»"'
	run -0 says '» ready' 'expect » ready'
	refuses 'is no comment in a script' says panic 'reject panic /* never */'
	run -0 says 'rm /*' 'expect rm /*'
	run -0 says 'x' 'uart 0 // the first' 'wait 1µs  # a moment' 'timeout 1e6 cycles' 'expect x'
}

@test "a # that starts or ends a text, or numbers something, is text" {
	for text in '"# "' '#' '/ #' 'Linux #1 SMP' 'a#b' 'a \# b' 'http://a' \
		'## Booting' 'c\# d' 'c#'; do
		run -0 says '/ # Linux #1 SMP a#b a # b http://a ## Booting c# d' "expect $text"
		run -122 says '/ Linux a http:' "expect $text"
	done
}

@test "expect and reject see through escape sequences, unless they name one" {
	coloured='\e]0;title\a[\e[1;32m OK \e(B\e[m] do\e[Kne\n'
	run -0 says "$coloured" 'reject 32' 'reject title' 'expect "[ OK ] done\n"'
	run -122 says "$coloured" 'reject "[ OK ]"'
	run -122 says "$coloured" 'expect 1'
	for first in 'timeout 1s' 'wait 10ms'; do
		run -0 says "$coloured" "$first" 'expect "\e[1;32m O"' 'expect "K ]"' 'expect \e[K'
		run -122 says "$coloured" "$first" 'expect "\e[1;32m O"' 'expect OK'
		run -122 says "$coloured" "$first" 'expect OK' 'expect \e[1;32m'
	done
	run -122 says '\epanic' 'reject panic'
}

@test "a text is rejected when a hook prints it, and on a UART that the script has left" {
	guest prints 'l.ori r3, r0, 0x6e' 'l.nop 4' 'l.ori r3, r0, 0x6f' 'l.nop 4' 'l.ori r3, r0, 0' 'l.nop 12'
	run -122 sim -q --script=<(echo 'reject no') prints.elf
	[[ $output == *'"no" came, which the script rejects'* ]]
	run -0 sim -q --script=<(echo 'reject on') prints.elf
	run -122 sim -q --expect no prints.elf
	[[ $output == *'printed the text with l.nop 4'* ]]

	says panic 'expect panic'
	two=(-q --set 'uart[1].baseaddr=0x91000000' --set 'uart[1].irq=3' --set 'uart[1].channel=file:,other')
	run -122 sim "${two[@]}" --script=<(printf '%s\n' 'reject panic' 'uart 1') says.elf
	[[ $output == *'"panic" came'* ]]
	run -0 sim "${two[@]}" --script=<(printf '%s\n' 'uart 1' 'reject panic') says.elf
	run -122 sim "${two[@]}" --script=<(printf '%s\n' 'uart 1' 'expect panic') says.elf
}

@test "a bad script is refused with its line, before any output is touched" {
	echo old >s.json
	refuses "talk.txt:2: unknown command 'expcet'; the nearest are 'expect'" talk 'send x' 'expcet y'
	refuses 'no closing "' talk 'expect "x'
	refuses 'more after' talk 'expect "x" y'
	refuses 'unknown escape \q' talk 'send \q'
	refuses 'unknown escape' talk "send x\\"
	refuses '1 to 1024 bytes' talk expect
	refuses '1 to 1024 bytes' talk "expect $(printf '%01025d' 0)"
	for time in 5 -1s 1e99s nans '2 s more'; do
		refuses 'no simulated time' talk "timeout $time"
	done
	refuses 'no UART 1' talk 'uart 1'
	refuses 'no commands' talk '# nothing'
	refuses 'absent' shell --script=absent
	refuses 'needs a UART' shell --set uart.enabled=0 --send x
	refuses 'is an input' shell --script=s.json
	[[ $(cat s.json) == old ]]
}

@test "input that comes before the UART is set up is not lost" {
	run -6 shell < <(printf xy6)
	[[ $output == *'x done'*'y done'* ]]
}

@test "the log of devices has every access, with its PC, register and value" {
	run -0 shell --log-devices=log --mprofile <<<x0
	grep -Eq '^ +[0-9]+ 0x0000[0-9a-f]{4} write 0x90000000 uart.DLL +0x1b .*\(shell.c:[0-9]+\)$' log
	grep -q 'read  0x90000000 uart.RBR  *0x78 ' log
	grep -q 'write 0x90000000 uart.THR  *0x3e ' log
	run -0 shell --log-devices=unrecorded <<<x0
	cmp log unrecorded
	mprofiler --by region --format json >regions.json
	holds regions.json "[.rows[] | select(.region == \"uart\").accesses] == [$(wc -l <log)]"
	refuses 'is an input' shell --log-devices="$BATS_FILE_TMPDIR/shell.elf"
	refuses 'No space left' shell --log-devices=/dev/full <<<0
}
