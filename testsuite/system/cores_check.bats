# --check with several cores.
# shellcheck disable=SC2154 # run sets output
load ../helpers
load machine
load console
load cores

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# The start-up code of these programs sets up neither caches, nor .bss, nor the UART.
LAX=--suppress=cache-not-invalidated,bss-not-cleared,uart-divisor

checked() {
	sim -q -f "$CORES/board.cfg" --check $LAX --stats=s.json "$@" </dev/null
}

# each_schedule COMMAND...: runs it with the options of several interleavings.
each_schedule() {
	for options in --timing=off --timing=mor1kx '--timing=off --engine=interpreter' \
		--schedule-seed={1,2,3}' --timing=off'; do
		read -ra options <<<"$options"
		"$@" "${options[@]}"
	done
}

is_clean() {
	run -0 checked "$@"
	[[ $output != *sim:* ]]
}

has_race() {
	run -122 checked "$@"
	jq_strict '.findings | length > 0 and all(.name == "data-race" and .object == "shared")' s.json
}

@test "locks, atomic counters, interrupts and tasks that move draw no finding" {
	for name in locks movers phases ring timers; do
		cores_guest $name.elf $name
		each_schedule is_clean --cores=3 $name.elf
	done
	is_clean --cores=8 locks.elf
}

@test "flags and locks of other kinds draw no finding" {
	for name in flag peterson own_turn packed_ticket bit_lock own_bytes doorbell; do
		for level in -O0 -O2; do
			cores_guest case.elf ordering -DCASE=$name $level
			each_schedule is_clean --cores=2 case.elf
		done
	done
}

@test "a race between cores is named, whether or not this run loses an update" {
	for name in unlocked far_apart two_locks early_flag half_atomic slow_update; do
		for level in -O0 -O2; do
			cores_guest case.elf ordering -DCASE=$name $level
			each_schedule has_race --cores=2 case.elf
		done
	done
	[[ $output == *'by core 0, and what core 1 has written in between is lost'*'written by core 1 at'* ]]
	run -0 checked --cores=2 --suppress=data-race:shared case.elf
}

@test "Linux's own races are not held against the program that runs on it" {
	printf '.section %s, "a"\n.long 0\n' __param .init.text >signs.S
	cores_guest case.elf ordering -DCASE=unlocked signs.S
	checked --cores=2 --dtb=none case.elf
	holds s.json '.findings == []'
}

@test "each core has its own undefined registers, and a finding names the core" {
	cores_guest case.elf ordering -DCASE=uninitialised
	run -122 checked --cores=2 case.elf
	holds s.json '[.findings[] | [.name, .task]] == [["uninitialised", "core1"]]'
	cores_guest stale.elf movers -DSTALE
	run -122 checked --cores=3 stale.elf
	holds s.json '.findings | length == 1 and (.[0].name == "heap-use-after-free") and
		(.[0].task | test("^stacks\\[.\\] on core .$"))'
}

@test "code is stale for a core that has not invalidated it, though its writer has" {
	cores_guest patch.elf patch -DWRITER_RUNS_FIRST
	for timing in off mor1kx; do
		run -122 checked --cores=2 --timing=$timing patch.elf
		holds s.json '[.findings[] | [.name, .task]] == [["cache-stale-code", "core1"]]'
	done
}

@test "checking changes neither the run nor its recording" {
	cores_guest movers.elf movers
	checked --cores=3 --mprofile=checked movers.elf
	sim -q -f "$CORES/board.cfg" --cores=3 --mprofile=plain movers.elf
	diff <(mprofiler -f checked --dump) <(mprofiler -f plain --dump)
}

@test "a race stops the console" {
	cores_guest case.elf ordering -DCASE=far_apart
	commands "--board=virt --dtb=none --cores=2 --check $LAX case.elf" continue 'print shared'
	says 'data-race' '= 2$'
}
