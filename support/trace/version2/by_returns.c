/*
 * Whenever r1 is replaced, the open calls are set aside and r1 goes to an unused, made-up stack.
 * If returns then match the calls that were set aside on just one stack, r1 was on that one.
 */
#include "support/trace/version2/inference.h"

enum {
	MAX_STACKS = 256,
	STACK_BYTES = 1 << 20,
	SEARCHED_CALLS = 16, /* how many calls one return may end */
	MAX_OPEN_CALLS = 1 << 16,
};

/* Each stack has room above its top, where a task's first frame may be popped from. */
#define FIRST_TOP 0x6fff0000U

/* An exception counts as a call. */
struct open_call {
	uint32_t return_address, sp;
};

struct made_up_stack {
	VECTOR(struct open_call) calls;
	uint64_t left_at; /* orders the stacks by their last use */

	/* While r1 may be on this stack: */
	bool is_candidate;
	size_t depth;	/* the calls that would still be open */
	uint32_t error; /* what r1 would be off by */
};

struct return_inference {
	struct made_up_stack stacks[MAX_STACKS];
	uint32_t current;
	uint64_t switches;
	bool has_candidates, has_matched; /* the latter: some return has narrowed them down */
	size_t replaced_at, moved_at;	  /* indexes of values; the latter is 0 for none */
	struct block_exit_kind exit;	  /* whose target has not run yet */
	bool out_of_memory;
};

static void push_call(struct return_inference *state, struct open_call call)
{
	struct made_up_stack *stack = &state->stacks[state->current];

	if (stack->calls.count == MAX_OPEN_CALLS)
		stack->calls.count = 0;
	state->out_of_memory |= !vector_push(&stack->calls, call);
}

/* Finds the call, among the first `*depth`, that returns to the target, and sets `*depth` to it. */
static bool find_call(const struct made_up_stack *stack, size_t *depth, uint32_t target,
		      enum exit_kind kind)
{
	size_t searched = kind == EXIT_INDIRECT ? 1 : SEARCHED_CALLS;

	for (size_t i = *depth; i-- && searched--;) {
		uint32_t address = stack->calls.items[i].return_address;

		/* A handler may resume after the instruction that raised the exception. */
		if (address == target || (kind == EXIT_RFE && address + 4 == target)) {
			*depth = i;
			return true;
		}
	}
	return false;
}

/* Of the candidates that returns have left, takes the one that has waited longest. */
static void choose_candidate(struct return_inference *state, struct sp_history *history)
{
	struct made_up_stack *temporary = &state->stacks[state->current];
	struct made_up_stack *chosen = NULL;

	if (!state->has_matched)
		return;
	for (struct made_up_stack *each = state->stacks; each < state->stacks + MAX_STACKS; each++)
		if (each->is_candidate && (!chosen || each->left_at < chosen->left_at))
			chosen = each;
	state->has_candidates = state->has_matched = false;
	if (!chosen)
		return;
	history_mend(history, state->replaced_at, chosen->error);
	state->current = (uint32_t)(chosen - state->stacks);
	chosen->calls.count = chosen->depth;
	for (size_t i = 0; i < temporary->calls.count; i++) {
		temporary->calls.items[i].sp += chosen->error;
		push_call(state, temporary->calls.items[i]);
	}
	temporary->calls.count = 0;
}

static void narrow_candidates(struct return_inference *state, struct sp_history *history,
			      uint32_t target)
{
	bool matches[MAX_STACKS];
	uint32_t count = 0;

	for (uint32_t i = 0; i < MAX_STACKS; i++) {
		struct made_up_stack *stack = &state->stacks[i];

		matches[i] = stack->is_candidate &&
			     find_call(stack, &stack->depth, target, state->exit.kind);
		count += matches[i];
	}
	if (!count)
		return;
	for (uint32_t i = 0; i < MAX_STACKS; i++) {
		struct made_up_stack *stack = &state->stacks[i];

		stack->is_candidate = matches[i];
		if (matches[i])
			stack->error = stack->calls.items[stack->depth].sp - history->sp;
	}
	state->stacks[state->current].calls.count = 0;
	state->has_matched = true;
	if (count == 1)
		choose_candidate(state, history);
}

