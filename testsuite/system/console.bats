#!/usr/bin/env bats
# The console's source-level commands, on a small program and on the example firmware.
# shellcheck disable=SC2016 # $ belongs to the console's language, and to `commands`
load ../helpers
load console

example='-f "$FIRMWARE_BOARD" "$FIRMWARE"'

@test "print knows structures, arrays, bit fields, enums and C's arithmetic" {
	subject app -g -O2
	commands app.elf 'p square' 'p triangle.next->corners[1][1]' 'p wide * 2' 'p/x canary' \
		'p GREEN + 1' 'p sizeof(struct shape)' 'p *(short *)&square.corners@2' 'p -7 / 2' \
		'p -1 < 1u' 'p 1 << 4 | 1' 'p &table[3] - table' 'p square.area * 2' \
		'p square.next && square.next->depth' 'p canary > 5 ? $4 : 1 / 0' 'x/2dh square.corners' \
		'x/s square.name'
	says '"square", corners = \{\{1, 2}, \{3, -4}, \{0, 0}}, colour = BLUE, visible = 1, depth = -3, next = 0x0, area = 2.5}$' \
		'= -4$' '= -10000000000$' '= 0x4d$' '= 6$' '= 32$' '= \{1, 2}$' '= -3$' '= 0$' '= 17$' \
		'= 3$' '= 5$' '= 0$' '= 77$' $'\t1\t2$' '"square"$'
}

@test "set changes variables, bit fields, registers and fields of SPRs, or else nothing" {
	subject app -g -O2
	commands app.elf 'set var square.depth = -9' 'set canary += 3' 'set $r5 = 12' 'set $sr.CY = 1' \
		'p (canary = 1) + nonsense' 'p square.depth' 'p square.visible' 'p canary' 'p r5' 'p $sr'
	says "unknown symbol 'nonsense'" '= -9$' '= 1$' '= 80$' '= 12$' '\[ SM CY FO'
}

@test "faulty expressions get a message, however deep or long" {
	subject app -g -O2
	commands app.elf 'p square.colur' 'p *(int *)0x70000000' 'p 1 / 0' 'p (1' 'p $srr' 'p 08' \
		"p $(printf '(%.0s' {1..2000})" "p $(printf -- '-~%.0s' {1..2000})1" \
		"p $(printf '1+%.0s' {1..9000})1" 'p 2'
	says "nearest are 'colour'" 'Cannot access memory at address 0x70000000' 'Division by zero' \
		incomplete "'SR'" 'Syntax error' 'too deeply' 'too deeply' 'longer than' '= 2$'
}

@test "a breakpoint's condition sees locals, with and without optimisation" {
	for level in 0 2; do
		subject app -g -O$level
		commands app.elf 'break fill if count == nonsense' \
			"break subject.c:$(line_of store) if i == 5" continue 'info locals' 'p table' continue
		says "unknown symbol 'nonsense'" '^Breakpoint 1, fill .*count=8' '^i = 5$' \
			'\{0, 1, 4, 9, 16, 0, 0, 0}' 'exited with status 3'
		[[ $status == 3 ]]
	done
}

@test "step, next and their reverses visit the same lines, whatever interrupts come" {
	local first second third fourth emit
	first=$(line_of first) second=$(line_of second) third=$(line_of third)
	fourth=$(line_of fourth) emit=$(line_of emit)
	for flags in '-O0' '-O0 -DTICKS' '-O2' '-O2 -DTICKS'; do
		# shellcheck disable=SC2086 # several flags
		subject app -g $flags
		commands app.elf 'tbreak main' c next '' '' reverse-next '' next step
		[[ $(lines_shown) == "$first $second $third $fourth $third $second $third $emit" ]]
		says '^emit \(value=120\)'
	done
}

@test "finish, next and until keep to their frame under recursion" {
	subject app -g -O0 -DTICKS
	commands app.elf 'tbreak factorial if n == 4' c next next 'p sink' finish 'p n'
	says '= 24$' 'Value returned is .* = 24$' '= 5$'
	commands app.elf 'tbreak fill' c next until until 'p table[7]' "until $(line_of third)" bt
	says "^$(line_of filled)" '= 49$' '^#0 .* main'
}

@test "reverse-step goes back into a call, and reverse-stepi undoes stepi exactly" {
	subject app -g -O0 -DTICKS
	commands app.elf "tbreak $(line_of second)" c reverse-step reverse-step 'r > before' \
		'stepi 77' 'reverse-stepi 77' 'r > after'
	says '^fill ' "^$(line_of filled)"
	grep -q GPR31 before
	diff before after
}

