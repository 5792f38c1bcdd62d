/* Jumps, links and delay slots. With NO_DELAY_SLOT, the same on a processor that has none. */
#include "check.inc"

#ifdef NO_DELAY_SLOT
#define SLOTS 0
#else
#define SLOTS 1
#endif

/* The instruction after the jump adds 1, the one after that 2, and the target 4. */
#define PATH(sum, ...) \
	l.movhi r3, 0; LOAD(r4, 1f); PLACE; 7: __VA_ARGS__; \
	l.addi r3, r3, 1; l.addi r3, r3, 2; 1: l.addi r3, r3, 4; EQUAL(r3, sum)
#define TAKEN(...) PATH(4 + SLOTS, __VA_ARGS__)
#define UNTAKEN(...) PATH(7, __VA_ARGS__)
#define LINKED EQUAL(r9, 7b + 4 + 4 * SLOTS)

#define EVERY_JUMP \
	TAKEN(l.j 1f); TAKEN(l.jr r4); \
	TAKEN(l.jal 1f); LINKED; TAKEN(l.jalr r4); LINKED; \
	l.sfeq r0, r0; TAKEN(l.bf 1f); l.sfeq r0, r0; UNTAKEN(l.bnf 1f); \
	l.sfne r0, r0; TAKEN(l.bnf 1f); l.sfne r0, r0; UNTAKEN(l.bf 1f)

	SPR_BITS(CPUCFGR, 0x400, 0x400 * (1 - SLOTS))
	EVERY_JUMP
#undef PLACE
#define PLACE AT_PAGE_END
	EVERY_JUMP
#undef PLACE
#define PLACE

	l.movhi	r3, 0
	l.movhi	r4, 0
1:	l.addi	r3, r3, 1
	l.sfltui r3, 10
	l.bf	1b
	l.addi	r4, r4, 1
	EQUAL(r4, 1 + 9 * SLOTS)

	/* A jump to the next instruction. */
	l.movhi	r3, 0
	l.j	1f
1:	l.addi	r3, r3, 1
	EQUAL(r3, 1 + SLOTS)

#ifdef NO_DELAY_SLOT
	l.j	1f
	.word	-1
1:	l.j	1f
	l.j	fail
1:	TRY
	l.sfne	r0, r0
	l.bf	fail
1:	l.lwz	r3, 1(r0)
	CATCH(ALIGNMENT, 1b)
	BITS(r29, DSX, 0)
	TRY
	l.sfne	r0, r0
	l.bf	fail
	l.sys	0
1:	CATCH(SYSTEM_CALL, 1b)
	TRY
1:	l.j	vectors + RAM_END
	CATCH(BUS_ERROR, 1b)
#else
	/* The jump is decided before its slot runs, and the slot sees the link. */
	l.sfeq	r0, r0
	l.bf	1f
	 l.sfne	r0, r0
	FAIL
1:	FLAGS_ARE(0)
	l.sfne	r0, r0
	l.bf	fail
	 l.sfeq	r0, r0
	LOAD(r4, 1f)
	l.jr	r4
	 l.movhi r4, 0
	FAIL
1:	l.jal	1f
	 l.ori	r3, r9, 0
1:	EQUAL(r3, 1b)
#endif

	/* l.rfe has no delay slot. */
	SET_SPR(EPCR, 1f)
	SET_SPR(ESR, SM | CY | FLAG)
	l.movhi	r3, 0
	l.rfe
	l.movhi	r3, 1
	FAIL
1:	SPR_IS(SR, FO | SM | CY | FLAG)
	EQUAL(r3, 0)
	DONE
