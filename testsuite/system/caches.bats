# mprofiler --caches, held against runs with the caches that it speaks of.
load ../helpers

# predicted CACHE SETS WAYS LINE: the misses in rates.json.
predicted() {
	jq -e --arg cache "$1" ".miss_rates[] |
		select([.cache, .sets, .ways, .line] == [\$cache, $2, $3, $4]).misses" rates.json
}

# near A B PERCENT SLACK: A is within that share of B, plus SLACK.
near() {
	echo "$1 against $2"
	((($1 > $2 ? $1 - $2 : $2 - $1) * 100 <= $2 * $3 + $4 * 100))
}

# agrees PERCENT SIM-ARGUMENT...: records once, then runs again with other caches.
agrees() {
	local shape sets ways line
	sim -q --mprofile "${@:2}" </dev/null
	mprofiler --caches=rates --format json >rates.json
	for shape in "16 1 16" "32 2 32" "64 4 16" "32 8 32"; do
		read -r sets ways line <<<"$shape"
		sim -q --set={i,d}c.{nsets="$sets",nways="$ways",blocksize="$line"} \
			--stats=again.json "${@:2}" </dev/null
		near "$(predicted icache "$sets" "$ways" "$line")" "$(jq .imisses again.json)" "$1" 4
		near "$(predicted dcache "$sets" "$ways" "$line")" "$(jq .dmisses again.json)" "$1" 4
	done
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

@test "a recording without timing gives the same misses as one with" {
	sim -q --mprofile "$WORKLOADS/tree.or32"
	mprofiler --caches=rates --format csv >timed.csv
	sim -q --timing=off --mprofile "$WORKLOADS/tree.or32"
	mprofiler -f - --caches=rates --format csv <sim.mprofile | diff timed.csv -
}

@test "the recorded geometry reconciles with --stats on firmware with interrupts" {
	sim -q -f "$FIRMWARE_BOARD" --mprofile --stats=stats.json "$FIRMWARE" </dev/null
	mprofiler --caches --format json >rates.json
	near "$(predicted icache 64 1 16)" "$(jq .imisses stats.json)" 3 0
	near "$(predicted dcache 32 2 32)" "$(jq .dmisses stats.json)" 1 0
	jq -e --slurpfile stats stats.json '[.miss_rates[] | select(.recorded).accesses] ==
		($stats[0] | [.fetches, .reads + .writes])' rates.json

	# Every miss evicts a line, but for the first in each of the 64 places.
	jq -e '. as $all | all(.miss_rates[] | select(.recorded); .cache as $cache |
		.misses - 64 == ([$all.evictions[] | select(.cache == $cache).evictions] | add))' \
		rates.json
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
	jq -e '[.working_set[].data_bytes] | .[0] == 8192 and .[-2] == 256 and length > 32' set.json
	jq -e '.totals.data_bytes == 8192' set.json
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
