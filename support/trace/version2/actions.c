#include "support/trace/version2/actions.h"

#include "cpu/isa/fold.h"
#include "support/trace/values.h"

/* What is known of a register within one block. */
struct register_value {
	enum {
		VALUE_UNKNOWN,
		VALUE_CONSTANT,
		VALUE_STACK,	  /* r1 as it is now, plus `number` */
		VALUE_NEAR_STACK, /* computed from r1 or the frame pointer */
		VALUE_LOADED,	  /* what `access` read, plus `number` */
	} kind;
	uint32_t number, access;
};

struct action_finder {
	struct code_actions code;
	struct sp_actions *list;
	uint32_t pc, access; /* of the current instruction */
	struct register_value registers[GPR_COUNT];
};

static void add_action(struct action_finder *finder, enum sp_action_kind kind, uint32_t access,
		       uint32_t amount)
{
	finder->code.count += vector_push(
		finder->list, (struct sp_action){ (uint16_t)kind, (uint16_t)access, amount });
	finder->code.set_count += kind >= SP_ADD;
}

static bool is_on_stack(struct register_value value)
{
	return value.kind == VALUE_STACK || value.kind == VALUE_NEAR_STACK;
}

static struct known known_of(struct register_value value)
{
	return (struct known){ value.kind == VALUE_CONSTANT, value.number };
}

static struct register_value constant(uint32_t number)
{
	return (struct register_value){ .kind = VALUE_CONSTANT, .number = number };
}

static bool is_zero(struct register_value value)
{
	return value.kind == VALUE_CONSTANT && !value.number;
}

static struct register_value sum(struct register_value a, struct register_value b)
{
	struct register_value result = b.kind == VALUE_CONSTANT ? a : b;

	if (a.kind != VALUE_CONSTANT && b.kind != VALUE_CONSTANT)
		result.kind = is_on_stack(a) || is_on_stack(b) ? VALUE_NEAR_STACK : VALUE_UNKNOWN;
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
		return sum(a, constant(-b.number));
	return (struct register_value){ .kind = is_on_stack(a) ? VALUE_NEAR_STACK : VALUE_UNKNOWN };
}

static struct register_value result_of(const struct action_finder *finder, const struct insn *insn)
{
	const struct insn_info *info = insn_info(insn);
	struct register_value a = finder->registers[insn->a];
	struct register_value b = finder->registers[insn->b];
	struct known folded = insn_fold(insn, finder->pc, known_of(a), known_of(b));

	if (folded.is_known)
		return constant(folded.value);
	if (insn->opcode == OP_lwz || insn->opcode == OP_lws)
		return (struct register_value){ .kind = VALUE_LOADED, .access = finder->access };
	if (info->opclass != OPCLASS_ARITH && info->opclass != OPCLASS_LOGIC)
		return (struct register_value){ .kind = VALUE_UNKNOWN };
	return combine(insn, a, info->format & OPERAND_B ? b : constant(insn->immediate));
}

static void write_stack_pointer(struct action_finder *finder, const struct insn *insn,
				struct register_value value)
{
	static const enum sp_action_kind kinds[] = {
		[VALUE_UNKNOWN] = SP_UNKNOWN, [VALUE_CONSTANT] = SP_CONSTANT,
		[VALUE_STACK] = SP_ADD,	      [VALUE_NEAR_STACK] = SP_NEARBY,
		[VALUE_LOADED] = SP_LOAD,
	};
	enum sp_action_kind kind = word_moves_sp(insn->word) ? SP_MOVE : kinds[value.kind];

	if (kind == SP_NEARBY && insn->opcode == OP_sub)
		kind = SP_ALLOCA;
	add_action(finder, kind, value.access, value.number);
	for (struct register_value *other = finder->registers;
	     other < finder->registers + GPR_COUNT; other++) {
		if (is_on_stack(*other) && value.kind == VALUE_STACK)
			other->number -= value.number;
		else if (is_on_stack(*other))
			other->kind = is_on_stack(value) ? VALUE_NEAR_STACK : VALUE_UNKNOWN;
	}
	/* A constant stays one, since l.movhi and l.ori make it in two steps. */
	finder->registers[STACK_POINTER] = value.kind == VALUE_CONSTANT
						   ? value
						   : (struct register_value){ .kind = VALUE_STACK };
}

static void see_access(struct action_finder *finder, const struct insn *insn)
{
	struct register_value base = finder->registers[insn->a];
	struct register_value stored = finder->registers[insn->b];

	if (base.kind == VALUE_STACK)
		add_action(finder, SP_ACCESS, finder->access, base.number + insn->immediate);
	if (insn->opcode == OP_sw &&
	    (insn->b == STACK_POINTER || (stored.kind == VALUE_STACK && !stored.number)))
		add_action(finder, SP_SAVE, finder->access, 0);
}

static void see_result(struct action_finder *finder, const struct insn *insn)
{
	struct register_value result = result_of(finder, insn);

	for (uint32_t written = insn_registers_written(insn); written; written &= written - 1) {
		int number = __builtin_ctz(written);

		if (number != STACK_POINTER)
			finder->registers[number] = result;
		else if (word_moves_sp(insn->word) && result.kind == VALUE_CONSTANT)
			write_stack_pointer(finder, insn,
					    (struct register_value){ .kind = VALUE_STACK,
								     .number = insn->immediate });
		else
			write_stack_pointer(finder, insn, result);
	}
}

static enum exit_kind exit_kind_of(const struct insn *insn)
{
	if (insn->opcode == OP_jal || insn->opcode == OP_jalr)
		return EXIT_CALL;
	if (insn->opcode == OP_jr)
		return insn->b == LINK_REGISTER ? EXIT_RETURN : EXIT_INDIRECT;
	return insn->opcode == OP_rfe ? EXIT_RFE : EXIT_OTHER;
}

static void see_exit(struct action_finder *finder, const struct insn *insn, uint32_t flags)
{
	bool has_slot = !(flags & BLOCK_NO_DELAY_SLOT) && insn->opcode != OP_rfe;
	enum exit_kind kind = exit_kind_of(insn);

	finder->code.exit.awaits_slot = false;
	if (kind != EXIT_OTHER)
		finder->code.exit = (struct block_exit_kind){ (uint8_t)kind, has_slot,
							      finder->pc + (has_slot ? 8 : 4) };
}

struct code_actions find_sp_actions(const struct trace_block *block, struct sp_actions *list)
{
	struct action_finder finder = {
		.code.first = (uint32_t)list->count,
		.list = list,
		.registers = { { .kind = VALUE_CONSTANT },
			       [STACK_POINTER] = { .kind = VALUE_STACK },
			       [FRAME_POINTER] = { .kind = VALUE_NEAR_STACK } },
	};
	bool faults = block->flags & (BLOCK_FETCH_FAULT | BLOCK_DATA_FAULT);

	for (uint32_t i = 0; i < block->insn_count; i++) {
		struct insn insn = decode(block->words[i]);

		finder.pc = block->pc + 4 * i;
		if (block->accesses[i])
			see_access(&finder, &insn);
		if ((faults && i + 1 == block->insn_count) ||
		    (insn_access(&insn) && !block->accesses[i])) {
			if (insn_sets_sp(&insn))
				add_action(&finder, SP_ADD, 0, 0);
		} else {
			see_result(&finder, &insn);
			see_exit(&finder, &insn, block->flags);
		}
		finder.access += block->accesses[i] != 0;
	}
	return finder.code;
}
