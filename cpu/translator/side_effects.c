/*
 * Lazy flags. Translated code does not store the carry and overflow of an addition or subtraction
 * (a "sum") if a later instruction overwrites them. Should the code bail out in between, which is
 * to leave the rest of the block to the interpreter, the flags are recomputed from the registers.
 */
#include "cpu/core/compute.h"
#include "cpu/translator/ir.h"
#include "support/trace/values.h"

/* The status flags that the instruction may write, as SETS_ bits. */
uint32_t side_effects(const struct insn *insn)
{
	static const uint8_t of_arith[] = {
		[ARITH_ADD] = SETS_CARRY | SETS_OVERFLOW,
		[ARITH_ADDC] = SETS_CARRY | SETS_OVERFLOW,
		[ARITH_SUB] = SETS_CARRY | SETS_OVERFLOW,
		[ARITH_MUL] = SETS_OVERFLOW,
		[ARITH_MULU] = SETS_CARRY,
		[ARITH_DIV] = SETS_OVERFLOW,
		[ARITH_DIVU] = SETS_CARRY,
	};
	const struct insn_info *info = insn_info(insn);

	if (insn->opcode == OP_mtspr)
		return insn_sets_mask(insn) ? SETS_CARRY | SETS_OVERFLOW : 0;
	if (info->opclass == OPCLASS_ARITH)
		return of_arith[info->variant];
	if (info->opclass == OPCLASS_MAC && info->variant <= MAC_SUB)
		return SETS_OVERFLOW;
	if (info->opclass == OPCLASS_MAC && info->variant <= MAC_SUBU)
		return SETS_CARRY;
	return is_float(info->opclass) ? SETS_FP_FLAGS : 0;
}

/* Which of a sum's operands (a, b) and result (d) are still in registers. Any two suffice. */
struct survivors {
	bool a, b, d;
};

static struct survivors survivors_of(const struct insn *insns, uint32_t sum, uint32_t index)
{
	const struct insn *insn = &insns[sum];
	/*
	 * A call has already written the link register when the code bails out at its delay slot.
	 */
	uint32_t written = 1U << LINK_REGISTER;
	uint32_t written_too;

	for (uint32_t i = sum + 1; i < index; i++)
		written |= insn_registers_written(&insns[i]);
	written_too = written | 1U << insn->d;
	return (struct survivors){
		.a = !(written_too >> insn->a & 1),
		.b = !(insn_info(insn)->format & OPERAND_B) || !(written_too >> insn->b & 1),
		.d = !(written >> insn->d & 1),
	};
}

bool is_recoverable(const struct insn *insns, uint32_t writer, uint32_t index)
{
	enum opcode opcode = insns[writer].opcode;
	struct survivors has;

	if (opcode != OP_add && opcode != OP_addi && opcode != OP_sub)
		return false;
	has = survivors_of(insns, writer, index);
	return has.a + has.b + has.d >= 2;
}

static void redo_sum(struct cpu *cpu, const struct insn *insn, struct survivors has)
{
	uint32_t a = cpu->gpr[insn->a];
	uint32_t b = insn->opcode == OP_addi ? insn->immediate : cpu->gpr[insn->b];
	uint32_t d = cpu->gpr[insn->d];

	if (insn->opcode == OP_sub)
		alu_subtract(cpu, has.a ? a : d + b, has.b ? b : a - d);
	else
		alu_add(cpu, has.a ? a : d - b, has.b ? b : d - a, false);
}

void recover_flags(struct cpu *cpu, const struct insn *insns, uint32_t index)
{
	uint32_t unknown = SETS_CARRY | SETS_OVERFLOW;

	for (uint32_t i = index; unknown && i--;) {
		uint32_t sets = side_effects(&insns[i]) & unknown;
		bool carry = cpu->carry;
		bool overflow = cpu->overflow;

		unknown &= ~sets;
		if (!sets || !is_recoverable(insns, i, index))
			continue;
		redo_sum(cpu, &insns[i], survivors_of(insns, i, index));
		cpu->carry = sets & SETS_CARRY ? cpu->carry : carry;
		cpu->overflow = sets & SETS_OVERFLOW ? cpu->overflow : overflow;
	}
}
