#include "cpu/core/compute.h"

#include "cpu/isa/fpu.h"

uint32_t compute_any(struct cpu *cpu, const struct insn *insn, uint32_t pc)
{
	const struct insn_info *info = insn_info(insn);

	return compute(cpu, insn, pc, info->format, info->opclass, info->variant);
}

/* A quotient that does not exist, or does not fit, leaves the destination alone. */
uint32_t compute_quotient(struct cpu *cpu, const struct insn *insn, bool is_signed)
{
	uint32_t a = cpu->gpr[insn->a];
	uint32_t b = cpu->gpr[insn->b];
	bool fails = !b || (is_signed && a == (uint32_t)INT32_MIN && b == UINT32_MAX);

	*(is_signed ? &cpu->overflow : &cpu->carry) = fails;
	if (fails)
		return RANGE_DIVIDE;
	cpu->gpr[insn->d] = is_signed ? (uint32_t)((int32_t)a / (int32_t)b) : a / b;
	return 0;
}

static uint32_t accumulate_signed(struct cpu *cpu, int64_t product, bool subtract)
{
	int64_t sum;

	cpu->overflow = subtract ? __builtin_sub_overflow((int64_t)cpu->mac, product, &sum)
				 : __builtin_add_overflow((int64_t)cpu->mac, product, &sum);
	cpu->mac = (uint64_t)sum;
	return cpu->overflow * RANGE_OVERFLOW_MAC;
}

static uint32_t accumulate_unsigned(struct cpu *cpu, uint64_t product, bool subtract)
{
	uint64_t sum;

	cpu->carry = subtract ? __builtin_sub_overflow(cpu->mac, product, &sum)
			      : __builtin_add_overflow(cpu->mac, product, &sum);
	cpu->mac = sum;
	return cpu->carry * RANGE_CARRY_MAC;
}

uint32_t compute_mac(struct cpu *cpu, const struct insn *insn, enum mac op, uint32_t b)
{
	int64_t signed_product = (int64_t)(int32_t)cpu->gpr[insn->a] * (int32_t)b;
	uint64_t product = (uint64_t)cpu->gpr[insn->a] * b;

	switch (op) {
	case MAC_ADD:
	case MAC_SUB:
		return accumulate_signed(cpu, signed_product, op == MAC_SUB);
	case MAC_ADDU:
	case MAC_SUBU:
		return accumulate_unsigned(cpu, product, op == MAC_SUBU);
	case MAC_SET:
		cpu->mac = (uint64_t)signed_product;
		break;
	case MAC_SETU:
		cpu->mac = product;
		break;
	case MAC_READ:
		cpu->gpr[insn->d] = (uint32_t)cpu->mac;
		cpu->mac = 0;
		break;
	}
	return 0;
}

uint32_t fpcsr_read(const struct cpu *cpu)
{
	const struct deferred_fp *last = &cpu->deferred_fp;
	enum fp_op op = last->what & DEFERRED_OP;
	struct fp_result result;

	if (!last->what)
		return cpu->fpcsr;
	result = last->what & DEFERRED_DOUBLE
			 ? fpu_double(op, last->a, last->b, 0, ROUND_NEAREST)
			 : fpu_single(op, (uint32_t)last->a, (uint32_t)last->b, 0, ROUND_NEAREST);
	return (cpu->fpcsr & ~FPCSR_FLAGS) | result.flags;
}

void fpcsr_write(struct cpu *cpu, uint32_t value)
{
	cpu->fpcsr = value & (FPCSR_FLAGS | FPCSR_RM | FPCSR_FPEE);
	cpu->deferred_fp.what = 0;
}

static enum fp_rounding rounding(const struct cpu *cpu)
{
	return (cpu->fpcsr & FPCSR_RM) >> FPCSR_RM_SHIFT;
}

static uint32_t raise_flags(struct cpu *cpu, uint32_t flags)
{
	enum { IEEE_FLAGS = FPCSR_OVF | FPCSR_UNF | FPCSR_IXF | FPCSR_IVF | FPCSR_DZF };
	bool accumulates = core_traits(cpu->config.core)->fp_flags_accumulate;

	if (accumulates)
		flags &= IEEE_FLAGS;
	fpcsr_write(cpu, (accumulates ? cpu->fpcsr : cpu->fpcsr & ~FPCSR_FLAGS) | flags);
	return flags;
}

static uint32_t write_back(struct cpu *cpu, const struct insn *insn, struct fp_result result)
{
	enum format format = insn_info(insn)->format;

	if (format & OPERAND_D2) {
		cpu->gpr[insn->d] = (uint32_t)(result.value >> 32);
		cpu->gpr[insn_d2(insn)] = (uint32_t)result.value;
	} else if (format & OPERAND_D) {
		cpu->gpr[insn->d] = (uint32_t)result.value;
	} else {
		cpu->flag = result.value;
	}
	return raise_flags(cpu, result.flags);
}

uint32_t compute_single(struct cpu *cpu, const struct insn *insn, enum fp_op op)
{
	return write_back(cpu, insn,
			  fpu_single(op, cpu->gpr[insn->a], cpu->gpr[insn->b], cpu->gpr[insn->d],
				     rounding(cpu)));
}

static uint64_t operand(const struct cpu *cpu, bool is_pair, uint32_t high, uint32_t low)
{
	return is_pair ? (uint64_t)cpu->gpr[high] << 32 | cpu->gpr[low] : cpu->gpr[high];
}

uint32_t compute_double(struct cpu *cpu, const struct insn *insn, enum fp_op op)
{
	enum format format = insn_info(insn)->format;
	uint64_t a = operand(cpu, format & OPERAND_A2, insn->a, insn_a2(insn));
	uint64_t b = operand(cpu, format & OPERAND_B2, insn->b, insn_b2(insn));
	uint64_t d = operand(cpu, format & OPERAND_D2, insn->d, insn_d2(insn));

	return write_back(cpu, insn, fpu_double(op, a, b, d, rounding(cpu)));
}
