/* The interrupt controller, with the UART's empty transmitter as the source on line 2. */
#include "check.inc"

#define LINE 4
#define UART_WRITE(offset, value) LOAD(r4, UART); l.ori r3, r0, value; l.sb offset(r4), r3
#define RAISE UART_WRITE(1, 2)
#define LOWER UART_WRITE(1, 0)
#ifdef OR1KSIM
#define ACKNOWLEDGE LOWER; SET_SPR(PICSR, 0)
#else
#define ACKNOWLEDGE LOWER; SET_SPR(PICSR, LINE)
#endif
#define INTERRUPTS_AFTER(...) \
	TRY; __VA_ARGS__; 1: CATCH(INTERRUPT, 1b); EQUAL(r27, UNTOUCHED); BITS(r29, IEE | DSX, 0)

#ifdef UNMASKABLE
	SET_SPR(PICMR, 0)
	SPR_IS(PICMR, 3)
#else
	SET_SPR(PICMR, 0xfffffffe)
	SPR_IS(PICMR, 0xfffffffe)
#endif

	/* A masked line shows in PICSR, and unmasking it interrupts. */
	SET_SPR(PICMR, ~LINE)
	SET_SPR(SR, SM | IEE)
	SPR_IS(PICSR, 0)
	RAISE
	SPR_IS(PICSR, LINE)
	INTERRUPTS_AFTER(SET_SPR(PICMR, LINE))

	/* It waits for IEE, whatever TEE is, and comes again until it is cleared. */
	SET_SPR(SR, SM | TEE)
	l.nop
	INTERRUPTS_AFTER(SET_SPR(SR, SM | IEE))
	INTERRUPTS_AFTER(SET_SPR(ESR, USER | IEE); SET_SPR(EPCR, 1f); l.rfe; l.nop)
	ENTERED(USER | IEE, 0)

#if defined(OR1KSIM)
	/* A write replaces PICSR. The device sets the bit again when it next acts. */
	SET_SPR(PICSR, LINE)
	SPR_IS(PICSR, LINE)
	SET_SPR(PICSR, 0x100)
	SPR_IS(PICSR, 0x100)
	SET_SPR(PICSR, 0)
	RAISE
#elif defined(EDGE) || defined(QEMU)
	/* Only a 1 clears the bit. */
	SET_SPR(PICSR, ~LINE)
	SPR_IS(PICSR, LINE)
	SET_SPR(PICSR, LINE)
	SPR_IS(PICSR, 0)
	RAISE
#else
	SET_SPR(PICSR, 0)
	SPR_IS(PICSR, LINE)
	SET_SPR(PICSR, -1)
#endif
#ifdef EDGE
	/* It takes a new edge, which unmasking makes too, and the bit outlasts the line. */
	SPR_IS(PICSR, 0)
	SET_SPR(PICMR, 0)
	SET_SPR(PICMR, LINE)
	SPR_IS(PICSR, LINE)
	LOWER
	SPR_IS(PICSR, LINE)
	SET_SPR(PICSR, LINE)
#else
	SPR_IS(PICSR, LINE)
	LOWER
#endif
	SPR_IS(PICSR, 0)

#ifdef BUFFERED_STORES
	/* The store that raises the line reaches the device some instructions later. */
	TRY
	SET_SPR(SR, SM | IEE)
	RAISE
1:	l.j	1b
	 l.nop
	CATCH(INTERRUPT, 1b)
#else
	/* The store that raises the line is complete, be it in a delay slot. */
	INTERRUPTS_AFTER(SET_SPR(SR, SM | IEE); RAISE)
	ACKNOWLEDGE
	l.ori	r3, r0, 2
	INTERRUPTS_AFTER(SET_SPR(SR, SM | IEE); l.j 1f; l.sb 1(r4), r3; l.nop)
#endif
	ACKNOWLEDGE

	/* Doze and sleep end when the line is raised, even if IEE is clear. */
	.irp	mode, 0x10, 0x20
	UART_WRITE(0, '.')
	UART_WRITE(0, '.')
	RAISE
	SET_SPR(PMR, \mode)
	SPR_IS(PICSR, LINE)
	SPR_IS(PMR, 0)
	ACKNOWLEDGE
	.endr
	DONE
