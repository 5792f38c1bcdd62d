/* Loads, stores, read-only memory and atomics. */
#include "check.inc"

#define READS(op, offset, value) op r3, offset(r4); EQUAL(r3, value)
#define RESERVE l.lwa r3, 0(r4)
#define SWAP_SUCCEEDS POKE(DATA + 8, 0); l.sfne r0, r0; HOLDS(l.swa 0(r4), r5); WORD_IS(DATA, 77)
#define SWAP_FAILS \
	l.lwz r6, 0(r4); l.sfeq r0, r0; l.swa 0(r4), r5; MARK_LINE; l.bf fail; l.nop; \
	l.lwz r7, 0(r4); HOLDS(l.sfeq r6, r7)
#define FRESH POKE(DATA, 5); RESERVE

	.irp	base, DATA, FAR_RAM, HIGH_RAM, RAM_END-8
	POKE(\base, 0x8182f374)
	POKE(\base + 4, 0x01020304)
	LOAD(r4, \base + 4)
	READS(l.lwz, -4, 0x8182f374)
	READS(l.lws, -4, 0x8182f374)
	READS(l.lhz, -4, 0x8182)
	READS(l.lhs, -2, 0xfffff374)
	READS(l.lhs, 2, 0x0304)
	READS(l.lbz, -3, 0x82)
	READS(l.lbs, -2, 0xfffffff3)
	READS(l.lbs, -1, 0x74)
	.word	0x68640000		/* l.lf r3, 0(r4) */
	EQUAL(r3, 0x01020304)
	LOAD(r5, 0xa1b2c3d4)
	l.sb	1(r4), r5
	l.sh	-2(r4), r5
	WORD_IS(\base, 0x8182c3d4)
	WORD_IS(\base + 4, 0x01d40304)
	l.lwz	r4, 0(r4)
	EQUAL(r4, 0x01d40304)
	.endr

	/* The widest offsets, and a sum that wraps. */
	LOAD(r4, DATA + 0x8000)
	l.sw	-32768(r4), r5
	l.sb	32767(r4), r5
	WORD_IS(DATA, 0xa1b2c3d4)
	READS(l.lbz, 32767, 0xd4)
	LOAD(r4, -4)
	l.sw	8(r4), r5
	WORD_IS(4, 0xa1b2c3d4)

	/* ROM drops writes without an exception, and runs code. */
	LOAD(r4, constant)
	l.sw	0(r4), r5
	l.sh	0(r4), r5
	l.sb	3(r4), r5
	READS(l.lwz, 0, 0xc0ffee00)
	l.sw	4(r4), r0
	l.jal	routine
	 l.movhi r3, 0
	EQUAL(r3, 42)

	LOAD(r4, DATA)
	LOAD(r5, 77)
	FRESH
	EQUAL(r3, 5)
	SWAP_SUCCEEDS
	POKE(DATA, 5)
	SWAP_FAILS
	/* Stores beside the word leave the reservation; any store into it cancels it. */
	FRESH; l.sb -1(r4), r0; l.sb 4(r4), r0; SWAP_SUCCEEDS
	FRESH; l.sw 0(r4), r3; SWAP_FAILS
	FRESH; l.sh 2(r4), r3; SWAP_FAILS
	FRESH; l.sb 3(r4), r3; SWAP_FAILS
	FRESH; l.j 1f; l.nop; 1: l.sb 1(r4), r0; l.j 1f; l.nop; 1: SWAP_FAILS
	FRESH; l.lwa r3, 4(r4); SWAP_FAILS
	FRESH; SUPERVISE; SWAP_FAILS
	FRESH; POKE(DATA + 4, 0); l.swa 4(r4), r5; FLAGS_ARE(0); WORD_IS(DATA + 4, 0); SWAP_FAILS
	FRESH; l.swa 0(r4), r3; SWAP_FAILS
	DONE

	.section .rom, "ax"
constant:
	.word	0xc0ffee00
routine:
	l.ori	r3, r0, 42
	l.jr	r9
	 l.nop
