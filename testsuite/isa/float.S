/*
 * How floating-point instructions meet registers, FPCSR and exceptions. The arithmetic itself
 * is the subject of unit/fpu_test.c.
 */
#include "check.inc"

#define ONE 0x3f800000
#define TWO 0x40000000
#define THREE 0x40400000
#define INFINITY 0x7f800000
#define QUIET 0x7fc00000
#define SIGNALLING 0x7f800001
#define ALL_FLAGS 0xff8

/* The high words of doubles. */
#define ONE_D 0x3ff00000
#define TWO_D 0x40000000
#define THREE_D 0x40080000
#define QUIET_D 0x7ff80000

/* Stale flags are set first, since each instruction replaces them. */
#define FLAGGED(mode, flags, ...) \
	SET_SPR(FPCSR, (mode) | ALL_FLAGS); __VA_ARGS__; SPR_IS(FPCSR, (mode) | (flags))
#define SINGLE(mode, a, b, result, flags, ...) \
	LOAD(r4, a); LOAD(r5, b); FLAGGED(mode, flags, __VA_ARGS__); EQUAL(r3, result)
#define BINARY(op, mode, a, b, result, flags) SINGLE(mode, a, b, result, flags, op r3, r4, r5)
#define PAIR(high, low, high_value, low_value) LOAD(high, high_value); LOAD(low, low_value)
#define PAIR_IS(high, low, high_value, low_value) EQUAL(high, high_value); EQUAL(low, low_value)
#define DOUBLE(op, mode, a, b, high, low, flags) \
	PAIR(r5, r6, a, 0); PAIR(r7, r9, b, 0); \
	FLAGGED(mode, flags, op r3, r4, r5, r6, r7, r9); PAIR_IS(r3, r4, high, low)

#define ANSWERS(holds, flags, ...) \
	SET_SPR(SR, SM | FLAG * (1 - (holds))); \
	FLAGGED(NEAREST, flags, __VA_ARGS__; FLAGS_ARE(FLAG * (holds)))
#define COMPARE(op, a, b, a_low, b_low, high, holds, flags) \
	LOAD(r4, a); LOAD(r5, b); ANSWERS(holds, flags, op.s r4, r5); \
	PAIR(r4, r6, high, a_low); PAIR(r7, r8, ONE_D, b_low); \
	ANSWERS(holds, flags, op.d r4, r6, r7, r8)
#define RELATION(op, less, same, greater, unordered, nan_flags) \
	COMPARE(op, ONE, TWO, 1, 2, ONE_D, less, 0); COMPARE(op, 0, 0x80000000, 2, 2, ONE_D, same, 0); \
	COMPARE(op, INFINITY, ONE, 0, 0, 0x7ff00000, greater, INF); \
	COMPARE(op, QUIET, ONE, 0, 0, QUIET_D, unordered, nan_flags)

#define UNDEFINED(...) RAISES_ALONE(SM, ILLEGAL, 8b, 8b, __VA_ARGS__)

#if defined NO_FPU
	SPR_BITS(CPUCFGR, 0x8180, 0)
	UNDEFINED(lf.add.s r3, r4, r5)
	UNDEFINED(lf.sfeq.s r4, r5)
	UNDEFINED(lf.add.d r3, r4, r5, r6, r7, r8)
	SET_SPR(FPCSR, UPWARD)
	SPR_IS(FPCSR, 0)

#elif defined NO_DOUBLES
	SPR_BITS(CPUCFGR, 0x8180, 0x0080)
	BINARY(lf.add.s, NEAREST, ONE, TWO, THREE, 0)
	UNDEFINED(lf.add.d r3, r4, r5, r6, r7, r8)
	UNDEFINED(.word 0xc8650034)	/* lf.stod.d */

#elif defined EXCEPTIONS
	/* FPCSR belongs to user code too. */
	SET_SPR(SR, USER)
	SET_SPR(FPCSR, -1)
	SPR_IS(FPCSR, 0xfff)
	BINARY(lf.div.s, TO_ZERO, ONE, THREE, 0x3eaaaaaa, IXF)
	SUPERVISE

	/* Neither stale flags nor an exact result raise the exception. */
	BINARY(lf.add.s, FPEE, ONE, TWO, THREE, 0)

	/* The result is written first, and the return is to the next instruction. */
	PAIR(r4, r5, ONE, 0)
	RAISES(USER, FLOATING_POINT, 8b + 4, UNTOUCHED, lf.div.s r3, r4, r5)
	EQUAL(r3, INFINITY)
	SPR_IS(FPCSR, FPEE | DZF | INF)
	RAISES_ALONE(SM, FLOATING_POINT, 8b + 4, UNTOUCHED, lf.sub.s r3, r4, r4)
	EQUAL(r3, 0)
	SPR_IS(FPCSR, FPEE | ZF)
	PAIR(r5, r6, ONE_D, 0)
	PAIR(r7, r8, THREE_D, 0)
	RAISES(SM, FLOATING_POINT, 8b + 4, UNTOUCHED, lf.div.d r3, r4, r5, r6, r7, r8)
	PAIR_IS(r3, r4, 0x3fd55555, 0x55555555)
	LOAD(r4, INFINITY)
	TRY
	l.sfne	r0, r0
	lf.sfeq.s r4, r4
