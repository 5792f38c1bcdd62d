/* Stores behind a direct-mapped I-cache of 64 lines of 32 bytes. */
#include "check.inc"

#define GIVE(n) (0xa8600000 + (n))	/* l.ori r3, r0, n */
#define RETURN 0x44004800
#define NOP 0x15000000
#define CACHE_BYTES 2048
#define INVALIDATE(address) SET_SPR(0x2002, address)
#define GIVES(address, n) LOAD(r4, address); l.jalr r4; l.nop; EQUAL(r3, n)
#define ROUTINE(address, n) POKE(address, RETURN); POKE(address + 4, GIVE(n))

/* In the last set, which the checks are too short to reach. */
#define CODE (DATA + CACHE_BYTES - 32)
#define RIVAL (CODE + CACHE_BYTES)

	SET_SPR(SR, SM | ICE)
	ROUTINE(CODE, 1)
	ROUTINE(CODE + 8, 2)
	ROUTINE(RIVAL, 9)
	INVALIDATE(CODE)
	GIVES(CODE, 1)

	/* A word that has run, and one that only came with its line. Loads get the new ones. */
	POKE(CODE + 4, GIVE(3))
	POKE(CODE + 12, GIVE(4))
	GIVES(CODE, 1)
	GIVES(CODE + 8, 2)
	WORD_IS(CODE + 4, GIVE(3))

	/* The line keeps its words while the cache is off. */
	SET_SPR(SR, SM)
	GIVES(CODE, 3)
	SET_SPR(SR, SM | ICE)
	GIVES(CODE, 1)

	INVALIDATE(CODE)
	GIVES(CODE, 3)
	GIVES(CODE + 8, 4)

	/* Eviction serves as well, and a line that is not cached is never stale. */
	POKE(CODE + 4, GIVE(5))
	GIVES(CODE, 3)
	GIVES(RIVAL, 9)
	POKE(CODE + 12, GIVE(6))
	GIVES(CODE, 5)
	GIVES(CODE + 8, 6)

	/* A store into the line that its own fetch has just brought in; the line has data too. */
	.irp	n, 7, 8
	INVALIDATE(2f)
	LOAD(r4, 2f)
	LOAD(r5, GIVE(\n))
	l.lwz	r6, 4(r4)
	l.jal	2f
	 l.andi	r6, r6, 0xffff
	HOLDS(l.sfeq r3, r6)
	.endr

	/* The same for a word that is stale whenever it runs, so that no engine keeps it decoded. */
	LOAD(r4, 4f)
	LOAD(r5, GIVE(1))
1:	INVALIDATE(3f)
	l.lhz	r6, 2(r4)
	l.jal	3f
	 l.addi	r5, r5, 1
	HOLDS(l.sfeq r3, r6)
	l.sfnei	r6, 20
	l.bf	1b
	 l.nop
	DONE

	.balign	32
2:	l.sw	4(r4), r5
	l.ori	r3, r0, 0
	l.jr	r9
	 l.sw	16(r4), r5
	.word	0

	.balign	PAGE
3:	l.sw	0(r4), r5
	l.jr	r4
	 l.nop
4:	l.ori	r3, r0, 0
	l.jr	r9
	 l.nop
