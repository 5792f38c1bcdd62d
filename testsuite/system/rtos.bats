# Operating systems: tasks, threads, waits and deadlocks, on the small kernel in rtos/.
# shellcheck disable=SC2154,SC2016 # $ belongs to jq and the console; server.bash sets reply
load ../helpers
load console
load server

RTOS=$SRCDIR/testsuite/system/rtos
KERNELS=(own freertos 'freertos -DOLD_NAMES' zephyr 'zephyr -DSTATIC_TASKS' lk ucos)
TWO_KEYS=(--set os.current_task=running --set os.task_name=label)

# build 'KERNEL [GCC-ARGUMENT]' SCENARIO [GCC-ARGUMENT...]: makes app, and sets sim's options in $described.
build() {
	local words

	echo "kernel: $1"
	read -ra words <<<"$1"
	"$RTOS/build-kernel" app "${words[0]}" "$2" "${words[@]:1}" "${@:3}"
	described=()
	[[ $1 != own ]] || described=(-f "$RTOS/own.cfg" -m 8M)
}

# tasks FILTER: for jq, where .NAME is the row of a task in --tasks.
tasks() {
	mprofiler --tasks --format json |
		jq_strict "{locks} + (.rows | map({(.task): .}) | add) | ., ($1)" >tasks.json ||
		{ cat tasks.json && false; }
}

@test "a priority inversion shows, with the wait that the task itself measured" {
	for kernel in "${KERNELS[@]}"; do
		build "$kernel" inversion
		waited=$(($(sim -q "${described[@]}" --mprofile --stats=stats.json app | grep -o '0x[0-9a-f]*')))
		tasks ".high | .waited_for == \"spi_lock\" and .holder == \"low\" and .woken_by == \"low\" and
			.meanwhile == \"medium\" and .unknown == 0 and
			.longest_wait < $waited and .longest_wait > $waited - 2500"
		tasks '(.locks | length) == 1 and .locks[0].meanwhile_ran > 4 * .locks[0].holder_ran and
			.locks[0].meanwhile_ran > 0.99 * .medium.running - 3000'
		tasks '.low.ready > .medium.running and .low.blocked == 0 and .low.suspended > 0'
		tasks "[.[] | objects | .running] | add == $(jq .cycles stats.json)"
	done
}

@test "a task's times add up to its life, and running is what --by task counts" {
	build freertos inversion
	sim -q --mprofile app
	tasks '[.low, .medium, .high | .running + .interrupted + .ready + .blocked + .suspended] |
		max - min < 3000'
	diff <(mprofiler --by task --metrics cycles --format json | jq -r '.rows[] | "\(.task) \(.cycles)"' | sort) \
		<(mprofiler --tasks --format json | jq -r '.rows[] | "\(.task) \(.running)"' | sort)
}

@test "a stack has the kernel's bounds, and its task's name" {
	for kernel in own freertos zephyr lk ucos; do
		build "$kernel" inversion
		sim -q "${described[@]}" --mprofile app
		mprofiler --stacks --format json |
			jq_strict '[.rows[] | select(.size == 1024).task] | sort == ["high", "idle", "low", "medium", "supervisor"]'
	done
}

@test "a reused control block is a new task, also with only two keys" {
	check_workers() {
		tasks '[.worker, .["worker#2"], .["worker#3"] | .running] as [$a, $b, $c] |
			($b / $a | . > 1.8 and . < 2.1) and ($c / $b | . > 1.8 and . < 2.1) and
			.["worker#4"] == null and .["foreman#2"] == null and .["idle#2"] == null'
	}
	for kernel in "${KERNELS[@]}"; do
		build "$kernel" reuse
		sim -q "${described[@]}" --mprofile app
		check_workers
	done
	for style in PUSHED BY_EXCEPTION IN_CONTROL_BLOCK; do
		build own reuse -D$style
		sim -q "${TWO_KEYS[@]}" --mprofile app
		check_workers
	done
}

