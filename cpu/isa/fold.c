#include "cpu/isa/fold.h"

#include "cpu/isa/alu.h"

static struct known fold_arith(enum arith op, uint32_t a, uint32_t b)
{
	switch (op) {
	case ARITH_ADD:
		return known(a + b);
	case ARITH_SUB:
		return known(a - b);
	case ARITH_MUL:
	case ARITH_MULU:
		return known(a * b);
	default:
		return (struct known){ 0 };
	}
}

struct known insn_fold(const struct insn *insn, uint32_t pc, struct known a, struct known b)
{
	const struct insn_info *info = insn_info(insn);

	if (info->opclass == OPCLASS_CONSTANT)
		return known(constant_value(insn, info->variant, pc));
	if (!(info->format & OPERAND_B))
		b = known(insn->immediate);
	if (!a.is_known || !b.is_known || insn->opcode == OP_cmov)
		return (struct known){ 0 };
	switch (info->opclass) {
	case OPCLASS_ARITH:
		return fold_arith(info->variant, a.value, b.value);
	case OPCLASS_LOGIC:
		return known(alu_logic(info->variant, a.value, b.value, false));
	case OPCLASS_EXTEND:
		return known(alu_extend(info->variant, a.value));
	case OPCLASS_COMPARE:
		return known(alu_compare(info->variant, a.value, b.value));
	default:
		return (struct known){ 0 };
	}
}
