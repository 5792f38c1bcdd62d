#!/usr/bin/env bats
# Names reach a terminal as text, wherever they come from. The guest's own output stays as it is.
load ../helpers

# An escape, a carriage return, and the C1 control CSI both in UTF-8 and as a lone byte.
NAME=$'é\e[31m\r\xc2\x9b\x9bx'
SHOWN='é?[31m???x'

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	assemble app.elf <<-'END'
		.org 0x100
		l.jal named; l.nop
		l.nop 1
		.type named, @function
		named: l.movhi r5, 0x9000
		l.lbz r4, 5(r5)
		l.ori r6, r0, 500
		1: l.sfnei r6, 0; l.bf 1b; l.addi r6, r6, -1
		l.jr r9; l.nop
		.size named, . - named
	END
	or1k-elf-objcopy --redefine-sym "named=$NAME" app.elf
}

# shows_text COMMAND...: it names the function, and prints no control character.
shows_text() {
	"$@" >said 2>&1 </dev/null || true
	grep -qF "$SHOWN" said
	[[ $(LC_ALL=C tr -cd '\000-\010\013-\037\177\233' <said | wc -c) == 0 ]]
}

@test "sim prints names as text" {
	printf 'break *0x114\ncontinue\nbacktrace\ndisassemble\n' >commands
	shows_text sim -q --commands=commands app.elf
	shows_text sim -V --set "memory.name=$NAME" app.elf
	shows_text sim --max-instructions=100 app.elf
	shows_text sim -q --log-devices app.elf
	shows_text sim -q --set sim.exe_log=1 --set sim.exe_log_type=software \
		--set sim.exe_log_fn=/dev/stdout app.elf
	shows_text sim "$NAME"
}

@test "a newline in a name starts no line of sim's" {
	or1k-elf-objcopy --redefine-sym "$NAME="$'a\nforged' app.elf
	SHOWN='a?forged'
	printf 'break *0x114\ncontinue\nbacktrace\ndisassemble\n' >commands
	shows_text sim -q --commands=commands app.elf
	run -1 grep ^forged said
	shows_text sim --max-instructions=100 app.elf
	run -1 grep ^forged said
	cp "$SRCDIR/sim.cfg" $'a\nforged'
	shows_text sim -V -f $'a\nforged' app.elf
	run -1 grep ^forged said
	refuses 'must fit on one line' sim -V --set memory.name=$'a\nforged' app.elf
}

@test "a newline in debugging information starts no line of the console's" {
	cat >source.c <<-'END'
		#line 1 "file\nforged.c"
		struct tag_forged { enum { enumerator_forged = 1 } member_forged; };
		volatile struct tag_forged global = { 1 };
		static inline __attribute__((always_inline)) int inlined_forged(int argument_forged)
		{
			return global.member_forged + argument_forged;
		}
		int main(void) { return inlined_forged(-1); }
	END
	printf '.org 0x100\nl.jal main\nl.movhi r1, 1\nl.nop 1\n' | assemble built.elf - source.c -g
	LC_ALL=C sed 's/_forged/\nforged/g' built.elf >app.elf
	printf '%s\n' 'break 5' continue backtrace 'info args' 'info breakpoints' 'info line' list \
		'print global' 'ptype global' 'info symbol &global' 'print global.member' >commands
	sim -q -i app.elf <commands >said
	for name in file tag enumerator member inlined argument; do
		grep -qF "$name?forged" said
	done
	run -1 grep ^forged said
}

@test "mprofiler and profiler print names as text" {
	sim -q --mprofile --enable-profile app.elf
	for format in table csv; do
		shows_text mprofiler --by function --format $format
		shows_text profiler -f sim.mprofile --graph --format $format
	done
	shows_text profiler -f sim.mprofile --export folded
	shows_text profiler -f sim.mprofile --export callgrind
	shows_text profiler -g sim.profile
}

@test "the guest's own escapes pass, also under the console" {
	assemble red.elf <<-'END'
		.org 0x100
		.irp character, 27, '[', 'm', 0x9b
		l.ori r3, r0, \character
		l.nop 4
		.endr
		l.ori r3, r0, 0
		l.nop 1
	END
	echo continue >commands
	sim -q --commands=commands red.elf | LC_ALL=C grep -aF $'\e[m\x9b'
}
