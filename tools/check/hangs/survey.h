/*
 * Tries to prove, by watching it for a short while, that the guest is in a loop that never ends.
 *
 * First it learns which bits differ from one lap to the next. Then it follows those through a
 * lap. If they decide no branch and no address, and all other bits come back to what they were,
 * every later lap will do the same, as long as the devices stay as they are.
 *
 * Handlers are part of the loop, and so is an interrupt that never stops being requested. If the
 * timer interrupts the loop, the proof is made again with laps from tick to tick; see races.h.
 */
#ifndef TOOLS_CHECK_HANGS_SURVEY_H
#define TOOLS_CHECK_HANGS_SURVEY_H

#include "cpu/core/observer.h"
#include "tools/check/findings.h"
#include "tools/check/hangs/flow.h"

enum survey_stage {
	SURVEY_FAILED,
	SURVEY_WARMING,	  /* meets the cells */
	SURVEY_MEASURING, /* finds how many visits make a lap, and what changes in one */
	SURVEY_PROVING,
	SURVEY_LOCATING,    /* waits for the instruction that describes the loop best */
	SURVEY_TASK_PROVED, /* but for the tick; see survey_widen */
	SURVEY_PROVED,
};

/* What is known of a loop that never ends. */
struct endless_loop {
	bool under_tick, dozes;
	bool counts; /* it changes something that it never tests */
	bool branches, takes_exceptions;
	bool timer_runs; /* a tick is on its way at some time */
	uint32_t sr;	 /* the bits that are set at some time */
	bool waits;
	struct source awaited; /* if `waits` */
	struct trail trail;
	uint32_t stack_pointer;
};

struct survey {
	struct machine *machine;
	enum survey_stage stage;
	uint64_t patience, steps; /* instructions that a stage may take, and has */
	uint64_t started_at;	  /* a cycle */
	uint64_t deadline;	  /* under the tick: the cycle by which the next visit is due */
	uint32_t anchor;	  /* a lap begins after this instruction */
	bool tick_preempts;	  /* what is proved holds only for the running task */
	bool ticked;		  /* since the last visit to the anchor */
	uint32_t visits, visits_a_lap;
	uint32_t fewest_changes, proofs, revisions;
	uint64_t devices_digest; /* when the proof began */
	bool locates_any_task;	 /* for the caller to set: a fault is open */
	struct endless_loop loop;
	struct flow flow;
};

/* The instruction that has just run is not followed. */
void survey_start(struct survey *survey, struct machine *machine, uint64_t patience);
/* Starts again, with laps from tick to tick that begin after the instruction at `anchor`. */
void survey_start_under_tick(struct survey *survey, uint32_t anchor, bool dozes);
/* After SURVEY_TASK_PROVED: tries to prove the same of the whole machine. */
void survey_widen(struct survey *survey);
void survey_step(struct survey *survey, const struct step_report *step);
void survey_exception(struct survey *survey, const struct exception_entry *entry);

static inline bool survey_is_running(const struct survey *survey)
{
	return survey->stage != SURVEY_FAILED && survey->stage != SURVEY_PROVED;
}

#endif
