/* Runs the OR1200's pipeline a cycle at a time. All its stages move together or not at all. */
#include <string.h>

#include "cpu/timing/or1200/stages.h"

static bool data_asks_for_bus(const struct or1200_state *state)
{
	return state->execute.request != LONG_AGO && state->execute.request <= state->now;
}

static void grant_data_if_free(struct or1200_step *step)
{
	struct or1200_state *state = step->state;

	if (data_asks_for_bus(state) && state->bus.released <= state->now)
		or1200_grant_data(step->config, &state->execute, &state->bus);
}

/* If both ports begin to ask in one cycle, the one that used the bus last comes first. */
static void arbitrate(struct or1200_step *step)
{
	struct or1200_state *state = step->state;

	if (state->bus.holder == MASTER_DATA)
		grant_data_if_free(step);
	if (fetch_asks_for_bus(&state->fetch.port) && state->bus.released <= state->now)
		or1200_grant_fetch(step);
	grant_data_if_free(step);
}

/* A jump whose delay slot has not come yet lets fetch get that first. */
static bool jump_redirects(const struct or1200_state *state)
{
	return state->execute.op.kind == KIND_RETURN ||
	       (state->execute.op.kind == KIND_JUMP && state->decode.kind != KIND_BUBBLE);
}

static void run_flush(struct fetch_stage *fetch, bool answered)
{
	if (fetch->flush != FLUSH_BEGUN) {
		fetch->flush--;
	} else if (answered || fetch->stopped) {
		fetch->flush = fetch->flush_is_short ? FLUSH_LAST : FLUSH_SECOND;
		fetch->flush_is_short = false;
	}
	fetch->stopped |= answered;
}

enum movement { STALLED, TOOK_BUBBLE, TOOK_WORD };

static enum movement move(struct or1200_step *step, struct op incoming, bool has_word)
{
	struct or1200_state *state = step->state;
	const bool discards = state->decode.kind == KIND_RETURN;

	state->fetch.went_to_target = has_word && state->execute.op.kind == KIND_JUMP;
	or1200_enter_execute(&state->execute, state->decode, state->now + 1);
	state->decode = has_word && !discards ? incoming : (struct op){ KIND_BUBBLE, 0, 0 };
	state->fetch.saved = false;
	return has_word ? TOOK_WORD : TOOK_BUBBLE;
}

static enum movement run_cycle(struct or1200_step *step, struct op incoming, bool may_move)
{
	struct or1200_state *state = step->state;
	struct fetch_stage *fetch = &state->fetch;
	const struct execute_stage *execute = &state->execute;

	arbitrate(step);

	const bool flushing = fetch->flush != FLUSH_NONE;
	const bool finished = execute->request == LONG_AGO && execute->done <= state->now;
	const struct fetch_inputs inputs = {
		.redirects = flushing || jump_redirects(state),
		.jump_in_decode = is_jump(state->decode),
		.itlb_is_busy = execute->op.kind == KIND_ITLB_SPR && execute->done >= state->now,
	};
	const bool answered = or1200_fetch_cycle(step, inputs);
	const bool has_word = answered || fetch->saved;
	enum movement movement = STALLED;

	step->redirected |= inputs.redirects;
	step->answered = answered;
	fetch->tags_busy = execute->op.kind == KIND_ICACHE_SPR;
	fetch->awaits_access = inputs.jump_in_decode && is_access(execute->op) &&
			       (fetch->awaits_access || !finished);
	/* SR changes in an instruction's first cycle in execute, so its successor's modes apply. */
	fetch->modes = FETCH_MODES & (state->decode.kind == KIND_BUBBLE ? step->insn->flags
									: state->decode.modes);
	if (flushing) {
		run_flush(fetch, answered);
	} else {
		fetch->stopped = false;
		fetch->saved = has_word;
		/* The end of an access moves the pipeline even if no instruction has come. */
		if (may_move && finished && (has_word || is_access(execute->op)))
			movement = move(step, incoming, has_word && !inputs.redirects);
	}
	state->now++;
	return movement;
}

static int32_t sooner(int32_t next, int32_t time, int32_t now)
{
	return time >= now && time < next ? time : next;
}

/* The first cycle from now on that can differ from the last, if that one changed nothing. */
static int32_t next_event(const struct or1200_state *state, int32_t limit)
{
	const int32_t times[] = { state->execute.done, state->execute.done + 1,
				  state->execute.request, state->fetch.port.next_word,
				  state->bus.released };
	int32_t next = limit;

	for (size_t i = 0; i < sizeof(times) / sizeof(*times); i++)
		next = sooner(next, times[i], state->now);
	return next == INT32_MAX ? state->now : next;
}

/* Runs a cycle, and skips those after it that would only wait as it did, up to `limit`. */
static enum movement run_cycles(struct or1200_step *step, struct op incoming, bool may_move,
				int32_t limit)
{
	struct or1200_state *state = step->state;
	const struct fetch_stage before = state->fetch;
	const int32_t began = state->now;
	const enum movement movement = run_cycle(step, incoming, may_move);

	if (movement == STALLED && !memcmp(&before, &state->fetch, sizeof(before)))
		state->now = next_event(state, limit);
	if (fetch_asks_for_bus(&before.port) && fetch_asks_for_bus(&state->fetch.port))
		step->fetch_bus_wait += state->now - began;
	return movement;
}

bool or1200_advance(struct or1200_step *step, struct op incoming)
{
	enum movement movement;

	do
		movement = run_cycles(step, incoming, true, INT32_MAX);
	while (movement == STALLED);
	return movement == TOOK_WORD;
}

void or1200_finish_in_place(struct or1200_step *step)
{
	const struct or1200_state *state = step->state;

	while (state->execute.request != LONG_AGO)
		run_cycles(step, (struct op){ 0 }, false,
			   later(state->execute.request, state->bus.released) + 1);
	while (state->now <= state->execute.done)
		run_cycles(step, (struct op){ 0 }, false, state->execute.done + 1);
}

void or1200_flush(struct or1200_step *step, bool is_short)
{
	struct or1200_state *state = step->state;
	struct fetch_stage *fetch = &state->fetch;

	/* Only the FPU goes on with an operation that was flushed as it entered execute. */
	if (!is_float_op(state->execute.op))
		state->execute.done = state->now;
	state->execute.request = LONG_AGO;
	state->execute.op = state->decode = (struct op){ KIND_BUBBLE, 0, 0 };
	fetch->flush = FLUSH_BEGUN;
	fetch->flush_is_short = is_short;
	fetch->stopped = step->answered;
	fetch->saved = fetch->went_to_target = false;
	fetch->modes &= (uint16_t)~BLOCK_IMMU;
	or1200_look_up_early(step);
}
