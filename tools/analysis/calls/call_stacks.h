/*
 * Gives the frames of the guest model's flows (tools/guest/model.h) their functions and calling
 * contexts. The model says which flow runs and how deep it is. A call stack here is the part of a
 * flow at one handler level, so a handler's cost is its own. It also has a frame for each tail
 * call. tree.h defines contexts and arcs, and timeline.h tracks.
 */
#ifndef TOOLS_ANALYSIS_CALLS_CALL_STACKS_H
#define TOOLS_ANALYSIS_CALLS_CALL_STACKS_H

#include "tools/analysis/calls/block_exit.h"
#include "tools/analysis/calls/timeline.h"
#include "tools/analysis/calls/tree.h"
#include "tools/guest/model.h"

/* Where control arrives. */
struct call_target {
	const struct function *function;
	struct code_origin origin;
	bool is_entry;
	uint8_t stub; /* enum stub_kind */
};

struct call_frame {
	const struct function *function; /* as names_function gives it */
	uint64_t since;			 /* the cycle of the call */
	uint64_t paused;		 /* its stack's `paused`, when the call began */
	uint32_t context;
	uint32_t depth : 29; /* in the model; a tail call has that of the frame below */
	uint32_t core : 3;   /* that made the call */
};

/* A call that waits for the binder to jump to its function. */
struct pending_binding {
	struct control_transfer transfer;
	uint32_t depth;
	size_t frames; /* how many the stack had before the binder's */
};

struct call_stack {
	VECTOR(struct call_frame) frames;
	uint32_t track;	   /* of the timeline, plus 1; or 0 */
	uint64_t switched; /* the cycle at which it last began or ceased to run */
	uint64_t paused;   /* the cycles for which it has been suspended */

	/*
	 * A call through a PLT counts as one of the function that it reaches. The stub's cost is
	 * the caller's, and the lazy binder is another callee of the caller's.
	 */
	uint8_t stub; /* the enum stub_kind of the one that the stack is in */
	struct control_transfer through_stub; /* the transfer that led into it */
	VECTOR(struct pending_binding) bindings;

	bool is_interrupted;
	uint32_t resume_pc;		    /* or UNKNOWN_PC */
	struct control_transfer unfinished; /* still to follow when the handler returns */
};

struct flow_stacks {
	VECTOR(struct call_stack) levels;
	uint32_t used; /* the levels from here on are empty */
};

/* A cache of the tree's arcs, with calls that have not been added to them yet. */
struct recent_arc {
	const struct function *callee;
	uint32_t from, site, target;
	uint32_t number, to, calls;
};

enum { RECENT_ARCS = 1 << 12 };

/* What a core ran when another took over. */
struct paused_calls {
	const struct model_flow *flow; /* NULL if no stack was running */
	uint32_t level;
	uint64_t now;
};

/* Set the tree and the model, and leave the rest zero. */
struct call_stacks {
	struct call_tree *tree;
	struct call_listener listener;
	const struct guest_model *model;
	struct timeline *timeline; /* or NULL */
	bool is_restating;	   /* see call_stacks_restate */
	bool times_calls;	   /* measure each context's longest_call */
	uint64_t now;		   /* in cycles; advanced by the caller */

	/* Of the running stack's top frame: */
	const struct function *function;
	uint32_t context;

	struct call_stack *running; /* or NULL */
	const struct model_flow *flow;
	uint32_t level, core;
	struct paused_calls paused[MAX_CORES];
	VECTOR(struct flow_stacks) flows; /* by number */
	struct recent_arc recent_arcs[RECENT_ARCS];
};

/*
 * Applies a transfer to the running stack. `depth` is the model's at the target. A TRANSFER_NONE
 * within one function and at one depth may be left out.
 */
void call_stacks_follow(struct call_stacks *stacks, const struct control_transfer *transfer,
			const struct call_target *target, uint32_t depth);

static ALWAYS_INLINE struct recent_arc *
call_stacks_recent_arc(struct call_stacks *stacks, uint32_t site, const struct call_target *target)
{
	uint32_t hash =
		(stacks->context * 0x9e3779b1U >> 12) + site / 4 + target->origin.address / 4 * 61;

	return &stacks->recent_arcs[hash % RECENT_ARCS];
}

static ALWAYS_INLINE bool recent_arc_fits(const struct recent_arc *arc, uint32_t from,
					  uint32_t site, const struct call_target *target)
{
	return arc->callee == target->function && arc->from == from && arc->site == site &&
	       arc->target == target->origin.address;
}

/* call_stacks_follow for a plain return, or a call that was made lately. Otherwise false. */
static ALWAYS_INLINE bool call_stacks_follow_quickly(struct call_stacks *stacks,
						     const struct control_transfer *transfer,
						     const struct call_target *target,
						     uint32_t depth)
{
	struct call_stack *stack = stacks->running;
	size_t count = stack->frames.count;
	struct call_frame *top;
	struct recent_arc *arc;

	if (!count)
		return false;
	top = vector_last(&stack->frames);
	if (transfer->kind == TRANSFER_CALL) {
		arc = call_stacks_recent_arc(stacks, transfer->site.address, target);
		if (stacks->listener.called || top->depth >= depth ||
		    count == stack->frames.room.capacity ||
		    !recent_arc_fits(arc, top->context, transfer->site.address, target))
			return false;
		arc->calls++;
		*++top = (struct call_frame){ target->function, stacks->now, stack->paused,
					      arc->to,		depth,	     stacks->core };
		stack->frames.count++;
	} else if (top->depth > depth) {
		if (stacks->times_calls || count == 1 || (--top)->depth != depth ||
		    top->function != target->function)
			return false;
		stack->frames.count--;
	} else {
		return top->depth == depth && top->function == target->function;
	}
	stacks->function = top->function;
	stacks->context = top->context;
	return true;
}

/* Adds the cached calls to the tree. Call at least once for each chunk, lest a count overflow. */
void call_stacks_flush(struct call_stacks *stacks);

/*
 * Runs the stack of the model's flow and handler level. Returns the transfer to follow on it, which
 * is `transfer` unless an exception had cut short another to `pc`.
 */
const struct control_transfer *call_stacks_switch(struct call_stacks *stacks,
						  const struct control_transfer *transfer,
						  uint32_t pc);

/* Turns to another core's running stack and clock. The stack of the last core goes on running. */
void call_stacks_select_core(struct call_stacks *stacks, uint32_t core);

/* The model has just opened a handler, before the target of `unfinished` ran. */
void call_stacks_interrupt(struct call_stacks *stacks, const struct control_transfer *unfinished,
			   uint32_t resume_pc);

/*
 * Follows a jump or call that was made before the recorded part, in the model's flow and at its
 * depth. It does not count as a call, and with no target it is left for the next block to follow.
 */
void call_stacks_restate(struct call_stacks *stacks, struct code_origin site,
			 const struct call_target *target);

/* Copies the frames of any flow that the model has just copied. */
void call_stacks_see_copies(struct call_stacks *stacks);

/* Ends the calls that have not returned. */
void call_stacks_finish(struct call_stacks *stacks);
void call_stacks_free(struct call_stacks *stacks);

#endif
