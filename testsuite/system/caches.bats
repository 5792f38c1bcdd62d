# mprofiler --caches, held against runs with the caches that it speaks of.
# shellcheck disable=SC2016 # jq's variables
load ../helpers

# predicted CACHE SETS WAYS LINE [COLUMN]: the misses, or that column, in rates.json.
predicted() {
	jq_strict --arg cache "$1" ".miss_rates[] |
		select([.cache, .sets, .ways, .line] == [\$cache, $2, $3, $4]).${5:-misses}" rates.json
}

# near A B PERCENT SLACK: A is within that share of B, plus SLACK.
near() {
	echo "$1 against $2"
	((($1 > $2 ? $1 - $2 : $2 - $1) * 100 <= $2 * $3 + $4 * 100))
}

# agrees SIM-ARGUMENT...: records once, then runs again with each of $SHAPES for each of $CACHES. The
# misses are equal, and the cycles differ by at most $SLACK.
agrees() {
	local cache shape sets ways line wanted=() cases=()
	local -A sections=([icache]=ic [dcache]=dc [l2]=l2)
	local -A misses=([icache]=.imisses [dcache]=.dmisses [l2]='.il2misses + .dl2misses')

	for cache in ${CACHES:-icache dcache}; do
		for shape in ${SHAPES:-16,1,16 32,2,32 64,4,16 32,8,32}; do
			IFS=, read -r sets ways line <<<"$shape"
			wanted+=("$cache:$((sets * ways * line)):$ways:$line")
			cases+=("$cache $sets $ways $line")
		done
	done
	sim -q --mprofile "$@" </dev/null
	mprofiler --caches=rates --geometry "$(IFS=, && echo "${wanted[*]}")" --format json >rates.json
	for shape in "${cases[@]}"; do
		read -r cache sets ways line <<<"$shape"
		sim -q --stats=again.json "$@" </dev/null \
			--set="${sections[$cache]}".{enabled=1,nsets="$sets",nways="$ways",blocksize="$line"}
		near "$(predicted "$cache" "$sets" "$ways" "$line")" "$(jq "${misses[$cache]}" again.json)" 0 0
		near "$(predicted "$cache" "$sets" "$ways" "$line" cycles)" "$(jq .cycles again.json)" 0 "${SLACK:-0}"
	done
}

# Turns both caches on and runs standard input, where `repeat_and_exit REGISTER` counts rounds from label 1.
cached_program() {
	{
		printf '%s\n' '.org 0x100' 'l.ori r3, r0, 0x8019' 'l.mtspr r0, r3, 17' \
			'.rept 8' l.nop .endr '.macro repeat_and_exit count' 'l.sfnei \count, 1' 'l.bf 1b' \
			'l.addi \count, \count, -1' 'l.movhi r3, 0' 'l.nop 1' .endm
		cat
	} | assemble app.elf
}

@test "misses and cycles are those of running again under the mor1kx model" {
	agrees "$WORKLOADS/tree.or32"
	SHAPES=16,4,16 agrees -f "$SRCDIR/testsuite/timing/e.cfg" "$WORKLOADS/sort.or32"
}

@test "misses and cycles are those of running again on the OR1200" {
	SHAPES="16,1,16 512,1,16" agrees -f "$SRCDIR/testsuite/timing/or1200.cfg" "$WORKLOADS/tree.or32"
}

@test "misses and cycles are those of running again under the flat model, with any number of ages" {
	agrees --timing=flat --set ic.ustates=3 --set dc.ustates=4 "$WORKLOADS/compress.or32"
}

@test "the cycles allow for what a serial shifter took" {
	SHAPES=16,1,16 SLACK=2000 agrees -f "$SRCDIR/testsuite/timing/A-serial.cfg" "$WORKLOADS/compress.or32"
}

