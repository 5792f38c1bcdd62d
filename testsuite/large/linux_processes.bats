#!/usr/bin/env bats
# Under Linux and BusyBox, each thread and process has its own work, in its own files' names.
# guests/linux/processes.c says how much work that is.
# shellcheck disable=SC2016 # jq's and the guest's variables
load ../helpers
load userland

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	make_root
	mkdir root/tmp/mounted
	for name in red green; do
		compile_for_linux -fPIC -shared -DNAME=$name -Wl,--build-id plugin.c -o root/lib/$name.so
	done
	make_initrd <<-'END'
		mount -t tmpfs none /tmp/mounted
		cp /lib/green.so /tmp/mounted
		for program in threads kernel identities mappings waits heap stacks; do
			/bin/processes $program
		done
		for round in 1 2 3 4 5 6 7 8 9 10; do
			/bin/processes work 700
			/bin/processes work 900
		done
		threads
	END
	cp root/lib/green.so root/tmp/mounted
	boot --sysroot=root --timing=mor1kx --mprofile --stats=stats.json </dev/null | tr -d '\r' >console
	grep 'script: ok' console
	list_stores 'function == store || function == red || function == green || function == work_fill' \
		>stores.json
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# list_stores CONDITION ARGUMENT...: an attempt that missed the TLB is no store.
list_stores() {
	mprofiler --by task,pid,tid,process,image,function,object --top 0 --format json "${@:2}" \
		--where "kind == write && ($1)" | jq_strict '[.rows[] | .writes -= .tlbmisses]'
}

# stores FUNCTION...: the rows of setup_file's list for those functions.
stores() {
	jq_strict 'map(select(.function | IN($ARGS.positional[])))' stores.json --args "$@"
}

@test "every grouping adds up to the run's counters" {
	for by in task,mode,pid,tid process,image,object; do
		mprofiler --by "$by" --top 0 --format json 2>warnings | reconciles stats.json
		[[ ! -s warnings ]]
	done
	mprofiler --tasks --top 0 --format json |
		jq_strict --slurpfile stats stats.json '[.rows[].running] | add == $stats[0].cycles'
}

@test "each thread has its writes to a shared page, its name, and its process's pid" {
	pid=$(sed -n 's/^threads: pid //p' console)
	stores store | jq_strict --argjson pid "$pid" '
		map(select(.pid == $pid) | [.task, .tid - $pid, .object, .writes]) | sort ==
		[["writer-1", 1, "shared_page", 1000], ["writer-2", 2, "shared_page", 2000],
		 ["writer-4", 3, "shared_page", 4000]]'
}

@test "twenty processes are twenty" {
	stores store | jq_strict 'map(select(.writes == 700 or .writes == 900)) |
		(sort_by(.pid) | map(.writes)) == [range(10) | 700, 900] and
		all(map(.pid), map(.process), map(.task); unique | length == 20)'
}

@test "a task is told apart across a rename, the reuse of its pid, vfork, and a thread's exec" {
	read -r _ _ pid _ child < <(grep '^identities:' console)
	stores store | jq_strict --argjson pid "$pid" --argjson child "$child" '
		(map({ (.writes | tostring): . }) | add) as $by |
		def ids(n): $by[n | tostring] | [.pid, .tid];
		def process(n): $by[n | tostring].process;
		[$by["11"].task, $by["12"].task] == ["first", "second"] and
		ids(11) == [$pid, $pid] and ids(12) == ids(11) and process(11) == process(12) and
		ids(21) == [500, 500] and ids(22) == ids(21) and process(21) != process(22) and
		ids(31) == [600, 600] and ids(32)[0] == 600 and ids(32)[1] != 600 and
		process(31) == process(32) and ids(33) == [600, 600] and process(33) != process(32) and
		ids(41) == [$child, $child] and ids(42) == ids(41) and
		process(41) == process(12) and process(42) != process(41)'
}

