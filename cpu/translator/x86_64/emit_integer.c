/* Emits x86-64 code for integer arithmetic, logic and comparisons. */
#include "cpu/core/compute.h"
#include "cpu/translator/x86_64/emit.h"

struct alu_operands {
	struct x86_operand d, a, b;
};

static struct alu_operands commuted_if_better(struct alu_operands o)
{
	if (same_operand(o.d, o.b) || o.a.kind == IMMEDIATE)
		return (struct alu_operands){ o.d, o.b, o.a };
	return o;
}

/* x86 overwrites its first operand, so this copies `a` to a register that may be overwritten. */
static struct x86_operand start_with_a(struct emission *e, struct alu_operands o)
{
	struct x86_operand work = reg(work_register(o.d, RAX));

	if (same_operand(work, o.b) && !same_operand(work, o.a))
		work = reg(RAX);
	x86_mov(e->hot, DWORD, work, o.a);
	return work;
}

static void emit_alu(struct emission *e, enum x86_alu op, struct alu_operands o)
{
	struct x86_operand work = same_operand(o.d, o.a) ? o.d : start_with_a(e, o);

	x86_alu(e->hot, op, DWORD, work, without_memory(e, o.b, RCX));
	x86_mov(e->hot, DWORD, o.d, work);
}

static bool is_zero(struct x86_operand operand)
{
	return operand.kind == IMMEDIATE && operand.value == 0;
}

static void store_needed_flags(struct emission *e)
{
	if (e->ir->needed[e->index] & SETS_CARRY)
		x86_set(e->hot, IF_BELOW, CARRY);
	if (e->ir->needed[e->index] & SETS_OVERFLOW)
		x86_set(e->hot, IF_OVERFLOW, OVERFLOW);
}

static void emit_add(struct emission *e, struct alu_operands o)
{
	enum x86_reg work = work_register(o.d, RAX);

	o = commuted_if_better(o);
	if (e->ir->needed[e->index] || o.a.kind != IN_REGISTER) {
		emit_alu(e, ADD, o);
		return;
	}
	o.b = without_memory(e, o.b, RCX);
	x86_op(e->hot, LEA, work,
	       o.b.kind == IMMEDIATE ? at(o.a.reg, o.b.value) : indexed(o.a.reg, o.b.reg, 0, 0));
	x86_mov(e->hot, DWORD, o.d, reg(work));
}

static void emit_add_with_carry(struct emission *e, struct alu_operands o)
{
	x86_op(e->hot, MOVZX8, RCX, CARRY);
	x86_shift(e->hot, SHR, DWORD, reg(RCX), imm(1));
	emit_alu(e, ADC, commuted_if_better(o));
}

static void emit_multiply(struct emission *e, struct alu_operands o)
{
	struct x86_operand work;

	o = commuted_if_better(o);
	work = start_with_a(e, o);
	x86_op(e->hot, IMUL, work.reg, reg(in_register(e, o.b, RCX)));
	x86_mov(e->hot, DWORD, o.d, work);
}

static void emit_multiply_unsigned(struct emission *e, struct alu_operands o)
{
	x86_mov(e->hot, DWORD, reg(RAX), o.a);
	x86_mov(e->hot, DWORD, reg(RCX), o.b);
	x86_op64(e->hot, IMUL, RAX, reg(RCX));
	x86_mov(e->hot, DWORD, o.d, reg(RAX));
	x86_shift(e->hot, SHR, QWORD, reg(RAX), imm(32));
	x86_set(e->hot, IF_NOT_EQUAL, CARRY);
}

/* The code bails out at the divisors that could trap the host, 0 and -1. */
static void emit_divide(struct emission *e, struct alu_operands o, bool is_signed)
{
	x86_mov(e->hot, DWORD, reg(RCX), o.b);
	x86_op(e->hot, LEA, RAX, at(RCX, 1));
	x86_alu(e->hot, CMP, DWORD, reg(RAX), imm(1));
	x86_jump(e->hot, IF_BELOW_OR_EQUAL, bailout_stub(e));
	x86_mov(e->hot, DWORD, reg(RAX), o.a);
	x86_divide(e->hot, is_signed);
	x86_mov(e->hot, DWORD, o.d, reg(RAX));
	x86_mov(e->hot, BYTE, is_signed ? OVERFLOW : CARRY, imm(0));
}

static void emit_arith(struct emission *e, enum arith op, struct alu_operands o)
{
	switch (op) {
	case ARITH_ADD:
		emit_add(e, o);
		break;
	case ARITH_ADDC:
		emit_add_with_carry(e, o);
		break;
	case ARITH_SUB:
		emit_alu(e, SUB, o);
		break;
	case ARITH_MUL:
		emit_multiply(e, o);
		break;
	case ARITH_MULU:
		emit_multiply_unsigned(e, o);
		return;
	case ARITH_DIV:
	case ARITH_DIVU:
		emit_divide(e, o, op == ARITH_DIV);
		return;
	}
	store_needed_flags(e);
}

/* Compilers write a move as an OR with zero, or of a register with itself. */
static void emit_or(struct emission *e, enum x86_alu op, struct alu_operands o)
{
	if (is_zero(o.a) || is_zero(o.b) || (op == OR && same_operand(o.a, o.b)))
		emit_move(e, o.d, is_zero(o.a) ? o.b : o.a);
	else
		emit_alu(e, op, commuted_if_better(o));
}

