/* The instruction MMU of machine.cfg, refilled by software: 8 sets of 2 ways. */
#include "check.inc"
#include "mmu.inc"

#define RUNS(mode, address, n) SET_SPR(SR, (mode) | IME); CALL_GIVES(address, n); SUPERVISE
#define AGE_IS(way, age) SPR_BITS(MATCH_OF(IMMU, way, VIRTUAL), LRU, (age) << 6)
#define LAST (VIRTUAL + PAGE - 4)

/* Runs the last word of a page, whose neighbour cannot be fetched. */
#define OFF_THE_END(word, vector, epcr, dsx) \
	POKE(DATA + PAGE - 4, word); TRY; LOAD(r4, LAST); SET_SPR(SR, SM | IME); l.jr r4; l.nop; \
	CATCH(vector, epcr); EQUAL(r27, LAST + 4); ENTERED(SM | IME, dsx)
#define EVERY_END(vector) \
	OFF_THE_END(0x15000000, vector, LAST + 4, 0); \
	OFF_THE_END(0x03fffc00, vector, LAST, DSX);	/* l.j, backwards */ \
	OFF_THE_END(0x13fffc00, vector, LAST, DSX)	/* l.bf, not taken */

	EMPTY(IMMU)
	TRY
	SET_SPR(SR, SM | IME)
1:	CATCH(ITLB_MISS, 1b)
	EQUAL(r27, 1b)

	MAP_OWN_CODE
	ROUTINE(DATA, 1)
	ROUTINE(DATA + 2 * PAGE, 2)
	FETCH_RAISES(SM | IME, ITLB_MISS, VIRTUAL)

	MAP(IMMU, 0, VIRTUAL, DATA, SXE)
	RUNS(SM, VIRTUAL, 1)
	FETCH_RAISES(USER | IME, INSN_PAGE_FAULT, VIRTUAL)
	MAP(IMMU, 0, VIRTUAL, DATA, UXE)
	RUNS(USER, VIRTUAL, 1)
	FETCH_RAISES(SM | IME, INSN_PAGE_FAULT, VIRTUAL)

	/* One address comes to mean other code, and one piece of code has two addresses. */
	SET_SPR(SR, SM | IME)
	.irp	n, 1, 2, 1, 2
	MAP(IMMU, 0, VIRTUAL, DATA + (\n - 1) * 2 * PAGE, SXE)
	CALL_GIVES(VIRTUAL, \n)
	.endr
	MAP(IMMU, 0, VIRTUAL, DATA, SXE)
	MAP(IMMU, 1, ALIAS, DATA, SXE)
	POKE(DATA + 8, 0x44004800)	/* l.jr r9 */
	POKE(DATA + 12, 0x08600000)	/* l.adrp r3, 0 */
	CALL_GIVES(VIRTUAL + 8, VIRTUAL)
	CALL_GIVES(ALIAS + 8, ALIAS)
	AGE_IS(1, 0); AGE_IS(0, 1)
	CALL_GIVES(VIRTUAL, 1)
	AGE_IS(0, 0); AGE_IS(1, 1)

	/* A direct jump out of a page follows the mapping as it is now. */
	POKE(DATA + 16, (PAGE - 16) / 4)
	POKE(DATA + 20, 0x15000000)
	.irp	n, 1, 2, 1, 2
	MAP(IMMU, 0, VIRTUAL + PAGE, DATA + (\n - 1) * 2 * PAGE, SXE)
	CALL_GIVES(VIRTUAL + 16, \n)
	.endr

	/* A jump that has often gone elsewhere is still known to its new target, or is blamed. */
#define LINK_ACROSS \
	MAP(IMMU, 0, VIRTUAL + PAGE, DATA + 2 * PAGE, SXE); \
	.rept 3; CALL_GIVES(VIRTUAL + 16, 2); .endr
	POKE(DATA + 3 * PAGE, 0xb4600012)	/* l.mfspr r3, r0, PPC */
	POKE(DATA + 3 * PAGE + 4, 0x44004800)
	POKE(DATA + 3 * PAGE + 8, 0x15000000)
	LINK_ACROSS
	MAP(IMMU, 0, VIRTUAL + PAGE, DATA + 3 * PAGE, SXE)
	CALL_GIVES(VIRTUAL + 16, VIRTUAL + 20)
	LINK_ACROSS
	MAP(IMMU, 0, VIRTUAL + PAGE, NOWHERE, SXE)
	TRY
	l.jalr	r4
	 l.nop
	CATCH(BUS_ERROR, VIRTUAL + 16)
	SET_SPR(SR, SM | IME)

	/* So does a delay slot on the next page. */
	POKE(DATA + PAGE - 4, 0x44004800)
	POKE(DATA + 4 * PAGE, 0xa8600004)
	POKE(DATA + 5 * PAGE, 0xa8600005)
	.irp	n, 4, 5
	MAP(IMMU, 0, VIRTUAL + PAGE, DATA + \n * PAGE, SXE)
	CALL_GIVES(LAST, \n)
	.endr

	SET_SPR(TLBEIR(IMMU), VIRTUAL + PAGE)
	EVERY_END(ITLB_MISS)
	MAP(IMMU, 0, VIRTUAL + PAGE, DATA, UXE)
	EVERY_END(INSN_PAGE_FAULT)
	MAP(IMMU, 0, VIRTUAL + PAGE, NOWHERE, SXE)
	EVERY_END(BUS_ERROR)

	/* Code that unmaps its own page faults on its next instruction. */
	POKE(DATA + 32, 0xc0402002)	/* l.mtspr r0, r4, ITLBEIR */
	ROUTINE(DATA + 36, 0)
	TRY
	LOAD(r4, VIRTUAL + 32)
	SET_SPR(SR, SM | IME)
	l.jalr	r4
	 l.nop
	CATCH(ITLB_MISS, VIRTUAL + 36)
	RUNS(SM, ALIAS, 1)

	ROUTINE(FAR_RAM + 0x4008, 31)
	SET_SPR(TLBMR(IMMU, 1, 3), 0x63000000 | HUGE | VALID)
	SET_SPR(TLBTR(IMMU, 1, 3), FAR_RAM | SXE)
	RUNS(SM, 0x63004008, 31)
	FETCH_RAISES(SM | IME, ITLB_MISS, 0x73004008)
	DONE