@test "a process's system calls and faults are its own, in supervisor mode" {
	entries=$(or1k-elf-nm "$GUESTS/vmlinux" |
		awk '$3 == "sys_getppid" || $3 == "handle_mm_fault" { printf "pc == 0x%s || ", $1 }')
	mprofiler --by task,function,mode --format json \
		--where "kind == fetch && (${entries}0) && (task == \"few\" || task == \"many\")" |
		jq_strict '[.rows[] | [.task, .mode, .fetches - .tlbmisses]] | sort ==
			[(range(2) | ["few", "supervisor", 10]), (range(2) | ["many", "supervisor", 30])]'
}

@test "the workers of /bin/threads call its library as 1 : 2 : 3" {
	stores work_fill | jq_strict 'map([.task, .image, .writes]) | sort ==
		[range(1; 4) | ["worker-\(.)", "libwork.so", 4000 * .]]'
	profiler --graph --function work_hash --format json | jq_strict '
		[.rows[] | select(.relation == "caller" or .relation == "callee") | [.other, .calls]] ==
		[["run_worker", 24], ["qsort", 24]]'
}

@test "libraries are followed through dlopen, mprotect, munmap, a mount and fork" {
	stores red green | jq_strict 'sort_by(.pid, .function) |
		map([.function, .image, .writes]) ==
		[["green", "green.so", 400], ["red", "red.so", 300], ["red", "red.so", 800]]'
}

@test "--image finds a library by its build id, with no sysroot" {
	mkdir "$BATS_TEST_TMPDIR/empty"
	cp root/lib/green.so "$BATS_TEST_TMPDIR/renamed"
	list_stores 'function == green' --sysroot "$BATS_TEST_TMPDIR/empty" \
		--image "$BATS_TEST_TMPDIR/renamed" |
		jq_strict 'map([.function, .writes]) == [["green", 400]]'
}

@test "--tasks has what each thread waited for, and who held it" {
	mprofiler --tasks --top 0 --format json | jq_strict '(.rows | map({ (.task): . }) | add) as $by |
		[$by.holder, $by.waiter, $by.reader] as $three |
		($three | map([.waited_for, .holder, .woken_by])) ==
		[["hrtimer_nanosleep", null, "handler:tick"], ["inheriting_lock+0x4", "holder", "holder"],
		 ["pipe_read", null, "holder"]] and
		all($three[]; .blocked > 12000000 and .blocked < 16000000) and
		$by.kswapd0.waited_for == "kswapd" and ($by.swapper | .ready == 0 and .running > 0)'
}

@test "a process's heap blocks are known, also to its child" {
	stores store | jq_strict 'map(select(.object | startswith("heap"))) |
		sort_by(.pid, .writes) | map([(.object | capture("(?<f>allocate_[a-z]+)").f), .writes]) ==
		[["allocate_kept", 1000], ["allocate_freed", 2000], ["allocate_kept", 4000]]'
	mprofiler --heap --top 0 --format json | jq_strict '
		def site(f): [.rows[] | select(.allocation | startswith(f)) | [.blocks, .freed, .bytes]];
		site("allocate_kept") == [[1, 0, 300]] and site("allocate_freed") == [[1, 1, 256]] and
		site("run_worker") == [[3, 3, 12000]]'
}

@test "the kernel's blocks that come and go in bulk are counted" {
	mprofiler --heap --top 0 --format json | jq_strict '.stray_frees == 0 and
		([.rows[] | select(.allocation | startswith("mt_alloc_bulk"))] |
			length == 1 and all(.blocks > 100 and .max_size == 256 and .leaked_blocks < .blocks / 10))'
}

@test "user stacks have their depths, and the sizes that the kernel allows" {
	mprofiler --stacks --top 0 --format json | jq_strict '(.rows | map({ (.stack): . }) | add) as $by |
		($by["stack:deep"] | .depth > 50000 and .depth < 51000 and
			.size > 8380000 and .size <= 8388608) and
		($by["stack:shallow"] | .depth > 20000 and .depth < 21000 and
			.size >= 65536 and .size < 65536 + 8192) and
		($by["kernel_stack:deep"] | .depth < 4000 and .size > 8100 and .size < 8192)'
}