@test "a stripped kernel gets its stacks' names later, and its tasks' with the advice that is given" {
	build freertos inversion
	or1k-elf-objcopy --only-keep-debug app symbols
	or1k-elf-strip app
	sim -q --mprofile app
	mprofiler --stacks --image symbols --format json | jq_strict 'any(.rows[]; .entry == "medium")'
	mprofiler --tasks --image symbols | grep 'no symbols when sim ran it.*objcopy --add-gnu-debuglink'
	or1k-elf-objcopy --add-gnu-debuglink=symbols app
	sim -q --mprofile app
	tasks '.high.waited_for == "spi_lock"'
}

@test "both engines record the same, with and without optimisation" {
	for flags in -O2 -O0; do
		build own reuse $flags
		sim -q "${TWO_KEYS[@]}" --engine=translator --mprofile=one app
		sim -q "${TWO_KEYS[@]}" --engine=interpreter --mprofile=two app
		cmp one two
	done
}

@test "what the description cannot tell is not given as a number" {
	build own inversion
	sim -q "${TWO_KEYS[@]}" --mprofile app
	tasks '.high | .running > 0 and .unknown > 0 and .ready == null and .longest_wait == null'
	mprofiler --tasks | grep 'not known.*task_blocked'
	refuses task_blocked mprofiler --budget wait:high=1e9

	sim -q "${described[@]}" --set os.state_functions= --mprofile app
	tasks '.medium | .unknown > 0 and .at_most > .longest_wait'
	refuses state_functions mprofiler --budget wait:medium=1e9

	sim -q --mprofile app
	mprofiler --tasks | grep 'no operating system'
	build lk inversion
	sim -q --set os.enabled=0 --mprofile app
	refuses 'no operating system' mprofiler --budget wait:high=1e9
}

@test "the budget wait is tight, and says what was waited for" {
	build freertos inversion
	sim -q --mprofile app
	longest=$(mprofiler --tasks --format json | jq '.rows[] | select(.task == "high").longest_wait')
	run -0 mprofiler --budget "wait:high=$longest"
	run -122 sim -q --budget "wait:high=$((longest - 1))" app
	[[ $output == *exceeded*'high for spi_lock, held by low'* ]]
	refuses "'high'" mprofiler --budget wait:hihg=1
}

@test "a deadlock is named with its cycle, and a wait with a timeout is none" {
	for kernel in "${KERNELS[@]}"; do
		build "$kernel" deadlock
		run -122 sim -q "${described[@]}" --check=deadlock app
		says 'error: deadlock: sensor waits for log_lock, held by logger, which waits for spi_lock, held by sensor$' \
			'in take_both' 'in sensor' 'logger waits at' 'in take_both' 'in logger'
		build "$kernel" deadlock -DPATIENCE=50
		run -0 sim -q "${described[@]}" --check=deadlock app
		[[ $output != *'cannot tell'* ]]
	done
}

@test "--check says when it cannot tell whether there is a deadlock" {
	build freertos deadlock
	or1k-elf-strip -g app
	run -0 sim -q --check --suppress=bss app
	says "warning: --check cannot tell whether there is a deadlock: .* FreeRTOS's tasks; compile with -g"
	build own deadlock
	run -0 sim -q -m 8M "${TWO_KEYS[@]}" --check=deadlock app
	says 'cannot tell .*os.lock_holder'
	run -0 sim -q -m 8M --check=deadlock app
	says 'cannot tell .*no operating system was recognised'
	run -0 sim -q -m 8M --check --suppress=bss app
	[[ -z $output ]]
}

