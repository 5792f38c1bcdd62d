/* ORBIS32's computations, with the flags that each writes and those that it must leave. */
#include "check.inc"

#define ALL (FLAG | CY | OV)
#define MIN 0x80000000
#define MAX 0x7fffffff

#define TRIAL(before, a, b, result, after, ...) \
	LOAD(r3, UNTOUCHED); LOAD(r4, a); LOAD(r5, b); SET_SPR(SR, SM | (before)); \
	__VA_ARGS__; FLAGS_ARE(after); EQUAL(r3, result)

/* Once with all flags clear and once with all set. */
#define WRITES(written, set, a, b, result, ...) \
	TRIAL(0, a, b, result, set, __VA_ARGS__); \
	TRIAL(ALL, a, b, result, (ALL & ~(written)) | (set), __VA_ARGS__)

#define ARITH(op, written, a, b, result, set) WRITES(written, set, a, b, result, op r3, r4, r5)
#define ARITH_I(op, written, a, b, result, set) WRITES(written, set, a, 0, result, op r3, r4, b)
#define LOGIC(op, a, b, result) ARITH(op, 0, a, b, result, 0)
#define LOGIC_I(op, a, b, result) ARITH_I(op, 0, a, b, result, 0)
#define UNARY(op, a, result) WRITES(0, 0, a, 0, result, op r3, r4)