@test "watch and reverse-continue tell who overwrote a variable" {
	subject app -g -O2
	commands app.elf continue 'watch canary' reverse-continue bt 'p canary' reverse-continue
	says exited 'Old value = 77' 'New value = 0' "written by .*subject.c:$(line_of store)" \
		'^#0 .* fill' "^#1 .* main .*:$(line_of fourth)" '= 77$' 'no further'
	commands app.elf 'rwatch sink' c 'delete 1' 'awatch table[0]' rc
	says '^Read watchpoint 1' '^Value = 2$' 'Access watchpoint 2' 'table\[0]> is written'
}

@test "info history counts its checkpoints in words that agree" {
	assemble app.elf <<-'END'
		.org 0x100
		l.nop
		l.nop 1
	END
	commands app.elf 'info history' stepi 'info history'
	says 'in 0 checkpoints and' 'instructions 0 to 1, in 1 checkpoint and'
}

@test "reverse-continue finds a write that lies many checkpoints back" {
	assemble app.elf <<-'END'
		.org 0x100
		l.movhi r3, 0x400
		l.sw 0x80(r0), r3
		loop: l.sfnei r3, 0
		l.bf loop
		l.addi r3, r3, -1
		l.nop 1
	END
	commands "--timing=off app.elf" continue 'watch *(int *)0x80' rc 'p/x $pc' rc
	says exited 'New value = 67108864' '= 0x104$' 'no further'
}

@test "a watchpoint on a bit field passes over stores to its neighbours" {
	cat >bits.c <<-'END'
		volatile struct { unsigned a : 3, b : 7, c : 2; } s;
		int main(void) { s.a = 7; s.c = 3; s.b = 1; s.a = 0; s.b = 65; s.c = 0; return 0; }
	END
	or1k-elf-gcc -g -nostdlib -Wl,--section-start=.vectors=0,-Ttext=0x2000 -o app.elf \
		"$SRCDIR/testsuite/system/console/start.S" bits.c
	commands app.elf 'ptype s' 'watch s.b' c c c rc rc rc
	says 'b: unsigned int : 7$' 'exited' 'no further'
	[[ $(grep -oP '(?<=^New value = ).*' <<<"$output" | xargs) == '1 65 65 1' ]]
}

@test "disable, enable, ignore and delete" {
	subject app -g -O0
	commands app.elf 'b factorial' 'b fill' 'disable 2' 'ignore 1 2' c 'info breakpoints' \
		'enable 2' 'delete 1' c 'delete 7'
	says 'factorial \(n=3\)' 'hit 3 times' 'disabled' 'fill .*count=1' 'no breakpoint number 7'
	commands app.elf 'b factorial' 'ignore 1 2' 'run 5000'
	says 'factorial \(n=3\)'
}

@test "display shows a value at each stop where its names are known" {
	subject app -g -O0
	commands app.elf "b $(line_of store)" c 'display i' 'display/i $pc' c 'delete breakpoints' finish
	says '^1: i = 0$' '^1: i = 1$' '^2: .pc = => .*<fill' '^main' '^2: .pc = => .*<main'
	[[ $(grep -c '^1: ' <<<"$output") == 2 ]]
}

@test "reports in the middle of a run leave its profile as it would have been" {
	local steps=()
	for _ in {1..12}; do steps+=(stepi profile); done
	subject app -g -O2
	commands '--profile=plain app.elf' c
	commands '--profile=seen app.elf' "${steps[@]}" c
	profiler -f plain --graph >expected
	profiler -f seen --graph | diff expected -
}

@test "at every instruction the backtrace reaches the start, with CFI or without" {
	local steps=()
	for _ in {1..500}; do steps+=(stepi bt); done
	for flags in '-g -O0' '-g -O2' '-O0' '-O2'; do
		# shellcheck disable=SC2086 # several flags
		subject app $flags -DTICKS
		commands app.elf 'tbreak fill' c "${steps[@]}" >/dev/null
		[[ $(grep -cE '^#[1-9].* in main ' <<<"$output") -gt 400 ]]
		[[ $(grep -cE '^#.* in _start ' <<<"$output") == 500 ]]
		[[ $output != *'in ??'* && $output == *'<tick timer exception>'* ]]
	done
}

@test "no frame is lost in an epilogue that has reloaded the frame pointer" {
	local steps=()
	for _ in {1..70}; do steps+=(stepi bt); done
	subject app -g -O0
	commands app.elf "tbreak $(line_of base)" c "${steps[@]}"
	sed -n 's/^#\([0-9]*\) .* in main .*/\1/p' <<<"$output" | uniq | xargs | grep '^5 4 3 2'
	[[ $(grep -c '^#.* in main ' <<<"$output") == 70 ]]
}

@test "a backtrace ends on a stack that leads nowhere, or in circles" {
	subject app -g -O0
	commands app.elf "break $(line_of base)" c 'set $r2 = 0x70000000' bt \
		'set $r2 = 0x1008' 'set *0x1000 = 0x1008' 'set *0x1004 = $r9' bt 'p 42'
	says '^#0 .* factorial' '^#0 .* factorial' '= 42$'
	[[ $output != *'#4 '* ]]
}

