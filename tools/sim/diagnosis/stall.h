/*
 * One task that is stuck while the tick goes on running others. A scheduler that compares times
 * defeats a proof for the whole machine, so the tasks are looked at one by one.
 */
#ifndef TOOLS_SIM_DIAGNOSIS_STALL_H
#define TOOLS_SIM_DIAGNOSIS_STALL_H

#include "tools/sim/diagnosis/explanation.h"

struct diagnosis;

struct stall {
	uint32_t samples_left; /* surveys, a tick apart, to meet every task that can run */
	bool found, noted;
	uint64_t sightings;
	uint32_t mark;			/* tells this stall from another */
	uint64_t first_seen, last_seen; /* cycles */
	uint64_t silent_since;		/* no output and no device's work came after this cycle */
	uint64_t hook_calls;		/* by then */
	struct explanation explanation;
};

/* For a survey that has reached SURVEY_TASK_PROVED. */
void stall_see_loop(struct diagnosis *diagnosis);

/* On entry to the tick's handler. */
void stall_see_tick(struct diagnosis *diagnosis, const struct exception_entry *entry,
		    const uint32_t *gpr);

/* The cycles until the next survey, given the usual interval. */
uint64_t stall_next_sample(struct diagnosis *diagnosis, uint64_t interval);

/* The finding about a task that was stuck when last it could be seen, or NULL. */
const struct finding *stall_finding(const struct diagnosis *diagnosis);

/* Whether the other tasks have shown no sign of life for too long. Less will do at a limit. */
bool stall_is_fatal(const struct diagnosis *diagnosis, bool at_limit);

/* True once, when the stall has lasted as long although others are alive. */
bool stall_wants_note(struct diagnosis *diagnosis);

#endif
