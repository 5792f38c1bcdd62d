#!/usr/bin/env bats
# What was released goes on working: command lines and the library's symbols. The keys, the
# console's commands and the declarations are in unit/interface_test.c.
load ../helpers

PINNED=$SRCDIR/testsuite/interface

@test "every released command line still works" {
	assemble app.elf "$PINNED/app.S"
	for format in srec ihex binary; do
		or1k-elf-objcopy -O $format app.elf app.$format
	done
	cp "$SRCDIR/sim.cfg" .
	echo 'timeout 1s' >uart.script
	echo continue >console.script
	while read -r line; do
		wanted=0 got=0
		[[ ! $line =~ ^([0-9]+):\ (.*) ]] || wanted=${BASH_REMATCH[1]} line=${BASH_REMATCH[2]}
		eval "$line" </dev/null >/dev/null 2>err || got=$?
		((got == wanted)) || echo "$line: status $got: $(<err)"
	done <"$PINNED/commands.txt" >broken
	cat broken
	[[ ! -s broken ]]
}

@test "both libraries define every released function" {
	sed -nE 's/^FUNCTION\([^,]*, (\w+),.*/\1/p' "$PINNED/library.def" >pinned
	grep -qx orrery_run pinned
	nm --format=just-symbols --defined-only --dynamic "$BUILD/libsim.so.0" >shared
	nm --format=just-symbols --defined-only --extern-only "$BUILD/libsim.a" >static
	run -1 grep -vxFf shared pinned
	run -1 grep -vxFf static pinned
}