@test "another L2 is predicted exactly, also before SDRAM that had none" {
	local board=(-f "$SRCDIR/testsuite/timing/litex-sdram.cfg")

	CACHES=l2 SHAPES="128,1,16 256,4,32" agrees "${board[@]}" "$WORKLOADS/tree.or32"
	CACHES=l2 SHAPES=512,2,16 agrees "${board[@]}" --set l2.enabled=0 "$WORKLOADS/tree.or32"
	mprofiler --caches=rates --geometry l2:4K:1:16 | grep -A3 '^L2: change' | grep -E '4 KiB +[-+][0-9]'
}

@test "reads that follow each other closely upset mor1kx's replacement as they do in a run" {
	cached_program <<-'END'
		l.ori r4, r0, 2000
		1:
		.irp way, 1, 2, 3, 4, 5
		l.lwz r5, 0x1000 + 4 * \way(r0)
		l.lwz r5, 0x1000 + 0x800 * \way(r0)
		.endr
		repeat_and_exit r4
	END
	CACHES=dcache SHAPES="64,2,32 64,4,32 16,4,16" agrees app.elf
}

@test "a long run gets the nearest geometries, exactly, and says how to get more" {
	cached_program <<-'END'
		l.movhi r4, 0x40
		1: l.andi r6, r4, 0x7fe0
		l.lwz r5, 0x1000(r6)
		repeat_and_exit r4
	END
	sim -q --mprofile app.elf
	mprofiler --caches=rates --format json >rates.json
	jq_strict '(.miss_rates | length) == 6 and (.note | contains("--geometry"))' rates.json
	sim -q --set dc.nsets=512 --stats=again.json app.elf
	(($(jq .instructions again.json) > 1 << 24 && $(predicted dcache 512 2 32 change) < 0))
	[[ $(predicted dcache 512 2 32) == $(jq .dmisses again.json) ]]
	[[ $(predicted dcache 512 2 32 cycles) == $(jq .cycles again.json) ]]
}

# clearing_program ROUNDS: reads an array, and before each round clears as many sets as DCCFGR tells.
clearing_program() {
	assemble app.elf <<-END
		.org 0x100
		l.ori r7, r0, $1
		1: l.mfspr r3, r0, 5
		l.srli r3, r3, 3
		l.andi r3, r3, 15
		l.ori r4, r0, 32
		l.sll r4, r4, r3
		2: l.addi r4, r4, -32
		l.sfnei r4, 0
		l.bf 2b
		l.mtspr r0, r4, 0x1803
		l.ori r3, r0, 0x8019
		l.mtspr r0, r3, 17
		l.ori r4, r0, 0x7000
		3: l.addi r4, r4, -32
		l.sfnei r4, 0
		l.bf 3b
		l.lwz r5, 0x1000(r4)
		l.sfnei r7, 1
		l.bf 1b
		l.addi r7, r7, -1
		l.movhi r3, 0
		l.nop 1
	END
}

@test "start-up that clears as many sets as DCCFGR tells takes longer with more" {
	clearing_program 1
	CACHES=dcache SHAPES="16,2,32 1024,1,32" agrees app.elf
}

@test "no other D-cache is offered for a guest that clears it by DCCFGR while it is in use" {
	clearing_program 3
	sim -q --mprofile app.elf
	mprofiler --caches=rates --format json | jq_strict '(.note | contains("clears it while in use")) and
		([.miss_rates[] | select(.recorded | not).cache] | unique) == ["icache"]'
	refuses "clears it while in use" mprofiler --caches --geometry dcache:32K:1:32
}

@test "on the firmware, misses are within 2% of running again, or are left out" {
	local shape sets ways

	sim -q -f "$FIRMWARE_BOARD" --mprofile "$FIRMWARE" </dev/null
	mprofiler --caches=rates --geometry dcache:16K:1:32,dcache:16K:2:32,dcache:16K:4:32,dcache:32K:4:32 \
		--format json >rates.json
	for shape in 512,1 256,2 256,4 128,4; do
		IFS=, read -r sets ways <<<"$shape"
		sim -q -f "$FIRMWARE_BOARD" --set=dc.{nsets="$sets",nways="$ways"} --stats=again.json \
			"$FIRMWARE" </dev/null
		near "$(predicted dcache "$sets" "$ways" 32 cycles)" "$(jq .cycles again.json)" 1 0
		[[ $shape == 128,4 ]] ||
			near "$(predicted dcache "$sets" "$ways" 32)" "$(jq .dmisses again.json)" 2 0
	done
	predicted dcache 128 4 32 'misses == null'
	jq_strict '.note | contains("left out")' rates.json
}

