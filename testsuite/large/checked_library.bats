#!/usr/bin/env bats
# --check on newlib programs.
load ../helpers

compile() {
	"$SRCDIR/testsuite/guests/or1k-cc" "$GUESTS" -g -w -o program.elf "$@" -lm
}

@test "printf, scanf, malloc, strings, alloca and longjmp get no report" {
	for level in 0 s 2; do
		compile -O$level "$SRCDIR/testsuite/guests/checks/library.c"
		run -0 sim -q --check program.elf
		[[ $output == *1970-01-02* ]]
	done
}

@test "a mistake that shows inside the library is traced to its caller" {
	cat >program.c <<-'END'
		#include <stdio.h>
		#include <stdlib.h>
		#include <string.h>
		int main(void)
		{
			char *text = malloc(5), *moved = realloc(strcpy(malloc(3), "ab"), 9);
			strcpy(text, "hello");
			free(text);
			puts(text);
			printf("%c%d\n", moved[1], moved[6]);
		}
	END
	compile -O0 -fno-builtin program.c
	run -122 sim -q --check --stats=stats program.elf
	jq -c '[.findings[] | [.name, (.backtrace[] | select(.function == "main").line)]] | unique' \
		stats >found
	[[ $(<found) == '[["heap-overrun",7],["heap-use-after-free",9],["uninitialised",10]]' ]]
}

@test "a sample of GCC's tests gets no report" {
	for program in "$GUESTS"/torture/{2002*,va-arg-*,nestfunc-*,bf*,str*}.elf; do
		echo "$program"
		sim -q --check --timing=off "$program" >/dev/null
	done
}

@test "starting over in the console, by reset or by the PC, makes no finding" {
	cat >app.c <<-'END'
		#include <stdlib.h>
		char *volatile kept;
		int main(void) { kept = malloc(40); kept[0] = 1; return 0; }
	END
	"$SRCDIR/testsuite/guests/or1k-cc" "$GUESTS" -g -o app.elf app.c
	for restart in reset 'pc 0x100'; do
		run -0 sim -q -i --check app.elf < <(printf '%s\n' continue "$restart" continue)
		[[ $(grep -c 'exited with status 0' <<<"$output") == 2 ]]
	done
}
