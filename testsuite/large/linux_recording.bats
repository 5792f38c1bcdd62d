#!/usr/bin/env bats
# A recording of the Linux boot is small, knows the address spaces, and profiles sensibly.
# shellcheck disable=SC2016 # jq's variables
load ../helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	TEST_TIMEOUT=600 sim -q -f "$SRCDIR/testsuite/guests/linux.cfg" --timing=mor1kx --mprofile \
		--stats=stats.json "$GUESTS/vmlinux" </dev/null | grep -a 'init: ok'
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

@test "it takes under half a byte an access, with the kernel's ELF file" {
	jq_strict --argjson size "$(stat -c %s sim.mprofile)" '2 * $size < .accesses' stats.json
}

@test "the kernel's data lies where Linux maps it, in every address space" {
	mprofiler --dump 0xc0400000 0xc04fffff | awk '$1 != "F" && $5 != "-"' >accesses
	awk 'substr($3, 2) != substr($5, 2) || $5 !~ /^0/ { exit 1 }' accesses
	awk '{ print $6 }' accesses | sort -u >spaces
	cat spaces
	or1k-elf-nm "$GUESTS/vmlinux" | sed -n 's/^c\(.*\) . swapper_pg_dir$/0\1/p' | grep -xf - spaces
	(($(wc -l <spaces) > 3))
}

@test "the call graph follows the kernel's threads, and Callgrind's reader takes it" {
	profiler --contexts --depth 99 --function kswapd --format json |
		jq_strict '[.rows[] | [.context, .calls]] == [["ret_from_fork;kthread;kswapd", 1]]'
	profiler --graph --function schedule --format json | jq_strict '.rows |
		any(.relation == "caller" and .other == "pipe_read") and
		any(.relation == "inlined" and .other == "sched_submit_work (inlined)")'
	profiler --export callgrind -o out
	callgrind_annotate --auto=no --show=cycles out | tr -d , |
		grep -E "^$(jq .cycles stats.json) .*PROGRAM TOTALS"
}

@test "the profile agrees with the counters, and follows the kernel with its MMU on or off" {
	profiler --format json >profile.json 2>warnings
	[[ ! -s warnings ]]
	jq_strict --slurpfile stats stats.json '
		(.rows | map({ (.function): . }) | add) as $f | .totals as $totals |
		$totals.cycles == $stats[0].cycles and
		all(.rows[]; .cycles <= .inclusive_cycles and .inclusive_cycles <= $totals.cycles) and
		$f.start_kernel.calls == 1 and
		$f.kernel_init.inclusive_cycles > $f.do_one_initcall.inclusive_cycles and
		$f.itlb_miss_handler.calls > 0.9 * $totals.itlbmisses
	' profile.json
}

@test "mprofiler's groups add up, and make sense for a kernel and its programs" {
	for by in page region,mode function task object context interval; do
		mprofiler --by "$by" --format json >"$by.json"
		reconciles stats.json <"$by.json"
	done
	jq_strict '.rows | map(.mode) | unique == ["supervisor", "user"]' region,mode.json
	jq_strict '.rows | map(select(.region == "(none)" and .mode == "supervisor") | .accesses) |
		add < 100000' region,mode.json
	jq_strict '.rows | length > 1000 and any(.[]; .function == "start_kernel")' function.json
	jq_strict '.rows | map(.task) | length > 5 and contains(["handler:tick"])' task.json
	jq_strict 'any(.rows[]; .context | test("kernel_init;.*do_one_initcall;"))' context.json
	jq_strict 'any(.rows[]; .object == "jiffies_64" and .writes > 0)' object.json
}

@test "--caches has the misses that were counted, and says that the path depends on time" {
	mprofiler --caches=rates --format json | jq_strict --slurpfile stats stats.json '
		.path_depends_on_timing and
		[.miss_rates[] | select(.recorded).misses] == ($stats[0] | [.imisses, .dmisses])'
}

# The kernel holds /init in an archive.
extract_init() {
	local start base

	start=$(or1k-elf-nm "$GUESTS/vmlinux" | awk '$3 == "__initramfs_start" { print $1 }')
	base=$(or1k-elf-objdump -h "$GUESTS/vmlinux" | awk '$2 == ".init.data" { print $4 }')
	or1k-elf-objcopy -O binary -j .init.data "$GUESTS/vmlinux" section
	tail -c "+$((0x$start - 0x$base + 1))" section >archive
	zcat -f archive >unpacked || (($? == 2)) # a warning of what follows it
	start=$(grep -abo $'\x7fELF' unpacked | sed -n '1s/:.*//p')
	tail -c "+$((start + 1))" unpacked >"$1"
}

@test "--image names the functions of a user program, in each of its processes" {
	extract_init init.elf
	mprofiler --by function --where 'mode == "user"' --format json >bare.json
	mprofiler --by function --where 'mode == "user"' --format json --image init.elf >named.json
	jq_strict '.rows | length > 5 and all(.function | test("^0x0001"))' bare.json
	jq_strict --slurpfile bare bare.json '.totals == $bare[0].totals and
		([.rows[] | select(.function | test("^0x")).fetches] | add // 0) <
		.totals.fetches / 100' named.json

	# It starts once from the kernel and eight times by execve.
	profiler --image init.elf --format json | jq_strict '
		(.rows | map({ (.function): .calls }) | add) as $calls |
		$calls.start == 9 and $calls.start_kernel == 1 and $calls.syscall6 > 20'
	profiler --blocks --image init.elf --function start --format json |
		jq_strict '.rows | length > 0 and all(.image == "init.elf" and .address < "0x00020000")'
}

@test "kernel threads and processes are tasks, and no kernel stack outgrows its page" {
	mprofiler --stacks --format=json >stacks.json
	jq_strict '[.rows[].task] | contains(["kthreadd", "init", "init#4"])' stacks.json
	jq_strict '[.rows[] | select(.top >= "0xc0000000") | .depth] | length > 10 and max < 8192' stacks.json
}
