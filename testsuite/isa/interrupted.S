/* A tick lands on every cycle of a loop that straddles a page; the answer must not change. */
#define PASSES 1
#include "check.inc"

#define LAST_PERIOD 1500
#define LOOP_WORDS 13

	l.movhi	r15, 0			/* the period, and 0 for the run with no tick */
	l.movhi	r16, 0			/* a bit for each instruction that was interrupted */
	l.movhi	r17, 0			/* the same, with DSX */
	LOAD(r24, tick)
again:	LOAD(r3, 0x9e3779b9)
	LOAD(r4, 6)
	LOAD(r5, 1)
	LOAD(r6, DATA)
	l.sw	0(r6), r0
	SET_SPR(TTCR, 0)
	l.sfeqi	r15, 0
	LOAD(r7, CONTINUOUS | INTERRUPTING)
	l.or	r7, r7, r15
	l.cmov	r7, r0, r7
	l.mtspr	r0, r7, TTMR
	SET_SPR(SR, SM | TEE)
	l.j	loop
	 l.nop

	.skip	(PAGE - 24 - (. - vectors)) & (PAGE - 1)
loop:	l.add	r3, r3, r3		/*  0 */
	l.addc	r5, r5, r3		/*  1 */
	l.sfltsi r5, 0			/*  2 */
	l.bf	1f			/*  3 */
	 l.addc	r3, r3, r5		/*  4 */
1:	l.jal	2f			/*  5, the last of its page */
	 l.lwz	r7, 0(r6)		/*  6 */
	l.bf	loop			/*  7 */
	 l.addi	r4, r4, -1		/*  8 */
2:	l.add	r7, r7, r3		/*  9 */
	l.sw	0(r6), r7		/* 10 */
	l.sfgtsi r4, 0			/* 11 */
	l.bf	3f			/* 12 */
	 l.nop
	l.j	finish
	 l.nop
3:	l.jr	r9
	 l.xor	r5, r5, r7

finish:	SET_SPR(SR, SM)
	l.mtspr	r0, r0, TTMR
	l.xor	r7, r7, r5
	l.sfeqi	r15, 0
	l.cmov	r18, r7, r18
	HOLDS(l.sfeq r7, r18)
	l.sfltui r15, LAST_PERIOD
	l.bf	again
	 l.addi	r15, r15, 1

	/* EPCR never names a delay slot, and DSX is set only where it names a jump. */
#define JUMPS (1 << 3 | 1 << 5 | 1 << 7 | 1 << 12)
#define SLOTS (JUMPS << 1)
	BITS(r16, SLOTS, 0)
	BITS(r17, (1 << LOOP_WORDS) - 1 - JUMPS, 0)
#ifdef EXACT
	BITS(r16, (1 << LOOP_WORDS) - 1, ((1 << LOOP_WORDS) - 1) & ~SLOTS)
	BITS(r17, JUMPS, JUMPS)
#endif
	HOLDS(l.sfne r16, r0)
	DONE

tick:	l.mtspr	r0, r0, TTMR
	l.sfnei	r25, TICK
	l.bf	fail
	 l.nop
	LOAD(r19, loop)
	l.sub	r19, r26, r19
	l.srli	r19, r19, 2
	l.sfltui r19, 32
	l.ori	r20, r0, 1
	l.sll	r20, r20, r19
	l.cmov	r20, r20, r0
	l.or	r16, r16, r20
	l.andi	r19, r29, DSX
	l.sfne	r19, r0
	l.cmov	r20, r20, r0
	l.or	r17, r17, r20
	l.rfe
