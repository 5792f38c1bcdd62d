#!/usr/bin/env bats
# Tasks, stacks, heap blocks, fields, phases and interrupts of programs whose answers are known.
# shellcheck disable=SC2016 # jq's variables
load ../helpers

PROGRAMS=$SRCDIR/testsuite/guests/objects

# record PROGRAM OPTIMISATION [SIM-ARGUMENT...]: leaves what it reported, in decimal, in `reported`.
record() {
	or1k-elf-gcc "$2" -g -ffreestanding -nostdlib -o app.elf "$PROGRAMS/start.S" "$PROGRAMS/$1.c" \
		-lgcc -Wl,--section-start=.vectors=0,-Ttext=0x1000,-Tdata=0x3000,-e,0x100,-N \
		-Wl,--no-warn-rwx-segments
	sim -q --mprofile "${@:3}" app.elf >output
	sed 's/report(\(.*\));/\1/' output | xargs -r printf '%d\n' >reported
}

record_data() {
	record data -O2 --set 'allocator[0].function=cell_get' --set 'allocator[0].size=16' \
		--set 'allocator[1].function=cell_put' --set 'allocator[1].role=free' \
		--set 'allocator[1].pointer_arg=2' "$@"
}

# rows FILTER ARGUMENT...: the report's rows through jq, with spaces between an array's members.
rows() {
	mprofiler --format=json "${@:2}" | jq -r ".rows[] | $1 | map(tostring) | join(\" \")"
}

@test "neighbouring stacks are told apart, each as deep as its paint shows" {
	record cooperative -O2
	rows '[.stack, .task, .entry, .size]' --stacks | diff - <(
		cat <<-'END'
			boot_stack main null 1024
			tasks[0].stack tasks[0].stack counter 512
			tasks[1].stack tasks[1].stack stretcher 512
			stack:digger digger digger null
			stack:digger#2 digger#2 digger null
			stack:digger#3 digger#3 digger 512
		END
	)
	rows 'select(.task != "main") | [.depth]' --stacks | diff - reported
}

@test "frame pointers are no switches" {
	record cooperative -O0
	rows 'select(.task != "main") | [.depth]' --stacks | diff - reported
}

@test "a task that is resumed without touching its stack gets its own accesses" {
	record cooperative -O2
	rows '[.task, .writes]' --by=task --where='object=="turns" && kind=="write"' | sort |
		diff - <(printf '%s 10\n' digger 'digger#2' 'digger#3' 'tasks[0].stack' 'tasks[1].stack')
}

@test "the tick switches tasks, and its own stack is no task" {
	record preemptive -O2
	rows '[.stack, .task]' --stacks | diff - <(
		cat <<-'END'
			boot_stack main
			tick_stack null
			small_stack small_stack
			large_stack large_stack
			spin_stack spin_stack
		END
	)
	rows 'select(.entry // "" | startswith("allocate")) | [.depth]' --stacks | diff - <(head -2 reported)
	[[ $(rows '[.task]' --by=task --where='function=="spin"') == spin_stack ]]
	[[ $(rows '[.task]' --by=task --where='function=="on_tick"') == handler:tick ]]
}

@test "calls of an allocator that interleave keep their sizes" {
	record preemptive -O2 --set allocator.function=take --set allocator.size_arg=2
	rows '[.function, .blocks, .bytes]' --heap |
		diff - <(printf '%s\n' 'allocate_large 100 3200' 'allocate_small 100 800')
}

@test "the worst latency is blamed on the code that ran meanwhile" {
	record preemptive -O2
	[[ $(rows '[.interrupt, .count, .function, .task]' --interrupts) == "tick $(tail -1 reported) hog main" ]]
	[[ $(rows '[.cycles]' --interrupts) == $(rows '[.cycles]' --by=task --where='task=="handler:tick"') ]]
	mprofiler --interrupts --format=json | jq_strict --argjson hog "$(rows '[.cycles]' --by=function \
		--where='function=="hog"')" '(.rows[0].max_latency - ($hog - 1009) | fabs) < 200 and
		([.latencies[].count] | add) == .rows[0].count'
}

@test "handlers nest, switch by returning, and are left by a long jump" {
	assemble app.elf "$PROGRAMS/nested.S"
	sim -q --mprofile app.elf
	rows '[.stack, .task, .depth, .interrupted]' --stacks |
		diff - <(printf '%s\n' 'first_stack main 40 first' 'second_stack second_stack 132 second')
	rows '[.interrupt, .count]' --interrupts |
		diff - <(printf '%s\n' 'illegal_instruction 1' 'syscall 4' 'trap 4')
	[[ $(rows '[.task]' --by=task --where='function=="second"') == second_stack ]]
	[[ $(rows '[.task]' --by=task --where='function=="first" || function=="finish"') == main ]]
}

