/*
 * Finds the constants, rotations and dead results in a block. Unless it is told that the core can
 * do better, GCC loads each shift count and compared number into a register first, and rotates by
 * joining two shifts.
 */
#include "cpu/translator/ir.h"

#include "support/trace/values.h"

static void find_constants(struct block_ir *ir, uint32_t pc, bool r0_is_zero)
{
	struct known gpr[GPR_COUNT] = { { r0_is_zero, 0 } };

	for (uint32_t i = 0; i < ir->count; i++) {
		const struct insn *insn = &ir->insns[i];
		struct insn_values *values = &ir->values[i];

		values->rotates = false;
		values->a = gpr[insn->a];
		values->b =
			insn_info(insn)->format & OPERAND_B ? gpr[insn->b] : known(insn->immediate);
		values->d = insn_info(insn)->format & OPERAND_D
				    ? insn_fold(insn, pc + 4 * i, values->a, values->b)
				    : (struct known){ 0 };
		for (uint32_t written = (uint32_t)ir->writes[i]; written; written &= written - 1)
			gpr[__builtin_ctz(written)] = values->d;
	}
}

static bool only_computes(const struct insn *insn)
{
	enum opclass opclass = insn_info(insn)->opclass;

	return opclass == OPCLASS_ARITH || opclass == OPCLASS_LOGIC || opclass == OPCLASS_EXTEND ||
	       opclass == OPCLASS_CONSTANT;
}

/* A known operand is an immediate in the code, so its register is not read. */
static uint32_t registers_read(const struct insn *insn, const struct insn_values *values)
{
	bool knows_b = insn_info(insn)->format & OPERAND_B && values->b.is_known;

	return (uint32_t)insn_reads(insn) & ~((uint32_t)values->a.is_known << insn->a) &
	       ~((uint32_t)knows_b << insn->b);
}

static bool is_recorded(const struct block_ir *ir, uint32_t index)
{
	return ir->has_values && insn_sets_sp(&ir->insns[index]);
}

static bool is_logic(const struct insn *insn, enum logic op)
{
	return insn_info(insn)->opclass == OPCLASS_LOGIC && insn_info(insn)->variant == op;
}

/* The last instruction before `index` that writes the register, or else ir->count. */
static uint32_t writer_of(const struct block_ir *ir, uint32_t number, uint32_t index)
{
	while (index--)
		if (ir->writes[index] >> number & 1)
			return index;
	return ir->count;
}

static bool is_shift_by_constant(const struct block_ir *ir, uint32_t index, enum logic op)
{
	return index < ir->count && is_logic(&ir->insns[index], op) &&
	       !ir->values[index].a.is_known && ir->values[index].b.is_known;
}

static bool are_halves_of_rotation(const struct block_ir *ir, uint32_t left, uint32_t right)
{
	return is_shift_by_constant(ir, left, LOGIC_SLL) &&
	       is_shift_by_constant(ir, right, LOGIC_SRL) &&
	       ir->values[left].b.value % 32 + ir->values[right].b.value % 32 == 32 &&
	       ir->insns[left].a == ir->insns[right].a &&
	       writer_of(ir, ir->insns[left].a, left) == writer_of(ir, ir->insns[right].a, right);
}

/* `live` has the registers whose values from before `user` are seen after it. */
static bool is_seen_only_by(const struct block_ir *ir, uint32_t writer, uint32_t user,
			    uint32_t live)
{
	for (uint32_t i = writer + 1; i < user; i++)
		live |= ir->methods[i] == BY_CODE ? registers_read(&ir->insns[i], &ir->values[i])
						  : UINT32_MAX;
	return !(live >> ir->insns[writer].d & 1) && !is_recorded(ir, writer);
}

static void find_rotation(struct block_ir *ir, uint32_t join, uint32_t live)
{
	const struct insn *insn = &ir->insns[join];
	uint32_t a = writer_of(ir, insn->a, join);
	uint32_t b = writer_of(ir, insn->b, join);

	if (!are_halves_of_rotation(ir, a, b) && !are_halves_of_rotation(ir, b, a))
		return;
	if (is_seen_only_by(ir, a, join, live)) {
		ir->values[a].rotates = true;
		ir->values[join].b = known(0);
	} else if (is_seen_only_by(ir, b, join, live)) {
		ir->values[b].rotates = true;
		ir->values[join].a = known(0);
	}
}

static void find_dead_results(struct block_ir *ir)
{
	uint32_t live = UINT32_MAX;

	for (uint32_t i = ir->count; i--;) {
		const struct insn *insn = &ir->insns[i];
		struct insn_values *values = &ir->values[i];
		uint32_t written = (uint32_t)ir->writes[i];

		if (is_recorded(ir, i))
			live |= written;
		values->is_dead = ir->methods[i] == BY_CODE && only_computes(insn) &&
				  !(live & written) && !ir->needed[i];
		if (insn->opcode == OP_or && insn->a != insn->b && !values->is_dead)
			find_rotation(ir, i, live & ~written);
		if (ir->methods[i] != BY_CODE)
			live = UINT32_MAX;
		else if (!values->is_dead)
			live = (live & ~written) | registers_read(insn, values);
		/* The r1 that is replaced is noted too, for CPU_EVENT_STACK_SWITCH. */
		if (is_recorded(ir, i))
			live |= 1U << STACK_POINTER;
	}
}

void ir_find_values(struct block_ir *ir, uint32_t pc, bool r0_is_zero)
{
	find_constants(ir, pc, r0_is_zero);
	find_dead_results(ir);
}
