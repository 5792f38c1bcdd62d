/*
 * Writes more blocks than the translator holds, over more pages than stay decoded, and runs
 * through them twice. Each block adds its own number to r3 and jumps to the next.
 */
#define PASSES 2
#include "check.inc"

#define FIRST 0x00100000
#define BLOCKS 150000
#define STRIDE 128

	LOAD(r4, FIRST)
	LOAD(r5, BLOCKS)
	LOAD(r6, STRIDE / 4)		/* l.j */
	LOAD(r7, 0x9c630000)		/* l.addi r3, r3, 0 */
	l.movhi	r10, 0
1:	l.andi	r8, r5, 0x7fff
	l.add	r10, r10, r8
	l.or	r8, r8, r7
	l.sw	0(r4), r6
	l.sw	4(r4), r8
	l.addi	r5, r5, -1
	l.sfnei	r5, 0
	l.bf	1b
	 l.addi	r4, r4, STRIDE
	POKE(FIRST + BLOCKS * STRIDE, 0x44004800)	/* l.jr r9 */
	POKE(FIRST + BLOCKS * STRIDE + 4, 0x15000000)

	SET_SPR(SR, SM | ICE | DCE)
	l.jal	vectors + FIRST
	 l.movhi r3, 0
	HOLDS(l.sfeq r3, r10)
	DONE
