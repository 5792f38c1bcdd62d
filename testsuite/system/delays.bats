#!/usr/bin/env bats
# What each delay key costs, worked out by hand from doc/reference/timing.md.
load ../helpers

ICE=0x10 DCE=0x8

# Main memory at 0 reads in 3 cycles and writes in 5; the one at 0x100000 in 10 and 20.
machine() {
	cat >machine.cfg <<-END
		section memory
		  baseaddr = 0
		  size = 0x100000
		  delayr = 3
		  delayw = 5
		end
		section memory
		  baseaddr = 0x100000
		  size = 0x1000
		  delayr = 10
		  delayw = 20
		end
		section uart
		  baseaddr = 0x90000000
		end
		section ic
		  enabled = 1
		  nsets = 4
		  blocksize = 16
		  hitdelay = 1
		  missdelay = 7
		end
		section dc
		  enabled = 1
		  nsets = 4
		  blocksize = 32
		  load_hitdelay = 2
		  load_missdelay = 11
		  store_hitdelay = 13
		  store_missdelay = 17
		end
	END
}

# measure SR-BITS 'INSTRUCTION; ...' SIM-ARGUMENT...: leaves stats.json.
# r4 points into main memory, r5 at the slow one and r6 at the UART.
measure() {
	machine
	assemble program.elf <<-END
		.org 0x100
		l.ori r4, r0, 0x8000
		l.movhi r5, 0x10
		l.movhi r6, 0x9000
		l.ori r7, r0, 1 | $1
		l.mtspr r0, r7, 17
		l.nop; l.nop; l.nop
		$2
		l.nop 1
		.rept 8; l.nop; .endr
	END
	sim -f machine.cfg --stats=stats.json "${@:3}" program.elf </dev/null >/dev/null
}

# counts FILTER VALUE
counts() {
	echo "$1 is $(jq -c "$1" stats.json), and should be $2"
	[[ $(jq -c "$1" stats.json) == "$2" ]]
}

@test "flat: with default delays an instruction takes one cycle, and an access another" {
	measure 0 'l.mul r3, r3, r3; l.lwz r8, 0(r4); l.sw 0(r4), r8' --set memory.delayr=1 --set memory.delayw=1
	counts '[.timing, .instructions, .cycles]' '["flat",12,14]'
}

@test "flat: uncached accesses cost their own region's delay" {
	measure 0 'l.lwz r8, 0(r4); l.lwz r8, 0(r5); l.sw 0(r4), r8; l.sw 0(r5), r8; l.lbz r8, 5(r6)'
	counts '.causes | [.issue, .imiss, .dmiss, .store_buffer, .device]' '[14,28,13,25,2]'
}

@test "flat: an I-cache miss costs a read for each word, and missdelay" {
	measure $ICE 'l.nop; l.nop; l.nop'
	counts '[.imisses, .cycles]' "[2,$((5 * 3 + 2 * (4 * 3 + 7) + 5))]"
}

@test "flat: time advances even when cache hits are free" {
	measure $ICE 'l.nop; l.nop; l.nop' --set ic.hitdelay=0
	counts .cycles $((5 * 3 + 2 * (4 * 3 + 7) + 5))
}

@test "flat: loads pay for a refill once, and load_hitdelay after that" {
	measure $DCE 'l.lwz r8, 0(r4); l.lwz r8, 28(r4); l.lwz r8, 0(r5)'
	counts '[.dmisses, .causes.dmiss]' "[2,$((8 * 3 + 11 + 2 + 8 * 10 + 11))]"
}

@test "flat: a store that misses fills the line, and every store is written through" {
	measure $DCE 'l.sw 0(r4), r0; l.sw 4(r4), r0; l.lwz r8, 8(r4)'
	counts '[.dmisses, .cycles]' "[1,$((12 * 3 + 5 + 8 * 3 + 17 + 5 + 13 + 2))]"
}

@test "flat: devices are not cached" {
	measure $DCE 'l.lbz r8, 5(r6); l.lbz r8, 5(r6); l.sb 7(r6), r0'
	counts '[.dmisses, .causes.device]' '[0,6]'
}

@test "flat: a store waits only for a full buffer, and a load for an empty one" {
	local stores='l.sw 0(r5), r0; l.sw 0(r5), r0; l.sw 0(r5), r0'

	measure 0 "$stores" --set cpu.sbuf_len=3
	counts .causes.store_buffer 0
	measure 0 "$stores" --set cpu.sbuf_len=2
	counts .causes.store_buffer $((20 - 2 * 3))
	measure 0 "$stores; l.lwz r8, 0(r4)" --set cpu.sbuf_len=3
	counts .causes.store_buffer $((3 * 20 - 3 * 3))
}

@test "flat: ustates decides how many ways replacement can tell apart" {
	local loads='l.lwz r8, 0(r4); l.lwz r8, 128(r4); l.lwz r8, 256(r4); l.lwz r8, 0(r4)'

	measure $DCE "$loads" --set dc.nways=4 --set dc.ustates=2
	counts .dmisses 4
	measure $DCE "$loads" --set dc.nways=4 --set dc.ustates=4
	counts .dmisses 3
}