@test "a stack that overflows has less than nothing to spare" {
	assemble app.elf <<-'END'
		.org	0x100
		l.ori	r1, r0, lo(stack + 64)
		l.addi	r1, r1, -100
		l.sw	0(r1), r0
		l.nop	12
		.bss
		victim:	.space 64
		stack:	.space 64
	END
	sim -q --mprofile app.elf
	[[ $(rows '[.stack, .depth, .size, .spare]' --stacks) == 'stack 100 64 -36' ]]
}

@test "blocks count once, at the outermost allocator, also when carved from another" {
	record_data
	rows '[.function, .blocks, .freed, .bytes, .peak_bytes, .leaked_bytes, .failed]' --heap | diff - <(
		cat <<-'END'
			carve 1 1 256 256 0 0
			grow 2 2 300 200 0 1
			leak 1 0 60 60 60 0
			churn 10 10 220 40 0 0
			carve 4 4 64 16 0 0
		END
	)
	rows '[(.allocation | sub(":.*"; "")), .writes]' --by=allocation --where='kind=="write"' |
		grep -v none | sort | diff - <(printf '%s\n' 'carve 4' 'churn 10' 'leak 1')
}

@test "an address changes its owner when a block is freed, or another is carved from it" {
	record reused -O2 --timing=off --set 'allocator[0].function=cell_get' --set 'allocator[0].size=16'
	for finer in '' ,page ,addr; do
		rows '[(.allocation | sub(":.*"; "")), .writes]' --by="allocation$finer" \
			--where='kind=="write" && width==8' | sort -k 2 |
			diff - <(printf '%s\n' 'first 10' '(none) 20' 'second 30' 'inner 40')
	done
}

@test "both engines record the same calls" {
	record_data --engine=interpreter
	mv sim.mprofile interpreted
	record_data --engine=translator
	cmp sim.mprofile interpreted
}

@test "fields, registers, sections and phases have their names" {
	record_data
	rows '[.field, .reads, .writes]' --by=field --object=particles | sort | diff - <(
		cat <<-'END'
			particles[][].bytes 12 0
			particles[][].colour.green 0 12
			particles[][].mass 0 12
			particles[][].x 24 0
			particles[][].y 0 12
		END
	)
	[[ $(rows '[.section, .phase]' --by=section,phase --object=particles) == '.bss 7' ]]
	[[ $(rows '[.object, .reads]' --by=object 0x90000000 0x900000ff) == 'uart.SCR 1' ]]
	[[ $(rows '[.phase]' --by=phase --phases=churn,grow --where='function=="leak"') == churn ]]
	refuses "'churn'" mprofiler --by=phase --phases=chrun
}

@test "the example firmware's UART is named as the source of its interrupts" {
	sim -q -f "$FIRMWARE_BOARD" --mprofile "$FIRMWARE" </dev/null >/dev/null
	[[ $(rows '[.interrupt]' --interrupts | xargs) == 'tick syscall uart' ]]
	[[ $(rows 'select(.task) | [.task]' --stacks | wc -l) == 5 ]]
	mprofiler --heap --format=json | jq_strict '.totals.blocks > 0 and .stray_frees == 0'
}

@test "a stripped program gives its stacks, and what is missing is said" {
	record cooperative -O2
	or1k-elf-strip app.elf
	sim -q --mprofile app.elf >/dev/null
	rows 'select(.task != "main") | [.depth]' --stacks | diff - reported
	mprofiler --stacks | grep 'no symbols'
	mprofiler --heap | grep 'no symbols'
}

@test "interrupts need no data addresses, but stacks do" {
	record preemptive -O2 --profile
	rows '[.count, .cycles, .max_latency]' --interrupts | grep . >expected
	rows '[.count, .cycles, .max_latency]' --interrupts -f sim.profile | diff - expected
	refuses --mprofile mprofiler --stacks -f sim.profile
}

@test "an allocator without a function is refused, and a misspelt one gets the nearest" {
	record data -O2
	refuses "'function'" sim --mprofile --set allocator.role=free app.elf
	sim -q --mprofile --set allocator.function=cell_gte app.elf 2>&1 | grep "'cell_get'"
}

@test "the fixed tables can be sorted by any column" {
	MAKEFLAGS='' make -s -C "$SRCDIR/testsuite/firmware" OUT="$PWD"
	sim -q -f "$SRCDIR/testsuite/firmware/board.cfg" --mprofile firmware.or32 </dev/null
	for pair in stacks:depth heap:min_lifetime interrupts:count pages:reads; do
		mprofiler "--${pair%:*}" --sort "${pair#*:}" --format json |
			jq_strict --arg name "${pair#*:}" '[.rows[][$name]] | length > 1 and . == (sort | reverse)'
	done
	mprofiler --stacks --sort depth --top 1 | grep ^analyser_stack
	mprofiler --stacks --format json | jq_strict 'all(.rows[]; .line)'
	refuses "'depth'" mprofiler --stacks --sort dept
}