static void arrive(struct return_inference *state, struct sp_history *history, uint32_t target)
{
	struct made_up_stack *stack = &state->stacks[state->current];
	enum exit_kind kind = state->exit.kind;

	if (kind == EXIT_CALL) {
		push_call(state, (struct open_call){ state->exit.return_address, history->sp });
	} else if (find_call(stack, &stack->calls.count, target, kind)) {
		if (state->moved_at)
			history_mend(history, state->moved_at,
				     stack->calls.items[stack->calls.count].sp - history->sp);
		state->moved_at = 0;
	} else if (state->has_candidates && (kind != EXIT_INDIRECT || !stack->calls.count)) {
		narrow_candidates(state, history, target);
	}
	state->exit.kind = EXIT_OTHER;
}

/* Moves r1 to the first stack without open calls, or else to the one that has waited longest. */
static void replace_sp(struct return_inference *state, struct sp_history *history)
{
	struct made_up_stack *stacks = state->stacks;
	uint32_t spare = 0;

	choose_candidate(state, history);
	stacks[state->current].left_at = ++state->switches;
	for (uint32_t i = 0; i < MAX_STACKS; i++) {
		stacks[i].depth = stacks[i].calls.count;
		stacks[i].is_candidate = stacks[i].depth != 0;
		if (stacks[spare].depth &&
		    (!stacks[i].depth || stacks[i].left_at < stacks[spare].left_at))
			spare = i;
	}
	stacks[spare].calls.count = 0;
	stacks[spare].is_candidate = false;
	state->current = spare;
	state->has_candidates = true;
	state->moved_at = 0;
	state->replaced_at = history_set(history, FIRST_TOP - spare * STACK_BYTES);
}

static void see_block(void *self, struct sp_history *history, const struct sp_block *block)
{
	struct return_inference *state = self;

	if (!state->switches) {
		state->switches++;
		history_mend(history, 0, FIRST_TOP);
	}
	if (state->exit.awaits_slot)
		state->exit.awaits_slot = false;
	else if (state->exit.kind != EXIT_OTHER)
		arrive(state, history, block->step->code->block.pc);
	for (const struct sp_action *action = block->actions;
	     action < block->actions + block->code->count; action++) {
		if (action->kind == SP_MOVE)
			history->sp += action->amount;
		else if (action->kind == SP_ADD)
			history_set(history, history->sp + action->amount);
		else if (action->kind == SP_ALLOCA || action->kind == SP_NEARBY)
			state->moved_at = history_set(history, history->sp);
		else if (action->kind > SP_NEARBY)
			replace_sp(state, history);
	}
	if (block->code->exit.kind != EXIT_OTHER)
		state->exit = block->code->exit;
}

static void see_event(void *self, struct sp_history *history, const struct trace_event *event)
{
	struct return_inference *state = self;

	if (event->kind != TRACE_EXCEPTION)
		return;
	/* A jump whose delay slot has not run will run again. */
	if (state->exit.kind != EXIT_OTHER && !state->exit.awaits_slot)
		arrive(state, history, event->values[1]);
	state->exit = (struct block_exit_kind){ 0 };
	push_call(state, (struct open_call){ event->values[1], history->sp });
}

static bool end_chunk(void *self, struct sp_history *history)
{
	struct return_inference *state = self;

	choose_candidate(state, history);
	state->replaced_at = state->moved_at = 0;
	return !state->out_of_memory;
}

static void release(void *self)
{
	struct return_inference *state = self;

	for (uint32_t i = 0; i < MAX_STACKS; i++)
		vector_free(&state->stacks[i].calls);
}

const struct sp_inference inference_by_returns = { sizeof(struct return_inference), see_block,
						   see_event, end_chunk, release };
