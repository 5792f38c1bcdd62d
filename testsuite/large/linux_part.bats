#!/usr/bin/env bats
# A recording that starts in a user program knows the processes, files and heaps from before it.
load ../helpers
load ../system/recorded_part
load userland

linux() {
	boot --sysroot=root --timing=off "$@" </dev/null
}

@test "the parts before and after a library function's first call add up" {
	make_root
	# The boot stack is named after the idle task once that has run.
	make_initrd <<<'sleep 0.1; threads'
	TALLIED='task,pid,image,object' parts_add_up linux work_hash
	grep -q 'script: ok' whole.out
	profiler -f after --export=folded | grep 'run_worker;work_hash '
	mprofiler -f after --by object --where 'function == "work_hash"' | grep '^heap:run_worker'
	mprofiler -f after --by function | { ! grep -w start_kernel; }
}
