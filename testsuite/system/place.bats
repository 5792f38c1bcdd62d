# mprofiler --place, --function-order and --savings, held against relinking and running again.
# shellcheck disable=SC2016 # jq's variables
load ../helpers

# check_prediction RELINK SIM-ARGUMENT...: RELINK makes app.elf from fast.ld, which is what
# mprofiler prints with $report.
check_prediction() {
	local predicted saved
	: >fast.ld
	"$1"
	sim -q --mprofile --stats=before.json "${@:2}" app.elf </dev/null >before.out
	# shellcheck disable=SC2086 # several words
	mprofiler ${report:---place fast} >fast.ld
	"$1"
	sim -q --stats=after.json "${@:2}" app.elf </dev/null | diff before.out -
	predicted=$(sed -n 's/.*Predicted saving: \([0-9]*\) .*/\1/p' fast.ld)
	saved=$(($(jq .cycles before.json) - $(jq .cycles after.json)))
	echo "predicted $predicted, saved $saved"
	((saved > 0 && 10 * predicted >= 9 * saved && 10 * predicted <= 11 * saved))
}

link_firmware() {
	MAKEFLAGS='' make -s 2>&1 | diff /dev/null -
	cp firmware.or32 app.elf
}

# Links the workload $workload, with a fast section at $fast_base, or for an order, with none.
link_workload() {
	local from=$SRCDIR/testsuite/workloads
	local edit="/^\t.text/i .fast ${fast_base:-0x1000000} : { INCLUDE fast.ld }"

	[[ ${report:-} != --function-order* ]] || edit='/^\t.text/s/{/{ INCLUDE fast.ld/'
	sed "$edit" "$from/runtime/link.ld" >link.ld
	or1k-elf-gcc -O2 -g -ffunction-sections -fdata-sections -mhard-float -ffreestanding \
		-I"$from/runtime" -DROUNDS=1 -nostdlib -T link.ld -Wl,--no-warn-rwx-segments \
		-o app.elf "$from"/runtime/{crt0.S,main.c} "$from/${workload:?}.c" -lgcc "$@"
}

# small GCC-ARGUMENT...: a quick program with a hot function and a hot object, and a cold function.
small() {
	cat >app.c <<-'END'
		int table[64];
		__attribute__((noinline)) void busy(int i) { table[i % 64] += i; }
		void cold(void) { table[0] = 0; }
		__attribute__((section(".there"))) char resident[4096] = { 1 };
		void start(void)
		{
			for (int i = 0; i < 4000; i++)
				busy(i);
			*(volatile int *)0x1001f00 = 0;
			__asm__("l.movhi r3, 0; l.nop 1");
		}
	END
	assemble app.elf - app.c -O2 -Wl,--section-start=.there=0x1000000 "$@" <<-'END'
		.org 0x100
		l.j start
		l.movhi r1, 1
	END
	sim -q -f board.cfg --mprofile app.elf
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cat >board.cfg <<-'END'
		section cpu timing = mor1kx hardfloat = 1 end
		section memory name = slow size = 8M delayr = 10 delayw = 10 end
		section memory name = fast baseaddr = 0x1000000 size = 8K end
		section ic enabled = 0 nsets = 32 end
		section dc enabled = 0 nsets = 32 nways = 2 end
	END
}

@test "the prediction is within 10% for the firmware" {
	cp "$SRCDIR"/testsuite/firmware/{*.[chS],*.ld,*.cfg,Makefile} .
	check_prediction link_firmware -f board.cfg
	grep -q '^\*(.bss.points)' fast.ld
	grep -q 'history .* no room' fast.ld
}

@test "the prediction is within 10% without caches" {
	workload=queens check_prediction link_workload -f board.cfg
}

@test "the prediction is within 10% under the flat model" {
	workload="compress" check_prediction link_workload -f board.cfg --set={i,d}c.enabled=1 \
		--timing=flat
}

@test "the prediction is within 10% for an uncached region, which no call can reach" {
	workload=orbit fast_base=0x80000000 check_prediction link_workload -f board.cfg \
		--set={i,d}c.enabled=1 --set 'memory[1].baseaddr=0x80000000'
	run -1 grep '^\*(.text' fast.ld
}

