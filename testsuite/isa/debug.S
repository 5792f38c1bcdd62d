/* The debug unit, as resident software uses it. */
#include "check.inc"

#define DEBUG_CONFIGURATION 7
#define VALUE(n) (0x3000 + (n))
#define CONTROL(n) (0x3008 + (n))
#define MODE1 0x3010
#define MODE2 0x3011
#define COUNTER(n) (0x3012 + (n))

/* CONTROL */
#define IS (1 << 1)
#define BELOW (2 << 1)
#define AT_LEAST (5 << 1)
#define SIGNED (1 << 4)
#define FETCH_ADDRESS (1 << 5)
#define STORE_ADDRESS (3 << 5)
#define LOAD_DATA (4 << 5)
#define STORE_DATA (5 << 5)
#define ANY_ADDRESS (6 << 5)

/* MODE1 and MODE2 */
#define AND_PREVIOUS(n) (1 << (2 * (n)))
#define OR_PREVIOUS(n) (2 << (2 * (n)))
#define EACH_STEP (1 << 22)
#define EACH_BRANCH (1 << 23)
#define COUNTS(n) (1 << (n))
#define TO_COUNTER_1(n) (4 << (n))
#define BREAKS(n) (0x1000 << (n))
#define BROKE(n) (0x400000 << (n))

#define COMPARE(n, how, value) SET_SPR(VALUE(n), value); SET_SPR(CONTROL(n), how)
#define TRAPS(...) RAISES(SM, TRAP, 8b, UNTOUCHED, __VA_ARGS__)

	SPR_BITS(UPR, 0x40, 0x40)
	SPR_IS(DEBUG_CONFIGURATION, 0xf)
	SET_SPR(CONTROL(7), -1)
	SPR_IS(CONTROL(7), 0xff)
	SET_SPR(CONTROL(7), 0)
	SPR_IS(CONTROL(7), 1)

	/* A store that traps does not happen, and the status stays until it is cleared. */
	LOAD(r4, DATA)
	POKE(DATA, UNTOUCHED)
	COMPARE(0, STORE_ADDRESS | IS, DATA)
	SET_SPR(MODE2, BREAKS(0))
	l.lwz	r3, 0(r4)
	l.sw	4(r4), r0
	TRAPS(l.sw 0(r4), r0)
	WORD_IS(DATA, UNTOUCHED)
	SPR_IS(MODE2, BREAKS(0) | BROKE(0))
	SET_SPR(MODE2, BROKE(1))
	SPR_IS(MODE2, 0)

	/* Nor does a load reach its register. An instruction's word is not data. */
	POKE(DATA, 0x15000000)
	COMPARE(0, LOAD_DATA | IS, 0x15000000)
	SET_SPR(MODE2, BREAKS(0))
	l.ori	r3, r0, 7
	l.nop
	TRAPS(l.lwz r3, 0(r4))
	EQUAL(r3, 7)

	COMPARE(0, FETCH_ADDRESS | IS, 1f)
	TRY
1:	l.ori	r3, r0, 8
	CATCH(TRAP, 1b)
	EQUAL(r3, 7)

	l.addi	r5, r0, -1
	COMPARE(0, STORE_DATA | BELOW, 5)
	l.sw	0(r4), r5
	SET_SPR(CONTROL(0), STORE_DATA | BELOW | SIGNED)
	l.sb	0(r4), r5
	TRAPS(l.sw 0(r4), r5)

	/* A range from two pairs, or a third address. */
	COMPARE(0, ANY_ADDRESS | AT_LEAST, DATA + 8)
	COMPARE(1, ANY_ADDRESS | BELOW, DATA + 16)
	COMPARE(2, ANY_ADDRESS | IS, DATA + 32)
	SET_SPR(MODE1, AND_PREVIOUS(1) | OR_PREVIOUS(2))
	SET_SPR(MODE2, BREAKS(2))
	l.lwz	r3, 4(r4)
	l.lwz	r3, 16(r4)
	TRAPS(l.lbz r3, 15(r4))
	TRAPS(l.sh 32(r4), r3)
	SET_SPR(MODE1, 0)

	/* The hundredth time round. */
	SET_SPR(MODE2, 0)
	COMPARE(0, FETCH_ADDRESS | IS, 1f)
	SET_SPR(CONTROL(1), 0)
	SET_SPR(COUNTER(0), 0)
	SET_SPR(COUNTER(1), 100 << 16)
	SET_SPR(MODE2, COUNTS(0) | COUNTS(1) | TO_COUNTER_1(0) | BREAKS(9))
	l.ori	r3, r0, 0
	TRY
1:	l.addi	r3, r3, 1
	l.j	1b
	l.nop
	CATCH(TRAP, 1b)
	EQUAL(r3, 99)
	SPR_IS(COUNTER(0), 0)
	SPR_IS(COUNTER(1), 100 << 16 | 100)
	SPR_BITS(MODE2, BROKE(9), BROKE(9))
	SET_SPR(MODE2, 0)

	/* Each step traps but the handler's own, and a jump takes its delay slot along. */
#define TRACE(mode) \
	LOAD(r24, note_trap); l.ori r6, r0, 0; SET_SPR(MODE1, mode); \
	l.ori r3, r0, 1; l.j 1f; l.addi r3, r3, 1; 1: l.addi r3, r3, 1; 2: l.mtspr r0, r0, MODE1; \
	LOAD(r24, fail); EQUAL(r3, 3)

	TRACE(EACH_STEP)
	EQUAL(r6, 3)
	EQUAL(r26, 2b)
	TRACE(EACH_BRANCH)
	EQUAL(r6, 1)
	EQUAL(r26, 1b)
	DONE

note_trap:
	l.addi	r6, r6, 1
	l.rfe