@test "without --check, a deadlock ends a run in which nothing else happens, or is a note" {
	build freertos deadlock -DLIFETIME=0
	run -121 sim -q app
	says 'error: deadlock: sensor waits' 'tasks:' 'supervisor: suspended' 'sensor: blocked on log_lock, held by logger'
	[[ $output != *endless-loop* ]]
	build freertos deadlock -DLIFETIME=3000
	run -0 sim -q app
	says 'note: deadlock: sensor waits'
	run -0 sim -q --suppress=deadlock app
	[[ -z $output ]]
	build lk deadlock -DLIFETIME=0 -DBUSY_IDLE
	run -121 sim -q app
	says 'error: deadlock: sensor waits'
	build own deadlock -DLIFETIME=0
	run -121 sim -q "${described[@]}" --set os.wait_is_endless= app
	[[ $output != *deadlock* ]]
}

@test "a hang names its task" {
	build lk polling
	run -121 sim -q app
	says 'error: endless-' 'task: poller$' 'tasks:' 'poller: running'
}

@test "a hang has the names of the reports, of which a kernel's own main keeps its" {
	for kernel in freertos zephyr lk ucos; do
		build "$kernel" late_polling
		for option in --timing={off,mor1kx} '--timing=off --engine=interpreter' --mprofile; do
			# shellcheck disable=SC2086 # may be two options
			run -121 sim -q $option app
			says 'task: worker#4$' 'tasks:'
			[[ $output == *'worker#4: running'* && $output == *' main: '* ]]
		done
		tasks 'del(.locks, .["handler:syscall"]) | keys == ["(boot)", "idle", "main",
			"supervisor", "worker", "worker#2", "worker#3", "worker#4"]'
	done
}

@test "a task that a handler has switched to is not stuck in that handler" {
	build zephyr switch_in_handler
	run -121 sim -q app
	says 'task: spinner$'
	[[ $output != *unhandled-exception* && $output != *'has not returned'* ]]
}

# shows_threads SENSOR 'SIM-ARGUMENTS' COMMAND...: after the commands, the deadlocked tasks can be
# inspected, and the first of them has that number.
shows_threads() {
	commands "${@:2}" 'info threads' 'thread logger' 'bt' 'thread apply all bt'
	says ' sensor ' ' logger ' "Switching to thread $(($1 + 1)) \(logger\)" 'in take ' \
		'in take_both .*mark=222' 'in logger' "Thread $1 \(sensor\)" 'in take_both .*mark=111' "Thread $(($1 + 1))"
}

@test "the console shows blocked tasks, whichever way the kernel saves them" {
	for kernel in "${KERNELS[@]}"; do
		build "$kernel" deadlock
		shows_threads 3 "${described[*]} app" 'break finished' c
		says '^\* 2 +supervisor .* running +finished' '3 +sensor .* blocked on log_lock, held by logger'
	done
	for style in PUSHED BY_EXCEPTION IN_CONTROL_BLOCK; do
		build own deadlock -D$style
		shows_threads 3 "${TWO_KEYS[*]} app" 'break finished' c
	done
}

@test "threads are there after --restore and in the past" {
	build lk deadlock
	run -123 sim -q --max-cycles=100000 --save=saved app
	shows_threads 3 '--restore=saved app'
	commands app 'break finished' c 'break take_both' rc 'info threads' delete 'break start' rc 'info threads'
	says '3 +sensor +2 +blocked  ' '\* 4 +logger +1 +running +take_both' '3 +sensor +2 +ready +sensor' 'No thread runs yet'

	build own deadlock -DSTATIC_TASKS
	run -123 sim -q --max-cycles=100000 --save=saved app
	shows_threads 3 "${TWO_KEYS[*]} --restore=saved app"
}

@test "the console tells a reused control block's tasks apart, also in the past" {
	for kernel in lk freertos; do
		build $kernel reuse
		commands app 'break worker' c thread c thread c 'thread worker#3' rc thread rc thread
		says 'is thread 2 \(worker\)' 'is thread 2 \(worker#2\)' 'to thread 2 \(worker#3\)' \
			'is thread 2 \(worker#2\)' 'is thread 2 \(worker\)'
	done
}

