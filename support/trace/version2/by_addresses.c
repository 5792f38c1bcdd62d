#include "support/trace/version2/inference.h"

enum { SAVED_POINTERS = 4093 }; /* a prime, since control blocks often lie a power of two apart */

struct address_inference {
	bool is_certain, guessed_alloca;
	size_t first_guess; /* otherwise, the first of the values that hang on the latest guess */

	/* Format 2 has TRACE_STACK after l.rfe unless r1 is as at the last exception or l.rfe. */
	bool after_rfe, knows_marked;
	uint32_t marked;

	/* Where r1 was stored. A task may be resumed from there and never touch its stack. */
	struct saved_pointer {
		uint32_t address, value;
	} saved[SAVED_POINTERS];
};

/* r1 is `value`. The values from `block_start` on are those of the current block. */
static void reveal(struct address_inference *state, struct sp_history *history, uint32_t value,
		   size_t block_start)
{
	uint32_t error = value - history->sp;

	if (state->is_certain)
		history->correction += error;
	history_mend(history, state->is_certain ? block_start : state->first_guess, error);
	state->is_certain = true;
	state->guessed_alloca = false;
}

static void guess(struct address_inference *state, struct sp_history *history, uint32_t value)
{
	history->missed_alloca |= state->guessed_alloca;
	state->first_guess = history_set(history, value);
	state->is_certain = false;
}

static void mark(struct address_inference *state, const struct sp_history *history)
{
	state->marked = history->sp;
	state->knows_marked = state->is_certain;
}

static void finish_rfe(struct address_inference *state, struct sp_history *history)
{
	if (state->knows_marked)
		reveal(state, history, state->marked, history->values.count);
	mark(state, history);
	state->after_rfe = false;
}

static void follow_access(struct address_inference *state, struct sp_history *history,
			  const struct sp_action *action, uint32_t address)
{
	struct saved_pointer *saved = &state->saved[address / 4 % SAVED_POINTERS];

	if (action->kind == SP_SAVE)
		*saved = (struct saved_pointer){ address, history->sp };
	else if (saved->address == address && saved->value)
		guess(state, history, saved->value + action->amount);
	else
		guess(state, history, history->sp);
}

static void see_block(void *self, struct sp_history *history, const struct sp_block *block)
{
	struct address_inference *state = self;
	size_t start = history->values.count;

	if (state->after_rfe)
		finish_rfe(state, history);
	for (const struct sp_action *action = block->actions;
	     action < block->actions + block->code->count; action++) {
		switch (action->kind) {
		case SP_MOVE:
			history->sp += action->amount;
			break;
		case SP_ACCESS:
			reveal(state, history,
			       step_address(block->step, action->access) - action->amount, start);
			break;
		case SP_SAVE:
		case SP_LOAD:
			follow_access(state, history, action,
				      step_address(block->step, action->access));
			break;
		case SP_ADD:
			history_set(history, history->sp + action->amount);
			break;
		case SP_CONSTANT:
			history_set(history, action->amount);
			state->is_certain = true;
			break;
		case SP_ALLOCA:
			state->guessed_alloca = false; /* the earlier ones will show with this */
			guess(state, history, history->sp);
			state->guessed_alloca = true;
			break;
		default:
			guess(state, history, history->sp);
		}
	}
	state->after_rfe = block->code->exit.kind == EXIT_RFE;
}

static void see_event(void *self, struct sp_history *history, const struct trace_event *event)
{
	struct address_inference *state = self;

	if (event->kind == TRACE_STACK) {
		state->marked = event->values[0];
		state->knows_marked = true;
		finish_rfe(state, history);
	} else if (event->kind == TRACE_EXCEPTION) {
		if (state->after_rfe)
			finish_rfe(state, history);
		mark(state, history);
	}
}

static bool end_chunk(void *self, struct sp_history *history)
{
	struct address_inference *state = self;

	(void)history;
	state->first_guess = 0;
	return true;
}

const struct sp_inference inference_by_addresses = { sizeof(struct address_inference), see_block,
						     see_event, end_chunk, NULL };
