/* The tick timer. With EXACT, an instruction is known to take one cycle. */
#include "check.inc"

#define START(mode, count) SET_SPR(TTMR, 0); SET_SPR(TTCR, count); SET_SPR(TTMR, mode)
#define SPIN(turns) l.ori r23, r0, turns; 8: l.sfnei r23, 1; l.bf 8b; l.addi r23, r23, -1
#define COUNT_IS(relation, value) l.mfspr r3, r0, TTCR; LOAD(r4, value); HOLDS(relation r3, r4)

	START(100, 7)
	SPIN(100)
	SPR_IS(TTCR, 7)
	SPR_IS(TTMR, 100)

	/* A match without IE leaves IP clear. */
	START(RESTART | 100, 0)
	SPIN(200)
	COUNT_IS(l.sfleu, 100)
	SPR_IS(TTMR, RESTART | 100)

	START(ONE_SHOT | 100, 0)
	SPIN(200)
	SPR_IS(TTCR, 100)
	SPR_IS(TTMR, ONE_SHOT | 100)
	SET_SPR(TTMR, ONE_SHOT | 150)
	SPIN(200)
	SPR_IS(TTCR, 150)

	START(CONTINUOUS | INTERRUPTING | 100, 0)
	SPIN(200)
	COUNT_IS(l.sfgeu, 600)
	SPR_IS(TTMR, CONTINUOUS | INTERRUPTING | PENDING | 100)
	SET_SPR(TTMR, CONTINUOUS | INTERRUPTING | 100)
	SPIN(200)
	SPR_BITS(TTMR, PENDING, 0)

	/* Only 28 bits are compared, and a count above the period must wrap first. */
	START(ONE_SHOT | INTERRUPTING | 50, 0x3fffffc0)
	SPIN(200)
	SPR_IS(TTCR, 0x40000032)
	SPR_BITS(TTMR, PENDING, PENDING)
	START(CONTINUOUS | 50, -16)
	SPIN(20)
	COUNT_IS(l.sfltu, 0x10000)

	/* A stopped timer still compares. */
	START(INTERRUPTING | 9, 9)
	SPIN(2)
	SPR_BITS(TTMR, PENDING, PENDING)

	/* A pending tick waits for TEE, whatever IEE is, and comes again until it is cleared. */
	START(RESTART | INTERRUPTING | 50, 0)
	SET_SPR(SR, SM | IEE)
	SPIN(100)
	.rept	2
	TRY
	SET_SPR(SR, SM | TEE)
1:	CATCH(TICK, 1b)
	EQUAL(r27, UNTOUCHED)
	ENTERED(SM | TEE, 0)
	.endr
	TRY
	SET_SPR(ESR, USER | TEE)
	SET_SPR(EPCR, 1f)
	l.rfe
	l.nop
1:	CATCH(TICK, 1b)
	ENTERED(USER | TEE, 0)

	/* A loop that does nothing is left on time. */
	START(ONE_SHOT | INTERRUPTING | 1000000, 0)
	TRY
	SET_SPR(SR, SM | TEE)
1:	l.j	1b
	 l.nop
	CATCH(TICK, 1b)
	SPR_IS(TTCR, 1000000)

	/* Doze ends at the tick, and the return is to the next instruction. */
	START(CONTINUOUS | INTERRUPTING | 1000000, 0)
	TRY
	SET_SPR(SR, SM | TEE)
	SET_SPR(PMR, 0x10)
1:	CATCH(TICK, 1b)
	COUNT_IS(l.sfgeu, 1000000)
	COUNT_IS(l.sfltu, 1001000)
	SPR_IS(PMR, 0)

	/* The slow-down factor and clock gating are only stored. */
	SET_SPR(PMR, 0x4f)
	SPR_IS(PMR, 0x4f)
	SET_SPR(PMR, 0)

#ifdef EXACT
	START(CONTINUOUS, 1)
	l.mfspr	r3, r0, TTCR
	SPIN(100)
	l.mfspr	r4, r0, TTCR
	l.sub	r3, r4, r3
	EQUAL(r3, 302)

	/* Restarting, it shows every count from 0 to the period, as mor1kx does. */
	START(RESTART | 9, 0)
	l.mfspr	r3, r0, TTCR
	SPIN(6)
	l.mfspr	r4, r0, TTCR
	HOLDS(l.sfeq r3, r4)
#endif
	SET_SPR(TTMR, 0)
	DONE