@test "a recording that starts from a snapshot knows the tasks and their states" {
	build ucos deadlock
	run -123 sim -q --max-cycles=100000 --save=saved app
	sim -q --restore=saved --mprofile app
	tasks '.sensor | .running == 0 and .waited_for == "log_lock" and .holder == "logger"'
}

@test "--check names the tasks of a snapshot" {
	build freertos inversion
	run -123 sim -q --max-cycles=100000 --save=saved app
	printf '%s\n' 'break give' c 'set var $pc = 0x400000' c >commands
	run sim -q --check --max-cycles=2e6 --restore=saved -i app <commands
	[[ $output == *'sim: error: '*'task: low'* ]]
}

@test "a blocked thread has the registers that it later runs with, and finish waits for it" {
	build freertos inversion
	commands app 'break medium' c 'break give' c 'thread high' 'step' 'set $r14 = 1' 'p $pc' 'p $sp' 'p $r14' \
		'delete' 'break *$pc if $sp == $2' c 'p $pc == $1 && $r14 == $3' 'thread'
	says 'Only the running thread' 'can be changed' '^\$4 = (1|true)' 'Current is thread 5 \(high\)'
	commands app 'break give' c 'thread high' finish thread
	says 'Run till exit' 'Current is thread 5 \(high\)'
}

@test "the GDB server lists threads, and gives each its own registers" {
	build lk deadlock
	address() { or1k-elf-nm app | awk -v name="$1" '$3 == name { sub(/^0*/, ""); print $1 }'; }
	serve app
	connect
	asks 'qSupported:vContSupported+' '*qXfer:threads:read+*'
	asks qfThreadInfo m1
	asks "Z0,$(address finished),4" OK
	asks c "T05thread:$(address blocks);"
	asks qXfer:threads:read::0,fff "l*name='sensor'>blocked on log_lock, held by logger, priority 2<*"
	asks qfThreadInfo 'm*,*,*,*'
	IFS=, read -r _ sensor _ <<<"$reply"
	asks qsThreadInfo l
	asks "qThreadExtraInfo,$sensor" "$(hex 'sensor: blocked')*"
	asks T12345678 E01
	asks "Hg$sensor" OK
	asks p3 xxxxxxxx
	asks P3=00000001 E01
	asks p1 '0000????'
	((0x$reply - 0x$(address stacks) > 1024 && 0x$reply - 0x$(address stacks) < 2048))
	asks c W00
}

@test "a wrong description is refused with its cause" {
	build own inversion
	wrong() { refuses "$1" sim "${described[@]}" --set "os.$2" app; }
	wrong "no variable 'runing'" current_task=runing
	wrong 'must point to a structure' current_task=now
	wrong "'label'" task_name=lable
	wrong 'array of characters' task_name=stack_words
	wrong "no enumerator 'WAITS'" 'task_blocked=state == WAITS'
	wrong 'expected a name at the end' 'task_blocked=state == WAITING ||'
	wrong "at '= 1'" 'task_blocked=state = 1'
	wrong "no function 'wakeup'" state_functions=make_runnable,wakeup
	wrong "no structure 'lock'" lock_queue=lock.waiters
	wrong 'no element 99' 'task_stack_pointer=context[99]'
	refuses 'needs current_task' sim --set os.task_name=label app
	or1k-elf-strip -g app
	refuses 'debugging information' sim "${TWO_KEYS[@]}" app
	commands app 'info threads'
	says 'No operating system was recognised'
}

@test "damaged lists and names do no harm" {
	build lk deadlock
	commands app 'break finished' c 'set thread_list.next->next = thread_list.next' 'info threads' \
		'set _current_thread->name[0] = 27' 'set thread_list.next = 0x7ffffff0' 'info threads' \
		'set _current_thread = 3' 'info threads'
	says ' idle ' '\* 2 +\?upervisor' 'No threads'
}
