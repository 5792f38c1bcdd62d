/* For programs that translate. Their own code must lie in the first three pages. */
#define SETS_OF(mmu) (16 - 8 * ((mmu) / IMMU))
#define SET_OF(mmu, address) (((address) / PAGE) & (SETS_OF(mmu) - 1))
#define MATCH_OF(mmu, way, address) TLBMR(mmu, way, SET_OF(mmu, address))
#define MAP(mmu, way, virtual, physical, rights) \
	SET_SPR(MATCH_OF(mmu, way, virtual), (virtual) | VALID); \
	SET_SPR(TLBTR(mmu, way, SET_OF(mmu, virtual)), (physical) | (rights))
#define UNMAP(mmu, way, virtual) SET_SPR(MATCH_OF(mmu, way, virtual), 0)
#define MAP_OWN_CODE \
	MAP(IMMU, 0, 0, 0, SXE | UXE); MAP(IMMU, 0, PAGE, PAGE, SXE | UXE); \
	MAP(IMMU, 0, 2 * PAGE, 2 * PAGE, SXE | UXE)

/* Clears the match registers of every way that a TLB can have. */
#define EMPTY(mmu) \
	l.ori r23, r0, 0x300 + SETS_OF(mmu) - 1; \
	8: l.addi r30, r23, 0x200; l.mtspr r30, r0, mmu; \
	l.andi r30, r23, 0xff; l.sfeqi r30, 0; l.addi r30, r23, SETS_OF(mmu) - 0x100; \
	l.cmov r23, r30, r23; l.sfgtsi r23, 0; l.bf 8b; l.addi r23, r23, -1

/* These fall in sets that the program's own code does not use. */
#define VIRTUAL 0x7000a000
#define ALIAS 0x5000a000

/* A routine that leaves n in r3. */
#define ROUTINE(address, n) \
	POKE(address, 0x44004800); POKE((address) + 4, 0xa8600000 + (n))
#define CALL_GIVES(address, n) LOAD(r4, address); MARK_LINE; l.jalr r4; l.nop; EQUAL(r3, n)
#define FETCH_RAISES(sr, vector, address) \
	TRY; LOAD(r4, address); SET_SPR(SR, sr); l.jalr r4; l.nop; \
	CATCH(vector, address); EQUAL(r27, address); ENTERED(sr, 0)
