/*
 * The shadow stacks: one runs, the others are parked.
 *
 * An exception parks the running stack and starts another, so a handler's cost is its own. A
 * recording has no register values, so a parked stack is known again by where control arrives,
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
	uint64_t since;
	uint64_t paused; /* its stack's count, when the call began */
	uint32_t context;
	uint32_t return_address;
	uint32_t setjmp_return; /* where its latest setjmp returned */
	bool jumped_to;		/* it ends together with the frame below */
};

struct call_stack {
	struct call_frame *frames;
	uint32_t depth, capacity;
	uint32_t task;
	uint32_t track; /* of the timeline */
	bool is_handler;
	uint64_t switched; /* the cycle at which it last began or ceased to run */
	uint64_t paused;   /* the cycles for which it has been parked */

	/* If an exception parked it: */
	uint32_t resume_address;
	struct control_transfer unfinished; /* it has led there, but nothing ran yet */
};

enum { MAX_SUSPENDED_STACKS = 256, RECENT_ARCS = 1 << 12 };

/* Set the tree and leave the rest zero. The first transfer must be a TRANSFER_START. */
struct call_stacks {
	struct call_tree *tree;
	struct timeline *timeline; /* or NULL */
	bool times_calls;	   /* for longest_call */
	uint64_t now;		   /* in cycles; advanced by the caller */
	uint32_t task;		   /* set by the caller, if it can tell tasks apart */

	/* Of the running stack's top frame: */
	const struct function *function;
	uint32_t context;

	struct call_stack running, spare;
	struct call_stack suspended[MAX_SUSPENDED_STACKS]; /* oldest first */
	uint32_t suspended_count;
	uint64_t suspended_frames;
	struct recent_arc {
		const struct function *callee;
		uint32_t from, site, number;
	} recent_arcs[RECENT_ARCS];
	bool out_of_memory;
};

/* A TRANSFER_JUMP within the current function changes nothing and may be left out. */
void call_stacks_follow(struct call_stacks *stacks, const struct control_transfer *transfer,
			const struct call_target *target);

/* An exception has stopped the running stack, which may be resumed at this address. */
void call_stacks_interrupt(struct call_stacks *stacks, uint32_t resume_address,
			   const struct control_transfer *unfinished);

/* After the transfer to the block in which `task` changed. Without it, switches are seen late. */
void call_stacks_see_task(struct call_stacks *stacks);

/* Ends the calls that have not returned, and frees the stacks. */
void call_stacks_finish(struct call_stacks *stacks);

#endif