1:	CATCH(FLOATING_POINT, 1b)
	BITS(r28, FLAG, FLAG)

#else
	SPR_BITS(CPUCFGR, 0x8180, 0x8080)
	BINARY(lf.add.s, NEAREST, ONE, TWO, THREE, 0)
	BINARY(lf.sub.s, NEAREST, THREE, ONE, TWO, 0)
	BINARY(lf.sub.s, DOWNWARD, ONE, ONE, 0x80000000, ZF)
	BINARY(lf.mul.s, NEAREST, TWO, THREE, 0x40c00000, 0)
	BINARY(lf.div.s, NEAREST, ONE, THREE, 0x3eaaaaab, IXF)
	BINARY(lf.div.s, TO_ZERO, ONE, THREE, 0x3eaaaaaa, IXF)
	BINARY(lf.div.s, UPWARD, ONE, 0xc0400000, 0xbeaaaaaa, IXF)
	BINARY(lf.div.s, DOWNWARD, ONE, 0xc0400000, 0xbeaaaaab, IXF)
	BINARY(lf.div.s, NEAREST, ONE, 0, INFINITY, DZF | INF)
	BINARY(lf.div.s, NEAREST, 0, 0, 0xffc00000, IVF | QNF)
	BINARY(lf.mul.s, NEAREST, 0x7f000000, TWO, INFINITY, OVF | IXF | INF)
	BINARY(lf.mul.s, TO_ZERO, 0x7f000000, TWO, 0x7f7fffff, OVF | IXF)
	BINARY(lf.mul.s, NEAREST, 1, 1, 0, UNF | IXF | ZF)
	BINARY(lf.mul.s, NEAREST, 0x007fffff, 0x3f800001, 0x00800000, UNF | IXF)
	BINARY(lf.add.s, NEAREST, SIGNALLING, ONE, QUIET, IVF | QNF)
	SINGLE(NEAREST, -3, 0, 0xc0400000, 0, lf.itof.s r3, r4)
	SINGLE(UPWARD, 0x01000001, 0, 0x4b800001, IXF, lf.itof.s r3, r4)
	SINGLE(UPWARD, 0x3ff00000, 0, 1, IXF, lf.ftoi.s r3, r4)
	SINGLE(NEAREST, 0xbff00000, 0, -1, IXF, lf.ftoi.s r3, r4)
	SINGLE(NEAREST, 0x4f000000, 0, 0x7fffffff, IVF, lf.ftoi.s r3, r4)
	LOAD(r3, 0xbf800002)
	BINARY(lf.madd.s, NEAREST, 0x3f800001, 0x3f800001, 0x28800000, 0)

	DOUBLE(lf.add.d, NEAREST, ONE_D, TWO_D, THREE_D, 0, 0)
	DOUBLE(lf.sub.d, NEAREST, THREE_D, TWO_D, ONE_D, 0, 0)
	DOUBLE(lf.madd.d, NEAREST, TWO_D, THREE_D, 0x401c0000, 0, 0)
	DOUBLE(lf.mul.d, NEAREST, TWO_D, THREE_D, 0x40180000, 0, 0)
	DOUBLE(lf.div.d, UPWARD, ONE_D, THREE_D, 0x3fd55555, 0x55555556, IXF)
	PAIR(r5, r7, -2, -1)
	FLAGGED(NEAREST, 0, lf.itof.d r3, r4, r5, r7)
	PAIR_IS(r3, r4, 0xc1f00000, 0x00100000)
	FLAGGED(NEAREST, 0, lf.ftoi.d r4, r6, r3, r4)
	PAIR_IS(r4, r6, -2, -1)
	LOAD(r4, 0x3f800001)
	FLAGGED(NEAREST, 0, .word 0xc8640434)	/* lf.stod.d r3, r5, r4 */
	PAIR_IS(r3, r5, ONE_D, 0x20000000)
	l.ori	r5, r5, 1
	FLAGGED(UPWARD, IXF, .word 0xc8c30235)	/* lf.dtos.d r6, r3, r5 */
	EQUAL(r6, 0x3f800002)
	EQUAL(r7, -1)

	/* Pairs that run past r31. */
	UNDEFINED(.word 0xcbe53810)
	UNDEFINED(.word 0xcbc53c10)
	UNDEFINED(.word 0xc87f3810)
	UNDEFINED(.word 0xc865f110)

	RELATION(lf.sfeq, 0, 1, 0, 0, 0)
	RELATION(lf.sfne, 1, 0, 1, 1, 0)
	RELATION(lf.sfgt, 0, 0, 1, 0, IVF)
	RELATION(lf.sfge, 0, 1, 1, 0, IVF)
	RELATION(lf.sflt, 1, 0, 0, 0, IVF)
	RELATION(lf.sfle, 1, 1, 0, 0, IVF)
	RELATION(lf.sfueq, 0, 1, 0, 1, 0)
	RELATION(lf.sfune, 1, 0, 1, 1, 0)
	RELATION(lf.sfugt, 0, 0, 1, 1, 0)
	RELATION(lf.sfuge, 0, 1, 1, 1, 0)
	RELATION(lf.sfult, 1, 0, 0, 1, 0)
	RELATION(lf.sfule, 1, 1, 0, 1, 0)
	RELATION(lf.sfun, 0, 0, 0, 1, 0)
#endif
	DONE