#define SHIFT(op, a, count, result) \
	LOGIC(op, a, count, result); LOGIC(op, a, (count) + 0xe0, result); \
	LOGIC_I(op##i, a, count, result); LOGIC_I(op##i, a, (count) + 32, result)

#define ADD(a, b, result, set) \
	ARITH(l.add, CY | OV, a, b, result, set); ARITH_I(l.addi, CY | OV, a, b, result, set)

#define ADD_CARRY(carry, a, b, result, set) \
	TRIAL(carry, a, b, result, set, l.addc r3, r4, r5); \
	TRIAL((carry) | OV, a, 0, result, set, l.addic r3, r4, b)

#define MULTIPLY(a, b, result, set) \
	ARITH(l.mul, OV, a, b, result, set); ARITH_I(l.muli, OV, a, b, result, set)

#define COMPARE(op, a, b, holds) \
	WRITES(FLAG, (holds) * FLAG, a, b, UNTOUCHED, op r4, r5); \
	WRITES(FLAG, (holds) * FLAG, a, 0, UNTOUCHED, op##i r4, b)

/* The answers for 1 : 2, 2 : 1, -2 : -2, -1 : 1 and MAX : -1. */
#define RELATION(op, less, greater, same, negative, extreme) \
	COMPARE(op, 1, 2, less); COMPARE(op, 2, 1, greater); COMPARE(op, -2, -2, same); \
	COMPARE(op, -1, 1, negative); COMPARE(op, MAX, -1, extreme)

#ifdef FLAGS_OF_ARITHMETIC
	ADD(1, 2, 3, 0)
	ADD(-1, 1, 0, CY)
	ADD(5, -1, 4, CY)
	ADD(0, -1, -1, 0)
	ADD(7, 0, 7, 0)
	ADD(MAX, 1, MIN, OV)
	ADD(MIN, -1, MAX, CY | OV)
	ADD(0, -32768, 0xffff8000, 0)
	ARITH(l.add, CY | OV, MIN, MIN, 0, CY | OV)
	WRITES(CY | OV, CY, 0xc0000000, 0, MIN, l.add r3, r4, r4)
	WRITES(CY | OV, 0, 0, 0, 12, l.addi r3, r0, 12)

	ADD_CARRY(0, 1, 2, 3, 0)
	ADD_CARRY(CY, 1, 2, 4, 0)
	ADD_CARRY(CY, -1, 0, 0, CY)
	ADD_CARRY(CY, 5, -1, 5, CY)
	ADD_CARRY(CY, MAX, 0, MIN, OV)
	ADD_CARRY(0, MIN, -1, MAX, CY | OV)
	ADD_CARRY(CY, MIN, -1, MIN, CY)
	ADD_CARRY(CY, MAX, -1, MAX, CY)

	ARITH(l.sub, CY | OV, 5, 3, 2, 0)
	ARITH(l.sub, CY | OV, 3, 5, -2, CY)
	ARITH(l.sub, CY | OV, 3, 0, 3, 0)
	ARITH(l.sub, CY | OV, MIN, 1, MAX, OV)
	ARITH(l.sub, CY | OV, 0, MIN, MIN, CY | OV)
	ARITH(l.sub, CY | OV, -1, MIN, MAX, 0)

	MULTIPLY(6, -7, -42, 0)
	MULTIPLY(0x10000, -32768, MIN, 0)
	MULTIPLY(-0x10000, -32768, MIN, OV)
	MULTIPLY(MIN, -1, MIN, OV)
	MULTIPLY(0x40000001, 4, 4, OV)
	ARITH(l.mulu, CY, 0xffff, 0x10001, 0xffffffff, 0)
	ARITH(l.mulu, CY, 0x10000, 0x10000, 0, CY)
	ARITH(l.mulu, CY, -1, -1, 1, CY)

	/* A carry that crosses a jump, a comparison and a division. */
	LOAD(r4, -1)
	l.j	1f
	 l.addi	r3, r4, 1
	FAIL
1:	l.sfltu	r3, r4
	l.div	r5, r4, r4
	l.addc	r3, r0, r0
	EQUAL(r3, 1)

#elif defined DIVISION
	ARITH(l.div, OV, 7, 2, 3, 0)
	ARITH(l.div, OV, -7, 2, -3, 0)
	ARITH(l.div, OV, 7, -2, -3, 0)
	ARITH(l.div, OV, -7, -1, 7, 0)
	ARITH(l.div, OV, MIN, 1, MIN, 0)
	ARITH(l.div, OV, 7, 0, UNTOUCHED, OV)
	ARITH(l.div, OV, 0, 0, UNTOUCHED, OV)
	ARITH(l.div, OV, MIN, -1, UNTOUCHED, OV)
	ARITH(l.divu, CY, -7, 2, 0x7ffffffc, 0)
	ARITH(l.divu, CY, MIN, -1, 0, 0)
	ARITH(l.divu, CY, 7, 0, UNTOUCHED, CY)
	WRITES(OV, OV, 7, 0, UNTOUCHED, l.div r3, r4, r0)
	WRITES(CY, CY, 7, 0, UNTOUCHED, l.divu r3, r4, r0)

#else
	LOGIC(l.and, 0xff00ff00, 0x0ff00ff0, 0x0f000f00)
	LOGIC(l.or, 0xff00ff00, 0x0ff00ff0, 0xfff0fff0)
	LOGIC(l.xor, 0xff00ff00, 0x0ff00ff0, 0xf0f0f0f0)
	LOGIC_I(l.andi, -1, 0x8001, 0x8001)
	LOGIC_I(l.ori, 0x10010, 0x8001, 0x18011)
	LOGIC_I(l.xori, 0x10011, -32767, 0xfffe8010)
	WRITES(0, 0, 0, 0, 0x87650000, l.movhi r3, 0x8765)

	SHIFT(l.sll, 0x87654321, 0, 0x87654321)
	SHIFT(l.sll, 0x87654321, 4, 0x76543210)
	SHIFT(l.sll, 0x87654321, 31, MIN)
	SHIFT(l.srl, 0x87654321, 4, 0x08765432)
	SHIFT(l.srl, 0x87654321, 31, 1)
	SHIFT(l.sra, 0x87654321, 4, 0xf8765432)
	SHIFT(l.sra, 0x47654321, 31, 0)
	SHIFT(l.ror, 0x87654321, 0, 0x87654321)
	SHIFT(l.ror, 0x87654321, 4, 0x18765432)

	UNARY(l.extbs, 0x12345680, 0xffffff80)
	UNARY(l.extbs, 0xffffff7f, 0x7f)
	UNARY(l.extbz, 0x12345680, 0x80)
	UNARY(l.exths, 0x12348000, 0xffff8000)
	UNARY(l.exths, 0xffff7fff, 0x7fff)
	UNARY(l.exthz, 0x12348000, 0x8000)
	UNARY(l.extws, 0x87654321, 0x87654321)
	UNARY(l.extwz, 0x87654321, 0x87654321)
	UNARY(l.ff1, 0, 0)
	UNARY(l.ff1, -1, 1)
	UNARY(l.ff1, MIN, 32)
	UNARY(l.fl1, 0, 0)
	UNARY(l.fl1, 1, 1)
	UNARY(l.fl1, 0x00f0f000, 24)
	UNARY(l.fl1, -1, 32)

	TRIAL(FLAG, 1, 2, 1, FLAG, l.cmov r3, r4, r5)
	TRIAL(CY | OV, 1, 2, 2, CY | OV, l.cmov r3, r4, r5)

	RELATION(l.sfeq, 0, 0, 1, 0, 0)
	RELATION(l.sfne, 1, 1, 0, 1, 1)
	RELATION(l.sfgtu, 0, 1, 0, 1, 0)
	RELATION(l.sfgeu, 0, 1, 1, 1, 0)
	RELATION(l.sfltu, 1, 0, 0, 0, 1)
	RELATION(l.sfleu, 1, 0, 1, 0, 1)
	RELATION(l.sfgts, 0, 1, 0, 0, 1)
	RELATION(l.sfges, 0, 1, 1, 0, 1)
	RELATION(l.sflts, 1, 0, 0, 1, 0)
	RELATION(l.sfles, 1, 0, 1, 1, 0)

	WRITES(0, 0, 0, 0, UNTOUCHED, l.nop; l.nop 0x7777; l.msync; l.psync; l.csync)

	/* l.adrp counts pages from its own, also in a delay slot that starts a page. */
	WRITES(0, 0, 0, 0, DATA, l.adrp r3, vectors + DATA)
	WRITES(0, 0, 0, 0, 0, l.adrp r3, vectors)
	AT_PAGE_END
7:	l.j	1f
2:	 .word	0x087fffff		/* l.adrp r3, -1 */
1:	EQUAL(r3, 2b - PAGE)
#endif
	DONE