@test "freed init memory loses its names when it is used again" {
	read -r begin end < <(or1k-elf-nm -n "$GUESTS/vmlinux" |
		awk '$3 ~ /^__init_(begin|end)$/ { printf "0x%s ", $1 } END { print "" }')
	mprofiler --by object,process --where "kind == write && addr >= $begin && addr < $end" --top 0 \
		--format json | jq_strict '[.rows[] | select(.process != "(none)") | .object] |
		length > 0 and all(. == "(none)" or test("^(heap|kernel_stack)"))'
}

# The part begins after the first thread has stored a hundred times.
@test "a part of a run has the same tasks and files, and is the same on both engines" {
	cd "$BATS_TEST_TMPDIR"
	cp -a "$BATS_FILE_TMPDIR/root" .
	make_initrd <<<'/bin/processes threads; /bin/processes heap'
	for engine in translator interpreter; do
		boot --sysroot=root --timing=off --engine=$engine --mprofile \
			--record-from=sys_sched_yield </dev/null
		mprofiler --by task,image,object --top 0 >$engine.txt
	done
	cmp translator.txt interpreter.txt
	list_stores 'function == store' | jq_strict 'map(select(.task | startswith("writer"))) |
		length == 3 and all(.object == "shared_page") and (map(.writes) | add) == 6900'
}

@test "the console unwinds a blocked process to its start, and a kernel thread to its own" {
	printf '%s\n' 'break sys_sched_yield' continue 'info threads' 'thread script' bt 'thread kthreadd' bt |
		boot -i --sysroot=root >"$BATS_TEST_TMPDIR/session"
	cd "$BATS_TEST_TMPDIR"
	cat session
	grep -E '^\* .* writer-[124] \(tid [0-9]+\) +120 +running' session
	grep -E ' script \(tid 1\) +120 +blocked on do_wait ' session
	sed -n 's/^#[0-9]* *0x[0-9a-f]* in \([^ ]*\) .*/\1/p' session | xargs >functions
	grep -E ' do_wait .* waitpid .* ash_main .* _start __switch_to .* kthreadd ret_from_fork$' functions
}

@test "the console names a futex from its own process, a PIE's frame, and no freed init memory" {
	cd "$BATS_TEST_TMPDIR"
	cp -a "$BATS_FILE_TMPDIR/root" .
	make_initrd <<<'/bin/processes waits'
	init=0x$(or1k-elf-nm "$GUESTS/vmlinux" | awk '$3 == "boot_command_line" { print $1 }')
	printf '%s\n' "x/x $init" 'tbreak futex_lock_pi' continue 'tbreak arch_cpu_idle' continue \
		"x/x $init" bt 'info threads' 'thread holder' 'tbreak pthread_join' continue 'info threads' |
		boot -i --sysroot=root >session
	cat session
	[[ $(grep -c "$init <boot_command_line>:" session) == 1 && $(grep -c "$init:" session) == 1 ]]
	sed -n 's/^#[0-9]* *0x[0-9a-f]* in \([^ ]*\) .*/\1/p' session | xargs |
		grep ' rest_init arch_call_rest_init start_kernel'
	grep -E ' waiter .* blocked on inheriting_lock.*, held by holder ' session
	grep -E '^\* .* holder .* running +_*pthread_join' session
}

@test "without DWARF, processes are address spaces, and the reports say what is missing" {
	cd "$BATS_TEST_TMPDIR"
	or1k-elf-objcopy --strip-debug "$GUESTS/vmlinux" vmlinux
	sim -q -f "$SRCDIR/testsuite/guests/linux.cfg" --mprofile --sysroot=. vmlinux </dev/null 2>&1 |
		grep -a 'sysroot has no effect: .*CONFIG_DEBUG_INFO'
	mprofiler --by task --top 0 | grep '^process:4 '
	mprofiler --by pid 2>&1 | grep CONFIG_DEBUG_INFO
	mprofiler --tasks 2>&1 | grep CONFIG_DEBUG_INFO
	echo 'info threads' | sim -q -i vmlinux 2>&1 | grep CONFIG_DEBUG_INFO
}
