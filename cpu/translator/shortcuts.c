#include "cpu/translator/shortcuts.h"

#include "cpu/translator/x86_64/emit.h"
#include "cpu/translator/x86_64/emit_answers.h"

/* Past these, trying shortcuts is no quicker than C. */
enum { MAX_DETOURS = 8, MAX_STEPS = 48 };

uint32_t add_fork(struct translator *translator, uint32_t number, struct fork fork)
{
	struct x86 *cold = &translator->cold;
	uint32_t stub = cold->position;

	x86_mov(cold, DWORD, reg(RCX), imm(number));
	x86_call(cold, translator->gateways.time_block);
	x86_jump(cold, ALWAYS, fork.back);
	translator->forks[number] = fork;
	return stub;
}

static struct fork *newest_fork(struct translator *translator)
{
	return &translator->forks[translator->fork_count - 1];
}

static void emit_state_test(struct translator *translator, struct fork from, uintptr_t state)
{
	uint32_t stub = add_fork(translator, translator->fork_count++, from);
	struct fork *fork = newest_fork(translator);

	x86_alu(&translator->hot, CMP, DWORD, reg(REG_PIPELINE), imm((uint32_t)state));
	fork->jumps[fork->jump_count++] = x86_jump(&translator->hot, IF_NOT_EQUAL, stub);
}

/* What emit_entry_use does, with constants. */
static void emit_result(struct translator *translator, struct memo_entry *result)
{
	struct x86 *x = &translator->hot;

	x86_mov64(x, RAX, result->cost);
	x86_alu(x, SUB, QWORD, reg(REG_BUDGET), reg(RAX));
	x86_mov64(x, RAX, (uintptr_t)&result->uses);
	x86_alu(x, ADD, QWORD, at(RAX, 0), imm(1));
	if (translator->cpu->recorder)
		x86_mov(x, DWORD, at(REG_TRACE, 0), imm(result->tag));
	x86_mov64(x, REG_PIPELINE, result->next);
}

static bool is_worth_writing(const struct translator *translator, const struct fork *from,
			     const struct memo_step *steps, uint32_t count)
{
	if (count > MAX_STEPS || from->detours >= MAX_DETOURS || !has_room(translator) ||
	    translator->fork_count + count >= MAX_FORKS)
		return false;
	for (uint32_t i = 0; i < count; i++)
		if (!can_test_answer(translator, &steps[i]))
			return false;
	return true;
}

static void add_shortcut(struct translator *translator, struct fork *from, uintptr_t state,
			 struct memo_entry *result)
{
	struct memo_step steps[MAX_STEPS];
	uint32_t count = memo_route(translator->memo, state, from->path, from->node, result, steps,
				    MAX_STEPS);
	struct fork next = { .path = from->path, .back = from->back, .detours = from->detours + 1 };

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
		stub = add_fork(translator, translator->fork_count++, next);
		emit_answer_test(translator, &steps[i], newest_fork(translator), stub);
	}
	emit_result(translator, result);
	x86_jump(&translator->hot, ALWAYS, from->back);
}

struct memo_entry *time_from_fork(struct translator *translator, uintptr_t state, uint32_t fork,
				  const uint32_t *addresses)
{
	struct fork *from = &translator->forks[fork];
	/* In a large program, looking at the fork would be a miss in the host's cache. */
	bool is_inner = fork >= FIRST_INNER_FORK;
	uint32_t path = is_inner ? from->path : fork * MEMO_PATH_STRIDE;
	struct memo_entry *result = is_inner && from->node
					    ? memo_resume(translator->memo, from->node, addresses)
					    : memo_recall(translator->memo, state, path, addresses);

	if (result && UNLIKELY(!(~result->uses & translator->hot_uses_mask)))
		add_shortcut(translator, from, state, result);
	return result;
}
