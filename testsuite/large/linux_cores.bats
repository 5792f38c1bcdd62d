#!/usr/bin/env bats
# Linux on several cores of QEMU's virt board.
# shellcheck disable=SC2016 # the guest's shell expands
load ../helpers
load ../system/machine
load ../system/host

setup() {
	need_library fdt
	cd "$BATS_TEST_TMPDIR" || return
}

# threads CORES OPTION...: runs the threaded program from a shell, and powers off.
threads() {
	sim -q --board=virt --cores="$1" --initrd="$GUESTS/rootfs.cpio" --append=rdinit=/bin/sh "${@:2}" \
		--expect='# ' --send='threads; echo cores $(nproc); poweroff -f\n' \
		"$GUESTS/linux-boards/virt" >console
	grep 'threads: total 4f0f8618' console
	grep "^cores $1" console
	run -1 grep -E 'WARNING|BUG|failed to start' console
}

@test "a threaded program gets its result on 2 and 4 cores, in the same cycles on both engines" {
	for cores in 2 4; do
		threads $cores --stats=first.json
		threads $cores --stats=again.json --engine=interpreter
		holds again.json ".cores == $(jq -c .cores first.json) and all(.cores[]; .instructions > 1e6)"
	done
}
