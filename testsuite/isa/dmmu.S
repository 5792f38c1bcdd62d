/* The data MMU of machine.cfg, refilled by software: 16 sets of 4 ways. */
#include "check.inc"
#include "mmu.inc"

#define READING l.lwz r3, 4(r4)
#define WRITING l.sb 4(r4), r3
#define ALLOWS(mode, ...) MARK_LINE; SET_SPR(SR, (mode) | DME); __VA_ARGS__; SUPERVISE
#define FORBIDS(mode, ...) RAISES_ALONE((mode) | DME, DATA_PAGE_FAULT, 8b, VIRTUAL + 4, __VA_ARGS__)
#define MISSES(address) LOAD(r5, address); RAISES_ALONE(SM | DME, DTLB_MISS, 8b, address, l.lwz r3, 0(r5))
#define IN_WAY(way) (VIRTUAL + 0x100000 * (way))
#define AGE_IS(way, age) SPR_BITS(MATCH_OF(DMMU, way, VIRTUAL), LRU, (age) << 6)

	EMPTY(DMMU)
	LOAD(r4, VIRTUAL)
	RAISES(SM | DME, DTLB_MISS, 8b, VIRTUAL + 4, READING)
	RAISES(USER | DME, DTLB_MISS, 8b, VIRTUAL + 4, WRITING)
	RAISES_ALONE(SM | DME, ALIGNMENT, 8b, VIRTUAL + 1, l.lwz r3, 1(r4))

	/* Each right allows one kind of access in one mode. */
	MAP(DMMU, 0, VIRTUAL, DATA, SRE)
	ALLOWS(SM, READING); FORBIDS(SM, WRITING); FORBIDS(USER, READING); FORBIDS(USER, WRITING)
	FORBIDS(SM, l.swa 4(r4), r3)
	MAP(DMMU, 0, VIRTUAL, DATA, SWE)
	ALLOWS(SM, WRITING); FORBIDS(SM, READING); FORBIDS(USER, READING); FORBIDS(USER, WRITING)
	MAP(DMMU, 0, VIRTUAL, DATA, URE)
	ALLOWS(USER, READING); FORBIDS(USER, WRITING); FORBIDS(SM, READING); FORBIDS(SM, WRITING)
	MAP(DMMU, 0, VIRTUAL, DATA, UWE)
	ALLOWS(USER, WRITING); FORBIDS(USER, READING); FORBIDS(SM, WRITING)
	RAISES(SM | DME, DATA_PAGE_FAULT, 8b, VIRTUAL + 4, READING)

	/* Every way translates, and the LRU fields rank the ways by their last use. */
	.irp	way, 0, 1, 2, 3
	POKE(DATA + \way * PAGE + 0x1ffc, 10 + \way)
	MAP(DMMU, \way, IN_WAY(\way), DATA + \way * PAGE, SRE | SWE)
	.endr
	SET_SPR(SR, SM | DME)
	.irp	way, 0, 1, 2, 3, 1, 3, 0
	WORD_IS(IN_WAY(\way) + 0x1ffc, 10 + \way)
	.endr
	AGE_IS(0, 0); AGE_IS(3, 1); AGE_IS(1, 2); AGE_IS(2, 3)
	WORD_IS(IN_WAY(1) + 0x1ffc, 11)
	AGE_IS(1, 0); AGE_IS(0, 1); AGE_IS(3, 2); AGE_IS(2, 3)
	SPR_BITS(MATCH_OF(DMMU, 1, VIRTUAL), ~LRU, IN_WAY(1) | VALID)

	/* A write to either register of an entry in use takes effect at once. */
	SET_SPR(TLBTR(DMMU, 1, SET_OF(DMMU, VIRTUAL)), (DATA + 2 * PAGE) | SRE)
	WORD_IS(IN_WAY(1) + 0x1ffc, 12)
	SET_SPR(MATCH_OF(DMMU, 1, VIRTUAL), IN_WAY(1))
	MISSES(IN_WAY(1))
	MISSES(VIRTUAL + PAGE)

	/* DTLBEIR removes that page alone. */
	SET_SPR(SR, SM | DME)
	WORD_IS(IN_WAY(2) + 0x1ffc, 12)
	SET_SPR(TLBEIR(DMMU), IN_WAY(2) + 0x123)
	SPR_BITS(MATCH_OF(DMMU, 2, VIRTUAL), VALID, 0)
	WORD_IS(IN_WAY(3) + 0x1ffc, 13)
	MISSES(IN_WAY(2))

	/* Two names for one page share its data, its reservation and its code. */
	MAP(DMMU, 1, ALIAS, DATA, SRE | SWE | INHIBIT)
	LOAD(r5, ALIAS)
	SET_SPR(SR, SM | DME | DCE)
	POKE(ALIAS, 21)
	WORD_IS(VIRTUAL, 21)
	l.lwa	r3, 0(r4)
	l.sw	0(r5), r3
	l.swa	0(r4), r3
	SPR_BITS(SR, FLAG, 0)
	ROUTINE(VIRTUAL + 64, 1)
	CALL_GIVES(DATA + 64, 1)
	ROUTINE(ALIAS + 64, 2)
	CALL_GIVES(DATA + 64, 2)

	/* A bus error names the virtual address. ROM and devices can be mapped. */
	LOAD(r4, VIRTUAL)
	MAP(DMMU, 0, VIRTUAL, NOWHERE, SRE)
	RAISES_ALONE(SM | DME, BUS_ERROR, 8b, VIRTUAL + 4, READING)
	MAP(DMMU, 0, VIRTUAL, ROM, SRE | SWE)
	ALLOWS(SM, POKE(VIRTUAL, 1); WORD_IS(VIRTUAL, 0))
	MAP(DMMU, 0, VIRTUAL, UART, SRE | SWE | INHIBIT)
	ALLOWS(SM, l.ori r3, r0, 0x5c; l.sb 7(r4), r3; l.lbz r5, 7(r4); EQUAL(r5, 0x5c))

	/* A page of 16 MiB stands in the set that its top bits select. */
	EMPTY(DMMU)
	POKE(FAR_RAM + 0x4008, 31)
	SET_SPR(TLBMR(DMMU, 2, 3), 0x63000000 | HUGE | VALID)
	SET_SPR(TLBTR(DMMU, 2, 3), FAR_RAM | SRE)
	ALLOWS(SM, WORD_IS(0x63004008, 31))
	MISSES(0x73004008)
	UNMAP(DMMU, 2, 3 * PAGE)
	MISSES(0x63004008)
	DONE
