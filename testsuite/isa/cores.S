/* What cpu.core decides. pic.S has the interrupt controllers, but for OR1200's. */
#include "check.inc"

#define LINE (1 << 2)
#define SET_UART_IER(value) LOAD(r4, UART); l.ori r3, r0, value; l.sb 1(r4), r3

	TRY
	LOAD(r4, NOWHERE)
1:	l.jr	r4
	 l.nop
#ifdef BLAMES_JUMP
	CATCH(BUS_ERROR, 1b)
#else
	CATCH(BUS_ERROR, NOWHERE)
#endif
	EQUAL(r27, NOWHERE)

	/* 1 / 3, 1 / 0 and 1 - 1. */
	LOAD(r4, 0x3f800000)
	LOAD(r5, 0x40400000)
	SET_SPR(FPCSR, 0)
	lf.div.s r3, r4, r5
	lf.div.s r3, r4, r0
	lf.sub.s r3, r4, r4
#ifdef ACCUMULATES
	SPR_IS(FPCSR, IXF | DZF)

	/* Only a flag that the instruction itself sets raises the exception. */
	SET_SPR(FPCSR, IXF | FPEE)
	lf.sub.s r3, r4, r4
	TRY
	lf.div.s r3, r4, r5
1:	CATCH(FLOATING_POINT, 1b)
#else
	SPR_IS(FPCSR, ZF)
#endif
	SET_SPR(FPCSR, 0)

#ifdef LATCHED_LEVEL
	/* A bit needs its mask, outlasts its line, and then interrupts no more. */
	SET_SPR(PICMR, 0)
	SET_UART_IER(2)
	SPR_IS(PICSR, 0)
	SET_SPR(PICMR, LINE)
	SET_SPR(PICSR, 0)
	SPR_IS(PICSR, LINE)
	SET_UART_IER(0)
	SET_SPR(SR, SM | IEE)
	SET_SPR(PICSR, LINE)
	SPR_IS(PICSR, LINE)
	SET_SPR(PICSR, 0)
	SPR_IS(PICSR, 0)
#endif
	DONE
