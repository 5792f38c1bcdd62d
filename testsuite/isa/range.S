/* Range exceptions: chosen by AECR if HAS_AECR, and otherwise raised by every overflow. */
#include "check.inc"

#define OPERANDS(a, b) LOAD(r3, UNTOUCHED); LOAD(r4, a); LOAD(r5, b)
#define ACCUMULATOR(high, low) SET_SPR(MACHI, high); SET_SPR(MACLO, low)
#define PASSES_WITH(sr, ...) MARK_LINE; SET_SPR(SR, sr); __VA_ARGS__; SET_SPR(SR, SM)

#define TRAPS(flags, ...) \
	TRY; SET_SPR(SR, SM | OVE); 8: __VA_ARGS__; CATCH(RANGE, 8b); \
	BITS(r28, OVE | CY | OV, OVE | (flags)); BITS(r29, OVE | DSX, 0)

#ifdef HAS_AECR
/* It takes both SR[OVE] and the cause's own bit. The result and the flags are written. */
#define CAUSE(bit, flags, result, prepare, ...) \
	SET_SPR(AESR, 0); \
	SET_SPR(AECR, 0x7f); prepare; PASSES_WITH(SM, __VA_ARGS__); \
	SET_SPR(AECR, 0x7f & ~(bit)); prepare; PASSES_WITH(SM | OVE, __VA_ARGS__); \
	SPR_IS(AESR, 0); \
	SET_SPR(AECR, 0x7f); prepare; TRAPS(flags, __VA_ARGS__); \
	SPR_IS(AESR, bit); EQUAL(r3, result)
#else
#define CAUSE(bit, flags, result, prepare, ...) \
	prepare; PASSES_WITH(SM, __VA_ARGS__); prepare; \
	.if (flags) & OV; TRAPS(flags, __VA_ARGS__); \
	.else; PASSES_WITH(SM | OVE, __VA_ARGS__); .endif; \
	EQUAL(r3, result)
#endif

	CAUSE(CYADDE, CY, 1, OPERANDS(-1, 2), l.add r3, r4, r5)
	CAUSE(CYADDE, CY, 1, OPERANDS(2, 0), l.addi r3, r4, -1)
	CAUSE(CYADDE, CY, 1, OPERANDS(-1, 2), l.addc r3, r4, r5)
	CAUSE(CYADDE, CY, -1, OPERANDS(1, 2), l.sub r3, r4, r5)
	CAUSE(OVADDE, OV, 0x80000000, OPERANDS(0x7fffffff, 1), l.add r3, r4, r5)
	CAUSE(OVADDE, OV, 0x80000000, OPERANDS(0x7fffffff, 0), l.addic r3, r4, 1)
	CAUSE(OVADDE, OV, 0x7fffffff, OPERANDS(0x80000000, 1), l.sub r3, r4, r5)
	CAUSE(CYMULE, CY, 2, OPERANDS(0x80000001, 2), l.mulu r3, r4, r5)
	CAUSE(OVMULE, OV, 0x80000000, OPERANDS(0x40000000, 2), l.mul r3, r4, r5)
	CAUSE(OVMULE, OV, 0x80000000, OPERANDS(0x40000000, 0), l.muli r3, r4, 2)
	CAUSE(DBZE, OV, UNTOUCHED, OPERANDS(1, 0), l.div r3, r4, r5)
	CAUSE(DBZE, CY, UNTOUCHED, OPERANDS(1, 0), l.divu r3, r4, r5)
	OPERANDS(1, 1)
	CAUSE(OVMACADDE, OV, UNTOUCHED, ACCUMULATOR(0x7fffffff, -1), l.mac r4, r5)
	CAUSE(OVMACADDE, OV, UNTOUCHED, ACCUMULATOR(0x7fffffff, -1), l.maci r4, 1)
	CAUSE(OVMACADDE, OV, UNTOUCHED, ACCUMULATOR(0x80000000, 0), l.msb r4, r5)
	CAUSE(CYMACADDE, CY, UNTOUCHED, ACCUMULATOR(-1, -1), l.macu r4, r5)
	CAUSE(CYMACADDE, CY, UNTOUCHED, ACCUMULATOR(0, 0), l.msbu r4, r5)

	/* Flags that are merely left set raise nothing. */
	PASSES_WITH(SM | OVE | OV | CY, l.or r3, r4, r5; l.mulu r3, r4, r5; l.muld r4, r5)
	PASSES_WITH(SM | OVE | OV | CY, l.mul r3, r4, r5; l.add r3, r4, r5)

	OPERANDS(0x80000000, 0x80000000)
	RAISES(SM | OVE, RANGE, 8b, UNTOUCHED, l.add r3, r4, r5)
	RAISES(USER | OVE, RANGE, 8b, UNTOUCHED, l.mul r3, r4, r5)
#ifdef HAS_AECR
	SPR_BITS(CPUCFGR, 0x4000, 0x4000)
	SET_SPR(AESR, 0)
	TRAPS(CY | OV, l.add r3, r4, r5)
	SPR_IS(AESR, CYADDE | OVADDE)
	SET_SPR(AECR, -1)
	SPR_IS(AECR, 0x7f)
#else
	SPR_BITS(CPUCFGR, 0x4000, 0)
	SET_SPR(AECR, 0x7f)
	SPR_IS(AECR, 0)
	SPR_IS(AESR, 0)
#endif
	DONE
