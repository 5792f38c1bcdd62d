/*
 * Executes the instructions that need nothing but registers. Inline, so that a caller that passes a
 * constant class and variant (cpu/isa/decode.h) gets just that instruction's code.
 */
#ifndef CPU_CORE_COMPUTE_H
#define CPU_CORE_COMPUTE_H

#include "cpu/core/internal.h"
#include "cpu/isa/alu.h"

/* Integer operations return the enum range_bits that they raised. */
uint32_t compute_mac(struct cpu *cpu, const struct insn *insn, enum mac op, uint32_t b);
uint32_t compute_quotient(struct cpu *cpu, const struct insn *insn, bool is_signed);

/* Floating-point operations return the flags of FPCSR that they raised. */
uint32_t compute_single(struct cpu *cpu, const struct insn *insn, enum fp_op op);
uint32_t compute_double(struct cpu *cpu, const struct insn *insn, enum fp_op op);

uint32_t fpcsr_read(const struct cpu *cpu);
void fpcsr_write(struct cpu *cpu, uint32_t value);

/* Any instruction for which is_computation holds. Returns enum range_bits, or FPCSR's flags. */
uint32_t compute_any(struct cpu *cpu, const struct insn *insn, uint32_t pc);

static ALWAYS_INLINE bool is_computation(enum opclass opclass)
{
	return opclass <= OPCLASS_MAC || is_float(opclass);
}

static ALWAYS_INLINE uint32_t alu_add(struct cpu *cpu, uint32_t a, uint32_t b, bool carry_in)
{
	uint32_t sum = a + b + carry_in;

	cpu->carry = carry_in ? sum <= a : sum < a;
	cpu->overflow = (int32_t)((a ^ sum) & (b ^ sum)) < 0;
	return sum;
}

static ALWAYS_INLINE uint32_t alu_subtract(struct cpu *cpu, uint32_t a, uint32_t b)
{
	cpu->carry = a < b;
	cpu->overflow = (int64_t)(int32_t)a - (int32_t)b != (int32_t)(a - b);
	return a - b;
}

static ALWAYS_INLINE uint32_t compute_arith(struct cpu *cpu, const struct insn *insn, enum arith op,
					    uint32_t b)
{
	uint32_t a = cpu->gpr[insn->a];
	uint32_t *d = &cpu->gpr[insn->d];

	switch (op) {
	case ARITH_ADD:
	case ARITH_ADDC:
		*d = alu_add(cpu, a, b, op == ARITH_ADDC && cpu->carry);
		break;
	case ARITH_SUB:
		*d = alu_subtract(cpu, a, b);
		break;
	case ARITH_MUL:
		*d = a * b;
		cpu->overflow = (int64_t)(int32_t)a * (int32_t)b != (int32_t)*d;
		return cpu->overflow * RANGE_OVERFLOW_MUL;
	case ARITH_MULU:
		*d = a * b;
		cpu->carry = (uint64_t)a * b != *d;
		return cpu->carry * RANGE_CARRY_MUL;
	case ARITH_DIV:
	case ARITH_DIVU:
		return compute_quotient(cpu, insn, op == ARITH_DIV);
	}
	return cpu->carry * RANGE_CARRY_ADD | cpu->overflow * RANGE_OVERFLOW_ADD;
}

static ALWAYS_INLINE enum width datum_width(enum datum datum)
{
	return (enum width)(datum & ~DATUM_SIGNED);
}

static ALWAYS_INLINE uint32_t compute(struct cpu *cpu, const struct insn *insn, uint32_t pc,
				      enum format format, enum opclass opclass, uint32_t variant)
{
	uint32_t a = cpu->gpr[insn->a];
	uint32_t b = format & OPERAND_B ? cpu->gpr[insn->b] : insn->immediate;

	if (opclass == OPCLASS_ARITH)
		return compute_arith(cpu, insn, variant, b);
	if (opclass == OPCLASS_MAC)
		return compute_mac(cpu, insn, variant, b);
	if (opclass == OPCLASS_LOGIC)
		cpu->gpr[insn->d] = alu_logic(variant, a, b, cpu->flag);
	else if (opclass == OPCLASS_EXTEND)
		cpu->gpr[insn->d] = alu_extend(variant, a);
	else if (opclass == OPCLASS_CONSTANT)
		cpu->gpr[insn->d] = constant_value(insn, variant, pc);
	else if (opclass == OPCLASS_COMPARE)
		cpu->flag = alu_compare(variant, a, b);
	else if (opclass == OPCLASS_SINGLE)
		return compute_single(cpu, insn, variant);
	else if (opclass == OPCLASS_DOUBLE)
		return compute_double(cpu, insn, variant);
	return 0;
}

/* The address after a jump and its delay slot: its link, and where an untaken branch goes. */
static ALWAYS_INLINE uint32_t after_jump(uint32_t flags, uint32_t pc)
{
	return pc + (flags & BLOCK_NO_DELAY_SLOT ? 4 : 8);
}

#endif