@test "the prediction is within 10% where much of the saving is .bss that is no longer cleared" {
	workload="compress" fast_base=0x80000000 check_prediction link_workload -f board.cfg \
		--set={i,d}c.enabled=1 --set 'memory[1].baseaddr=0x80000000'
}

@test "the prediction is within 10% for a run that is too long to keep" {
	link_long() {
		workload=cipher link_workload -UROUNDS -DROUNDS=16
	}
	check_prediction link_long -f board.cfg --set={i,d}c.enabled=1 --timing=flat
	(($(jq .instructions before.json) > 1 << 24))
}

@test "the prediction follows invalidations to their own addresses" {
	cat >app.c <<-'END'
		volatile int buffer[16], table[64];
		void start(void)
		{
			unsigned sr;

			__asm__ volatile("l.mfspr %0, r0, 17; l.ori %0, %0, 0x18; l.mtspr r0, %0, 17" : "=r"(sr));
			for (int round = 0; round < 2000; round++) {
				for (int i = 0; i < 16; i += 4)
					__asm__ volatile("l.mtspr r0, %0, 0x1803" : : "r"(&buffer[i]));
				for (int i = 0; i < 64; i++)
					(void)buffer[i % 16], (void)table[i];
			}
			__asm__("l.movhi r3, 0; l.nop 1");
		}
	END
	echo 'SECTIONS { .fast 0x1000000 : { INCLUDE fast.ld } .text 0 : { *(.text .text.*) }
		.bss 0x4000 : { *(.bss.buffer) } .rest 0x4100 : { *(.bss.*) } }' >link.ld
	link_app() {
		printf '.org 0x100\nl.j start\nl.movhi r1, 1\n' |
			assemble app.elf - app.c -O2 -g -ffunction-sections -fdata-sections -T link.ld
	}
	for timing in mor1kx flat; do
		check_prediction link_app -f board.cfg --set={i,d}c.enabled=1 --timing=$timing
		grep -q '(.bss.buffer)' fast.ld
		run -1 grep table fast.ld
	done
}

