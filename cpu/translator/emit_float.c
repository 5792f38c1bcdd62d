/*
 * Single precision on SSE, as far as cpu/host_float.h allows.
 *
 * A trip to the integer registers and back takes twice as long as an addition, so operands and
 * results also stay in SSE registers for the rest of their block.
 */
#include "cpu/translator/emit.h"

/* Numbers of SSE registers. */
struct floats {
	uint32_t a, b, d;
};

void forget_float_copies(struct emission *e, uint32_t registers)
{
	for (uint32_t xmm = 0; e->floats_placed && xmm < XMM_COUNT; xmm++)
		e->float_copies[xmm] &= ~registers;
}

/* The register that was taken longest ago, but for those in the set `busy`. */
static uint32_t take_xmm(struct emission *e, uint32_t busy)
{
	uint32_t xmm;

	do
		xmm = e->floats_placed++ % XMM_COUNT;
	while (busy >> xmm & 1);
	e->float_copies[xmm] = 0;
	return xmm;
}

static uint32_t load_float(struct emission *e, uint32_t number, struct place value, uint32_t busy)
{
	uint32_t xmm;

	for (xmm = 0; xmm < XMM_COUNT; xmm++)
		if (e->float_copies[xmm] >> number & 1)
			return xmm;
	xmm = take_xmm(e, busy);
	x86_op(e->hot, MOVD_TO_XMM, xmm, without_immediate(e, value, RAX));
	e->float_copies[xmm] = 1U << number;
	return xmm;
}

static void store_float(struct emission *e, uint32_t number, uint32_t xmm)
{
	x86_op(e->hot, MOVD_FROM_XMM, xmm, guest(e, number));
	forget_float_copies(e, 1U << number);
	e->float_copies[xmm] = 1U << number;
}

static void defer_flags(struct emission *e, enum fp_op op, struct floats f)
{
	if (!e->plan.needed[e->index])
		return;
	x86_mov(e->hot, DWORD, CPU_FIELD(deferred_fp.op_plus_one), imm(op + 1));
	x86_op(e->hot, MOVD_FROM_XMM, f.a, CPU_FIELD(deferred_fp.a));
	x86_op(e->hot, MOVD_FROM_XMM, f.b, CPU_FIELD(deferred_fp.b));
}

static void hand_over_nans(struct emission *e, uint32_t first, uint32_t second)
{
	x86_op(e->hot, UCOMISS, first, reg(second));
	x86_jump(e->hot, IF_UNORDERED, handover_stub(e));
}

static void emit_arithmetic(struct emission *e, const struct insn *insn, struct floats f)
{
	static const enum x86_opcode opcodes[] = {
		[FP_ADD] = ADDSS, [FP_SUB] = SUBSS, [FP_MUL] = MULSS, [FP_DIV] = DIVSS
	};

	x86_op(e->hot, MOVAPS, f.d, reg(f.a));
	x86_op(e->hot, opcodes[insn_info(insn)->variant], f.d, reg(f.b));
	hand_over_nans(e, f.d, f.d);
	store_float(e, insn->d, f.d);
}

static void emit_from_integer(struct emission *e, const struct insn *insn, struct floats f)
{
	x86_op(e->hot, XORPS, f.d, reg(f.d));
	x86_op(e->hot, CVTSI2SS, f.d, without_immediate(e, operand_a(e), RAX));
	store_float(e, insn->d, f.d);
}

static void emit_to_integer(struct emission *e, const struct insn *insn, struct floats f)
{
	x86_op(e->hot, CVTTSS2SI, RAX, reg(f.a));
	x86_alu(e->hot, CMP, DWORD, reg(RAX), imm((uint32_t)INT32_MIN));
	x86_jump(e->hot, IF_EQUAL, handover_stub(e));
	x86_mov(e->hot, DWORD, guest(e, insn->d), reg(RAX));
	forget_float_copies(e, 1U << insn->d);
}

/* With NaNs out of the way, an unordered comparison is the ordered one. */
static void emit_comparison(struct emission *e, enum fp_op op, struct floats f)
{
	static const enum x86_condition conditions[] = {
		IF_EQUAL, IF_NOT_EQUAL, IF_ABOVE, IF_ABOVE_OR_EQUAL, IF_BELOW, IF_BELOW_OR_EQUAL,
	};

	hand_over_nans(e, f.a, f.b);
	emit_set_flag(e, op == FP_UN ? IF_UNORDERED : conditions[(op - FP_EQ) % (FP_UEQ - FP_EQ)]);
}

void emit_float(struct emission *e, const struct insn *insn)
{
	const struct insn_info *info = insn_info(insn);
	enum fp_op op = info->variant;
	struct floats f = { .a = load_float(e, insn->a, operand_a(e), 0) };

	f.b = info->format & OPERAND_B ? load_float(e, insn->b, operand_b(e), 1U << f.a) : f.a;
	f.d = take_xmm(e, 1U << f.a | 1U << f.b);
	if (op >= FP_EQ)
		emit_comparison(e, op, f);
	else if (op == FP_ITOF)
		emit_from_integer(e, insn, f);
	else if (op == FP_FTOI)
		emit_to_integer(e, insn, f);
	else
		emit_arithmetic(e, insn, f);
	defer_flags(e, op, f);
}
