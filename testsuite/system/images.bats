#!/usr/bin/env bats
# Which file gives an address its name: overlays, and the unstripped copy of a stripped program.
# shellcheck disable=SC2016,SC2154 # jq's variables; run sets stderr
load ../helpers
load console

DATA=$BATS_TEST_DIRNAME/images

# build OUT GCC-ARGUMENT...
build() {
	or1k-elf-gcc -O1 -g -nostdlib -Wl,--no-warn-rwx-segments -o "$1" \
		"$BATS_TEST_DIRNAME/console/start.S" "${@:2}" -lgcc
}

# build_counter OUT ROUNDS GCC-ARGUMENT...
build_counter() {
	cat >counter.c <<-END
		volatile struct { int runs, sum; } tally;
		__attribute__((noipa)) void work(void) { for (int i = 0; i < $2; i++) tally.sum += i; }
		int main(void) { work(); work(); return 0; }
	END
	build "$1" -Wl,--section-start=.vectors=0,-Ttext=0x2000 counter.c "${@:3}"
}

# rows PROGRAM JQ-TEXT OPTION...: a report's rows, sorted, on one line.
rows() {
	"$1" --format json --top 0 "${@:3}" | jq -r ".rows[] | \"$2\"" | LC_ALL=C sort | xargs
}

@test "a stripped program gets all its names from the unstripped or the debugging file" {
	for id in none sha1; do
		build_counter full 9 -Wl,--build-id=$id
		or1k-elf-objcopy --only-keep-debug full symbols
		or1k-elf-objcopy --strip-all full app
		sim -q --mprofile full
		rows mprofiler '\(.function) \(.line) \(.field) \(.writes)' --by function,line,field >wanted
		grep 'work counter.c:2 tally.sum 18' wanted
		sim -q --mprofile app
		for image in full symbols; do
			rows mprofiler '\(.function) \(.line) \(.field) \(.writes)' --by function,line,field \
				--image $image 2>&1 | diff wanted -
			[[ $(rows profiler '\(.calls)' --function work --image $image 2>&1) == 2 ]]
			run -122 profiler --budget cycles:work=1 --image $image
			[[ $(rows mprofiler '\(.function)' --stacks --image $image 2>&1) == main ]]
		done
	done
}

@test "a stripped program's functions are addresses in both programs, and its heap is unknown" {
	echo 'void *malloc(__SIZE_TYPE__ size) { return (void *)size; }' >malloc.c
	build_counter full 9 malloc.c
	or1k-elf-objcopy --strip-all full app
	sim -q --mprofile app
	work=0x$(or1k-elf-nm full | awk '$3 == "work" { print $1 }')
	[[ $(rows mprofiler '\(.function) \(.writes)' --by function --where "function == \"$work\"") == "$work 18" ]]
	[[ $(rows mprofiler '\(.function) \(.cycles)' --by function) == "$(rows profiler '\(.function) \(.cycles)')" ]]
	mprofiler --heap --image full | grep 'no calls of allocators were recorded: .*--add-gnu-debuglink'
}

@test "beside named code, unnamed functions are addresses too, with their callers" {
	build_counter full 9
	or1k-elf-objcopy --strip-debug --strip-symbol=work full app
	sim -q --mprofile app
	work=0x$(or1k-elf-nm full | awk '$3 == "work" { print $1 }')
	[[ $(rows mprofiler '\(.function) \(.writes)' --by function --where "function == \"$work\"") == "$work 18" ]]
	[[ $(rows mprofiler '\(.function) \(.cycles)' --by function) == "$(rows profiler '\(.function) \(.cycles)')" ]]
	rows mprofiler '\(.context)' --by context | grep "main;$work$"
}

@test "another build's file gives a stripped program no names, and the cause is told" {
	for id in none:'sections differ' sha1:'build id differs'; do
		build_counter full 9 -Wl,--build-id="${id%:*}"
		build_counter later 10 -Wl,--build-id="${id%:*}"
		or1k-elf-objcopy --strip-all full app
		sim -q --mprofile app
		run --separate-stderr mprofiler --by function,object --image later
		[[ $stderr == *"later is not the app that ran: its ${id#*:}"* ]]
		[[ $output != *work* && $output != *tally* ]]
	done
	or1k-elf-objcopy --only-keep-debug later symbols
	run --separate-stderr profiler --image symbols
	[[ $stderr == *'symbols has no code, and is the debugging file of neither'* && $output != *work* ]]
}

@test "a raw binary's variables get their names from --image" {
	build_counter full 9
	or1k-elf-objcopy -O binary full app.bin
	sim -q --mprofile app.bin
	[[ $(rows mprofiler '\(.image) \(.field) \(.writes)' --by image,field --image full \
		--where 'function == work && kind == write') == 'full tally.sum 18' ]]
}

build_overlays() {
	build app -T "$DATA/overlays.ld" "$DATA"/{manager,one,two}.c
}

@test "each overlay has its own calls and instructions, even in blocks that both have" {
	build_overlays
	sim -q --mprofile app
	[[ $(rows profiler '\(.function)=\(.calls)') == *'first=3 main=1 note=18 second=6'* ]]
	# Each runs straight through, so it fetches all its words at every call.
	size=$((0x$(or1k-elf-nm -S app | awk '$4 == "first" { print $2 }') / 4))
	[[ $(rows mprofiler '\(.function) \(.section) \(.object) \(.fetches)' --by function,section,object \
		--where 'kind == fetch && addr >= 0x40000') == \
		"first .one first $((3 * size)) second .two second $((6 * size))" ]]
	[[ $(rows mprofiler '\(.function):\(.line | split(":")[0])' --by function,line --where 'pc >= 0x40000' |
		xargs -n1 | uniq | xargs) == 'first:one.c second:two.c' ]]
	[[ $(rows profiler '\(.context)=\(.calls)' --contexts --depth 9 --function second) == \
		'_start;main;first;note;second=1 _start;main;second=5' ]]
}

