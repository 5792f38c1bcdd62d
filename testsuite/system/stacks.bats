#!/usr/bin/env bats
# The guest model: stacks, call stacks and tasks of programs whose answers are known.
# shellcheck disable=SC2016 # jq's variables
load ../helpers

PROGRAMS=$SRCDIR/testsuite/guests/objects

# build PROGRAM OPTION...: the program is one of PROGRAMS, or an absolute path without ".c".
build() {
	local source=$1.c

	[[ $source == /* ]] || source=$PROGRAMS/$source
	or1k-elf-gcc "${@:2}" -g -ffreestanding -nostdlib -o app.elf "$PROGRAMS/start.S" \
		"$source" -lgcc -Wl,--no-warn-rwx-segments \
		-Wl,--section-start=.vectors=0,-Ttext=0x1000,-Tdata=0x3000,-e,0x100,-N
}

# Leaves what the guest reported, in decimal, in `reported`.
record() {
	sim -q --timing=off --mprofile app.elf >output
	sed 's/report(\(.*\));/\1/' output | xargs -r printf '%d\n' >reported
}

# rows PROGRAM FILTER ARGUMENT...: a report's rows through jq, with spaces between members.
rows() {
	"$1" --format=json --top=0 "${@:3}" | jq -r ".rows[] | $2 | map(tostring) | join(\" \")"
}

are() {
	diff - <(printf '%s\n' "$@")
}

@test "20000 tasks each keep their stack, name and callers" {
	build crowd -O2 -DTASKS=20000
	record
	mprofiler --stacks --top=0 --format=json | jq_strict '.rows[1:] | length == 20000 and
		(map(.depth) | min == max and min > 128) and (map(.task) | unique | length) == 20000'
	# 4 calls of yield in each task, 3 of which return.
	rows profiler 'select(.context | contains("yield")) | [.context, .calls]' --contexts | sort |
		are 'body;yield 80000' 'body;yield;push_and_swap 80000'
	profiler --format=json | jq_strict '.rows | map({ (.function): . }) | add |
		.yield.inclusive_cycles == .body.inclusive_cycles - .body.cycles'
}

@test "arrays of variable length and alloca count towards a stack's depth, and its budget" {
	for level in -O0 -O2; do
		build variable $level
		record
		rows mprofiler 'select(.task | test("array|leaf")) | [.depth]' --stacks | diff - reported
	done
	run sim -q --mprofile --budget stack=40000 app.elf
	[[ $status == 122 && $output == *stack:array_task* ]]
}

@test "a long jump out of frames of variable size ends their calls, and is no new task" {
	build variable -O2
	record
	rows mprofiler '[.task]' --stacks | are main array_task leaf_task jump_task
	rows profiler 'select(.function == "after_jump") | [.context]' --contexts |
		are 'jump_task;after_jump'
}

@test "tasks on one heap block in turn, or on local variables, have one name in every report" {
	build in_turn -O2
	record
	rows mprofiler '[.task, .writes]' --by=task --where='function=="count" && object=="work"' |
		sort -nk 2 | are 'first 10' 'second 20' 'third 30' 'ping 200' 'pong 400'
	rows mprofiler '[.task, .stack]' --stacks >stacks
	cut -d ' ' -f 1 stacks | are main first second third ping pong
	for key in object field; do
		rows mprofiler "[.task, .$key]" --by=task,$key \
			--where='function=="count" && kind=="write" && object!="work"' | sort |
			diff - <(tail -n +2 stacks | sort)
	done
	profiler --export=perfetto -o trace.json
	jq -r '.traceEvents[] | select(.name == "thread_name").args.name' trace.json | tail -n +3 |
		are first second third ping pong
}

@test "a stripped program's functions are named by address, and keep their calls" {
	build variable -O2 -fno-optimize-sibling-calls
	record
	rows profiler 'select(.address and .address >= 4096) | [.address, .calls, .inclusive_cycles]' |
		while read -r address counts; do printf '0x%08x %s\n' "$address" "$counts"; done |
		sort >expected
	[[ $(wc -l <expected) -gt 8 ]]
	or1k-elf-strip app.elf
	record
	rows profiler '[.function, .calls, .inclusive_cycles]' 2>/dev/null | sort | tail -n +2 |
		diff - expected
}

@test "the key handler names the innermost handler, and tid needs an operating system" {
	assemble app.elf "$PROGRAMS/nested.S"
	record
	rows mprofiler '[.handler, .task]' --by=handler,task | sort |
		are '(none) main' '(none) second_stack' 'illegal_instruction handler:illegal_instruction' \
			'syscall handler:syscall' 'trap handler:trap'
	[[ -z $(rows mprofiler '[.task]' --by=task --where='handler=="tick"') ]]
	mprofiler --by=tid 2>&1 | grep 'no tasks of an operating system'
}

@test "a hang names its task as the reports do" {
	build in_turn -O2 -DSTUCK=20
	run sim -q --check --suppress=bss-not-cleared app.elf
	[[ $status == 121 && $output == *$'task: second\n'* ]]
	cat >app.c <<-'END'
		void swap(unsigned *from, unsigned *to);
		struct { unsigned context[32], stack[64]; } tasks[3];
		volatile int ready;
		void body(void) { while (!ready); }
		int main(void)
		{
			while (IN_MAIN && !ready);
			tasks[2].context[1] = (unsigned)(tasks[2].stack + 60);
			tasks[2].context[9] = (unsigned)body;
			swap(tasks[0].context, tasks[2].context);
			return 0;
		}
	END
	for pair in '0 tasks[2].stack' '1 main'; do
		build "$PWD/app" -O1 -DIN_MAIN="${pair% *}"
		run sim -q --mprofile app.elf
		[[ $status == 121 && $output == *"task: ${pair#* }"$'\n'* ]]
		[[ $(rows mprofiler '[.task]' --by=task --object=ready) == "${pair#* }" ]]
	done
}

@test "a hang does not name a task after an arena that holds its stack" {
	cat >app.c <<-'END'
		void swap(unsigned *from, unsigned *to);
		unsigned contexts[2][32], arena[2048];
		volatile int ready;
		void body(void) { while (!ready); }
		int main(void)
		{
			contexts[1][1] = (unsigned)(arena + 256);
			contexts[1][9] = (unsigned)body;
			swap(contexts[0], contexts[1]);
			return 0;
		}
	END
	build "$PWD/app" -O1
	run -121 sim -q --mprofile app.elf
	[[ $output == *' in body '* && $output != *'task: '* ]]
	[[ $(rows mprofiler '[.task]' --by=task --object=ready) == body ]]
}

@test "unwinding for an exception lands at the right depth of a recursion" {
	echo '.section .eh_frame, "a"; .word 0' >end_of_frames.s
	or1k-elf-gcc -O1 -fexceptions -ffreestanding -nostdlib -o app.elf "$PROGRAMS/start.S" \
		"$PROGRAMS/unwind.c" -lgcc end_of_frames.s -Wl,--no-warn-rwx-segments \
		-Wl,--section-start=.vectors=0,-Ttext=0x1000,-e,0x100,-N
	record
	rows profiler 'select(.function | startswith("clean_")) | [.context]' \
		--contexts --depth=99 | sort | are 'outer;clean_outer' 'outer;recurse;clean_inner'
}

@test "unwritten is the paint that is left, and the depth also has what was only reserved" {
	cat >app.c <<-'END'
		unsigned char stack[1024];
		asm(".text; .org 0x100; l.movhi r1, 1; l.j paint; l.nop");
		static __attribute__((noipa)) void touch(volatile char *at) { *at = at[-20] + 1; }
		static __attribute__((noipa)) void reserve(void) { char local[400]; touch(local + 301); }
		void task(void)
		{
			register int left asm("r3");
			int count = 0;

			reserve();
			while (((volatile unsigned char *)stack)[count] == 0xa5)
				count++;
			left = count;
			asm volatile("l.nop 2; l.ori r3, r0, 0; l.nop 12" : "+r"(left));
		}
		void paint(void)
		{
			for (int i = 0; i < 1024; i++)
				((volatile unsigned char *)stack)[i] = 0xa5;
			asm volatile("l.ori r1, %0, 0; l.j task; l.nop" : : "r"(stack + 1024));
		}
	END
	or1k-elf-gcc -O1 -fno-toplevel-reorder -nostdlib -Wl,-Ttext=0,-e,0x100 -o app app.c
	left=$(sim -q --mprofile app | sed -n 's/^report(\(.*\));/\1/p')
	mprofiler --stacks --format json | jq_strict --argjson left $((left)) '.rows[] | select(.stack == "stack") |
		.unwritten == $left and .unwritten - .spare == 301 and .written == 1024 - $left'
}
