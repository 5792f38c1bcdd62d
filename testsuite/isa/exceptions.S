/* The synchronous exceptions that need no MMU, after table 6-3 of the manual. */
#include "check.inc"

#define MISALIGNED(offset, ...) RAISES(SM, ALIGNMENT, 8b, DATA + (offset), __VA_ARGS__)
#define UNMAPPED(...) RAISES(SM, BUS_ERROR, 8b, NOWHERE, __VA_ARGS__)
#define UNDEFINED(bits) RAISES(SM, ILLEGAL, 8b, 8b, .word bits)

#define ONE_OF_EACH \
	MISALIGNED(2, l.lwz r3, 2(r4)); UNMAPPED(l.sw 0(r5), r3); UNDEFINED(0xffffffff); \
	RAISES(USER, SYSTEM_CALL, 8b + 4, UNTOUCHED, l.sys 1); \
	RAISES(USER, TRAP, 8b, UNTOUCHED, l.trap 0)

	LOAD(r3, UNTOUCHED)
	LOAD(r4, DATA)
	LOAD(r5, NOWHERE)
	POKE(DATA, 0)
	POKE(DATA + 4, 0)

	ONE_OF_EACH
	MISALIGNED(1, l.lws r3, 1(r4))
	MISALIGNED(3, l.lwa r3, 3(r4))
	MISALIGNED(1, l.lhz r3, 1(r4))
	MISALIGNED(-1, l.lhs r3, -1(r4))
	MISALIGNED(2, l.sw 2(r4), r3)
	MISALIGNED(2, l.swa 2(r4), r3)
	MISALIGNED(3, l.sh 3(r4), r3)
	UNMAPPED(l.lwz r3, 0(r5))
	UNMAPPED(l.lhs r3, 0(r5))
	UNMAPPED(l.lbz r3, 0(r5))
	UNMAPPED(l.lwa r3, 0(r5))
	UNMAPPED(l.sb 0(r5), r3)
	RAISES(SM, ALIGNMENT, 8b, NOWHERE + 1, l.lwz r3, 1(r5))
	RAISES(SM, BUS_ERROR, 8b, 0xfffffffc, l.lwz r3, -4(r0))
	LOAD(r6, RAM_END)
	RAISES(SM, BUS_ERROR, 8b, RAM_END, l.sb 0(r6), r3)
	LOAD(r6, UART)
	RAISES(SM, BUS_ERROR, 8b, UART, l.lwz r3, 0(r6))

	UNDEFINED(0x70000000)		/* l.cust1 to l.cust8 */
	UNDEFINED(0x74000000)
	UNDEFINED(0x78000000)
	UNDEFINED(0x7c000000)
	UNDEFINED(0xf0000000)
	UNDEFINED(0xf4000000)
	UNDEFINED(0xf8000000)
	UNDEFINED(0xfc000000)
	UNDEFINED(0x28642830)		/* lv.add.b */
	UNDEFINED(0x80640000)		/* l.ld */
	UNDEFINED(0xd0041800)		/* l.sd */
	UNDEFINED(0xc8642806)		/* lf.rem.s */
	UNDEFINED(0xc8642816)		/* lf.rem.d */
	UNDEFINED(0xc80428d0)		/* lf.cust1.s */
	UNDEFINED(0xe4c42800)		/* a comparison with no relation */
	UNDEFINED(0xc4042805)		/* nor is this a MAC */
	UNDEFINED(0x14000000)		/* nor this an l.nop */
	LOAD(r9, fail)
	RAISES_ALONE(SM, ILLEGAL, 8b, 8b, l.jalr r9)
	EQUAL(r9, fail)

	/* Entry clears six bits of SR and keeps the rest. */
	RAISES(TEE | IEE | OVE | SUMRA | DCE | ICE, TRAP, 8b, UNTOUCHED, l.trap 15)
	RAISES_ALONE(SM | DSX | FLAG, TRAP, 8b, UNTOUCHED, l.trap 0)
	RAISES_ALONE(SM | CY | OV, TRAP, 8b, UNTOUCHED, l.trap 0)
	BITS(r28, CY | OV, CY | OV)
	BITS(r29, CY | OV, CY | OV)

	/* A misaligned target faults on the jump, before the slot runs or the link is written. */
	LOAD(r6, fail + 2)
	TRY
1:	l.jr	r6
	 l.movhi r3, 0
	CATCH(ALIGNMENT, 1b)
	BITS(r29, DSX, 0)
	TRY
1:	l.jalr	r6
	 l.movhi r3, 0
	CATCH(ALIGNMENT, 1b)

#undef PLACE
#define PLACE AT_PAGE_END
	ONE_OF_EACH

	/* No faulting instruction above wrote anything. */
	EQUAL(r3, UNTOUCHED)
	WORD_IS(DATA, 0)
	WORD_IS(DATA + 4, 0)

	/* A target that cannot be fetched is the fault of the jump, whose slot has run. */
	TRY
1:	l.jr	r5
	 l.ori	r3, r0, 1
	CATCH(BUS_ERROR, 1b)
	EQUAL(r27, NOWHERE)
	BITS(r29, DSX, 0)
	EQUAL(r3, 1)
	TRY
1:	l.jal	vectors + RAM_END
	 l.nop
	CATCH(BUS_ERROR, 1b)
	EQUAL(r27, RAM_END)

	/* With no jump to blame, EPCR is the address itself. */
	TRY
	SET_SPR(EPCR, NOWHERE)
	l.rfe
	CATCH(BUS_ERROR, NOWHERE)
	TRY
	SET_SPR(NPC, NOWHERE)
	CATCH(BUS_ERROR, NOWHERE)

	LOAD(r6, RAM_END - 4)
	POKE(RAM_END - 4, 0x9c630001)	/* l.addi r3, r3, 1 */
	TRY
	l.jr	r6
	 l.nop
	CATCH(BUS_ERROR, RAM_END)
	EQUAL(r27, RAM_END)
	BITS(r29, DSX, 0)
	EQUAL(r3, 2)

	POKE(RAM_END - 4, 0x4400c000)	/* l.jr r24 */
	TRY
	l.movhi	r25, 0
	l.jr	r6
	 l.nop
	CATCH(BUS_ERROR, RAM_END - 4)
	EQUAL(r27, RAM_END)
	BITS(r29, DSX, DSX)

	/* Returning to the jump runs it and its slot again. */
	LOAD(r24, 2f)
	LOAD(r6, DATA + 1)
	l.jal	1f
	 l.lwz	r3, 0(r6)
	FAIL
2:	l.addi	r6, r6, -1
	l.rfe
1:	EQUAL(r3, 0)
	SPR_BITS(SR, DSX, 0)
	DONE
