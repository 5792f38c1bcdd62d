/*
 * The timing memo (memo/memo.h) has a decision tree of cache requests and responses for each block.
 * A block that finds no ready result in the memo's table calls C to walk that tree. Where the walk
 * keeps taking one route, that route is compiled: written as code that tests for each response.
 *
 * A side exit is a point from which the code calls C: the end of a block, or a failed test in a
 * compiled walk. A new compiled walk is attached by leading a side exit's jumps to it. So the
 * frequent responses to a request are tried one after another, and C is left with the rest.
 */
#include "cpu/translator/x86_64/emit.h"

/* Past these limits, compiled walks are no quicker than C. */
enum { MAX_EXIT_DEPTH = 8, MAX_STEPS = 48 };

uint32_t add_side_exit(struct translator *translator, uint32_t number, struct side_exit side_exit)
{
	struct assembler *cold = &translator->cold;
	uint32_t stub = cold->position;

	x86_mov(cold, DWORD, reg(RCX), imm(number));
	x86_call(cold, translator->trampolines.time_block);
	x86_jump(cold, ALWAYS, side_exit.back);
	translator->side_exits[number] = side_exit;
	return stub;
}

static struct side_exit *newest_side_exit(struct translator *translator)
{
	return &translator->side_exits[translator->side_exit_count - 1];
}

static void emit_state_test(struct translator *translator, struct side_exit from, uintptr_t state)
{
	uint32_t stub = add_side_exit(translator, translator->side_exit_count++, from);
	struct side_exit *side_exit = newest_side_exit(translator);

	x86_alu(&translator->hot, CMP, DWORD, reg(REG_PIPELINE), imm((uint32_t)state));
	side_exit->jumps[side_exit->jump_count++] = x86_jump(&translator->hot, IF_NOT_EQUAL, stub);
}

/* What emit_entry_use does, with constants. */
static void emit_result(struct translator *translator, struct memo_entry *result)
{
	struct assembler *x = &translator->hot;

	x86_mov64(x, RAX, result->cost);
	x86_alu(x, SUB, QWORD, reg(REG_BUDGET), reg(RAX));
	x86_mov64(x, RAX, (uintptr_t)&result->uses);
	x86_alu(x, ADD, QWORD, at(RAX, 0), imm(1));
	if (translator->cpu->recorder)
		x86_mov(x, DWORD, at(REG_TRACE, 0), imm(result->tag));
	x86_mov64(x, REG_PIPELINE, result->next);
}

static bool is_worth_writing(const struct translator *translator, const struct side_exit *from,
			     const struct memo_step *steps, uint32_t count)
{
	if (count > MAX_STEPS || from->depth >= MAX_EXIT_DEPTH || !has_room(translator) ||
	    translator->side_exit_count + count >= MAX_SIDE_EXITS)
		return false;
	for (uint32_t i = 0; i < count; i++)
		if (!can_test_response(translator, &steps[i]))
			return false;
	return true;
}

static void compile_walk(struct translator *translator, struct side_exit *from, uintptr_t state,
			 struct memo_entry *result)
{
	struct memo_step steps[MAX_STEPS];
	uint32_t count = memo_route(translator->memo, state, from->path, from->node, result, steps,
				    MAX_STEPS);
	struct side_exit next = { .path = from->path,
				  .back = from->back,
				  .depth = from->depth + 1 };

	if (!is_worth_writing(translator, from, steps, count))
		return;
	while (from->jump_count)
		x86_retarget(&translator->hot, from->jumps[--from->jump_count],
			     translator->hot.position);
	if (!from->node)
		emit_state_test(translator, next, state);
	for (uint32_t i = 0; i < count; i++) {
		uint32_t stub;

		next.node = steps[i].node;
		stub = add_side_exit(translator, translator->side_exit_count++, next);
		emit_response_test(translator, &steps[i], newest_side_exit(translator), stub);
	}
	emit_result(translator, result);
	x86_jump(&translator->hot, ALWAYS, from->back);
}

struct memo_entry *time_from_side_exit(struct translator *translator, uintptr_t state,
				       uint32_t side_exit, const uint32_t *addresses)
{
	struct side_exit *from = &translator->side_exits[side_exit];
	/* The path is computed where possible, as reading `from` may miss the host's cache. */
	bool is_inner = side_exit >= FIRST_INNER_EXIT;
	uint32_t path = is_inner ? from->path : side_exit * MEMO_PATH_STRIDE;
	struct memo_entry *result;

	translator->cpu->timed_memory.ahead =
		(uint32_t)(translator->granted - translator->frame.budget - translator->withheld);
	result = is_inner && from->node ? memo_walk(translator->memo, from->node, addresses)
					: memo_recall(translator->memo, state, path, addresses);

	if (result && UNLIKELY(!(~result->uses & translator->hot_uses_mask)))
		compile_walk(translator, from, state, result);
	return result;
}
