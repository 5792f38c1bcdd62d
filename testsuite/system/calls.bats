#!/usr/bin/env bats
# profiler's reports and exports, on programs whose calls and coverage are known.
# shellcheck disable=SC2016 # jq's variables
load ../helpers

DATA=$BATS_TEST_DIRNAME/calls
TRANSFERS=$BATS_TEST_DIRNAME/recording/calls.S

# record_known OPTIMISATION: builds and records a copy of known.c.
record_known() {
	cp "$DATA/known.c" .
	assemble known.elf "$DATA/start.S" known.c -g "$1" -fno-reorder-functions \
		-fno-optimize-sibling-calls
	sim -q --profile --stats=stats.json known.elf
}

record_transfers() {
	assemble calls.elf "$TRANSFERS" "$@"
	sim -q --timing=off --profile --stats=stats.json --max-cycles=100000 calls.elf
}

# rows JQ-TEXT OPTION...: one line for each row of a report, sorted.
rows() {
	profiler --format json "${@:2}" | jq -r ".rows[] | \"$1\"" | LC_ALL=C sort
}

are() {
	diff - <(printf '%s\n' "$@")
}

line_of() {
	grep -n "/\* $1 \*/" known.c | cut -d: -f1
}

@test "--graph: tail calls, indirect calls, longjmp and mutual recursion" {
	record_transfers
	rows '\(.function) \(.relation) \(.other) \(.calls) \(.inclusive_cycles)' --graph >graph
	grep -E '^(even|catcher|tail_middle|indirect|recurse) ' graph | are \
		'catcher callee setjmp 1 3' 'catcher callee thrower 1 5' 'catcher caller main 1 22' \
		'catcher self null 1 22' \
		'even callee odd 2 26' 'even caller main 1 37' 'even caller odd 1 0' \
		'even self null 2 37' \
		'indirect caller main 1 2' 'indirect self null 1 2' \
		'recurse callee recurse 3 0' 'recurse caller main 1 38' 'recurse caller recurse 3 0' \
		'recurse self null 4 38' \
		'tail_middle callee tail_end 1 2' 'tail_middle caller tail_caller 1 5' \
		'tail_middle self null 1 5'
	profiler --graph --function odd | tail -n +3 | are \
		'calls  cycles  inclusive     %  function' \
		'    2                 26  15.2      < even' \
		'    2      15         26  15.2  odd' \
		'    1                  0   0.0      > even'
}

@test "--contexts: by callers and by level of recursion" {
	record_transfers
	rows '\(.context) \(.calls) \(.cycles) \(.inclusive_cycles)' --contexts --depth 1 \
		--recursion 3 | grep -E 'recurse|even' | are \
		'even;odd 1 11 26' "even;odd'2 1 4 4" 'main;even 1 11 37' 'main;recurse 1 11 38' \
		"main;recurse'2 1 11 27" "main;recurse'3 2 16 16" "odd;even'2 1 11 15"
	record_known -O0
	rows '\(.context) \(.calls)' --contexts --function leaf |
		are 'main;loop;leaf 3' 'main;pick;leaf 1'
}

@test "an l.jal over a word is a call only if another function starts there" {
	assemble app.elf <<-'END'
		.org 0x100
		start:	l.movhi r1, 1
			l.jal 1f
			l.nop
			.word 0
		1:	l.lwz r3, 0(r9)
			l.jal leaf
			l.nop
			l.nop 1
		leaf:	l.jr r9
			l.nop
	END
	sim -q --profile app.elf
	rows '\(.function) \(.calls)' | are 'leaf 1' 'start 1'
	[[ $(mprofiler -f sim.profile --by context --format json | jq -r '.rows[].context' | sort | xargs) == \
		'start start;leaf' ]]
}

@test "tasks that run the same code are told apart by their stacks" {
	assemble twins.elf "$DATA/twins.S"
	sim -q --timing=off --mprofile twins.elf
	rows '\(.context) \(.calls)' --contexts --function work |
		are 'heavy;worker;work 25' 'light;worker;work 5'
}

@test "an interrupt within a task switch leaves each task its own callers" {
	assemble app.elf "$DATA/preempted.S"
	sim -q --timing=off --mprofile app.elf
	profiler --export folded >stacks
	cat stacks
	# Only the switch that starts the second task has no caller yet.
	awk '$1 == "yield" && $2 > 8 { exit 1 }' stacks
	rows '\(.context) \(.calls)' --contexts --function yield | grep -x 'first;yield 2001'
}

