#!/usr/bin/env bats
# Hosted C programs run on the built-in board with no options at all.
load ../helpers

compile() {
	"$SRCDIR/testsuite/guests/or1k-cc" "$GUESTS" -O2 -g -o "$1" -x c - -x none -lm
}

@test "printf, malloc, libm and constructors work, and main's result is the status" {
	compile hello.elf <<-'END'
		#include <math.h>
		#include <stdio.h>
		#include <stdlib.h>
		#include <string.h>
		static volatile double two;
		__attribute__((constructor)) static void prepare(void) { two = 2; }
		int main(void)
		{
			char *text = malloc(1 << 20);
			printf("%s, %.6f, %lld\n", strcpy(text, "hello"), sqrt(two), 1LL << 40);
			return 7;
		}
	END
	for engine in interpreter translator; do
		run -7 --separate-stderr sim --engine="$engine" hello.elf
		[[ $output == $'hello, 1.414214, 1099511627776\r' ]] # libgloss ends lines with CR LF
	done
}

@test "abort, by which a GCC test fails, gives a status other than 0" {
	compile abort.elf <<<'int main(void) { __builtin_abort(); }'
	run -1 sim abort.elf
}
