/* Special-purpose registers in both modes, shadow files, a writable r0 and the vectors' base. */
#include "check.inc"

#define KEEPS(spr, written, read) SET_SPR(spr, written); SPR_IS(spr, read)
#define READ_ONLY(spr) \
	l.mfspr r3, r0, spr; l.xori r4, r3, -1; l.mtspr r0, r4, spr; l.mfspr r4, r0, spr; \
	HOLDS(l.sfeq r3, r4)
#define VECTORS_AT(page, sr) TRY; SET_SPR(SR, sr); 8: l.trap 0; CATCH(TRAP, 8b); EQUAL(r22, page)

	KEEPS(SR, SM, SM | FO)
	KEEPS(SR, SM | 0x0ffe0000, SM | FO)
	KEEPS(EPCR, 0x12345678, 0x12345678)
	KEEPS(EEAR, 0x87654321, 0x87654321)
	KEEPS(0x6000, -1, 0)
	KEEPS(0xf800, -1, 0)
	KEEPS(15, -1, 0)
	READ_ONLY(VR)
	READ_ONLY(UPR)
	READ_ONLY(CPUCFGR)
	READ_ONLY(DMMUCFGR)
	READ_ONLY(ICCFGR)
	SPR_IS(COREID, 0)
	SPR_IS(NUMCORES, 1)
1:	l.nop
	SPR_IS(PPC, 1b)
1:	SPR_IS(NPC, 1b)

	/* The number is rA OR K, not their sum. */
	LOAD(r4, EPCR + 16)
	LOAD(r5, 99)
	l.mtspr	r4, r5, 16
	l.mfspr	r3, r4, EEAR
	EQUAL(r3, 99)
	SPR_IS(EEAR, 99)

	/* The registers in use, and two shadow files. */
	.irp	n, 1, 2, 3, 9, 11, 13, 17, 21
	LOAD(r\n, 100 + \n)
	SPR_IS(GPR(0, \n), 100 + \n)
	SET_SPR(GPR(0, \n), 200 + \n)
	SET_SPR(GPR(1, \n), 300 + \n)
	SET_SPR(GPR(2, \n), 400 + \n)
	EQUAL(r\n, 200 + \n)
	SPR_IS(GPR(1, \n), 300 + \n)
	SPR_IS(GPR(2, \n), 400 + \n)
	KEEPS(GPR(3, \n), 1, 0)
	.endr

	/* User mode reads zeros and writes nothing. */
	SET_SPR(EPCR, 0x1234)
	SET_SPR(TTCR, 55)
	SET_SPR(MACLO, 66)
	SET_SPR(PCCR(1), 77)
	SET_SPR(SR, USER)
	KEEPS(SR, SM, 0)
	KEEPS(TTCR, 1, 0)
	KEEPS(PICMR, 0xf0, 0)
	KEEPS(GPR(1, 1), 1, 0)
	SPR_IS(EPCR, 0)
	SPR_IS(PCCR(1), 0)
	SUPERVISE
	BITS(r28, SM, 0)
	SPR_BITS(PICMR, 0xf0, 0)
	SPR_IS(GPR(1, 1), 301)

	/* SUMRA opens the starred registers of table 4-2, and no others. */
	SET_SPR(SR, USER | SUMRA)
	KEEPS(TTCR, 1, 55)
	KEEPS(PCCR(1), 1, 77)
	SPR_IS(MACLO, 66)
	SPR_IS(SR, 0)
	SPR_IS(UPR, 0)
	SUPERVISE

	/* r0 is a register like the others. */
	l.ori	r0, r0, 8
	l.add	r3, r0, r0
	l.sw	0x18(r0), r0
	l.j	1f
	 l.addi	r0, r0, 8
1:	l.lwz	r4, 0x10(r0)
	l.mfspr	r5, r0, 1		/* SR is 17 */
	l.sfeqi	r0, 16
	l.cmov	r6, r0, r3
	l.movhi	r0, 0
	EQUAL(r3, 16)
	EQUAL(r4, 8)
	BITS(r5, FO | SM, FO | SM)
	EQUAL(r6, 16)
	l.lwz	r0, 0x20(r0)
	l.ori	r3, r0, 0
	l.movhi	r0, 0
	EQUAL(r3, 8)
	SET_SPR(GPR(0, 0), 3)
	l.addi	r3, r0, 1
	l.movhi	r0, 0
	EQUAL(r3, 4)

	/* Copy the trap vector to each place that EVBAR and EPH can name. */
	.irp	base, DATA, HIGH_RAM, HIGH_RAM+PAGE
	LOAD(r4, \base)
	.irp	offset, 0, 4, 8, 12, 16, 20, 24, 28
	l.lwz	r3, TRAP + \offset(r0)
	l.sw	TRAP + \offset(r4), r3
	.endr
	.endr
	VECTORS_AT(0, SM)
	VECTORS_AT(HIGH_RAM, SM | EPH)
	KEEPS(EVBAR, DATA + 0x1fff, DATA)
	VECTORS_AT(DATA, SM)
	SET_SPR(EVBAR, PAGE)
	VECTORS_AT(HIGH_RAM + PAGE, SM | EPH)
	SET_SPR(EVBAR, 0)
	DONE