@test "only the space between what lies in the region and what was used there is free" {
	small -g -ffunction-sections -fdata-sections
	run -0 --separate-stderr mprofiler --place fast --format json
	[[ -z $stderr ]]
	jq_strict '.free_bytes == 3840 and ([.rows[].name] | sort) == ["busy", "start", "table"] and
		.totals.saving == ([.rows[].saving] | add)' <<<"$output"
	run -0 mprofiler -f - --place fast --format csv --top 1 <sim.mprofile
	[[ ${#lines[@]} == 2 && ${lines[0]} == name,kind,address,size,saving ]]
	[[ ${lines[1]} == busy,function,* ]]
}

@test "a slower region gets nothing, and a ROM no variables" {
	echo 'section memory name = rom baseaddr = 0x2000000 size = 8K delayw = -1 end
		section memory name = slower baseaddr = 0x3000000 size = 8K delayr = 20 delayw = 20 end' \
		>>board.cfg
	small -g -ffunction-sections -fdata-sections
	mprofiler --place slower --format json | jq_strict '.rows == []'
	mprofiler --place rom --format json | jq_strict '[.rows[].kind] | unique == ["function"]'
}

@test "an image without per-function sections is said to be one" {
	small -g
	run -0 --separate-stderr mprofiler --place fast
	[[ $stderr == *"lacks per-function sections"* && $output == *"lacks per-function"*"busy ("* ]]
	[[ $output != *'*('* ]]
	small -g -ffunction-sections
	run -0 --separate-stderr mprofiler --place fast
	[[ $stderr == *-fdata-sections* && $output != *'(.bss.table'* ]]
	small -ffunction-sections
	run -0 --separate-stderr mprofiler --place fast
	[[ $stderr == *"without debugging information"* && $output != *.text.busy* ]]
}

@test "the code that copies sections at start-up stays where it is" {
	cat >app.c <<-'END'
		extern int data_image[];
		int data[2] = { 1, 2 };
		__attribute__((noipa)) void copy(int *to, const int *from) { *to = *from; }
		void start(void)
		{
			for (int i = 0; i < 4000; i++)
				copy(data, data_image);
			__asm__("l.movhi r3, 0; l.nop 1");
		}
	END
	echo 'SECTIONS { .text : { *(.text .text.*) } data_image = 0x4000;
		.data 0x8000 : AT(data_image) { *(.data.*) } }' >link.ld
	printf '.org 0x100\nl.j start\nl.movhi r1, 1\n' |
		assemble app.elf - app.c -O2 -g -ffunction-sections -fdata-sections -T link.ld
	sim -q -f board.cfg --mprofile app.elf
	run -0 mprofiler --place fast
	[[ $output == *"/* copy "*"before sections are copied"* && $output != *.text.copy* ]]
}

@test "--place refuses what it cannot use" {
	echo 'section uart baseaddr = 0x90000000 end' >>board.cfg
	small -s
	refuses "stripped" mprofiler --place fast
	refuses "'fast'" mprofiler --place fats
	refuses "is a device" mprofiler --place uart
	sim -q -f board.cfg --timing=off --mprofile app.elf
	refuses "timing off" mprofiler --place fast
}

@test "the prediction is within 10% where an L2 and SDRAM are all that makes memory slow" {
	local timing

	sed -i 's/delayr = 10 delayw = 10//' board.cfg
	echo 'section bus arbiter = litex end section sdram enabled = 1 end
		section l2 enabled = 1 nsets = 32 end' >>board.cfg
	for timing in mor1kx or1200; do
		workload="compress" check_prediction link_workload -f board.cfg --set={i,d}c.enabled=1 \
			--timing=$timing
	done
}

@test "the prediction is within 10% at -Og" {
	link_slowly() {
		workload="compress" link_workload -Og
	}
	check_prediction link_slowly -f board.cfg --set={i,d}c.enabled=1
}

# Links app.c, which starts at `start`, with both caches on.
link_small() {
	echo 'SECTIONS { .vectors 0 : { *(.vectors) } .fast 0x1000000 : { INCLUDE fast.ld }
		.text 0x2000 : { *(.text .text.*) } .rodata : { *(.rodata*) } .data : { *(.data*) }
		.bss : { *(.bss*) } .pinned 0x20200 : { *(.pinned) } }' |
		sed "${script:-}" >link.ld
	# shellcheck disable=SC2086 # several words
	or1k-elf-gcc -O2 -g ${sections--ffunction-sections -fdata-sections} -c app.c
	printf '%s\n' '.section .vectors, "ax"' '.org 0x100' 'l.ori r3, r0, 0x8019' 'l.mtspr r0, r3, 17' \
		'l.jal start' 'l.movhi r1, 8' 'l.movhi r3, 0' 'l.nop 1' |
		assemble app.elf - -x none app.o -T link.ld -Wl,-Map=app.map,-Ttext=0x2000 "$@"
}

@test "an alias is moved by the name of its own section" {
	cat >app.c <<-'END'
		__attribute__((noipa)) static void work(void) { for (volatile int i = 0; i < 9999; i++); }
		void hot(void) __attribute__((alias("work")));
		void start(void) { hot(); }
	END
	check_prediction link_small -f board.cfg
	grep -qF '*(.text.work ' fast.ld
}

@test "a section that the source names is moved with a link map, and without one the linker objects" {
	cat >app.c <<-'END'
		__attribute__((noipa, section(".text.isr"))) void hot(void) { for (volatile int i = 0; i < 9999; i++); }
		void start(void) { hot(); }
	END
	report="--place fast --link-map app.map" check_prediction link_small -f board.cfg
	grep -qF '*(.text.isr)' fast.ld
	refuses "not the map of the recorded program" mprofiler --place fast --link-map app.map
	refuses "no link map" mprofiler --place fast --link-map app.c
	refuses "missing.map" mprofiler --place fast --link-map missing.map

	mprofiler --place fast >fast.ld
	run ! link_small
	[[ $output == *"hot is elsewhere; try mprofiler --link-map"* ]]
}

@test "with a link map, whole files and members of libraries move" {
	echo 'volatile unsigned long long n = 12345678901; void start(void) { for (int i = 1; i < 99; i++) n += n / i; }' >app.c
	link_divider() {
		sections='' link_small -lgcc
	}
	report="--place fast --link-map app.map" check_prediction link_divider -f board.cfg
	grep -q '^app.o(.text) ' fast.ld
	grep -q '^\*/libgcc.a:_udivdi3.o(.text) ' fast.ld
}

@test "where two items would conflict once they had moved, one of them moves" {
	cat >app.c <<-'END'
		volatile int one[128], two[128], pinned __attribute__((section(".pinned")));
		void start(void)
		{
			for (int lap = 0; lap < 50; lap++) {
				for (int i = 0; i < 128; i += 4) one[i], two[i];
				for (int i = 0; i < 256; i += 4) ((volatile int *)0x30000)[i];
				for (int i = 0; i < 500; i++) one[0], pinned;
				for (int i = 0; i < 500; i++) two[0], pinned;
			}
		}
	END
	check_prediction link_small -f board.cfg --set={i,d}c.{enabled=1,nways=1,blocksize=16,nsets=64}
	[[ $(grep -cE '^\*\(.bss.(one|two)\)' fast.ld) == 1 ]]
	grep -q 'gain more without it' fast.ld
}

@test "a saving that a sample leaves uncertain is timed in full, unless the recording is piped" {
	cat >app.c <<-'END'
		volatile int table[1024];
		void start(void)
		{
			for (int round = 1; round < 40; round++) {
				for (volatile int i = 0; i < 50000; i++);
				for (int i = 0; i < 20000; i++) (round % 13 ? (volatile int *)0x30000 : table)[i * 8 % 1024];
			}
		}
	END
	report="--place fast --top 1" check_prediction link_small -f board.cfg --set={i,d}c.enabled=1
	local error=$(($(sed -n 's/.*saving: \([0-9]*\) .*/\1/p' fast.ld) - $(jq -s '.[0].cycles - .[1].cycles' {before,after}.json)))
	((error * error < 100 * 100))
	run -0 mprofiler -f - --place fast --top 1 < <(cat sim.mprofile)
	[[ $output == *"give or take"* && $output != *'*('* ]]
}

@test "the order of functions keeps apart those that conflict, by as much as it predicts" {
	{
		for name in a b c; do
			echo "__attribute__((noipa)) void hot_$name(void) { asm(\".rept 30; l.nop; .endr\"); }"
			echo "void cold_$name(void) { asm(\".rept 222; l.nop; .endr\"); }"
		done
		echo 'void start(void) { for (int i = 0; i < 2000; i++) hot_a(), hot_b(), hot_c(); }'
	} >app.c
	link_in_order() {
		script='s/INCLUDE fast.ld//; s/{ \*(.text /{ INCLUDE fast.ld *(.text /' link_small
	}
	report=--function-order check_prediction link_in_order -f board.cfg \
		--set=ic.{enabled=1,nways=1,blocksize=16,nsets=64}
	(($(jq .imisses before.json) > 40000 && $(jq .imisses after.json) < 100))
	mprofiler --function-order --format json | jq_strict --slurpfile a after.json --slurpfile b before.json \
		'.saved_imisses == $b[0].imisses - $a[0].imisses'
	mprofiler --function-order --format csv | grep ^hot_b, | cut -d, -f2 |
		diff - <(or1k-elf-nm app.elf | sed -n 's/\(.*\) T hot_b/0x\1/p')
}

@test "the order of functions is within 10% for a workload on two ways, from a link map" {
	link_mapped() {
		workload=orbit link_workload -Wl,-Map=app.map -O0 -msoft-float
	}
	report="--function-order --link-map app.map" check_prediction link_mapped -f board.cfg \
		--set=ic.{enabled=1,nways=2,blocksize=16,nsets=64}
}

@test "--function-order refuses a machine without an I-cache" {
	small -g -ffunction-sections
	refuses "no I-cache" mprofiler --function-order
}

@test "each of --savings is the figure that its command shows" {
	local saving command

	sim -q -f "$FIRMWARE_BOARD" --mprofile "$FIRMWARE" </dev/null
	mprofiler --savings --format json >savings.json
	jq_strict '[.savings[].kind] == ["place", "cache", "cache"]' savings.json
	while read -r saving command; do
		$command --format json | jq_strict ".totals.saving // -(.miss_rates | map(.change) | min) | . == $saving"
	done < <(jq -r '.savings[] | "\(.saving) \(.command)"' savings.json)

	sim -q --timing=off --mprofile "$WORKLOADS/queens.or32"
	run -0 mprofiler --savings
	[[ $output == "No saving is predicted"*"timing off"* ]]
}