@test "misses are left out where preemptions could refill the cache often enough to matter" {
	sim -q -f "$FIRMWARE_BOARD" --set os.current_task=current --mprofile "$FIRMWARE" </dev/null
	mprofiler --caches=rates --geometry icache:32K:2:32 --format json >rates.json
	predicted icache 512 2 32 'misses == null'
	sim -q -f "$FIRMWARE_BOARD" --set=ic.{nsets=512,nways=2,blocksize=32} --stats=again.json "$FIRMWARE" </dev/null
	near "$(predicted icache 512 2 32 cycles)" "$(jq .cycles again.json)" 1 0
}

@test "every I-cache miss but the first in each place is an eviction" {
	sim -q --timing=flat --set=ic.{nsets=8,nways=2,blocksize=16} --mprofile --stats=stats.json \
		"$WORKLOADS/cipher.or32"
	mprofiler --caches=evictions --format json | jq_strict --argjson n "$(jq .imisses stats.json)" '
		$n > 10000 and $n - 16 == ([.evictions[] | select(.cache == "icache").evictions] | add)'
}

@test "a recording without timing gives the same misses as one with" {
	sim -q --mprofile "$WORKLOADS/tree.or32"
	mprofiler --caches=rates --geometry icache:1K:4:16,dcache:2K:2:32 --format csv | cut -d, -f1-9 >timed.csv
	sim -q --timing=off --mprofile "$WORKLOADS/tree.or32"
	mprofiler -f - --caches=rates --geometry icache:1K:4:16,dcache:2K:2:32 --format csv <sim.mprofile |
		cut -d, -f1-9 | diff timed.csv -
}

@test "the recorded geometry equals --stats on firmware with interrupts" {
	for timing in mor1kx flat; do
		sim -q -f "$FIRMWARE_BOARD" --timing=$timing --mprofile --stats=stats.json \
			"$FIRMWARE" </dev/null
		mprofiler --caches --geometry dcache:4K:2:32 --format json >rates.json
		jq_strict --slurpfile stats stats.json '[.miss_rates[] | select(.recorded) |
			.accesses, .misses] ==
			($stats[0] | [.fetches, .imisses, .reads + .writes, .dmisses])' rates.json
	done

	# Every miss evicts a line, but for the first in each of the 64 places.
	jq_strict '. as $all | all(.miss_rates[] | select(.recorded); .cache as $cache |
		.misses - 64 == ([$all.evictions[] | select(.cache == $cache).evictions] | add))' \
		rates.json
}

@test "what mor1kx fetches past an exception counts too" {
	cached_program <<-'END'
		l.ori r4, r0, 300
		l.j 1f
		l.nop
		.org 0xc00
		l.rfe
		.org 0x1ff0
		1: l.addi r4, r4, -1
		l.sfnei r4, 0
		l.nop
		l.sys 0
		l.bf 1b
		l.nop
		l.movhi r3, 0
		l.nop 1
	END
	agrees app.elf
	(($(predicted icache 16 1 16) > 600))
}

