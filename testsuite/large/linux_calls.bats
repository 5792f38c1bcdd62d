#!/usr/bin/env bats
# Under Linux, call stacks survive fork, exec, threads and signals, and a system call is its caller's.
# shellcheck disable=SC2016 # jq's variables
load ../helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	mkdir root
	"$GUESTS/bin/or1k-linux-cc" -static -g -O1 -D_GNU_SOURCE -o root/init \
		"$SRCDIR/testsuite/guests/linux/flows.c"
	printf '%s\n' 'file /init root/init 755 0 0' 'dir /dev 755 0 0' 'nod /dev/console 600 0 0 c 5 1' |
		"$GUESTS/linux-devices/gen_init_cpio" -t 0 - >initrd
	TEST_TIMEOUT=600 sim -q -m 64M --sysroot=root --initrd=initrd --append=quiet --mprofile \
		"$GUESTS/vmlinux" </dev/null
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

@test "each function has its true callers" {
	profiler --contexts --depth=99 --top=0 --format=json |
		jq -r '.rows[] | select(.function | test("^leaf_(of|after)_")) |
			"\(.context | sub(".*;main;"; "main;")) \(.calls)"' | LC_ALL=C sort | diff - <(
		cat <<-'END'
			__clone;start;thread_body;leaf_of_thread 3
			main;leaf_of_exec 6
			main;with_children;leaf_after_vfork 3
			main;with_children;leaf_of_child 3
			main;with_signals;await_alarm;on_signal;leaf_of_signal 3
			main;with_signals;leaf_after_jump 3
			main;with_signals;leaf_after_signal 3
			on_signal;leaf_of_other_stack 3
		END
	)
}

@test "threads share a process, and each has a kernel stack and a user stack" {
	mprofiler --by=task,tid,pid,process --where='function=="leaf_of_thread"' --format=json >threads
	jq_strict '.rows | length == 3 and (map(.tid) | unique | length) == 3 and
		all(.pid == 1 and .process == "init")' threads
	mprofiler --stacks --top=0 --format=json >stacks
	for task in $(jq -r '.rows[].task' threads); do
		[[ $(jq -r ".rows[] | select(.task == \"$task\").stack" stacks | xargs) == \
			"kernel_stack:$task stack:$task" ]]
	done
}

@test "system calls and faults are a process's own, and interrupts are not" {
	mprofiler --by=handler,mode --where='pid==1' --format=json |
		jq_strict '.rows | map(.handler) as $own | all(.handler == "(none)" or .mode == "supervisor") and
			($own | contains(["syscall", "data_page_fault"]) and (contains(["tick"]) | not))'
	[[ $(mprofiler --by=task --where='handler=="tick"' --format=json | jq -r '.rows[].task') == handler:tick ]]
}