@test "flat: the block registers prefetch and invalidate one line" {
	measure $DCE 'l.mtspr r0, r4, 0x1801; l.lwz r8, 0(r4)'
	counts '[.dmisses, .causes.dmiss]' '[1,2]'
	measure $DCE 'l.lwz r8, 0(r4); l.lwz r8, 128(r4); l.mtspr r0, r4, 0x1803
		l.lwz r8, 128(r4); l.lwz r8, 0(r4)' --set dc.nways=2
	counts .dmisses 3
}

@test "flat: a translation costs hitdelay, or missdelay" {
	local mmu=(--set dmmu.enabled=1 --set dmmu.nsets=64 --set dmmu.hitdelay=100 --set dmmu.missdelay=1000)
	local map='l.ori r8, r4, 1; l.mtspr r0, r8, 0xa04; l.ori r8, r4, 0x3c0; l.mtspr r0, r8, 0xa84'

	measure 0x20 "$map; l.lwz r8, 0(r4); l.lwa r8, 0(r4); l.lwz r8, 0(r5); .org 0x900" "${mmu[@]}"
	counts '[.dtlbmisses, .causes.dmiss]' "[1,$((100 + 3 + 200 + 3 + 1000))]"
}

@test "mor1kx: an invalidation empties the whole set" {
	measure $DCE 'l.lwz r8, 0(r4); l.lwz r8, 128(r4); l.mtspr r0, r4, 0x1803
		l.lwz r8, 128(r4); l.lwz r8, 0(r4)' --set dc.nways=2 --timing=mor1kx
	counts .dmisses 4
}

@test "mor1kx: each region has its own latency, and devices their own cause" {
	measure 0 'l.lwz r8, 0(r4); l.lwz r8, 0(r5); l.lbz r8, 5(r6)' --timing=mor1kx
	counts '.causes | [.dmiss, .device]' "[$((3 + 2 + 10 + 2)),$((2 + 2))]"
	measure 0 'l.sw 0(r5), r0' --timing=mor1kx --set cpu.sbuf_len=0
	counts .causes.store_buffer $((20 + 3))
}

# lap 'INSTRUCTION; ...' SIM-ARGUMENT...: leaves the stalls of one lap, once all is cached.
lap() {
	local options=(--timing=mor1kx --set ic.nsets=64 "${@:2}")
	local loop="1: $1; l.addi r9, r9, -1; l.sfne r9, r0; l.bf 1b; l.nop"

	measure "$ICE | $DCE" "l.ori r9, r0, 2; $loop" "${options[@]}"
	mv stats.json before.json
	measure "$ICE | $DCE" "l.ori r9, r0, 3; $loop" "${options[@]}"
	jq --slurpfile before before.json \
		'.causes | with_entries(.value -= $before[0].causes[.key] | select(.value != 0)) | del(.issue)' \
		stats.json >lap.json
	mv lap.json stats.json
}

@test "mor1kx: each stall goes to its own cause" {
	lap 'l.mul r8, r8, r8; l.divu r8, r8, r4'
	counts . '{"muldiv":36}'
	lap 'l.lwz r8, 0(r4); l.add r8, r8, r8'
	counts . '{"hazard":1}'
	lap 'l.sfeq r0, r0; l.bf 2f; l.nop; l.nop; 2: l.nop'
	counts . '{"branch":1}'
	lap 'l.sw 0(r4), r0; l.lwz r8, 0(r4)'
	counts . "{\"store_buffer\":$((5 + 2))}"
}

@test "mor1kx: without delay slots, a taken jump loses the slot's cycle" {
	lap 'l.j 2f; l.nop; 2: l.nop' --set cpu.cfgr=0x420
	counts . '{"branch":2}'
}

@test "a page that bypasses the cache does so even for a line that another page has cached" {
	machine
	assemble app.elf <<-'END'
		.org 0x100
		l.ori r3, r0, 0x0001; l.mtspr r0, r3, 0xa00	/* page 0 is page 4, cached */
		l.ori r3, r0, 0x8100; l.mtspr r0, r3, 0xa80
		l.ori r3, r0, 0x2001; l.mtspr r0, r3, 0xa01	/* and so is page 1, uncached */
		l.ori r3, r0, 0x8102; l.mtspr r0, r3, 0xa81
		l.ori r3, r0, 0x39; l.mtspr r0, r3, 17
		l.ori r4, r0, 0; l.ori r5, r0, 200
	1:	l.lwz r3, 0(r4)
		l.addi r5, r5, -1; l.sfnei r5, 0; l.bf 1b; l.xori r4, r4, 0x2000
		l.ori r3, r0, 0; l.nop 1
	END
	for engine in interpreter translator; do
		sim -q -f machine.cfg --set dmmu.enabled=1 --set dmmu.nsets=2 --timing=mor1kx \
			--engine=$engine --stats=stats.json app.elf
		# Each of the 100 uncached loads waits for the delay of 3, and two cycles more.
		jq_strict '.dmisses == 1 and .causes.dmiss >= 500 and .causes.dmiss < 520' stats.json
	done
}
