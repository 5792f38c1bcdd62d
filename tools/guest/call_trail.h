/*
 * The call trail of a flow (model.h) is how control came to where it is: each open call's target,
 * and the jumps to other functions since. The model's frames alone would lose tail calls.
 */
#ifndef TOOLS_GUEST_CALL_TRAIL_H
#define TOOLS_GUEST_CALL_TRAIL_H

#include "tools/guest/model.h"

struct trail_step {
	uint32_t site, target;	       /* the addresses of a jump, and of where it led */
	const struct symbol *function; /* at the target; NULL if it is not known */
	uint32_t depth, frame_kind;    /* of the model's innermost frame there */
};

struct call_trail {
	VECTOR_MEMBERS(struct trail_step);
};

/* Zero-initialised is empty. */
struct call_trails {
	VECTOR(struct call_trail) by_flow;
	bool out_of_memory;
};

/* How control has come to a block. */
enum arrival { ARRIVES_BY_JUMP, ARRIVES_BY_CALL, ARRIVES_BY_RETURN, ARRIVES_BY_EXCEPTION };

/*
 * Call once the model has arrived at the step's target. Fills in the step's depth and frame kind.
 * Returns whether the step was added.
 */
bool trails_arrive(struct call_trails *trails, const struct model_flow *flow, enum arrival how,
		   struct trail_step step);

/* For a flow that the model has just copied from another. */
void trails_copy(struct call_trails *trails, const struct model_flow *copy);

/* NULL without memory. */
struct call_trail *trail_of(struct call_trails *trails, const struct model_flow *flow);

void trails_free(struct call_trails *trails);

#endif
