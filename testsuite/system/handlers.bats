#!/usr/bin/env bats
# --check on ports and kernels: unknown-spr, register-clobbered and data-race.
# shellcheck disable=SC2016 # jq's variables
load ../helpers

KERNEL=$BATS_TEST_DIRNAME/handlers

# kernel SCENARIO LEVEL [FLAG...]
kernel() {
	or1k-elf-gcc "-O$2" -g -Wa,-g -w "-DSCENARIO=$1" "${@:3}" -ffreestanding -nostdlib -o kernel.elf \
		-Wl,--section-start=.vectors=0,-Ttext=0x2000,-e0x100 "$KERNEL"/{start.S,kernel.c}
}

# checked STATUS [OPTION...]: leaves the messages in $output and the findings in stats.
checked() {
	run sim -q --check --timing=off --max-cycles=2e7 --stats=stats "${@:2}" kernel.elf
	echo "$output"
	((status == $1))
}

# line_that VERB SCENARIO: the number of the line that kernel.c marks so.
line_that() {
	grep -nE "/\* (.*, )?$1( [A-Z_]+)* $2\b" "$KERNEL/kernel.c" | cut -d: -f1
}

@test "a lost update is named with its variable and both sides" {
	while read -r scenario level object writer; do
		kernel "$scenario" "$level"
		checked 122
		jq_strict --arg object "$object" --arg writer "$writer" \
			--argjson loses "$(line_that loses "$scenario")" \
			--argjson changes "$(line_that changes "$scenario")" '
			all(.findings[]; .name == "data-race") and (.findings[0] |
			(.object | startswith($object)) and
			.backtrace[0].line == $loses and .backtrace[1].function == "run_task" and
			.related[0].label == "read at" and .related[0].backtrace[0].function == "work" and
			.related[1].backtrace[0].line == $changes and
			any(.related[1].backtrace[]; .function == $writer))' stats
	done <<-'END'
		WITH_HANDLER 2 counter handle
		WITH_HANDLER 0 counter handle
		WITH_TASK s counter run_task
		BIT_FIELD 2 fields handle
		SLOWLY 0 counter run_task
		SLOWLY 2 counter run_task
		LIST 2 list handle
		ONCE 1 counter handle
	END
}

@test "a race names its tasks, is found by both engines, and changes no cycle" {
	kernel WITH_TASK 2
	checked 122 --engine=interpreter
	stepped=$output
	checked 122
	[[ $output == "$stepped" ]]
	jq_strict '.findings[0] | (.task | test("left")) != (.related[1].label | test("left"))' stats
	sim -q --timing=off --stats=plain kernel.elf
	[[ $(jq .cycles stats) == "$(jq .cycles plain)" ]]
	checked 0 --suppress=data-race:counter
	checked 122 --check=data-race --suppress=data-race:ticks
}

@test "a race that is only likely gets one note, and the run passes" {
	for scenario in NEARLY ACROSS_YIELD; do
		kernel $scenario 2
		checked 0
		[[ $(grep -c '^sim: ' <<<"$output") == 1 && $output == 'sim: note: data-race: '*counter* ]]
		[[ $output == *"kernel.c:$(line_that loses $scenario)"*"changed by"* ]]
		[[ $output == *"changed by"*"kernel.c:$(line_that changes $scenario)"* ]]
	done
}

@test "correct ways of sharing get neither a finding nor a note" {
	for scenario in MASKED MUTEX ATOMIC RING COOPERATIVE SCHEDULER_LOCK NEIGHBOURS RETRY TURNS PER_TASK; do
		for level in 0 2; do
			kernel $scenario $level
			checked 0
			[[ -z $output ]]
		done
	done
}

