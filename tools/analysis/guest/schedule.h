/*
 * A tracker of how each task spends its time, and of its waits.
 *
 * A wait begins when a task blocks on an object, or is ready and does not run. It ends when the
 * task runs, or stops wanting to. A delay is no wait, since the task asked for it.
 *
 * An event has the time of its core, or that of the task's previous event if that is later.
 */
#ifndef TOOLS_ANALYSIS_GUEST_SCHEDULE_H
#define TOOLS_ANALYSIS_GUEST_SCHEDULE_H

#include "tools/analysis/common/keyed_vector.h"
#include "tools/analysis/guest/guest.h"

#define NO_TASK UINT32_MAX

/* Tasks are known by their numbers in the model. */
struct task_cycles {
	uint32_t task;
	uint64_t cycles;
};

/* Cycles that a task has run on one core. */
struct task_slice {
	uint32_t task, core;
	uint64_t cycles;
	uint64_t end; /* the core's cycle */
};

struct task_wait {
	uint64_t start, cycles;
	const char *object;	   /* NULL for a wait for the processor alone */
	uint32_t holder, woken_by; /* or NO_TASK */
	uint64_t holder_ran;	   /* cycles */
	/* Of the other tasks, the one that ran most on the core that ended it; or no cycles. */
	struct task_cycles meanwhile;
};

struct task_times {
	uint64_t running, interrupted, ready, blocked, suspended;
	uint64_t unknown;	     /* it did not run, and the events do not tell why */
	uint64_t on_core[MAX_CORES]; /* the parts of `running` */
	uint64_t migrations;	     /* times that it went on on another core */
	uint32_t last_core;	     /* plus 1, or 0 */
	bool has_states;
	struct task_wait longest;
	uint64_t longest_possible_wait; /* more, if a wait may have begun within `unknown` */
};

/* A bit for each core on which the task has run. */
static inline uint32_t task_cores(const struct task_times *times)
{
	uint32_t cores = 0;

	for (uint32_t core = 0; core < MAX_CORES; core++)
		cores |= times->on_core[core] ? 1U << core : 0;
	return cores;
}

/* The waits of one task for one lock while it had one holder. */
struct lock_waits {
	uint32_t task;
	uint64_t count, cycles;
	struct task_wait longest;
};

struct scheduled_thread;

struct schedule {
	struct replay *replay;
	struct guest *guest;
	VECTOR(struct task_times) tasks; /* by number */
	KEYED_VECTOR(struct lock_waits) locks;
	bool has_threads; /* an operating system's */

	/* The rest is private. */
	uint64_t now, last_switch;
	uint32_t running[MAX_CORES]; /* a thread's id, or 0 */
	bool has_switched;
	VECTOR(struct scheduled_thread) threads; /* by id */
	VECTOR(struct task_slice) slices;	 /* who ran, lately */
	bool slice_has_ended;			 /* the last one, as a wait begins after it */
	VECTOR(uint64_t) sums;			 /* by task and core; all 0 between uses */
	KEYED_VECTOR(const char *) object_names; /* by address */
	struct intern_table texts;
};

/* The results are complete once the replay has run. NULL on failure. */
struct schedule *schedule_of(struct replay *replay, struct error *err);

/* Why the recording does not show when tasks wait, or NULL if it does. */
const char *why_waits_are_unknown(const struct schedule *schedule);

#endif
