/*
 * The shadow stacks: copies of the guest's call stacks, kept from its calls and returns. One is
 * running, and the others are suspended. tree.h defines contexts and arcs, and timeline.h tracks.
 *
 * An exception suspends the running stack and starts another, so a handler's cost is its own. A
 * recording has no register values, so a suspended stack is recognised by where control arrives,
 * and by its task where that is known.
 */
#ifndef TOOLS_ANALYSIS_CALLS_CALL_STACKS_H
#define TOOLS_ANALYSIS_CALLS_CALL_STACKS_H

#include "tools/analysis/calls/block_exit.h"
#include "tools/analysis/calls/timeline.h"
#include "tools/analysis/calls/tree.h"

/* Where control arrives. */
struct call_target {
	const struct function *function;
	uint32_t pc;
	bool is_entry, is_setjmp;
};

struct call_frame {
	const struct function *function;
	uint64_t since;	 /* the cycle of the call */
	uint64_t paused; /* its stack's `paused`, when the call began */
	uint32_t context;
	uint32_t return_address;
	uint32_t setjmp_return; /* where its latest setjmp returned */
	bool jumped_to;		/* entered by a jump, so it ends together with the frame below */
};

struct call_stack {
	VECTOR(struct call_frame) frames;
	uint32_t task;
	uint32_t track; /* of the timeline */
	bool is_handler;
	uint64_t switched; /* the cycle at which it last began or ceased to run */
	uint64_t paused;   /* the cycles for which it has been suspended */

	/* If an exception suspended it: */
	uint32_t resume_address;
	struct control_transfer unfinished; /* the transfer to that address, still to follow */
};

enum { MAX_SUSPENDED_STACKS = 256, RECENT_ARCS = 1 << 12 };

/* Set the tree and leave the rest zero. The first transfer must be a TRANSFER_START. */
struct call_stacks {
	struct call_tree *tree;
	struct timeline *timeline; /* or NULL */
	bool times_calls;	   /* measure each context's longest_call */
	uint64_t now;		   /* in cycles; advanced by the caller */
	uint32_t task;		   /* set by the caller, if it can tell tasks apart */

	/* Of the running stack's top frame: */
	const struct function *function;
	uint32_t context;

	struct call_stack running;
	struct call_stack spare; /* empty; its memory serves the next new stack */
	struct call_stack suspended[MAX_SUSPENDED_STACKS]; /* oldest first */
	uint32_t suspended_count;
	uint64_t suspended_frames; /* the total capacity of the suspended stacks */
	struct recent_arc {
		const struct function *callee;
		uint32_t from, site, number;
	} recent_arcs[RECENT_ARCS];
};

/* Applies a transfer to the stacks. A TRANSFER_JUMP within one function may be left out. */
void call_stacks_follow(struct call_stacks *stacks, const struct control_transfer *transfer,
			const struct call_target *target);

/* An exception has stopped the running stack, which may be resumed at this address. */
void call_stacks_interrupt(struct call_stacks *stacks, uint32_t resume_address,
			   const struct control_transfer *unfinished);

/* Switches to the stack of a changed `task`. Call after call_stacks_follow for that block. */
void call_stacks_see_task(struct call_stacks *stacks);

/* Ends the calls that have not returned, and frees the stacks. */
void call_stacks_finish(struct call_stacks *stacks);

#endif