static void emit_shift(struct emission *e, enum x86_shift op, struct alu_operands o)
{
	struct x86_operand work;

	if (o.b.kind == IMMEDIATE) {
		o.b.value &= 31;
	} else {
		x86_mov(e->hot, DWORD, reg(RCX), o.b);
		o.b = reg(RCX);
	}
	work = same_operand(o.d, o.a) ? o.d : start_with_a(e, o);
	x86_shift(e->hot, op, DWORD, work, o.b);
	x86_mov(e->hot, DWORD, o.d, work);
}

static void emit_select(struct emission *e, struct alu_operands o)
{
	enum x86_condition condition = emit_get_flag(e);

	x86_mov(e->hot, DWORD, reg(RAX), o.b);
	x86_cmov(e->hot, condition, RAX, reg(in_register(e, o.a, RCX)));
	x86_mov(e->hot, DWORD, o.d, reg(RAX));
}

static void emit_find_bit(struct emission *e, enum x86_opcode scan, struct alu_operands o)
{
	x86_op(e->hot, scan, RAX, o.a.kind == IMMEDIATE ? loaded(e, o.a, RCX) : o.a);
	x86_mov(e->hot, DWORD, reg(RCX), imm(UINT32_MAX));
	x86_cmov(e->hot, IF_EQUAL, RAX, reg(RCX));
	x86_op(e->hot, LEA, RAX, at(RAX, 1));
	x86_mov(e->hot, DWORD, o.d, reg(RAX));
}

static void emit_logic(struct emission *e, enum logic op, struct alu_operands o)
{
	switch (op) {
	case LOGIC_AND:
		emit_alu(e, AND, commuted_if_better(o));
		break;
	case LOGIC_OR:
	case LOGIC_XOR:
		emit_or(e, op == LOGIC_OR ? OR : XOR, o);
		break;
	case LOGIC_SLL:
	case LOGIC_SRL:
		if (e->ir->values[e->index].rotates)
			emit_shift(e, op == LOGIC_SLL ? ROL : ROR, o);
		else
			emit_shift(e, op == LOGIC_SLL ? SHL : SHR, o);
		break;
	case LOGIC_SRA:
	case LOGIC_ROR:
		emit_shift(e, op == LOGIC_SRA ? SAR : ROR, o);
		break;
	case LOGIC_CMOV:
		emit_select(e, o);
		break;
	case LOGIC_FF1:
	case LOGIC_FL1:
		emit_find_bit(e, op == LOGIC_FF1 ? BSF : BSR, o);
		break;
	}
}

enum x86_opcode extension_for(enum datum datum)
{
	if (datum_width(datum) == WIDTH_8)
		return datum & DATUM_SIGNED ? MOVSX8 : MOVZX8;
	return datum & DATUM_SIGNED ? MOVSX16 : MOVZX16;
}

static void emit_extend(struct emission *e, enum datum datum, struct alu_operands o)
{
	if (datum != DATUM_U32) {
		enum x86_reg work = work_register(o.d, RAX);

		x86_op(e->hot, extension_for(datum), work, without_memory(e, o.a, RAX));
		o.a = reg(work);
	}
	emit_move(e, o.d, o.a);
}

static enum x86_condition emit_comparison(struct emission *e, enum compare op,
					  struct alu_operands o)
{
	static const enum x86_condition conditions[] = {
		[COMPARE_EQ] = IF_EQUAL,    [COMPARE_NE] = IF_NOT_EQUAL,
		[COMPARE_GTU] = IF_ABOVE,   [COMPARE_GEU] = IF_ABOVE_OR_EQUAL,
		[COMPARE_LTU] = IF_BELOW,   [COMPARE_LEU] = IF_BELOW_OR_EQUAL,
		[COMPARE_GTS] = IF_GREATER, [COMPARE_GES] = IF_GREATER_OR_EQUAL,
		[COMPARE_LTS] = IF_LESS,    [COMPARE_LES] = IF_LESS_OR_EQUAL,
	};
	enum x86_reg a = in_register(e, o.a, RAX);

	x86_alu(e->hot, CMP, DWORD, reg(a), without_memory(e, o.b, RCX));
	return conditions[op];
}

static enum x86_condition note_flag(struct emission *e, enum x86_condition condition)
{
	e->hot->flags_changed = false;
	return e->flag_condition = condition;
}

void emit_set_flag(struct emission *e, enum x86_condition condition)
{
	x86_set(e->hot, note_flag(e, condition), reg(REG_FLAG));
}

enum x86_condition emit_get_flag(struct emission *e)
{
	if (e->flag_condition != ALWAYS && !e->hot->flags_changed)
		return e->flag_condition;
	x86_test(e->hot, BYTE, reg(REG_FLAG), 1);
	return note_flag(e, IF_NOT_EQUAL);
}

void emit_integer(struct emission *e, const struct insn *insn)
{
	const struct insn_info *info = insn_info(insn);
	struct known result = e->ir->values[e->index].d;
	struct alu_operands o = { guest(e, insn->d), operand_a(e), operand_b(e) };

	if (result.is_known && !e->ir->needed[e->index])
		emit_move(e, o.d, imm(result.value));
	else if (info->opclass == OPCLASS_ARITH)
		emit_arith(e, info->variant, o);
	else if (info->opclass == OPCLASS_LOGIC)
		emit_logic(e, info->variant, o);
	else if (info->opclass == OPCLASS_EXTEND)
		emit_extend(e, info->variant, o);
	else
		emit_set_flag(e, emit_comparison(e, info->variant, o));
}
