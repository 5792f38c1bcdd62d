/* The performance counters. With CACHES, the timing model counts cache misses. */
#include "check.inc"
#include "mmu.inc"

#define PRESENT 0x0001
#define IN_SUPERVISOR 0x0004
#define IN_USER 0x0008
#define LOADS 0x0010
#define STORES 0x0020
#define FETCHES 0x0040
#define DCACHE_MISSES 0x0080
#define ICACHE_MISSES 0x0100
#define DTLB_MISSES 0x1000
#define ITLB_MISSES 0x2000

#define COUNT(n, events) SET_SPR(PCMR(n), events); SET_SPR(PCCR(n), 0)

/* Two loads and a store a turn. */
#define WORK(turns) \
	l.ori r5, r0, turns; 1: l.lwz r3, 0(r4); l.lbz r3, 4(r4); l.sh 8(r4), r3; \
	l.sfnei r5, 1; l.bf 1b; l.addi r5, r5, -1

	LOAD(r4, DATA)
	COUNT(0, LOADS | IN_SUPERVISOR)
	COUNT(1, STORES | IN_SUPERVISOR)
	COUNT(2, LOADS | IN_USER)
	COUNT(3, LOADS | STORES | IN_SUPERVISOR | IN_USER)
	COUNT(4, LOADS)
	SPR_IS(PCMR(4), LOADS | PRESENT)
	WORK(100)
	SET_SPR(SR, USER)
	WORK(7)
	SUPERVISE
	SPR_IS(PCCR(0), 200)
	SPR_IS(PCCR(1), 100)
	SPR_IS(PCCR(2), 14)
	SPR_IS(PCCR(3), 321)
	SPR_IS(PCCR(4), 0)

	/* A counter wraps, and holds its count when it is stopped. */
	SET_SPR(PCCR(0), -3)
	WORK(4)
	SET_SPR(PCMR(0), 0)
	WORK(4)
	SPR_IS(PCCR(0), 5)

	COUNT(7, FETCHES | IN_SUPERVISOR)
	l.mfspr	r6, r0, PCCR(7)
	WORK(50)
	l.mfspr	r7, r0, PCCR(7)
	l.sub	r3, r7, r6
	EQUAL(r3, 302)

	EMPTY(DMMU)
	EMPTY(IMMU)
	MAP_OWN_CODE
	COUNT(5, DTLB_MISSES | IN_SUPERVISOR)
	COUNT(6, ITLB_MISSES | IN_SUPERVISOR)
	RAISES(SM | DME, DTLB_MISS, 8b, DATA, l.lwz r3, 0(r4))
	FETCH_RAISES(SM | IME, ITLB_MISS, VIRTUAL)
	SPR_IS(PCCR(5), 5)
	SPR_IS(PCCR(6), 1)

#ifdef CACHES
	LOAD(r4, DATA)
	SET_SPR(SR, SM | DCE | ICE)
	COUNT(5, DCACHE_MISSES | IN_SUPERVISOR)
	.irp	spr, DCBIR, DCBFR
	l.mtspr	r0, r4, \spr
	WORK(10)
	.endr
	SPR_IS(PCCR(5), 2)

	/* The second turn of this loop finds all but the invalidated line in the cache. */
	ROUTINE(DATA + 64, 1)
	SET_SPR(PCMR(6), ICACHE_MISSES | IN_SUPERVISOR)
	l.ori	r5, r0, 2
1:	SET_SPR(PCCR(6), 0)
	SET_SPR(ICBIR, DATA + 64)
	CALL_GIVES(DATA + 64, 1)
	l.mfspr	r6, r0, PCCR(6)
	l.sfnei	r5, 1
	l.bf	1b
	 l.addi	r5, r5, -1
	EQUAL(r6, 1)
#endif
	DONE
