#!/usr/bin/env bats
# A kernel's reboot, halt or panic ends the run, with or without its symbols.
# shellcheck disable=SC2154 # run sets stderr
load ../helpers
load ../system/machine
load ../system/host

setup_file() {
	"$SRCDIR/testsuite/guests/make-initrd" "$GUESTS" "$SRCDIR/testsuite/guests/linux/ending.c" \
		"$BATS_FILE_TMPDIR/initrd"
	or1k-elf-strip -o "$BATS_FILE_TMPDIR/stripped" "$GUESTS/linux-devices/vmlinux"
}

# ends STATUS ENDING COMMAND-LINE [OPTION...]: leaves the output of the stripped kernel.
ends() {
	need_library fdt
	for kernel in "$GUESTS/linux-devices/vmlinux" "$BATS_FILE_TMPDIR/stripped"; do
		run "-$1" --separate-stderr sim -q --timing=off --set sim.clkcycle=50ns --max-cycles=1e9 \
			--stats=s.json --initrd="$BATS_FILE_TMPDIR/initrd" --append="$3" "${@:4}" "$kernel" </dev/null
		holds s.json ".ending == \"$2\""
	done
}

@test "a reboot, a halt and a power-off end the run with status 0" {
	ends 0 reboot 'quiet -- reboot'
	[[ $stderr == *'asked for a reboot'* && $output != *'Reboot failed'* ]]
	ends 0 exit 'quiet -- halt'
	ends 0 exit 'quiet -- off'
}

@test "a panic ends the run with 121 after its message, in the same cycle on both engines" {
	ends 121 panic 'quiet -- exit'
	[[ $output == *'end Kernel panic - not syncing: Attempted to kill init'*']---'* ]]
	[[ $stderr == *'the kernel has panicked'* ]]
	cycles=$(jq .cycles s.json)
	ends 121 panic 'quiet -- exit' --engine=interpreter
	holds s.json ".cycles == $cycles"
}

@test "a panic is one even if it reboots, or has no console" {
	ends 121 panic 'quiet panic=-1 -- exit'
	[[ $output == *'Attempted to kill init'* ]]
	ends 121 panic 'quiet panic=600 -- exit'
	[[ $output == *'Rebooting in 600 seconds'* ]]
	ends 121 panic 'console=null -- exit'
	[[ $output != *'Attempted to kill init'* ]]
}

# The message makes machine_halt look like die in a kernel with CONFIG_JUMP_UPON_UNHANDLED_EXCEPTION.
@test "a kernel that stops at an oops with l.nop 1 has panicked" {
	need_library fdt
	cp "$BATS_FILE_TMPDIR/stripped" dying
	printf 'UNHANDLED_EXCEPTION: entering infinite loop\n\0' |
		dd of=dying bs=1 conv=notrunc seek="$(grep -abFo '*** MACHINE HALT ***' dying | cut -d: -f1)"
	run -121 sim -q --timing=off --stats=s.json --initrd="$BATS_FILE_TMPDIR/initrd" \
		--append='quiet -- halt' dying </dev/null
	holds s.json '.ending == "panic"'
}
