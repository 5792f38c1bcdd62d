#!/usr/bin/env bats
# --check names each planted bug with its line, and leaves correct programs alone.
# shellcheck disable=SC2016 # jq's variables
load ../helpers
load bugs
load host

setup_file() {
	prepare_bugs
}

# is_found NAME [OPTION...]. A broken guest may never end, so there is a limit.
is_found() {
	is_reported "$1" 122 --check --max-cycles=3e7 "${@:2}"
}

@test "stack overflows, into another stack and into a member of the same struct" {
	is_found stack-overflow
	is_found stack-overflow-field
}

@test "memory that was never written, copied or cleared" {
	for bug in uninitialised-heap uninitialised-stack data-not-copied bss-not-cleared; do
		is_found $bug
	done
}

@test "null pointers, writes to flash and code, and execution of data" {
	for bug in null-read null-write flash-write code-write data-executed; do
		is_found $bug
	done
}

@test "the heap, with the sites of allocation and freeing, each reported once" {
	for bug in heap-overrun use-after-free double-free; do
		is_found $bug
		[[ $(jq '.findings | length' $bug.json) == 1 ]]
	done
}

@test "stale cache lines" {
	is_found stale-data --set dma.baseaddr=0x9a000000
	is_found stale-code
	is_found cache-not-invalidated
}

@test "the UART's divisor, rate and width" {
	is_found uart-divisor
	is_found uart-baud --set uart.baud=115200
	is_found device-width
}

@test "a receive overrun, which the correct firmware avoids on the same input" {
	printf '%0400d' 0 >input
	is_found uart-overrun --set uart.channel=file:input,output
	sim -q -f "$FIRMWARE_BOARD" --check --set uart.baud=115200 "$FIRMWARE" <input
}

@test "the correct firmware gets no report, and the same text, cycles and recordings" {
	echo 'htj?' >input
	for option in --check --quiet; do
		sim -q -f "$FIRMWARE_BOARD" $option --stats=stats --mprofile="m$option" "$FIRMWARE" \
			<input >"out$option"
		jq .cycles stats >>"out$option"
		sim -q -f "$FIRMWARE_BOARD" $option --profile="p$option" "$FIRMWARE" <input
	done
	sim -q -f "$FIRMWARE_BOARD" --check --stats=stats "$FIRMWARE" <input >out
	jq .cycles stats >>out
	grep -q 'bytes free' out
	cmp out out--quiet
	cmp out--check out--quiet
	cmp m--check m--quiet
	cmp p--check p--quiet
}

@test "the workloads get no report" {
	for workload in "$WORKLOADS"/*.or32; do
		sim -q --check --timing=off "$workload"
	done
}

@test "checks are chosen and suppressed by name" {
	plant use-after-free
	command=(sim -q -f "$FIRMWARE_BOARD" use-after-free/firmware.or32)
	run -122 "${command[@]}" --check=heap </dev/null
	run -0 "${command[@]}" --check=stack,null,heap-overrun </dev/null
	run -0 "${command[@]}" --check --suppress=heap-use-after-free:run_analyser </dev/null
	run -122 "${command[@]}" --check --suppress=heap-use-after-free:run_sampler </dev/null
	refuses "heap-overrun" "${command[@]}" --check=heap-overun
}

@test "findings from the second thread keep their cycles, and their places among other text" {
	assemble app.elf <<-'END'
		.macro work
		l.movhi r4, 1
		1: .fill 14, 4, 0x15000000
		l.sfnei r4, 0
		l.bf 1b
		l.addi r4, r4, -1
		.endm
		.org 0x100
		l.movhi r5, 0
		work
		l.lwz r3, 4(r5)
		work
		l.ori r3, r0, 1
		l.nop 2
		work
		l.lwz r3, 8(r5)
		work
		l.mfspr r3, r0, 0x7fff
		l.nop 12
	END
	run -122 sim -q --timing=off --check --stats=stats app.elf
	[[ $output == *'address 0x00000004'*'report(0x00000001)'*'address 0x00000008'*unknown-spr* ]]
	# Each loop takes a little over a slice of 2^20 cycles, and a finding has the time of its slice's end.
	jq_strict '[.findings[:2][].cycle / 1048576] == [2, 4]' stats
}

@test "the console stops at a finding, and going back and forth makes no other" {
	plant use-after-free
	printf '%s\n' continue "print \$ppc" 'reverse-stepi 20000' continue quit |
		sim -q -i -f "$FIRMWARE_BOARD" --set uart.channel=file:/dev/null,uart --check \
			--stats=stats use-after-free/firmware.or32 >out 2>&1 || true
	cat out
	[[ $(jq '.findings | length' stats) == 1 ]]
	grep -q "= $(($(jq -r '.findings[0].backtrace[0].pc' stats)))$" out
	grep -q checksum uart
}

# other MISTAKE LEVEL: a firmware that shares no code or name with the example.
other() {
	local folder=$SRCDIR/testsuite/guests/checks
	or1k-elf-gcc "-O$2" -g -w "-DMISTAKE=$1" -ffreestanding -nostdlib -o other.elf \
		-Wl,--section-start=.vectors=0,-Ttext=0x2000,-e0x100 "$folder"/{start.S,kernel.c}
	named=(--set allocator.function=grab --set 'allocator[1].function=drop'
		--set 'allocator[1].role=free')
}

@test "another kernel and allocator: no report, with padding copied and bit fields set" {
	for level in 0 s 2; do
		other NONE $level
		sim -q --check "${named[@]}" other.elf
	done
}

@test "another kernel and allocator: each mistake by its behaviour" {
	while read -r mistake level name; do
		other "$mistake" "$level"
		run -122 sim -q --check --max-cycles=1e6 --stats=stats "${named[@]}" other.elf
		echo "$mistake: $output"
		line=$(grep -n "/\*.* $mistake .*\*/" "$SRCDIR/testsuite/guests/checks/kernel.c")
		jq_strict --arg name "$name" --argjson line "${line%%:*}" \
			'.findings[0] | .name == $name and any(.backtrace[]; .line == $line)' stats
	done <<-'END'
		IN_STRUCT 2 stack-overflow
		IN_POOL 0 stack-overflow
		ON_HEAP s stack-overflow
		OVERRUN 2 heap-overrun
		UNDERRUN 2 heap-overrun
		STALE 0 heap-use-after-free
		TWICE s heap-double-free
		INSIDE 2 heap-invalid-free
		UNSET 2 uninitialised
		COPIED 0 uninitialised
	END
}

