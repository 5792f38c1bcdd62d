#include "tools/analysis/guest/effect.h"

#include "cpu/isa/decode.h"
#include "cpu/isa/fold.h"
#include "tools/analysis/common/alloc.h"

enum { LARGEST_FRAME = 1 << 24 };

/* What is known of a register within one block. */
struct register_value {
	enum {
		VALUE_UNKNOWN,
		VALUE_CONSTANT,
		VALUE_STACK,	  /* r1 as it is now, plus `number` */
		VALUE_NEAR_STACK, /* computed from r1 */
		VALUE_LOADED,	  /* what `access` read, plus `number` */
	} kind;
	uint32_t number, access;
};

struct effect_builder {
	struct stack_effect effect;
	struct stack_actions *actions;
	uint32_t pc; /* of the current instruction */
	struct register_value registers[GPR_COUNT];
};

static void add_action(struct effect_builder *builder, enum stack_action_kind kind, uint32_t access,
		       uint32_t amount)
{
	struct stack_effect *effect = &builder->effect;
	struct stack_action action = { (uint16_t)kind, (uint16_t)access, (int32_t)amount };
	int32_t reached = (int32_t)((uint32_t)effect->move + amount);

	must_push(builder->actions, action);
	effect->action_count++;
	if (kind != ACTION_ACCESS || action.amount < 0)
		effect->traits |= EFFECT_DEEPENS;
	if (reached < effect->lowest)
		effect->lowest = reached;
	if (kind == ACTION_MOVE) {
		effect->move = reached;
		effect->highest = reached > effect->highest ? reached : effect->highest;
	} else if (kind == ACTION_ACCESS) {
		effect->traits |= EFFECT_HAS_PROBE;
		effect->probe = (struct stack_action){ ACTION_ACCESS, action.access, reached };
	} else {
		effect->traits |= EFFECT_UNUSUAL;
	}
}

static bool is_on_stack(struct register_value value)
{
	return value.kind == VALUE_STACK || value.kind == VALUE_NEAR_STACK;
}

static struct known constant(struct register_value value)
{
	return (struct known){ value.kind == VALUE_CONSTANT, value.number };
}

static bool is_zero(struct register_value value)
{
	return value.kind == VALUE_CONSTANT && !value.number;
}

static struct register_value sum(struct register_value a, struct register_value b)
{
	struct register_value result = b.kind == VALUE_CONSTANT ? a : b;

	if (a.kind != VALUE_CONSTANT && b.kind != VALUE_CONSTANT)
		result.kind = is_on_stack(a) != is_on_stack(b) ? VALUE_NEAR_STACK : VALUE_UNKNOWN;
	result.number = a.number + b.number;
	return result;
}

static struct register_value combine(const struct insn *insn, struct register_value a,
				     struct register_value b)
{
	bool is_or = insn->opcode == OP_or || insn->opcode == OP_ori;

	if (insn->opcode == OP_add || insn->opcode == OP_addi ||
	    (is_or && (is_zero(a) || is_zero(b))))
		return sum(a, b);
	if (insn->opcode == OP_or && insn->a == insn->b)
		return a;
	if (insn->opcode == OP_sub && b.kind == VALUE_CONSTANT)
		return sum(a,
			   (struct register_value){ .kind = VALUE_CONSTANT, .number = -b.number });
	return (struct register_value){ .kind = is_on_stack(a) ? VALUE_NEAR_STACK : VALUE_UNKNOWN };
}

static struct register_value result_of(const struct effect_builder *builder,
				       const struct insn *insn, uint32_t access)
{
	const struct insn_info *info = insn_info(insn);
	struct register_value b = { .kind = VALUE_CONSTANT, .number = insn->immediate };
	struct known folded = insn_fold(insn, builder->pc, constant(builder->registers[insn->a]),
					constant(builder->registers[insn->b]));

	if (folded.is_known)
		return (struct register_value){ .kind = VALUE_CONSTANT, .number = folded.value };
	if (insn->opcode == OP_lwz || insn->opcode == OP_lws)
		return (struct register_value){ .kind = VALUE_LOADED, .access = access };
	if (info->opclass != OPCLASS_ARITH && info->opclass != OPCLASS_LOGIC)
		return (struct register_value){ .kind = VALUE_UNKNOWN };
	return combine(insn, builder->registers[insn->a],
		       info->format & OPERAND_B ? builder->registers[insn->b] : b);
}

static void write_stack_pointer(struct effect_builder *builder, struct register_value value)
{
	bool moves = value.kind == VALUE_STACK && value.number + LARGEST_FRAME < 2 * LARGEST_FRAME;
	bool is_alloca = value.kind == VALUE_NEAR_STACK;

	if (moves)
		add_action(builder, ACTION_MOVE, 0, value.number);
	else if (value.kind == VALUE_LOADED)
		add_action(builder, ACTION_LOAD, value.access, value.number);
	else
		add_action(builder, is_alloca ? ACTION_ALLOCA : ACTION_SET, 0, 0);
	for (struct register_value *other = builder->registers;
	     other < builder->registers + GPR_COUNT; other++) {
		if (is_on_stack(*other) && moves)
			other->number -= value.number;
		else if (is_on_stack(*other))
			other->kind = is_alloca ? VALUE_NEAR_STACK : VALUE_UNKNOWN;
	}
	builder->registers[STACK_POINTER] = (struct register_value){ .kind = VALUE_STACK };
}

/*
 * Notes accesses based on r1, and stores of r1. A load into r1 is not taken for a stack access,
 * since start-up code and handlers follow other pointers with r1.
 */
static void see_access(struct effect_builder *builder, const struct insn *insn, uint32_t access)
{
	struct register_value stored = builder->registers[insn->b];

	if (insn->a == STACK_POINTER && !(insn_registers_written(insn) & 1U << STACK_POINTER))
		add_action(builder, ACTION_ACCESS, access, insn->immediate);
	if (insn->opcode == OP_sw && stored.kind == VALUE_STACK && !stored.number)
		add_action(builder, ACTION_SAVE, access, 0);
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

static void see_result(struct effect_builder *builder, const struct insn *insn, uint32_t access)
{
	struct register_value result = result_of(builder, insn, access);

	builder->effect.traits |= traits_of(insn);
	for (uint32_t written = insn_registers_written(insn); written; written &= written - 1) {
		int number = __builtin_ctz(written);

		if (number == STACK_POINTER)
			write_stack_pointer(builder, result);
		else
			builder->registers[number] = result;
	}
}

struct stack_effect effect_of(const struct trace_block *block, struct stack_actions *actions)
{
	struct effect_builder builder = {
		.effect.first_action = actions->count,
		.actions = actions,
		.registers = { { .kind = VALUE_CONSTANT }, { .kind = VALUE_STACK } },
	};
	bool faults = block->flags & (BLOCK_FETCH_FAULT | BLOCK_DATA_FAULT);
	uint32_t access = 0;

	for (uint32_t i = 0; i + faults < block->insn_count; i++) {
		struct insn insn = decode(block->words[i]);

		builder.pc = block->pc + 4 * i;
		if (block->accesses[i])
			see_access(&builder, &insn, access);
		if (block->accesses[i] || !insn_access(&insn))
			see_result(&builder, &insn, access);
		access += block->accesses[i] != 0;
	}
	return builder.effect;
}
