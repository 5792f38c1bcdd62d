/* Changes of the running shadow stack: starting another, or going back to one that is parked. */
#ifndef TOOLS_ANALYSIS_CALLS_STACK_SWITCH_H
#define TOOLS_ANALYSIS_CALLS_STACK_SWITCH_H

#include "tools/analysis/calls/call_stacks.h"

void stack_switch_to_new(struct call_stacks *stacks, enum transfer_kind kind,
			 const struct call_target *target);

/* Each switches to a stack that waits for the target in its way, or returns false. */
bool stack_switch_resume_interrupted(struct call_stacks *stacks, enum transfer_kind kind,
				     const struct call_target *target);
bool stack_switch_return(struct call_stacks *stacks, enum transfer_kind kind,
			 const struct call_target *target);
bool stack_switch_resume_nearby(struct call_stacks *stacks, const struct call_target *target);
bool stack_switch_return_to_interrupted(struct call_stacks *stacks,
					const struct call_target *target);

#endif