@test "a run that time can steer says so, and another does not" {
	sim -q -f "$FIRMWARE_BOARD" --mprofile "$FIRMWARE" </dev/null
	local one=(--geometry dcache:4K:2:32)

	mprofiler --caches "${one[@]}" --format json | jq_strict .path_depends_on_timing
	mprofiler --caches "${one[@]}" | grep -E "^Note that this run took [0-9]+ interrupts"
	mprofiler --caches "${one[@]}" --format csv 2>&1 >/dev/null | grep "may take another path"
	mprofiler --html - | grep -q "may take another path"

	printf '%s\n' 'l.mfspr r4, r0, 0x5001' 'l.movhi r3, 0' 'l.nop 1' | cached_program
	sim -q --mprofile app.elf
	mprofiler --caches | grep "read a timer"
	printf '%s\n' 'l.movhi r4, 0x9000' 'l.lbz r4, 5(r4)' 'l.movhi r3, 0' 'l.nop 1' | cached_program
	sim -q --mprofile app.elf </dev/null
	mprofiler --caches | grep "read devices"

	sim -q --mprofile "$WORKLOADS/queens.or32"
	mprofiler --caches "${one[@]}" --format json | jq_strict '.path_depends_on_timing == false'
	run -0 mprofiler --caches "${one[@]}"
	[[ $output == *D-cache* && $output != *"Note that"* ]]
}

@test "invalidations and prefetches act on their own addresses in every geometry" {
	cached_program <<-'END'
		l.ori r4, r0, 200
		l.ori r6, r0, 0x1000
		l.ori r7, r0, 0x2040
		l.ori r8, r0, lo(2f)
		1: l.mtspr r0, r6, 0x1803
		l.mtspr r0, r7, 0x1802
		l.mtspr r0, r7, 0x1801
		l.mtspr r0, r8, 0x2002
		l.lwz r5, 0(r6)
		l.lwz r5, 0x80(r6)
		l.jal 2f
		l.lwz r5, 0(r7)
		repeat_and_exit r4
		.org 0x1e0
		2: l.jr r9
		l.nop
	END
	agrees app.elf
	(($(predicted dcache 64 4 16) == 401 && $(predicted icache 64 4 16) > 200))
	agrees --timing=flat app.elf
}

@test "a page that inhibits caching never misses" {
	cached_program <<-'END'
		.irp page, 1, 2
		l.ori r3, r0, \page * 0x2000 + 1
		l.mtspr r0, r3, 0xa00 + \page
		l.ori r3, r0, \page * 0x2000 + 0x300 + (\page & 2)
		l.mtspr r0, r3, 0xa80 + \page
		.endr
		l.ori r3, r0, 0x8039
		l.mtspr r0, r3, 17
		l.ori r4, r0, 0x400
		1: l.addi r4, r4, -32
		l.lwz r5, 0x2000(r4)
		l.sfnei r4, 0
		l.bf 1b
		l.lwz r5, 0x4000(r4)
		l.movhi r3, 0
		l.nop 1
	END
	agrees app.elf
	[[ $(predicted dcache 32 8 32) == 32 ]]

	# A recording that starts with the page already mapped: its 16 lines that are left never miss.
	run -123 sim -q --max-instructions=$(($(jq .instructions again.json) - 2 - 16 * 5)) --save=half app.elf
	sim -q --restore=half --mprofile app.elf
	mprofiler --caches=rates --format json >rates.json
	[[ $(predicted dcache 32 8 32) == 16 ]]
}