@test "kernels that paint their stacks and switch in other ways get no report" {
	folder=$SRCDIR/testsuite/guests/objects
	for kernel in cooperative preemptive; do
		or1k-elf-gcc -O2 -g -w -ffreestanding -nostdlib -o kernel.elf \
			-Wl,--section-start=.vectors=0,-Ttext=0x2000,-e0x100 "$folder"/{start.S,$kernel.c}
		sim -q --check --suppress=bss-not-cleared kernel.elf
	done
}

@test "both engines make the same report" {
	other STALE 2
	run -122 sim -q --check --engine=interpreter "${named[@]}" other.elf
	interpreted=$output
	run -122 sim -q --check "${named[@]}" other.elf
	[[ $output == "$interpreted" ]]
}

@test "an allocator is suggested when its variables are reached through a section anchor" {
	cat >pool.c <<-'END'
		static volatile int first;
		static char pool[256], *spare;
		static unsigned used;
		__attribute__((noipa)) void *take(unsigned size) { return spare ?: pool + (used += size + 16); }
		__attribute__((noipa)) void give(void *block) { spare = block; used += first; }
		int main(void) { volatile char *block = take(8); give((void *)block); *block = 1; return 0; }
	END
	assemble pool.elf - pool.c -O2 -g -fsection-anchors -fno-reorder-functions <<-'END'
		.org 0x100
		l.jal main
		l.movhi r1, 0x10
		l.ori r3, r11, 0
		l.nop 1
	END
	run -0 sim -q --check --suppress=bss-not-cleared pool.elf
	[[ $output == *'function = "take" end section allocator function = "give" role = free end' ]]
}

@test "a block from before a snapshot is not taken for the margin of a new one" {
	cat >main.c <<-'END'
		static char pool[256] __attribute__((aligned(4)));
		static unsigned used;
		int calls;
		__attribute__((noipa)) void *grab(unsigned size) { return pool + (used += size) - size; }
		int main(void)
		{
			volatile int *early = grab(16);
			for (volatile int i = 0; i < 1000; i++)
				continue;
			volatile int *late = grab(16);
			late[0] = early[3] = 1;
			late[PAST] = 2;
			return 0;
		}
	END
	for past in 3 4; do
		assemble $past.elf "$SRCDIR/testsuite/guests/checks/start.S" main.c -O1 -g -DPAST=$past \
			-Wl,--section-start=.vectors=0,-Ttext=0x2000
	done
	run -122 sim -q --check --set allocator.function=grab 4.elf
	run -123 sim -q --set allocator.function=grab --max-cycles=6000 --save=midway 3.elf
	sim -q --check --set allocator.function=grab --restore=midway 3.elf
}

@test "the first function on a stack has a new frame too, though start-up has cleared it" {
	cat >main.c <<-'END'
		char stack[512] __attribute__((aligned(4)));
		__attribute__((noipa)) static void prepare(volatile int *local) { if (WRITES) *local = 0; }
		int main(void) { volatile int local; prepare(&local); return local ? 1 : 0; }
	END
	cat >start.S <<-'END'
		.org 0x100
		l.ori r1, r0, lo(stack + 512)
		l.ori r3, r0, lo(stack + 512)
		1: l.addi r3, r3, -4
		l.sfnei r3, lo(stack)
		l.bf 1b
		l.sw 0(r3), r0
		l.jal main
		l.nop
		l.ori r3, r11, 0
		l.nop 1
	END
	for level in -O0 -O2; do
		assemble right.elf start.S main.c $level -g -fno-reorder-functions -DWRITES=1
		sim -q --check right.elf
		assemble wrong.elf start.S main.c $level -g -fno-reorder-functions -DWRITES=0
		run -122 sim -q --check wrong.elf
		[[ $output == *'uninitialised: '*' in main at main.c:3'* ]]
	done
}

@test "a device tree and an initrd count as written, and what follows them does not" {
	need_library fdt
	printf abcd >initrd
	for offset in 0 -0x2000 -0x1ffc; do
		assemble "app$offset.elf" <<-END
			.org 0x100
			l.lwz r4, $offset(r3)
			l.sfeqi r4, 0
			l.bf 1f
			l.ori r3, r0, 0
			1: l.nop 1
		END
	done
	sim -q --check --initrd=initrd app0.elf
	sim -q --check --initrd=initrd app-0x2000.elf
	run -122 sim -q --check --initrd=initrd app-0x1ffc.elf
}
