/*
 * Floating point on SSE, as far as cpu/core/host_float.h allows.
 *
 * Moving a value to the integer registers and back takes twice as long as an addition, so operands
 * and results also stay in SSE registers for the rest of their block.
 */
#include "cpu/translator/x86_64/emit.h"

/* A guest register, or a pair of them for 64 bits. */
struct operand_registers {
	uint32_t high, low;
};

struct float_operation {
	enum fp_op op;
	struct operand_registers a, b, d;
	uint32_t xmm_a, xmm_b, xmm_d;
};

static bool is_pair(struct operand_registers registers)
{
	return registers.high != registers.low;
}

static uint32_t set_of(struct operand_registers registers)
{
	return 1U << registers.high | 1U << registers.low;
}

void forget_float_copies(struct emission *e, uint32_t registers)
{
	for (uint32_t xmm = 0; e->floats_placed && xmm < XMM_COUNT; xmm++)
		if (e->float_copies[xmm] & registers)
			e->float_copies[xmm] = 0;
}

/* Allocates the SSE register that was allocated longest ago, skipping those in the set `busy`. */
static uint32_t take_xmm(struct emission *e, uint32_t busy)
{
	uint32_t xmm;

	do
		xmm = e->floats_placed++ % XMM_COUNT;
	while (busy >> xmm & 1);
	e->float_copies[xmm] = 0;
	return xmm;
}

static void load_bits(struct emission *e, uint32_t xmm, struct operand_registers from)
{
	if (!is_pair(from)) {
		x86_op(e->hot, MOVD_TO_XMM, xmm, guest(e, from.low));
		return;
	}
	x86_mov(e->hot, DWORD, reg(RAX), guest(e, from.high));
	x86_mov(e->hot, DWORD, reg(RCX), guest(e, from.low));
	x86_shift(e->hot, SHL, QWORD, reg(RAX), imm(32));
	x86_alu(e->hot, OR, QWORD, reg(RAX), reg(RCX));
	x86_op64(e->hot, MOVD_TO_XMM, xmm, reg(RAX));
}

static uint32_t load_float(struct emission *e, struct operand_registers from, uint32_t busy)
{
	uint32_t xmm;

	for (xmm = 0; xmm < XMM_COUNT; xmm++)
		if (e->float_copies[xmm] == set_of(from))
			return xmm;
	xmm = take_xmm(e, busy);
	load_bits(e, xmm, from);
	e->float_copies[xmm] = set_of(from);
	return xmm;
}

static void store_rax(struct emission *e, struct operand_registers to)
{
	x86_mov(e->hot, DWORD, guest(e, to.low), reg(RAX));
	if (is_pair(to)) {
		x86_shift(e->hot, SHR, QWORD, reg(RAX), imm(32));
		x86_mov(e->hot, DWORD, guest(e, to.high), reg(RAX));
	}
	forget_float_copies(e, set_of(to));
}

/* Emits a move or conversion whose integer is 64 bits wide if `like` is a pair, else 32. */
static void emit_sized(struct emission *e, struct operand_registers like, enum x86_opcode opcode,
		       uint32_t first, struct x86_operand second)
{
	if (is_pair(like))
		x86_op64(e->hot, opcode, first, second);
	else
		x86_op(e->hot, opcode, first, second);
}

static void store_result(struct emission *e, const struct float_operation *f)
{
	if (is_pair(f->d)) {
		x86_op64(e->hot, MOVD_FROM_XMM, f->xmm_d, reg(RAX));
		store_rax(e, f->d);
	} else {
		x86_op(e->hot, MOVD_FROM_XMM, f->xmm_d, guest(e, f->d.low));
		forget_float_copies(e, set_of(f->d));
	}
	e->float_copies[f->xmm_d] = set_of(f->d);
}

static void defer_flags(struct emission *e, const struct float_operation *f, bool is_double)
{
	if (!e->ir->needed[e->index])
		return;
	x86_mov(e->hot, DWORD, CPU_FIELD(deferred_fp.what), imm(deferred_what(f->op, is_double)));
	emit_sized(e, f->a, MOVD_FROM_XMM, f->xmm_a, CPU_FIELD(deferred_fp.a));
	emit_sized(e, f->a, MOVD_FROM_XMM, f->xmm_b, CPU_FIELD(deferred_fp.b));
}

