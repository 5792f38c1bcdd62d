/* Changes of the running shadow stack: starting another, or going back to one that is parked. */
#ifndef TOOLS_ANALYSIS_CALLS_PARKING_H
#define TOOLS_ANALYSIS_CALLS_PARKING_H

#include "tools/analysis/calls/call_stacks.h"

void parking_start_stack(struct call_stacks *stacks, enum transfer_kind kind,
			 const struct code_place *target);

/* Each switches to a stack that waits for the target in its way, or returns false. */
bool parking_resume_interrupted(struct call_stacks *stacks, enum transfer_kind kind,
				const struct code_place *target);
bool parking_return(struct call_stacks *stacks, enum transfer_kind kind,
		    const struct code_place *target);
bool parking_resume_nearby(struct call_stacks *stacks, const struct code_place *target);
bool parking_return_to_interrupted(struct call_stacks *stacks, const struct code_place *target);

#endif