@test "a clobbered register is named with the handler and the interrupted code" {
	while read -r bug scenario register; do
		kernel "$scenario" 2 "-D$bug"
		checked 122 --check=register-clobbered --max-cycles=1e5
		jq_strict --arg register "$register" '.findings[0] |
			.object == $register and (.message | test("tick timer")) and
			.related[0].label == "interrupted at" and
			any(.related[0].backtrace[]; .function == "run_task")' stats
	done <<-'END'
		LOSES_FLAG SPIN SR[F]
		LOSES_MAC MAC_IN_ONE MAC
		LOSES_SP ALONE r1
		LOSES_ON_SWITCH SPIN r30
		LOSES_EARLY ALONE r29
	END
	marked=$(grep -n '/\* LOSES_EARLY' "$KERNEL/start.S")
	jq_strict --argjson line "${marked%%:*}" '.findings | length == 1 and .[0].backtrace[0].line == $line' stats
	checked 0 --suppress=register-clobbered:r29
}

@test "results of services, signals, new tasks and an unused MAC are no clobbers" {
	for scenario in SPIN SIGNAL SERVICES RESTARTED MAC_IN_ONE; do
		kernel $scenario 2
		checked 0
		[[ -z $output ]]
	done
	kernel SPIN 2 -DLOSES_MAC
	checked 0
	kernel ALONE 2 -DLOSES_ON_SWITCH
	checked 0
}

# uses_spr INSTRUCTIONS [OPTION...]: prints the objects of the findings. r4 is 1 and r5 is 100.
uses_spr() {
	assemble spr.elf <<-END
		.org 0x100
		l.ori r4, r0, 1; l.ori r5, r0, 100; l.ori r6, r0, 500
		1: $1; l.addi r6, r6, -1; l.sfnei r6, 0; l.bf 1b; l.ori r3, r0, 0
		l.nop 1
	END
	sim -q --check --stats=stats "${@:2}" spr.elf >&2 || true
	jq -r '[.findings[] | select(.name == "unknown-spr").object] | join(" ")' stats
}

@test "an SPR that the architecture or this core lacks is named, once" {
	[[ $(uses_spr 'l.mfspr r3, r0, 0x5100') == 'SPR 0x5100' ]]
	[[ $(uses_spr 'l.mtspr r4, r0, 0x4800' --set pic.enabled=1) == 'SPR 0x4801' ]]
	[[ $(uses_spr 'l.mfspr r3, r0, 0x3800' --set pcu.enabled=0) == PCCR0 ]]
	[[ $(uses_spr 'l.mfspr r3, r0, 0x3800' --set pcu.enabled=1) == '' ]]
	[[ $(uses_spr 'l.mtspr r0, r4, 0x4800' --set pic.enabled=0) == PICMR ]]
	[[ $(uses_spr 'l.mtspr r0, r4, 0x5f0') == GPR496 ]]
	[[ $(uses_spr 'l.mtspr r5, r4, 0xa00' --set dmmu.enabled=1 --set dmmu.nsets=64) == DTLBW0MR100 ]]
	[[ $(uses_spr 'l.mtspr r5, r4, 0xa00' --set dmmu.enabled=1 --set dmmu.nsets=128) == '' ]]
}

@test "an SPR that is first missed in translated code is named too" {
	local last='l.sfeqi r6, 1; l.cmov r7, r5, r0'
	[[ $(uses_spr "$last; l.mtspr r7, r4, 0xa00" --set dmmu.enabled=1 --set dmmu.nsets=64) == DTLBW0MR100 ]]
	[[ $(uses_spr 'l.sfnei r6, 1; l.bf 2f; l.nop; l.nop; l.mfspr r3, r0, 15; 2: l.nop') == 'SPR 0x000f' ]]
}

@test "asking for a unit, and turning off or invalidating one that is absent, is fine" {
	[[ $(uses_spr 'l.mfspr r3, r0, 9; l.mfspr r3, r0, 5; l.mfspr r3, r0, 20; l.mtspr r0, r5, 0x1803
		l.mtspr r5, r0, 0xd00; l.mtspr r0, r0, 0x4800' --set dc.enabled=0 --set pic.enabled=0) == '' ]]
}
