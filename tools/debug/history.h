/*
 * A machine's past, for reverse execution. Any instruction count is reached by restoring a
 * checkpoint and running forwards with the logged input and the user's edits. The furthest point
 * that has been run is the present.
 */
#ifndef TOOLS_DEBUG_HISTORY_H
#define TOOLS_DEBUG_HISTORY_H

#include "tools/debug/checkpoints.h"
#include "tools/debug/machine_edit.h"
#include "tools/machine/snapshot/state.h"

/*
 * With several cores, many instructions and turns may share a cycle. There are two timestamps if an
 * interrupt's handler is entered: before and after.
 */
struct timestamp {
	uint64_t cycle, instructions, turns;
	bool entered;
};

struct history {
	struct machine *machine;
	struct checkpoints checkpoints;
	uint64_t handler_entry; /* the moment_of the last stop on entry to a handler */

	struct bytes edits; /* each a struct logged_edit, followed by its bytes */
	size_t edits_done;  /* bytes of `edits` that have been applied */

	/* Valid only while the machine is in the past. */
	struct timestamp present;
	struct seek seek;

	/* In seconds of the host's processor. */
	double checkpoint_time, checkpoint_cost;
	double last_time;
	uint64_t timed_at;     /* the cycle of `last_time` */
	uint64_t slice_cycles; /* so many cycles take the host a few milliseconds at most */
};

/* The machine must have an input log. */
void history_open(struct history *history, struct machine *machine, uint64_t budget);
void history_set_budget(struct history *history, uint64_t budget);

/* Makes the machine's state the present, forgets the past and future, and frees all memory. */
void history_clear(struct history *history);

/* Call these around each cpu_run in the present. history_before_run gives a cycle to stop at. */
uint64_t history_before_run(struct history *history);
void history_after_run(struct history *history, enum cpu_stop stop);

/* Drops the future, then logs and applies the edit, which must be possible. */
void history_apply_edit(struct history *history, const struct machine_edit *edit,
			const uint8_t *bytes);

static inline bool history_is_empty(const struct history *history)
{
	return !history->checkpoints.count;
}

static inline bool history_is_in_past(const struct history *history)
{
	return history->machine->replaying;
}

/* The instruction counts at history's start, at its end, and at the last earlier checkpoint. */
uint64_t history_first(const struct history *history);
uint64_t history_last(const struct history *history);
uint64_t history_checkpoint_before(const struct history *history, uint64_t instructions);

/* Goes back to the first time with this count, ignoring breakpoints. History must hold it. */
void history_go_back(struct history *history, uint64_t instructions);

/*
 * Undoes the last instructions for good, and leaves a block open that has run `in_block`. They must
 * have had no effect outside the machine. False, with nothing done, if history is too short.
 */
bool history_retract(struct history *history, uint64_t instructions, uint32_t in_block);

/* In the past: one call of cpu_run, which stops at the present at the latest. */
enum cpu_stop history_replay(struct history *history, uint64_t instruction_limit);

#endif