@test "firmware: a backtrace crosses a handler that changes stacks, also in the past" {
	commands "$example" 'break handle_exception if vector == 5' c c rc bt 'frame 2' 'p $pc == context->pc' \
		'frame 0' 'p context->pc == $epcr' 'p current->name'
	says '^#0 .* handle_exception \(vector=5' '^#1 .* exception_entry' '<tick timer exception>' \
		'^#[0-9].* task_start' '= 1$' '= 0x[0-9a-f]+ "[a-z]+"$'
}

@test "firmware: looking at everything changes nothing" {
	local looks=(info 'info spr' 'info uart' 'info tlb' 'info icache' 'info dcache' 'info interrupts'
		'info events' 'info map' 'x/8xb &uart.LSR - 5' 'bt full' hist 'stats 1' list disassemble r)
	commands "--stats=plain.json $example" 'send h' c
	says 'bytes free' exited
	commands "--stats=seen.json $example" 'send h' 'tbreak uart_interrupt' c "${looks[@]}" c
	says 'LSR +0x.. \[.*DR' 'Instruction cache: on' 'line  2: pending, unmasked, uart' \
		'tick timer$' 'bytes free' exited
	diff <(jq '.cycles, .instructions, .reads, .causes' plain.json) \
		<(jq '.cycles, .instructions, .reads, .causes' seen.json)
}

@test "firmware: save and restore" {
	commands "$example" 'tbreak journal_append' c 'save here.snapshot' 'p $cycles' c \
		'restore here.snapshot' 'p $cycles == $1' 'restore nowhere' c
	says '^checksum 5eb19590' '^Restored' '= 1$' nowhere '^checksum 5eb19590'
}

@test "terminal: completion, history, and Ctrl-C at the prompt" {
	run -0 on_terminal '
		see "(sim) "; send "tbre\tjournal_ini\t\r"; see "journal_init (journal.c"
		see "(sim) "; send "p \$picm\t+ 40\r"; see "\$1 = 4"
		see "(sim) "; send "\033\[A\r"; see "\$2 = 4"
		see "(sim) "; send "continue"; see "continue"; send "\003"
		see "(sim) "; send "p \$instructions\r"; see "\$3 = 0"
		see "(sim) "; send "\004"' -i -f "$FIRMWARE_BOARD" "$FIRMWARE"
}

@test "terminal: Ctrl-C opens the console, and the guest has the keyboard while it runs" {
	assemble echo.elf <<-'END'
		.org 0x100
		l.movhi r4, 0x9000
		l.ori r3, r0, '>'
	1:	l.nop 4
	2:	l.lbz r3, 5(r4)
		l.andi r3, r3, 1
		l.sfeqi r3, 0
		l.bf 2b
		l.addi r5, r5, 1
		l.lbz r3, 0(r4)
		l.j 1b
		l.xori r3, r3, 0x20
	END
	run -0 on_terminal '
		see ">"; send "\003"; see "Interrupted."
		see "(sim) "; send "p/x \$r4\r"; see "0x90000000"
		see "(sim) "; send "continue\r"; see "continue\r\n"; send "loud\r"; see "LOUD"
		send "\003"; see "(sim) "; send "quit\r"' echo.elf
}

@test "terminal: Ctrl-C stops a long report, and the recording stays whole" {
	run -0 on_terminal '
		see "(sim) "; send "stepi 100\r"
		see "(sim) "; send "mprofile -g 0 0 0xffffffff\r"; see "00000200:"; send "\003"
		see "no complete report"
		see "(sim) "; send "quit\r"' -i --mprofile -f "$FIRMWARE_BOARD" "$FIRMWARE"
	profiler | grep -E '^instructions +100$'
}

@test "terminal: Ctrl-C takes the run back from a server that waits" {
	run -0 on_terminal '
		see "(sim) "; send "break main\r"
		see "(sim) "; send "stall\r"; see "waits for GDB"; send "\003"; see "^C\r\nInterrupted."
		see "(sim) "; send "continue\r"; see "Breakpoint 1, main"
		see "(sim) "; send "quit\r"' -i --srv=0 -f "$FIRMWARE_BOARD" "$FIRMWARE"
}

@test "a long walk by lines, there and back, is the same with interrupts as without" {
	for level in 0 2; do
		for ticks in NO_TICKS TICKS; do
			subject app -g -O$level -D$ticks
			commands app.elf 'tbreak main' c 'step 30' 'reverse-step 25' 'next 9' >/dev/null
			lines_shown >$ticks
		done
		[[ $(wc -w <TICKS) -gt 60 ]]
		diff NO_TICKS TICKS
	done
}
