#!/usr/bin/env bats
# A recording of the Linux boot is small, knows the address spaces, and profiles sensibly.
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
	jq -e --argjson size "$(stat -c %s sim.mprofile)" '2 * $size < .accesses' stats.json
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
		jq -e '[.rows[] | [.context, .calls]] == [["ret_from_fork;kthread;kswapd", 1]]'
	profiler --graph --function schedule --format json | jq -e '.rows |
		any(.relation == "caller" and .other == "pipe_read") and
		any(.relation == "inlined" and .other == "sched_submit_work (inlined)")'
	profiler --export callgrind -o out
	callgrind_annotate --auto=no --show=cycles out | tr -d , |
		grep -E "^$(jq .cycles stats.json) .*PROGRAM TOTALS"
}

@test "the profile agrees with the counters, and follows the kernel with its MMU on or off" {
	profiler --format json >profile.json 2>warnings
	[[ ! -s warnings ]]
	jq -e --slurpfile stats stats.json '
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
	jq -e '.rows | map(.mode) | unique == ["supervisor", "user"]' region,mode.json
	jq -e '.rows | map(select(.region == "(none)" and .mode == "supervisor") | .accesses) |
		add < 100000' region,mode.json
	jq -e '.rows | length > 1000 and any(.[]; .function == "start_kernel")' function.json
	jq -e '.rows | map(.task) | length > 5 and contains(["handler:tick"])' task.json
	jq -e 'any(.rows[]; .context | test("kernel_init;.*do_one_initcall;"))' context.json
	jq -e 'any(.rows[]; .object == "jiffies_64" and .writes > 0)' object.json
}

@test "kernel threads and processes are tasks, and no kernel stack outgrows its page" {
	mprofiler --stacks --format=json >stacks.json
	jq -e '[.rows[].task] | contains(["kthreadd", "process:1", "process:4"])' stacks.json
	jq -e '[.rows[] | select(.top >= "0xc0000000") | .depth] | length > 10 and max < 8192' stacks.json
}