@test "two objects in one set evict each other, and a second way ends that" {
	cached_program <<-'END'
		l.ori r4, r0, 100
		1: l.lwz r5, lo(ping)(r0)
		l.lwz r5, lo(pong)(r0)
		repeat_and_exit r4
		.irp name, ping, pong
		.balign 0x1000
		.type \name, @object
		.size \name, 4
		\name: .long 0
		.endr
	END
	sim -q --set dc.nways=1 --set dc.nsets=16 --mprofile app.elf
	run -0 mprofiler --caches=evictions --format csv
	[[ $output == "cache,object,evicted_by,evictions
dcache,ping,pong,100
dcache,pong,ping,99" ]]
	mprofiler --caches=rates --format json >rates.json
	[[ $(predicted dcache 128 1 32) == 200 && $(predicted dcache 256 1 32) == 2 ]]
	[[ $(predicted dcache 16 2 16) == 2 ]]
}

@test "with two ways, each of three objects in a set is evicted by the one before it" {
	cached_program <<-'END'
		l.ori r4, r0, 100
		1:
		.irp name, one, two, three
		l.lwz r5, lo(\name)(r0)
		.endr
		repeat_and_exit r4
		.irp name, one, two, three
		.balign 0x1000
		.type \name, @object
		.size \name, 4
		\name: .long 0
		.endr
	END
	sim -q --set dc.nsets=16 --mprofile app.elf
	run -0 mprofiler --caches=evictions --format csv
	[[ $output == "cache,object,evicted_by,evictions
dcache,one,three,100
dcache,three,two,99
dcache,two,one,99" ]]
}

@test "invalidations empty the cache, and what bypasses it never misses" {
	cached_program <<-'END'
		l.lwz r5, 0x1000(r0)
		l.lwz r5, 0x1000(r0)
		l.ori r4, r0, 256 * 32
		1: l.addi r4, r4, -32
		l.sfnei r4, 0
		l.bf 1b
		l.mtspr r0, r4, 0x1803
		l.lwz r5, 0x1000(r0)
		l.sw 0x2000(r0), r0
		l.movhi r4, 0x8000
		l.lwz r5, 0(r4)
		l.ori r3, r0, 0x8001
		l.mtspr r0, r3, 17
		l.lwz r5, 0x3000(r0)
		l.movhi r3, 0
		l.nop 1
	END
	sim -q --set 'memory[1].baseaddr=0x80000000' --mprofile --stats=stats.json app.elf
	mprofiler --caches=rates --format json >rates.json
	[[ $(jq .dmisses stats.json) == 2 && $(predicted dcache 256 2 32) == 2 ]]
}

@test "the working set follows a program from a large array to a small one" {
	cached_program <<-'END'
		.irp bytes, 0x2000, 0x100
		l.movhi r6, 0x10
		1: l.andi r4, r6, \bytes - 1
		l.sw 0x4000(r4), r0
		l.sfnei r6, 0
		l.bf 1b
		l.addi r6, r6, -16
		.endr
		l.movhi r3, 0
		l.nop 1
	END
	sim -q --mprofile app.elf
	mprofiler --caches=working-set --format json >set.json
	jq_strict '[.working_set[].data_bytes] | .[0] == 8192 and .[-2] == 256 and length > 32' set.json
	jq_strict '.totals.data_bytes == 8192' set.json
}

@test "a machine without caches is given some, with a note" {
	sim -q --set ic.enabled=0 --set dc.enabled=0 --mprofile "$WORKLOADS/tree.or32"
	mprofiler --caches --geometry dcache:16K:2:32 --format json >rates.json
	jq_strict '.note | contains("had no D-cache")' rates.json
	sim -q --stats=stats.json "$WORKLOADS/tree.or32"
	near "$(predicted dcache 256 2 32)" "$(jq .dmisses stats.json)" 1 0
}

@test "the part may follow --caches as a word of its own" {
	sim -q --mprofile "$WORKLOADS/queens.or32"
	mprofiler --caches evictions --top 3 >detached
	mprofiler --caches=evictions --top 3 | diff detached -
	refuses "working-set" mprofiler --caches sets
}

@test "--caches refuses what it cannot use" {
	sim -q --profile --mprofile --mprofile-format=classic "$WORKLOADS/queens.or32"
	refuses "sim --mprofile" mprofiler --caches
	refuses "sim --mprofile" mprofiler --caches -f sim.profile
	refuses "working-set" mprofiler --caches=sets

	sim -q --mprofile "$WORKLOADS/queens.or32"
	refuses "CACHE:SIZE:WAYS:LINE" mprofiler --caches --geometry dcache:12K:3:32
	refuses "CACHE:SIZE:WAYS:LINE" mprofiler --caches --geometry dcache:16K:4
	refuses "1024 sets" mprofiler --caches --geometry icache:1M:1:16
	refuses "no L2 or SDRAM" mprofiler --caches --geometry l2:8K:1:16
	refuses "rates" mprofiler --caches=evictions --geometry all
	refuses "only with --caches" mprofiler --geometry all
}
