/* The 64-bit accumulator. */
#include "check.inc"

#define FROM(high, low, a, b) SET_SPR(MACHI, high); SET_SPR(MACLO, low); LOAD(r4, a); LOAD(r5, b)
#define GIVES(high, low, before, after, ...) \
	SET_SPR(SR, SM | (before)); __VA_ARGS__; FLAGS_ARE(after); \
	SPR_IS(MACHI, high); SPR_IS(MACLO, low)

#ifdef NO_MAC
#define UNDEFINED(...) RAISES(SM, ILLEGAL, 8b, 8b, __VA_ARGS__)
	SPR_BITS(UPR, 0x20, 0)
	UNDEFINED(l.msb r4, r5)
	UNDEFINED(l.maci r4, 1)
	UNDEFINED(l.muld r4, r5)
	UNDEFINED(l.macrc r3)
	FROM(1, 2, 0, 0); GIVES(0, 0, 0, 0, l.mul r3, r4, r5)
#else
	FROM(0, -1, 2, 3); GIVES(1, 5, CY | OV, CY, l.mac r4, r5)
	FROM(0, 1, -2, 3); GIVES(-1, -5, 0, 0, l.mac r4, r5)
	FROM(0, 0, 0x80000000, 0x80000000); GIVES(0x40000000, 0, 0, 0, l.mac r4, r5)
	FROM(0x40000000, 0, 0x80000000, 0x80000000); GIVES(0x80000000, 0, 0, OV, l.mac r4, r5)
	FROM(0, 0, 0x40000000, 0); GIVES(-0x2000, 0, OV, 0, l.maci r4, -32768)
	FROM(1, 0, 2, 3); GIVES(0, -6, CY | OV, CY, l.msb r4, r5)
	FROM(0, 0, -2, 3); GIVES(0, 6, 0, 0, l.msb r4, r5)
	FROM(0x80000000, 0, 1, 1); GIVES(0x7fffffff, -1, 0, OV, l.msb r4, r5)
	FROM(0, 1, -1, -1); GIVES(-2, 2, CY | OV, OV, l.macu r4, r5)
	FROM(2, 0, -1, -1); GIVES(0, 1, 0, CY, l.macu r4, r5)
	FROM(-1, 1, -1, -1); GIVES(1, 0, CY | OV, OV, l.msbu r4, r5)
	FROM(0, 0, 1, 1); GIVES(-1, -1, 0, CY, l.msbu r4, r5)
	FROM(9, 9, -2, 0x7fffffff); GIVES(-1, 2, CY | OV, CY | OV, l.muld r4, r5)
	FROM(9, 9, -1, -1); GIVES(-2, 1, 0, 0, l.muldu r4, r5)
	FROM(9, 9, -1, -1); GIVES(-2, 1, 0, 0, .word 0xe0042b0c)	/* the manual's l.muldu */
	FROM(7, 8, 0, 0); GIVES(0, 0, CY | OV, CY | OV, l.macrc r3)
	EQUAL(r3, 8)

	LOAD(r4, 3)
	l.mac	r4, r4
	l.maci	r4, 5
	l.macrc	r3
	EQUAL(r3, 24)
#endif
	DONE
