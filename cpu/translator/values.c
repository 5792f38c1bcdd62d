#include "cpu/translator/values.h"

#include "cpu/core/compute.h"
#include "cpu/translator/plan.h"

static struct known known(uint32_t value)
{
	return (struct known){ true, value };
}

static struct known fold(const struct insn *insn, struct known a, struct known b, uint32_t pc)
{
	const struct insn_info *info = insn_info(insn);

	if (info->meaning == MEANING_CONSTANT)
		return known(constant_value(insn, info->variant, pc));
	if (!a.is_known || !b.is_known)
		return (struct known){ 0 };
	if (info->meaning == MEANING_EXTEND)
		return known(alu_extend(info->variant, a.value));
	if (info->meaning == MEANING_LOGIC && info->variant != LOGIC_CMOV)
		return known(alu_logic(NULL, info->variant, a.value, b.value));
	if (info->meaning == MEANING_ARITH && info->variant == ARITH_ADD)
		return known(a.value + b.value);
	return (struct known){ 0 };
}

static void find_constants(struct plan *plan, uint32_t pc, bool r0_is_zero)
{
	struct known gpr[GPR_COUNT] = { { r0_is_zero, 0 } };

	for (uint32_t i = 0; i < plan->count; i++) {
		const struct insn *insn = &plan->insns[i];
		struct insn_values *values = &plan->values[i];

		values->rotates = false;
		values->a = gpr[insn->a];
		values->b =
			insn_info(insn)->format & OPERAND_B ? gpr[insn->b] : known(insn->immediate);
		values->d = fold(insn, values->a, values->b, pc + 4 * i);
		for (uint32_t written = insn_registers_written(insn); written;
		     written &= written - 1)
			gpr[__builtin_ctz(written)] = values->d;
	}
}

static bool only_computes(const struct insn *insn)
{
	enum meaning meaning = insn_info(insn)->meaning;

	return meaning == MEANING_ARITH || meaning == MEANING_LOGIC || meaning == MEANING_EXTEND ||
	       meaning == MEANING_CONSTANT;
}

static uint32_t registers_read(const struct insn *insn, const struct insn_values *values)
{
	bool reads_a = insn_info(insn)->format & OPERAND_A && !values->a.is_known;

	return (reads_a ? 1U << insn->a : 0) | (values->b.is_known ? 0 : 1U << insn->b);
}

static bool is_logic(const struct insn *insn, enum logic op)
{
	return insn_info(insn)->meaning == MEANING_LOGIC && insn_info(insn)->variant == op;
}

/* The last instruction before `index` that writes the register, or else the plan's count. */
static uint32_t writer_of(const struct plan *plan, uint32_t number, uint32_t index)
{
	while (index--)
		if (insn_registers_written(&plan->insns[index]) >> number & 1)
			return index;
	return plan->count;
}

static bool is_shift_by_constant(const struct plan *plan, uint32_t index, enum logic op)
{
	return index < plan->count && is_logic(&plan->insns[index], op) &&
	       !plan->values[index].a.is_known && plan->values[index].b.is_known;
}

static bool are_halves_of_rotation(const struct plan *plan, uint32_t left, uint32_t right)
{
	return is_shift_by_constant(plan, left, LOGIC_SLL) &&
	       is_shift_by_constant(plan, right, LOGIC_SRL) &&
	       plan->values[left].b.value % 32 + plan->values[right].b.value % 32 == 32 &&
	       plan->insns[left].a == plan->insns[right].a &&
	       writer_of(plan, plan->insns[left].a, left) ==
		       writer_of(plan, plan->insns[right].a, right);
}

/* `live` has the registers whose values from before `user` are seen after it. */
static bool is_seen_only_by(const struct plan *plan, uint32_t writer, uint32_t user, uint32_t live)
{
	for (uint32_t i = writer + 1; i < user; i++)
		live |= plan->methods[i] == BY_CODE
				? registers_read(&plan->insns[i], &plan->values[i])
				: UINT32_MAX;
	return !(live >> plan->insns[writer].d & 1);
}

static void find_rotation(struct plan *plan, uint32_t join, uint32_t live)
{
	const struct insn *insn = &plan->insns[join];
	uint32_t a = writer_of(plan, insn->a, join);
	uint32_t b = writer_of(plan, insn->b, join);

	if (!are_halves_of_rotation(plan, a, b) && !are_halves_of_rotation(plan, b, a))
		return;
	if (is_seen_only_by(plan, a, join, live)) {
		plan->values[a].rotates = true;
		plan->values[join].b = known(0);
	} else if (is_seen_only_by(plan, b, join, live)) {
		plan->values[b].rotates = true;
		plan->values[join].a = known(0);
	}
}

static void find_unseen(struct plan *plan)
{
	uint32_t live = UINT32_MAX;

	for (uint32_t i = plan->count; i--;) {
		const struct insn *insn = &plan->insns[i];
		struct insn_values *values = &plan->values[i];
		uint32_t written = insn_registers_written(insn);

		values->unseen = plan->methods[i] == BY_CODE && only_computes(insn) &&
				 !(live & written) && !plan->needed[i];
		if (insn->opcode == OP_or && insn->a != insn->b && !values->unseen)
			find_rotation(plan, i, live & ~written);
		if (plan->methods[i] != BY_CODE)
			live = UINT32_MAX;
		else if (!values->unseen)
			live = (live & ~written) | registers_read(insn, values);
	}
}

void plan_values(struct plan *plan, uint32_t pc, bool r0_is_zero)
{
	find_constants(plan, pc, r0_is_zero);
	find_unseen(plan);
}