static enum x86_opcode for_precision(struct operand_registers like, enum x86_opcode single)
{
	return is_pair(like) ? x86_double_of(single) : single;
}

static void bail_out_on_nan(struct emission *e, struct operand_registers like, uint32_t first,
			    uint32_t second)
{
	x86_op(e->hot, for_precision(like, UCOMISS), first, reg(second));
	x86_jump(e->hot, IF_UNORDERED, bailout_stub(e));
}

static void emit_arithmetic(struct emission *e, const struct float_operation *f)
{
	static const enum x86_opcode opcodes[] = {
		[FP_ADD] = ADDSS, [FP_SUB] = SUBSS,	 [FP_MUL] = MULSS,
		[FP_DIV] = DIVSS, [FP_WIDEN] = CVTSS2SD, [FP_NARROW] = CVTSS2SD,
	};

	x86_op(e->hot, MOVAPS, f->xmm_d, reg(f->xmm_a));
	x86_op(e->hot, for_precision(f->a, opcodes[f->op]), f->xmm_d, reg(f->xmm_b));
	bail_out_on_nan(e, f->d, f->xmm_d, f->xmm_d);
	store_result(e, f);
}

static void emit_from_integer(struct emission *e, const struct float_operation *f)
{
	emit_sized(e, f->a, MOVD_FROM_XMM, f->xmm_a, reg(RAX));
	x86_op(e->hot, XORPS, f->xmm_d, reg(f->xmm_d));
	emit_sized(e, f->a, for_precision(f->d, CVTSI2SS), f->xmm_d, reg(RAX));
	store_result(e, f);
}

/* x86 gives the least integer for a value that does not fit; only then does `cmp 1` overflow. */
static void emit_to_integer(struct emission *e, const struct float_operation *f)
{
	emit_sized(e, f->d, for_precision(f->a, CVTTSS2SI), RAX, reg(f->xmm_a));
	x86_alu(e->hot, CMP, is_pair(f->d) ? QWORD : DWORD, reg(RAX), imm(1));
	x86_jump(e->hot, IF_OVERFLOW, bailout_stub(e));
	store_rax(e, f->d);
}

/* The code bails out on a NaN, so an unordered comparison can use the ordered one's condition. */
static void emit_comparison(struct emission *e, const struct float_operation *f)
{
	static const enum x86_condition conditions[] = {
		IF_EQUAL, IF_NOT_EQUAL, IF_ABOVE, IF_ABOVE_OR_EQUAL, IF_BELOW, IF_BELOW_OR_EQUAL,
	};

	bail_out_on_nan(e, f->a, f->xmm_a, f->xmm_b);
	emit_set_flag(e, f->op == FP_UN ? IF_UNORDERED
					: conditions[(f->op - FP_EQ) % (FP_UEQ - FP_EQ)]);
}

void emit_float(struct emission *e, const struct insn *insn)
{
	const struct insn_info *info = insn_info(insn);
	struct float_operation f = {
		.op = info->variant,
		.a = { insn->a, info->format & OPERAND_A2 ? insn_a2(insn) : insn->a },
		.b = { insn->b, info->format & OPERAND_B2 ? insn_b2(insn) : insn->b },
		.d = { insn->d, info->format & OPERAND_D2 ? insn_d2(insn) : insn->d },
	};

	f.xmm_a = load_float(e, f.a, 0);
	f.xmm_b = info->format & OPERAND_B ? load_float(e, f.b, 1U << f.xmm_a) : f.xmm_a;
	f.xmm_d = take_xmm(e, 1U << f.xmm_a | 1U << f.xmm_b);
	if (f.op >= FP_EQ)
		emit_comparison(e, &f);
	else if (f.op == FP_ITOF)
		emit_from_integer(e, &f);
	else if (f.op == FP_FTOI)
		emit_to_integer(e, &f);
	else
		emit_arithmetic(e, &f);
	defer_flags(e, &f, info->opclass == OPCLASS_DOUBLE);
}
