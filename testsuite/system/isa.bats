# The self-checking programs of testsuite/isa. A status is the low byte of the failed line.
load ../helpers

# passes NAME [-DMACRO | section.key=value]...: on both engines, under each of $TIMINGS.
passes() {
	local macros=() settings=() argument engine timing
	for argument in "${@:2}"; do
		if [[ $argument == -D* ]]; then
			macros+=("$argument")
		else
			settings+=(--set "$argument")
		fi
	done
	assemble program.elf "$SRCDIR/testsuite/isa/$1.S" -Wl,--section-start=.rom=0x200000 \
		"${macros[@]}"
	for engine in interpreter translator; do
		for timing in ${TIMINGS:-off flat mor1kx}; do
			run sim -f "${CONFIG:-$SRCDIR/testsuite/isa/machine.cfg}" "${settings[@]}" \
				--engine="$engine" --timing="$timing" --max-instructions=50000000 \
				program.elf </dev/null
			echo "$*, $engine, timing $timing: status $status"
			grep -o 'exit([0-9]*)' <<<"$output"
			[[ $status == 0 && $output == *'exit(0)'* ]]
		done
	done
}

@test "a check that fails exits with its line" {
	printf '#include "check.inc"\n\nEQUAL(r0, 1)\nDONE\n' |
		assemble wrong.elf - -I"$SRCDIR/testsuite/isa"
	run -3 sim wrong.elf
}

@test "logic, shifts, extensions, comparisons and l.adrp" {
	passes integer
}

@test "carry and overflow, counting the carry in" {
	passes integer -DFLAGS_OF_ARITHMETIC
}

@test "division by zero and of the most negative integer by -1" {
	passes integer -DDIVISION
}

@test "multiply and accumulate" {
	passes mac
	passes mac -DNO_MAC cpu.mac=0
}

@test "loads, stores, ROM and atomics" {
	passes memory
}

@test "jumps and delay slots" {
	passes jumps
}

@test "jumps without delay slots" {
	passes jumps -DNO_DELAY_SLOT cpu.cfgr=0x420
}

@test "exceptions in and out of delay slots, and illegal instructions" {
	passes exceptions
}

@test "the range exception needs SR[OVE] and its bit of AECR" {
	passes range -DHAS_AECR cpu.cfgr=0x4020
}

@test "without AECR the range exception follows overflow" {
	passes range
}

@test "floating point on registers and pairs" {
	passes float
}

@test "FPCSR is open to users, and the exception follows the result" {
	passes float -DEXCEPTIONS
}

@test "floating point that is not configured is illegal" {
	passes float -DNO_FPU cpu.hardfloat=0
	passes float -DNO_DOUBLES cpu.doublefloat=0
}

@test "SPRs, user mode, shadow registers, r0, EVBAR and EPH" {
	passes registers
}

@test "configuration registers describe the machine" {
	passes configuration
	echo 'section memory size = 0x100000 end' >bare.cfg
	CONFIG=bare.cfg passes configuration -DBARE
}

@test "the tick timer in every mode, and doze" {
	TIMINGS=off passes tick -DEXACT
	TIMINGS='flat mor1kx' passes tick
}

@test "EPCR and DSX for a tick on every cycle of a loop" {
	TIMINGS=off passes interrupted -DEXACT
	TIMINGS='flat mor1kx' passes interrupted
}

@test "no interrupt is lost, by level or by edge" {
	local edge=(-DEDGE -DUNMASKABLE pic.edge_trigger=1 pic.use_nmi=1)
	TIMINGS='off flat' passes pic
	TIMINGS='off flat' passes pic "${edge[@]}"
	TIMINGS=mor1kx passes pic -DBUFFERED_STORES
	TIMINGS=mor1kx passes pic -DBUFFERED_STORES "${edge[@]}"
}

@test "each core acknowledges interrupts in its own way" {
	TIMINGS='off flat' passes pic -DOR1KSIM cpu.core=or1ksim pic.edge_trigger=1
	TIMINGS='off flat' passes pic cpu.core=or1ksim
	TIMINGS='off flat' passes pic -DQEMU cpu.core=qemu
}

@test "the core decides EPCR after a bus error, and whether FPCSR's flags accumulate" {
	passes cores -DBLAMES_JUMP cpu.core=mor1kx
	passes cores -DLATCHED_LEVEL cpu.core=or1200
	passes cores cpu.core=or1ksim
	passes cores -DACCUMULATES cpu.core=qemu
}

@test "a file is for or1ksim unless it names a core or a timing model" {
	sed '/core = /d' "$SRCDIR/testsuite/isa/machine.cfg" >old.cfg
	CONFIG=old.cfg passes cores
	echo 'section cpu timing = flat end' >>old.cfg
	CONFIG=old.cfg passes cores -DBLAMES_JUMP
}

@test "self-modifying code" {
	passes modify -DCACHES=DCE
	TIMINGS=off passes modify -DCACHES='ICE|DCE'
}

@test "code that a store changed runs stale until its line leaves the I-cache" {
	TIMINGS='flat mor1kx' passes stale_code ic.nsets=64 ic.nways=1 ic.blocksize=32
}

@test "the data MMU" {
	passes dmmu
}

@test "the instruction MMU" {
	passes immu
}

@test "hardware refill" {
	passes refill dmmu.hardware_refill=1 immu.hardware_refill=1
}

@test "the debug unit's watchpoints, counters and traces" {
	passes debug debug.enabled=1
	board=(-f "$SRCDIR/testsuite/isa/machine.cfg" --set debug.enabled=1 --timing=mor1kx)
	sim "${board[@]}" program.elf </dev/null >straight
	for count in 300 901 1502 2003 2154 2165 2176 2187 2198; do
		run -123 sim "${board[@]}" --max-instructions=$count --save=saved program.elf </dev/null
		sim "${board[@]}" --restore=saved program.elf </dev/null | diff straight -
	done
}

@test "performance counters" {
	TIMINGS=off passes counters
	TIMINGS='flat mor1kx' passes counters -DCACHES
}

@test "a limit of N instructions runs exactly N, even in a jump to itself" {
	assemble count.elf <<-'EOF'
		.org 0x100
		1: l.addi r3, r3, 1
		l.sfnei r3, 300
		l.bf 1b
		l.sw 0x800(r0), r3
		2: l.j 2b
		l.nop
	EOF
	for engine in interpreter translator; do
		for limit in 1 1000 1001 1002 1003 1200 1000000000001; do
			pc=$((limit < 1200 ? 0x100 + limit % 4 * 4 : 0x110 + limit % 2 * 4))
			run -123 sim --engine="$engine" --max-instructions="$limit" --stats=stats.json \
				--suppress=endless count.elf
			echo "$engine, $limit: $output"
			[[ $output == *"$(printf 'pc 0x%08x' "$pc")"* ]]
			[[ $(jq .instructions stats.json) == "$limit" ]]
		done
	done
}

@test "more code than the engines can keep gives the same run and recording" {
	assemble sprawl.elf "$SRCDIR/testsuite/isa/sprawl.S"
	for timing in off mor1kx; do
		for engine in interpreter translator; do
			sim --set 'memory[0].size=0x2000000' --engine="$engine" --timing="$timing" \
				--mprofile="$engine.mprofile" sprawl.elf >"$engine.txt"
		done
		cmp interpreter.txt translator.txt
		cmp interpreter.mprofile translator.mprofile
	done
}
