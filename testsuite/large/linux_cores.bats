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

# Typed input would outrun the UART's handler, which is a finding on one core too.
@test "the threaded program draws no finding, and its recording follows tasks from core to core" {
	sim -q --board=virt --cores=2 --initrd="$GUESTS/rootfs.cpio" --sysroot="$GUESTS/rootfs" \
		--append='rdinit=/bin/sh -- -c "threads; poweroff -f"' --check --stats=s.json --mprofile \
		--record-from=run_init_process "$GUESTS/linux-boards/virt" </dev/null >console 2>messages
	grep 'threads: total 4f0f8618' console
	diff /dev/null messages
	profiler --format=json --function run_worker >calls.json 2>messages
	diff /dev/null messages
	holds calls.json '.rows[0].calls == 3'
	mprofiler --sharing --format=json --top 200 >sharing.json
	holds sharing.json '([.tasks[] | select(.task | startswith("worker-")) | .cpus] | length == 3 and
		(join(",") | test("0") and test("1"))) and any(.tasks[]; .migrations > 0) and
		([.tasks[] | select(.task | test("^swapper/[01]$")) | [.task, .cpus]] | sort) ==
			[["swapper/0", "0"], ["swapper/1", "1"]] and
		any(.objects[]; .object == "jiffies_64" and .sharing == "true")'
}