@test "an overlay's variables are its own, and what loads it is not credited to either" {
	build_overlays
	sim -q --mprofile app
	[[ $(rows mprofiler '\(.object) \(.reads)' --by object --where 'kind == read && section != ".bss" &&
		addr >> 12 == 0x40') == 'one_step 3 two_step 6' ]]
	[[ $(rows mprofiler '\(.section)' --by section --where 'kind == write && addr >> 12 == 0x40') == '.one|.two' ]]
}

@test "an overlay's function starts only its own phase, and is named at a stack's peak" {
	build_overlays
	sim -q --mprofile app
	[[ $(rows mprofiler '\(.phase):\(.fetches)' --by phase --phases second --where 'function == first') == \
		'(start):'*' second:'* ]]
	sed 's/^\tout += /\tvolatile int deep[99]; deep[0] = /' "$DATA/two.c" >two.c
	build app -T "$DATA/overlays.ld" "$DATA"/{manager,one}.c two.c
	sim -q --mprofile app
	[[ $(rows mprofiler '\(.function) \(.line)' --stacks) == 'second two.c:'* ]]
}

@test "the console stops in, names and lists the overlay that is in memory" {
	build_overlays
	commands app 'break second' 'break one.c:10' 'disassemble second' continue backtrace 'delete 2' \
		continue backtrace 'print out' 'print two_step' 'info symbol 0x40000' next 'list first'
	says 'Breakpoint 1 at 0x400.*: second.* \(two.c:9\)' 'Breakpoint 2 at 0x400.*: first.* \(one.c:10\)' \
		'second is in an overlay that is not in memory' '^#0 .* in first \(\) at one.c:10' \
		'^#0 .* in second \(\) at two.c:9' '^#1 .* in main' '= 8$' '= 1$' '^10.*100 \+ two_step' \
		'^10.*3 \+ one_step'
}

@test "--check names the overlay that made each mistake" {
	for name in one two; do
		sed 's/^\tout += /&*(volatile int *)(out \& 0) + /' "$DATA/$name.c" >$name.c
	done
	build app -fno-delete-null-pointer-checks -T "$DATA/overlays.ld" "$DATA/manager.c" one.c two.c
	run -122 sim -q --check --max-cycles=1e6 --stats=stats.json app
	echo "$output"
	[[ $(jq -r '[.findings[] | select(.name == "null-pointer").backtrace[0] | "\(.function)@\(.file)"] | unique | join(" ")' stats.json) == \
		'first@one.c second@two.c' ]]
}

@test "--check names an overlay that its callee replaces, in a program with many symbols" {
	cat >manager.c <<-'END'
		volatile int out;
		void first(void);
		extern int __load_start_one[], __load_start_two[];
		static inline void bring(const int *from) { for (int i = 0; i < 32; i++) ((volatile int *)0x40000)[i] = from[i]; }
		void note(void) {}
		void swap(void) { bring(__load_start_two); asm volatile("l.ori r3, r0, 0; l.nop 1"); }
		int main(void) { bring(__load_start_one); first(); }
	END
	seq -f 'char v%g;' 5000 >many.c
	for callee in swap '(*(void (*volatile[])(void)){ swap })'; do
		sed "s/^void note/void swap(void), note/; s/^\tnote();/\t*(volatile int *)(out \& 0); $callee();/" \
			"$DATA/one.c" >one.c
		build app -fno-delete-null-pointer-checks -T "$DATA/overlays.ld" manager.c many.c one.c "$DATA/two.c"
		for checks in null-pointer null-pointer,data-race; do
			run -122 sim -q --check=$checks --max-cycles=1e6 app
			says '#0 .* in first at one.c:9'
		done
	done
}

@test "a call through a PLT is one of the function itself, bound lazily or not" {
	assemble app - -Wl,--section-start=.plt=0x1000 <<-'END'
		.org 0x100
		reset: l.ori r1, r0, 0x8000
		.rept 3
		l.jal .Lstub; l.nop
		.endr
		l.jal wrapper; l.nop
		l.ori r3, r0, 0; l.nop 1
		wrapper: l.j .Lstub; l.nop
		binder: l.ori r13, r9, 0; l.jal look_up; l.nop
		l.ori r9, r13, 0; l.sw lo(slot)(r0), r11; l.jr r11; l.nop
		look_up: l.jr r9; l.ori r11, r0, lo(work)
		work: l.nop; l.jr r9; l.nop
		slot: .word 0x1000
		.section .plt, "ax"
		l.ori r15, r0, lo(binder); l.jr r15; l.nop; l.nop
		.Lstub: l.lwz r12, lo(slot)(r0); l.jr r12; l.nop; l.nop
	END
	sim -q --timing=off --profile app
	[[ $(rows profiler '\(.context)=\(.calls)' --contexts --depth 9) == 'reset;binder;look_up=1 '\
'reset;binder=1 reset;work=3 reset;wrapper;work=1 reset;wrapper=1 reset=1' ]]
	[[ $(rows profiler '\(.cycles)' --function wrapper) == 5 ]]
	[[ $(profiler --coverage) != *@plt* ]]
}
