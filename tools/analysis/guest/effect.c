#include "tools/analysis/guest/effect.h"

#include "cpu/isa/decode.h"
#include "tools/analysis/common/list.h"

enum { SP = 1, REGISTERS = 32, LARGEST_FRAME = 1 << 24 };

/* What is known of a register within one block. */
struct value {
	enum {
		VALUE_UNKNOWN,
		VALUE_CONSTANT,
		VALUE_STACK,	  /* r1 as it is now, plus `number` */
		VALUE_NEAR_STACK, /* computed from r1 */
		VALUE_LOADED,	  /* what `access` read, plus `number` */
	} kind;
	uint32_t number, access;
};

struct analysis {
	struct effect effect;
	struct bytes *actions;
	struct value registers[REGISTERS];
};

static void act(struct analysis *analysis, enum action_kind kind, uint32_t access, uint32_t amount)
{
	struct effect *effect = &analysis->effect;
	struct action action = { (uint16_t)kind, (uint16_t)access, (int32_t)amount };
	int32_t reached = (int32_t)((uint32_t)effect->move + amount);

	bytes_append(analysis->actions, &action, sizeof(action));
	effect->action_count++;
	if (kind != ACTION_SHOW || action.amount < 0)
		effect->traits |= EFFECT_DEEPENS;
	if (reached < effect->lowest)
		effect->lowest = reached;
	if (kind == ACTION_MOVE) {
		effect->move = reached;
		effect->highest = reached > effect->highest ? reached : effect->highest;
	} else if (kind == ACTION_SHOW) {
		effect->traits |= EFFECT_SHOWS;
		effect->witness = (struct action){ ACTION_SHOW, action.access, reached };
	} else {
		effect->traits |= EFFECT_UNUSUAL;
	}
}

static bool is_on_stack(struct value value)
{
	return value.kind == VALUE_STACK || value.kind == VALUE_NEAR_STACK;
}

static bool is_zero(struct value value)
{
	return value.kind == VALUE_CONSTANT && !value.number;
}

static struct value sum(struct value a, struct value b)
{
	struct value result = b.kind == VALUE_CONSTANT ? a : b;

	if (a.kind != VALUE_CONSTANT && b.kind != VALUE_CONSTANT)
		result.kind = is_on_stack(a) != is_on_stack(b) ? VALUE_NEAR_STACK : VALUE_UNKNOWN;
	result.number = a.number + b.number;
	return result;
}

static struct value combine(const struct insn *insn, struct value a, struct value b)
{
	bool is_or = insn->opcode == OP_or || insn->opcode == OP_ori;

	if (insn->opcode == OP_add || insn->opcode == OP_addi ||
	    (is_or && (is_zero(a) || is_zero(b))))
		return sum(a, b);
	if (insn->opcode == OP_or && insn->a == insn->b)
		return a;
	if (insn->opcode == OP_sub && b.kind == VALUE_CONSTANT)
		return sum(a, (struct value){ .kind = VALUE_CONSTANT, .number = -b.number });
	if (is_or && a.kind == VALUE_CONSTANT && b.kind == VALUE_CONSTANT)
		return (struct value){ .kind = VALUE_CONSTANT, .number = a.number | b.number };
	return (struct value){ .kind = is_on_stack(a) ? VALUE_NEAR_STACK : VALUE_UNKNOWN };
}

static struct value result_of(const struct analysis *analysis, const struct insn *insn,
			      uint32_t access)
{
	const struct insn_info *info = insn_info(insn);
	struct value b = { .kind = VALUE_CONSTANT, .number = insn->immediate };

	if (insn->opcode == OP_movhi)
		return (struct value){ .kind = VALUE_CONSTANT, .number = insn->word << 16 };
	if (insn->opcode == OP_lwz || insn->opcode == OP_lws)
		return (struct value){ .kind = VALUE_LOADED, .access = access };
	if (info->opclass != OPCLASS_ARITH && info->opclass != OPCLASS_LOGIC)
		return (struct value){ .kind = VALUE_UNKNOWN };
	return combine(insn, analysis->registers[insn->a],
		       info->format & OPERAND_B ? analysis->registers[insn->b] : b);
}

static void write_stack_pointer(struct analysis *analysis, struct value value)
{
	bool moves = value.kind == VALUE_STACK && value.number + LARGEST_FRAME < 2 * LARGEST_FRAME;
	bool slides = value.kind == VALUE_NEAR_STACK;

	if (moves)
		act(analysis, ACTION_MOVE, 0, value.number);
	else if (value.kind == VALUE_LOADED)
		act(analysis, ACTION_LOAD, value.access, value.number);
	else
		act(analysis, slides ? ACTION_SLIDE : ACTION_SET, 0, 0);
	for (struct value *other = analysis->registers; other < analysis->registers + REGISTERS;
	     other++) {
		if (is_on_stack(*other) && moves)
			other->number -= value.number;
		else if (is_on_stack(*other))
			other->kind = slides ? VALUE_NEAR_STACK : VALUE_UNKNOWN;
	}
	analysis->registers[SP] = (struct value){ .kind = VALUE_STACK };
}

/* A load into r1 shows nothing: start-up code and handlers follow pointers with it. */
static void see_access(struct analysis *analysis, const struct insn *insn, uint32_t access)
{
	struct value stored = analysis->registers[insn->b];

	if (insn->a == SP && !(insn_registers_written(insn) & 1U << SP))
		act(analysis, ACTION_SHOW, access, insn->immediate);
	if (insn->opcode == OP_sw && stored.kind == VALUE_STACK && !stored.number)
		act(analysis, ACTION_SAVE, access, 0);
}

static uint32_t traits_of(const struct insn *insn)
{
	switch (insn->opcode) {
	case OP_jal:
		return EFFECT_CALLS;
	case OP_jalr:
		return EFFECT_CALLS | EFFECT_INDIRECT;
	case OP_jr:
		return insn->b == LINK_REGISTER ? EFFECT_RETURNS : EFFECT_INDIRECT;
	case OP_rfe:
		return EFFECT_RESUMES;
	default:
		return insn_registers_written(insn) & 1U << LINK_REGISTER ? EFFECT_RELINKS : 0;
	}
}

static void see_result(struct analysis *analysis, const struct insn *insn, uint32_t access)
{
	struct value result = result_of(analysis, insn, access);

	analysis->effect.traits |= traits_of(insn);
	for (uint32_t written = insn_registers_written(insn); written; written &= written - 1) {
		int number = __builtin_ctz(written);

		if (number == SP)
			write_stack_pointer(analysis, result);
		else
			analysis->registers[number] = result;
	}
}

struct effect effect_of(const struct trace_block *block, struct bytes *actions)
{
	struct analysis analysis = {
		.effect.first_action = LIST_COUNT(struct action, *actions),
		.actions = actions,
		.registers = { { .kind = VALUE_CONSTANT }, { .kind = VALUE_STACK } },
	};
	bool faults = block->flags & (BLOCK_FETCH_FAULT | BLOCK_DATA_FAULT);
	uint32_t access = 0;

	for (uint32_t i = 0; i + faults < block->insn_count; i++) {
		struct insn insn = decode(block->words[i]);

		if (block->accesses[i])
			see_access(&analysis, &insn, access);
		if (block->accesses[i] || !insn_access(&insn))
			see_result(&analysis, &insn, access);
		access += block->accesses[i] != 0;
	}
	return analysis.effect;
}
