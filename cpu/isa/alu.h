/* The integer operations that are pure functions of their operands. */
#ifndef CPU_ISA_ALU_H
#define CPU_ISA_ALU_H

#include "cpu/isa/decode.h"
#include "support/base/bits.h"

/* `flag` is SR[F], for l.cmov. */
static ALWAYS_INLINE uint32_t alu_logic(enum logic op, uint32_t a, uint32_t b, bool flag)
{
	switch (op) {
	case LOGIC_AND:
		return a & b;
	case LOGIC_OR:
		return a | b;
	case LOGIC_XOR:
		return a ^ b;
	case LOGIC_SLL:
		return a << b % 32;
	case LOGIC_SRL:
		return a >> b % 32;
	case LOGIC_SRA:
		return (uint32_t)((int32_t)a >> b % 32);
	case LOGIC_ROR:
		return a >> b % 32 | a << -b % 32;
	case LOGIC_CMOV:
		return flag ? a : b;
	case LOGIC_FF1:
		return a ? (uint32_t)__builtin_ctz(a) + 1 : 0;
	case LOGIC_FL1:
		return a ? log2_u64(a) + 1 : 0;
	}
	return 0;
}

static ALWAYS_INLINE bool alu_compare(enum compare op, uint32_t a, uint32_t b)
{
	switch (op) {
	case COMPARE_EQ:
		return a == b;
	case COMPARE_NE:
		return a != b;
	case COMPARE_GTU:
		return a > b;
	case COMPARE_GEU:
		return a >= b;
	case COMPARE_LTU:
		return a < b;
	case COMPARE_LEU:
		return a <= b;
	case COMPARE_GTS:
		return (int32_t)a > (int32_t)b;
	case COMPARE_GES:
		return (int32_t)a >= (int32_t)b;
	case COMPARE_LTS:
		return (int32_t)a < (int32_t)b;
	case COMPARE_LES:
		return (int32_t)a <= (int32_t)b;
	}
	return false;
}

static ALWAYS_INLINE uint32_t alu_extend(enum datum datum, uint32_t value)
{
	uint32_t bits = 8 * datum_bytes(datum);

	return datum & DATUM_SIGNED ? sign_extend(value, bits) : value & UINT32_MAX >> (32 - bits);
}

static ALWAYS_INLINE uint32_t constant_value(const struct insn *insn, enum constant kind,
					     uint32_t pc)
{
	return kind == CONSTANT_HIGH ? insn->immediate << 16 : (pc & PAGE_MASK) + insn->immediate;
}

#endif
