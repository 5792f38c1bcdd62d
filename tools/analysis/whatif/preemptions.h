/*
 * A tracker (replay.h) of what interrupts do to the order of tasks. It goes by the flows of the
 * guest model, which follow from r1 alone, so it is the same for a known kernel and an unknown one.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_PREEMPTIONS_H
#define TOOLS_ANALYSIS_WHATIF_PREEMPTIONS_H

#include "tools/analysis/guest/guest.h"

struct preemptions {
	uint64_t count; /* the switches that were made in an interrupt's handler */

	/* After the replay: the share of the run that its end has waited for, asleep in a task. */
	double slept_share;

	const struct replay *replay;
	const struct guest_model *model;
	const struct model_flow *flow; /* that ran last */
	uint32_t interrupt;	       /* the vector of the one that it was handling, or 0 */
	uint64_t interrupts;
	VECTOR(struct flow_sleep) sleeps; /* by flow */
};

/* NULL on failure. */
const struct preemptions *preemptions_of(struct replay *replay, struct error *err);

#endif
