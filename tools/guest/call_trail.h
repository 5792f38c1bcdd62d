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

/* trails_arrive for an ordinary call or return. False, with nothing done, for any other. */
static inline bool trail_arrive_quickly(struct call_trail *trail, const struct model_flow *flow,
					enum arrival how, uint32_t target,
					const struct symbol *function)
{
	uint32_t depth = flow_depth(flow);
	struct trail_step *last;

	if (trail->count < 2 || trail->count == trail->room.capacity)
		return false;
	last = vector_last(trail);
	if (how == ARRIVES_BY_CALL && last->depth < depth) {
		last[1] = (struct trail_step){ flow->top->pc, target, function, depth,
					       flow->top->kind };
		trail->count++;
		return true;
	}
	if (how != ARRIVES_BY_RETURN || last->depth <= depth || last[-1].depth != depth ||
	    last[-1].function != function)
		return false;
	trail->count--;
	return true;
}

/* For a flow that the model has just copied from another. */
void trails_copy(struct call_trails *trails, const struct model_flow *copy);

/* NULL without memory. */
struct call_trail *trail_of(struct call_trails *trails, const struct model_flow *flow);

void trails_free(struct call_trails *trails);

#endif
