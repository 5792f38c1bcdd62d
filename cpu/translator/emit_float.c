/*
 * Single precision on SSE. Rounded to nearest, the host's results are the guest's, except for
 * NaNs and conversions that overflow; those are handed over.
 */
#include "cpu/translator/emit.h"

/* The operands are in XMM0 and XMM1. */
static void defer_flags(struct emission *e, enum fp_op op)
{
	if (!e->plan.needed[e->index])
		return;
	x86_mov(e->hot, DWORD, CPU_FIELD(deferred_fp.op_plus_one), imm(op + 1));
	x86_op(e->hot, MOVD_FROM_XMM, XMM0, CPU_FIELD(deferred_fp.a));
	x86_op(e->hot, MOVD_FROM_XMM, XMM1, CPU_FIELD(deferred_fp.b));
}

static void hand_over_nans(struct emission *e, enum x86_xmm first, enum x86_xmm second)
{
	x86_op(e->hot, UCOMISS, first, reg(second));
	x86_jump(e->hot, IF_UNORDERED, handover_stub(e));
}

static void emit_arithmetic(struct emission *e, enum fp_op op, struct place d)
{
	static const enum x86_opcode opcodes[] = {
		[FP_ADD] = ADDSS, [FP_SUB] = SUBSS, [FP_MUL] = MULSS, [FP_DIV] = DIVSS
	};

	x86_op(e->hot, MOVAPS, XMM2, reg(XMM0));
	x86_op(e->hot, opcodes[op], XMM2, reg(XMM1));
	hand_over_nans(e, XMM2, XMM2);
	x86_op(e->hot, MOVD_FROM_XMM, XMM2, d);
}

static void emit_from_integer(struct emission *e, struct place a, struct place d)
{
	x86_op(e->hot, XORPS, XMM2, reg(XMM2));
	x86_op(e->hot, CVTSI2SS, XMM2, without_immediate(e, a, RAX));
	x86_op(e->hot, MOVD_FROM_XMM, XMM2, d);
}

static void emit_to_integer(struct emission *e, struct place d)
{
	x86_op(e->hot, CVTTSS2SI, RAX, reg(XMM0));
	x86_alu(e->hot, CMP, DWORD, reg(RAX), imm((uint32_t)INT32_MIN));
	x86_jump(e->hot, IF_EQUAL, handover_stub(e));
	x86_mov(e->hot, DWORD, d, reg(RAX));
}

/* With NaNs out of the way, an unordered comparison is the ordered one. */
static void emit_comparison(struct emission *e, enum fp_op op)
{
	static const enum x86_condition conditions[] = {
		IF_EQUAL, IF_NOT_EQUAL, IF_ABOVE, IF_ABOVE_OR_EQUAL, IF_BELOW, IF_BELOW_OR_EQUAL,
	};

	hand_over_nans(e, XMM0, XMM1);
	emit_set_flag(e, op == FP_UN ? IF_UNORDERED : conditions[(op - FP_EQ) % (FP_UEQ - FP_EQ)]);
}

void emit_float(struct emission *e, const struct insn *insn)
{
	const struct insn_info *info = insn_info(insn);
	enum fp_op op = info->variant;

	x86_op(e->hot, MOVD_TO_XMM, XMM0, without_immediate(e, guest(e, insn->a), RAX));
	if (info->format & OPERAND_B)
		x86_op(e->hot, MOVD_TO_XMM, XMM1, without_immediate(e, guest(e, insn->b), RAX));
	if (op >= FP_EQ)
		emit_comparison(e, op);
	else if (op == FP_ITOF)
		emit_from_integer(e, guest(e, insn->a), guest(e, insn->d));
	else if (op == FP_FTOI)
		emit_to_integer(e, guest(e, insn->d));
	else
		emit_arithmetic(e, op, guest(e, insn->d));
	defer_flags(e, op);
}
