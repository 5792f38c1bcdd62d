/* The configuration registers describe machine.cfg, or with BARE a processor with no units. */
#include "check.inc"

#ifdef BARE
	SPR_IS(UPR, 0x421)
	SPR_BITS(CPUCFGR, 0xe7ff, 0x0020)
	SPR_IS(DMMUCFGR, 0)
	SPR_IS(IMMUCFGR, 0)
	SPR_IS(DCCFGR, 0)
	SPR_IS(ICCFGR, 0)
	SPR_IS(PCMR(0), 0)
	.irp	spr, EVBAR, PMR, PICMR, 0x3800, 0x0a00, 0x0420	/* PCCR0, DTLBW0MR0, a shadow r0 */
	SET_SPR(\spr, 0x2010)
	SPR_IS(\spr, 0)
	.endr
	/* With no MMUs, their enable bits translate nothing. */
	SET_SPR(SR, SM | DME | IME)
	POKE(DATA, 7)
	WORD_IS(DATA, 7)
#else
	SPR_BITS(VR, 0xffff003f, 0x12340005)
	SPR_IS(UPR, 0x7bf)
	SPR_BITS(CPUCFGR, 0xd7ff, 0x90a2)
	SPR_BITS(DMMUCFGR, 0xcff, 0x400 | 4 << 2 | 3)
	SPR_BITS(IMMUCFGR, 0xcff, 0x400 | 3 << 2 | 1)
	SPR_BITS(DCCFGR, 0x25ff, 0x2400 | 0x80 | 6 << 3 | 1)
	SPR_BITS(ICCFGR, 0x04ff, 0x0400 | 7 << 3 | 2)
	SPR_IS(PCCFGR, 7)
#endif
	DONE
