# mprofiler --caches, held against runs with the caches that it speaks of.
# shellcheck disable=SC2016 # jq's variables
load ../helpers

# predicted CACHE SETS WAYS LINE: the misses in rates.json.
predicted() {
	jq_strict --arg cache "$1" ".miss_rates[] |
		select([.cache, .sets, .ways, .line] == [\$cache, $2, $3, $4]).misses" rates.json
}

# near A B PERCENT SLACK: A is within that share of B, plus SLACK.
near() {
	echo "$1 against $2"
	((($1 > $2 ? $1 - $2 : $2 - $1) * 100 <= $2 * $3 + $4 * 100))
}

# agrees PERCENT SIM-ARGUMENT...: records once, then runs again with other caches.
agrees() {
	local shape sets ways line slack=${SLACK:-4}
	sim -q --mprofile "${@:2}" </dev/null
	mprofiler --caches=rates --format json >rates.json
	for shape in ${SHAPES:-16,1,16 32,2,32 64,4,16 32,8,32}; do
		IFS=, read -r sets ways line <<<"$shape"
		sim -q --set={i,d}c.{nsets="$sets",nways="$ways",blocksize="$line"} \
			--stats=again.json "${@:2}" </dev/null
		near "$(predicted icache "$sets" "$ways" "$line")" "$(jq .imisses again.json)" "$1" "$slack"
		near "$(predicted dcache "$sets" "$ways" "$line")" "$(jq .dmisses again.json)" "$1" "$slack"
	done
}

agrees_exactly() {
	SLACK=0 agrees 0 "$@"
}

# Turns both caches on, runs standard input and exits.
cached_program() {
	{
		printf '%s\n' '.org 0x100' 'l.ori r3, r0, 0x8019' 'l.mtspr r0, r3, 17' \
			'.rept 8' l.nop .endr
		cat
	} | assemble app.elf
}

@test "misses are within 1% of running again under the mor1kx model" {
	agrees 1 "$WORKLOADS/tree.or32"
	agrees 1 "$WORKLOADS/sort.or32"
}

@test "misses are those of running again under the flat model, with any number of ages" {
	agrees 0 --timing=flat "$WORKLOADS/tree.or32"
	agrees 0 --timing=flat --set ic.ustates=3 --set dc.ustates=4 "$WORKLOADS/compress.or32"
}

@test "a loop that is counted once gives the misses and evictions of all its rounds" {
	agrees_exactly --timing=flat "$WORKLOADS/cipher.or32"
	sim -q --timing=flat --set=ic.{nsets=8,nways=2,blocksize=16} --mprofile "$WORKLOADS/cipher.or32"
	mprofiler --caches --format json | jq_strict '(.miss_rates | map(select(.recorded))[0].misses) as $n |
		$n > 10000 and $n - 16 == ([.evictions[] | select(.cache == "icache").evictions] | add)'
}

@test "a recording without timing gives the same misses as one with" {
	sim -q --mprofile "$WORKLOADS/tree.or32"
	mprofiler --caches=rates --format csv >timed.csv
	sim -q --timing=off --mprofile "$WORKLOADS/tree.or32"
	mprofiler -f - --caches=rates --format csv <sim.mprofile | diff timed.csv -
}

@test "the recorded geometry equals --stats on firmware with interrupts" {
	for timing in mor1kx flat; do
		sim -q -f "$FIRMWARE_BOARD" --timing=$timing --mprofile --stats=stats.json \
			"$FIRMWARE" </dev/null
		mprofiler --caches --format json >rates.json
		jq_strict --slurpfile stats stats.json '[.miss_rates[] | select(.recorded) |
			.accesses, .misses] ==
			($stats[0] | [.fetches, .imisses, .reads + .writes, .dmisses])' rates.json
	done

	# Every miss evicts a line, but for the first in each of the 64 places.
	jq_strict '. as $all | all(.miss_rates[] | select(.recorded); .cache as $cache |
		.misses - 64 == ([$all.evictions[] | select(.cache == $cache).evictions] | add))' \
		rates.json
}

@test "firmware with interrupts agrees exactly where a miss costs no more than a hit" {
	# A refill of four words then costs what a hit does.
	SHAPES="16,1,16 64,2,16 1024,1,16" agrees_exactly -f "$FIRMWARE_BOARD" --timing=flat \
		--set=memory.delayr=1 --set=dc.blocksize=16 \
		--set={ic.,dc.load_,dc.store_}{hitdelay=4,missdelay=0} "$FIRMWARE"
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
	agrees 0 app.elf
	(($(predicted icache 16 1 16) > 600))
}

@test "a run that time can steer says so, and another does not" {
	sim -q -f "$FIRMWARE_BOARD" --mprofile "$FIRMWARE" </dev/null
	mprofiler --caches --format json | jq_strict .path_depends_on_timing
	mprofiler --caches | grep -E "^Note that this run took [0-9]+ interrupts"
	mprofiler --caches --format csv 2>&1 >/dev/null | grep "may take another path"
	mprofiler --html - | grep -q "may take another path"

	printf '%s\n' 'l.mfspr r4, r0, 0x5001' 'l.movhi r3, 0' 'l.nop 1' | cached_program
	sim -q --mprofile app.elf
	mprofiler --caches | grep "read a timer"
	printf '%s\n' 'l.movhi r4, 0x9000' 'l.lbz r4, 5(r4)' 'l.movhi r3, 0' 'l.nop 1' | cached_program
	sim -q --mprofile app.elf </dev/null
	mprofiler --caches | grep "read devices"

	sim -q --mprofile "$WORKLOADS/queens.or32"
	mprofiler --caches --format json | jq_strict '.path_depends_on_timing == false'
	run -0 mprofiler --caches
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
		l.sfnei r4, 1
		l.bf 1b
		l.addi r4, r4, -1
		l.movhi r3, 0
		l.nop 1
		.org 0x1e0
		2: l.jr r9
		l.nop
	END
	agrees 0 app.elf
	(($(predicted dcache 64 4 16) == 401 && $(predicted icache 64 4 16) > 200))
	agrees_exactly --timing=flat app.elf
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
	agrees 0 app.elf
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
		l.sfnei r4, 1
		l.bf 1b
		l.addi r4, r4, -1
		l.movhi r3, 0
		l.nop 1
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

@test "a machine without caches is given some, with a warning" {
	sim -q --set ic.enabled=0 --set dc.enabled=0 --mprofile "$WORKLOADS/tree.or32"
	mprofiler --caches --format json >rates.json 2>warnings
	grep -q "had no D-cache" warnings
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
}