@test "every report adds up to --stats in every metric, and nothing exceeds the run" {
	sim -q --mprofile --stats=stats.json "$WORKLOADS/queens.or32"
	for metric in cycles instructions writes imisses hazard; do
		total=$(jq "(. + .causes).$metric" stats.json)
		((total > 0))
		for report in --top=1000 --graph --contexts --blocks; do
			profiler $report --metric $metric --format json | jq_strict --arg m $metric \
				--argjson total "$total" '.rows |
				(map(select((.relation // "self") == "self")[$m]) | add) == $total and
				all(.["inclusive_" + $m] <= $total)'
		done
		profiler --export folded --metric $metric |
			awk -v total="$total" '{ sum += $NF } END { exit sum != total }'
	done
}

@test "profiler has every metric of mprofiler, under either spelling of the option" {
	sim -q --mprofile --profile "$WORKLOADS/queens.or32"
	mprofiler --by function --format json >engine.json
	profiler -f sim.profile --top 0 --format json | jq_strict --slurpfile engine engine.json \
		'.totals | del(.instructions) == $engine[0].totals'
	for report in --top=0 --graph --contexts --blocks; do
		profiler $report --metrics bytes --format json |
			jq '[.rows[] | select((.relation // "self") == "self").bytes] | add' |
			are "$(jq .totals.bytes engine.json)"
	done
	mprofiler --by cpu --metric instructions --format csv |
		are cpu,fetches "0,$(jq .totals.fetches engine.json)"
	refuses "one metric at a time" profiler --metrics cycles,bytes
	refuses "--contexts takes no value" profiler --contexts=3
}

@test "an inlined function has its share of its caller, or rows of its own" {
	record_known -O2
	rows '\(.relation) \(.other) \(.writes)' --graph --metric writes --function loop |
		grep -x 'inlined note (inlined) 10'
	profiler --export folded --inlines --metric writes | grep -x 'reset;main;loop;note (inlined) 10'
	profiler --export folded --metric writes | grep -c inlined | are 0
	rows '\(.calls)' --function fib | are 177
	rows '\(.row) \(.line) \(.writes)' --annotate note --metric writes |
		grep -x "line $(line_of inlined) 10"
}

@test "--blocks splits at targets and counts branches, whatever interrupts do" {
	record_transfers
	columns='\(.block) \(.length) \(.executions) \(.taken) \(.not_taken)'
	rows "$columns" --blocks --function recurse | are \
		'recurse+0x0 3 4 1 3' 'recurse+0x1c 2 3 null null' 'recurse+0x24 2 4 null null' \
		'recurse+0xc 4 3 null null'
	rows "$columns" --blocks | grep -v ^reset >quiet
	for period in 5 7 11; do
		record_transfers -DTICK=$period
		rows "$columns" --blocks | grep -Ev '^(reset|tick)' | diff quiet -
	done
}

@test "code that was copied or replaced is known by its words" {
	assemble copied.elf "$DATA/copied.S"
	sim -q --timing=off --profile copied.elf
	rows '\(.function) \(.calls) \(.cycles)' |
		are '0x00008000 1 5' 'copy 3 177' 'once 1 3' 'reset 1 17' 'twice 2 30'
	rows '\(.address) \(.image) \(.offset) \(.executions) \(.taken)' --blocks | grep ^0x00008 | are \
		'0x00008000 copied.elf 0x0000016c 1 null' '0x00008000 copied.elf 0x00000178 2 null' \
		'0x00008000 null null 1 null' '0x00008004 copied.elf 0x0000017c 6 4' \
		'0x00008014 copied.elf 0x0000018c 2 null'
}

@test "code whose page is unmapped, and mapped to other code, keeps each image's name" {
	for name in first second; do
		assemble "$name.elf" - -Wl,-Ttext=0x10000 <<-EOF
			${name}_main: l.addi r11, r11, ${#name}; l.jr r9; l.nop
		EOF
		or1k-elf-objcopy -O binary "$name.elf" "$name.bin"
	done
	assemble mapper.elf - -Wl,--section-start=.payloads=0x4000 <<-'EOF'
		#define SET(spr, value) l.ori r3, r0, value; l.mtspr r0, r3, spr
		.org 0x100
		reset: SET(0x1200, 1); SET(0x1280, 0xc0); l.movhi r20, 1; l.ori r21, r20, 1
		l.mtspr r0, r21, 0x1208; SET(0x1288, 0x40c0); SET(17, 0x8041)
		l.jalr r20; l.nop
		l.mtspr r0, r0, 0x1208
		l.jalr r20; l.nop
		l.jalr r20; l.nop
		l.ori r3, r0, 0; l.nop 1
		.org 0xa00
		refill: l.mtspr r0, r21, 0x1208; SET(0x1288, 0x60c0); l.rfe
		.section .payloads, "a"
		.incbin "first.bin"
		.org 0x2000
		.incbin "second.bin"
	EOF
	sim -q --timing=off --profile --stats=stats.json mapper.elf
	[[ $(jq .itlbmisses stats.json) == 1 ]]
	rows '\(.image) \(.block) \(.executions)' --blocks --image first.elf --image second.elf |
		grep _main | are 'first.elf first_main+0x0 1' 'second.elf second_main+0x0 2'
	rows '\(.function) \(.calls)' --image first.elf --image second.elf |
		grep -E 'second|refill' | are 'refill 1' 'second_main 2'
}

@test "overlays of one image keep their own names" {
	cat >link.ld <<-EOF
		SECTIONS { .text 0 : { *(.text) }
			OVERLAY 0x8000 : AT (0x4000) { .a { *(.a) } .b { *(.b) } } }
	EOF
	assemble overlays.elf - -Tlink.ld <<-EOF
		#define RUN(part) l.jal copy; l.ori r3, r0, lo(__load_start_##part); l.jalr r20; l.nop
		.org 0x100
		reset: l.ori r20, r0, 0x8000; RUN(a); RUN(b); l.ori r3, r0, 0; l.nop 1
		copy: .irp at, 0, 4, 8, 12
		l.lwz r5, \\at(r3); l.sw \\at(r20), r5
		.endr
		l.jr r9; l.nop
		.section .a, "ax"
		alpha: l.ori r11, r0, 1; l.jr r9; l.nop
		.section .b, "ax"
		beta: l.ori r11, r0, 2; l.ori r12, r0, 2; l.jr r9; l.nop
	EOF
	sim -q --timing=off --profile overlays.elf
	rows '\(.function) \(.cycles)' | grep -E 'alpha|beta' | are 'alpha 3' 'beta 4'
}

@test "further images give their symbols, also where they share addresses" {
	for payload in first:1:0x8000 second:2:0; do
		IFS=: read -r name count address <<<"$payload"
		assemble "$name.elf" - -Wl,-Ttext="$address" <<-EOF
			${name}_main: .rept $count
			l.addi r11, r11, $count
			.endr
			l.jr r9; l.nop
		EOF
		or1k-elf-objcopy -O binary "$name.elf" "$name.bin"
	done
	assemble loader.elf "$DATA/loader.S"
	sim -q --timing=off --profile loader.elf
	rows '\(.function) \(.cycles)' | grep '^0x' | are '0x00008000 7'
	for second in second.elf@0x8000 second.elf; do
		rows '\(.function) \(.calls) \(.cycles)' --image first.elf --image $second |
			grep -v ^load | are 'first_main 1 3' 'second_main 1 4'
	done
	refuses "no offset" profiler --image first.elf@x
	refuses "absent.elf" profiler --image absent.elf
}

@test "--annotate shows source and instructions, and does without the source" {
	record_known -O0
	profiler --annotate loop >listing
	grep -E " 3 +$(($(line_of 'three of ten') + 1)) +action\(i\);" listing
	grep -E ' 3 +\| [0-9a-f]{8}  l.jalr r' listing
	profiler --annotate unused | grep -E " 0 +$(line_of unused) +sink = -1"
	mkdir moved && mv known.c moved
	profiler --annotate loop --source moved | diff listing -
	profiler --annotate loop 2>warnings | grep l.jalr
	grep 'cannot read.*known.c' warnings
	refuses "'loop'" profiler --annotate lop
	refuses "unused never ran" profiler --graph --function unused
}

@test "--compare matches functions by name across a rebuild" {
	record_known -O0
	before=$(rows '\(.cycles)' --function fib)
	mv sim.profile old
	record_known -O2
	after=$(rows '\(.cycles)' --function fib)
	profiler --compare old --format json | jq_strict --argjson a "$before" --argjson b "$after" \
		'.rows[0] | .function == "fib" and ([$a, $b, $b - $a] - [.[]]) == []'
}

@test "callgrind_annotate shows the same self and inclusive cycles" {
	record_known -O2
	profiler --export callgrind -o out
	for pair in no:cycles yes:inclusive_cycles; do
		callgrind_annotate --inclusive="${pair%:*}" --threshold=100 --auto=no --show=cycles \
			--show-percs=no out 2>warnings >shown
		[[ ! -s warnings ]]
		sed -nE 's/^ *([0-9,]+) .*:([a-z]+)( .*)?$/\2 \1/p' shown | tr -d , |
			LC_ALL=C sort | diff <(rows "\\(.function) \\(.${pair#*:})") -
	done
	callgrind_annotate --tree=caller --auto=no out | grep -F 'known.c:fib (176x)'
}

@test "lcov has lines, functions and branches, also those that never ran" {
	record_known -O0
	profiler --export lcov -o out
	for record in "DA:$(line_of leaf),4" "DA:$(line_of unused),0" "DA:$(line_of never),0" \
		"DA:$(line_of 'ten times'),11" "DA:$(line_of inlined),10" FNDA:177,fib FNDA:0,unused \
		"BRDA:$(line_of 'three of ten'),0,0,7" "BRDA:$(line_of 'three of ten'),0,1,3"; do
		grep -x "$record" out
	done
	genhtml --branch-coverage -o html out | tee summary
	grep -E 'functions.*\(5 of 6 functions\)' summary
	rows '\(.function) \(.ran)' --coverage | grep false | are 'unused false'
}

@test "the timeline has a track for each task and handler, and a bound" {
	record_transfers -DTICK=50
	profiler --export perfetto -o out
	jq_strict --slurpfile stats stats.json '.traceEvents |
		map(select(.name == "thread_name").args.name) == ["processor", "reset", "tick", "system_call"]
		and (map(select(.ph == "X" and .tid == 1).args.cycles) | add) == $stats[0].cycles
		and (map(select(.name == "recurse")) | length == 4 and
			.[0].ts < .[3].ts and .[3].ts + .[3].dur < .[0].ts + .[0].dur)' out
	assemble busy.elf <<-EOF
		.org 0x100
		busy: l.jal short; l.nop; l.j busy; l.nop
		short: l.jr r9; l.nop
	EOF
	run -123 sim -q --timing=off --profile --suppress=endless --max-instructions=900000 busy.elf
	profiler --export perfetto -o out 2>&1 | grep 'leaves out'
	[[ $(grep -c '"short"' out) == 99999 && $(grep -c '"busy"' out) == 3 ]]
}

@test "hostile and long names stay whole in every export" {
	record_known -O0
	long=$(printf 'x%.0s' {1..70000})
	or1k-elf-objcopy --redefine-sym $'leaf=(1) a;b,"c"\n<d>' --redefine-sym "fib=$long" known.elf
	sim -q --profile known.elf
	profiler --export folded | grep -F 'reset;main;loop;(1) a?b,"c"?<d> '
	profiler --export callgrind -o out
	callgrind_annotate --auto=no --threshold=100 out | grep -F ':(1) a;b,"c"?<d> ['
	profiler --export lcov | grep -Fx 'FNDA:4,(1) a;b?"c"?<d>'
	profiler --export perfetto | jq_strict 'any(.traceEvents[]; .name == "(1) a;b,\"c\"\n<d>")'
	rows '\(.function | length) \(.calls)' --graph | grep -x '70000 177'
	sim -q --enable-profile known.elf
	profiler | grep -F "| $long|" | cut -d'|' -f4 | grep -w 177
}

@test "a failed export leaves the old file, and options that do not fit are refused" {
	record_transfers
	echo good >out
	refuses "no source lines" profiler --export lcov -o out
	refuses "absent" profiler -f absent --export folded -o out
	[[ $(<out) == good && $(find . -name '.?*') == "" ]]
	refuses "No space left" profiler --export callgrind -o /dev/full
	refuses "is an input" profiler --export folded -o sim.profile
	refuses "one at a time" profiler --graph --blocks
	refuses "--depth does not apply" profiler --graph --depth 3
	refuses "'dmisses'" profiler --metric dmisess
}

@test "or1ksim's call log, and its table" {
	assemble log.elf <<-EOF
		.org 0x100
		l.jal leaf; l.ori r4, r0, lo(leaf + 4)
		l.jalr r4; l.ori r3, r0, 0
		l.nop 1
		leaf: l.nop; l.jr r9; l.nop
	EOF
	sim -q --timing=off --enable-profile log.elf
	are '+00000000 FFFFFFFF FFFFFFFF [outside_functions]' '+00000000 00000108 00000114 leaf' \
		'-00000003 00000108' '+00000005 00000110 00000118 @00000118' '-00000007 00000110' \
		'-0000000A FFFFFFFF' <sim.profile
	printf '%s\n' '+00000000 FFFFFFFF FFFFFFFF [outside_functions]' \
		'+0000000E 0000012c 00000144 leaf' '-00000010 00000150' '-00000012 0000012c' \
		'-00000019 FFFFFFFF' >log
	rule=$(printf -- '-%.0s' {1..75})
	profiler -g log 2>warnings | are "$rule" \
		'|function name            |addr    |# calls |avg cycles  |total cyles     |' \
		'|-------------------------+--------+--------+------------+----------------|' \
		'| [outside_functions]     |FFFFFFFF|       1|        21.0|         21, 84%|' \
		'| leaf                    |00000144|       1|         4.0|          4, 16%|' \
		"$rule" 'Total 2 functions, 25 cycles.' 'Total function calls 2/2 (max depth 2).'
	are 'WARNING: Cannot find return call for (00000150), ignoring.' <warnings
	profiler -cq -g - <log 2>&1 | sed -n '1p;5p' | are 'CUMULATIVE TIMES' \
		'| [outside_functions]     |FFFFFFFF|       1|        25.0|         25,100%|'
	refuses "call log" profiler -g log --graph
	sed -i '2s/12c/xyz/' log
	refuses "line 2" profiler -g log
}

@test "the call log has each call once under interrupts, and recursion counts once" {
	assemble calls.elf "$TRANSFERS"
	sim -q --timing=off --enable-profile calls.elf
	profiler -cq | grep -E '^\| recurse +\|[0-9A-F]+\| +4\| +9.5\| +38,'
	cut -d' ' -f2- sim.profile >quiet
	assemble calls.elf "$TRANSFERS" -DTICK=5
	sim -q --timing=off --set sim.profile=1 --max-cycles=100000 calls.elf
	cut -d' ' -f2- sim.profile | diff quiet -
}

# What genhtml checks from version 2.2 on. A function has the lines up to the next one's.
lcov_contradictions() {
	awk -F '[:,]' '
		/^SF:/ { file = $2; delete hits; delete outcomes; delete start; delete called }
		/^FN:/ { if ($3 in start) print file, $3, "twice"; start[$3] = $2 }
		/^FNDA:/ { called[start[$3]] += $2 }
		/^BRDA:/ { outcomes[$2] += $NF }
		/^DA:/ {
			if ($2 in called) { open = $2; ran[file, open] = 0; expected[file, open] = called[$2] > 0 }
			if ($3 && open) ran[file, open] = 1
			if ($2 in outcomes && !outcomes[$2] != !$3) print file, $2, "branches"
		}
		/^end_of_record/ { open = 0 }
		END { for (at in ran) if (ran[at] != expected[at]) print at, "function" }' "$1"
}

@test "lcov's lines, branches and functions agree in optimised code" {
	sim -q -f "$FIRMWARE_BOARD" --profile "$FIRMWARE" </dev/null >/dev/null
	profiler --export lcov -o firmware.info
	(($(grep -c '^BRDA:' firmware.info) > 100))
	cat >inlined.c <<-'END'
		volatile int sink;
		void only_inlined(int x) {
			sink = x;
		}
		void unused(void) {
			sink = 2;
		}
		static inline void helper(void) {
			sink = 3;
		}
		int main(void) {
			only_inlined(1);
			helper();
			return 0;
		}
	END
	assemble inlined.elf "$DATA/start.S" inlined.c -g -O2 -fno-reorder-functions -fno-toplevel-reorder
	sim -q --profile inlined.elf
	profiler --export lcov -o inlined.info
	grep ^FNDA inlined.info | are FNDA:1,only_inlined FNDA:0,unused 'FNDA:1,helper (inlined)' FNDA:1,main
	[[ $(lcov_contradictions firmware.info; lcov_contradictions inlined.info) == '' ]]
}
