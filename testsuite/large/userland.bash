# shellcheck shell=bash
# For tests that run programs of their own under Linux and BusyBox.

# Makes the folder root, a copy of the user land with guests/linux/processes.c as /bin/processes.
make_root() {
	cp -a "$GUESTS/rootfs" root
	compile_for_linux -fPIE -pie processes.c -o root/bin/processes
}

# compile_for_linux ARGUMENT...: C files are those in guests/linux.
compile_for_linux() {
	local arguments=() argument

	for argument; do
		[[ $argument == *.c ]] && argument=$SRCDIR/testsuite/guests/linux/$argument
		arguments+=("$argument")
	done
	"$GUESTS/bin/or1k-linux-cc" -O2 -g -Wall -Wextra -Werror "${arguments[@]}"
}

# Packs the folder root into initrd, with standard input as the shell script /script.
make_initrd() {
	{ echo '#!/bin/sh -e' && cat && echo 'echo script: ok; sleep 0.1; poweroff -f'; } >root/script
	chmod +x root/script
	{
		find root -mindepth 1 -type d -printf 'dir /%P %m 0 0\n' \
			-o -type f -printf 'file /%P %p %m 0 0\n' -o -type l -printf 'slink /%P %l 777 0 0\n'
		echo 'nod /dev/console 600 0 0 c 5 1'
	} | "$GUESTS/linux-devices/gen_init_cpio" -t 0 - >initrd
}

# boot SIM_ARGUMENT...: runs /script.
boot() {
	TEST_TIMEOUT=600 sim -q -m 64M --initrd=initrd \
		--append='quiet sysctl.vm.compaction_proactiveness=0 rdinit=/script' "$@" \
		"${KERNEL:-$GUESTS/vmlinux}"
}
