/*
 * Finds, in the path of several cores, where one core depends on another, and adds those places to
 * the path as events (path.h). A handoff is a load of a word that another core wrote, or an
 * interrupt that it sent. A core waits for one in a spin (spins.h), or asleep.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_HANDOFFS_H
#define TOOLS_ANALYSIS_WHATIF_HANDOFFS_H

#include "support/base/range.h"
#include "tools/analysis/whatif/memsys.h"
#include "tools/analysis/whatif/path.h"

struct handoffs;

struct handoffs *handoffs_create(const struct path_codes *codes, const struct memsys *memsys);
void handoffs_destroy(struct handoffs *handoffs);

/*
 * For the path's last step, a block at this position, which ran in these recorded cycles. Sets
 * STEP_WAITS in it if it is part of a spin.
 */
void handoffs_see_block(struct handoffs *handoffs, struct path *path, size_t position,
			struct range cycles);

/* Call these before the step of the sleep or interrupt is added. */
void handoffs_see_sleep(struct handoffs *handoffs, struct path *path, uint32_t core,
			struct range cycles);
void handoffs_see_interrupt(struct handoffs *handoffs, struct path *path, uint32_t core,
			    uint32_t vector, uint64_t cycle);

struct run_end {
	uint64_t cycle;	      /* as recorded */
	uint64_t paced_until; /* the last time that a timer or device started what led to it */
	uint64_t releases;    /* the stores that have ended a wait */
	uint64_t spinning;    /* the cycles of the spins that they ended */

	/* What makes the amount of a core's work depend on the others' speed: */
	bool is_steered; /* it tests a word that they change, as a stop flag or a count of jobs */
	bool cuts_off;	 /* it is at work when another ends the run */
};

/* Adds EVENT_END. */
struct run_end handoffs_finish(struct handoffs *handoffs, struct path *path);

#endif
