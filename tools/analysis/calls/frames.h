/* The frames of a shadow stack, for call_stacks.c and parking.c. */
#ifndef TOOLS_ANALYSIS_CALLS_FRAMES_H
#define TOOLS_ANALYSIS_CALLS_FRAMES_H

#include "tools/analysis/calls/call_stacks.h"

enum {
	NO_ADDRESS = 1,
	MAX_FRAMES = 1 << 20, /* for code that calls and never returns */
};

void frames_push(struct call_stacks *stacks, const struct control_transfer *transfer,
		 const struct call_target *target, uint32_t return_address, bool jumped_to);

/* Of the stack's top frame, which ends at that cycle. */
void frames_time_call(struct call_stacks *stacks, const struct call_stack *stack, uint64_t end);

static inline struct call_frame *frames_top(const struct call_stack *stack)
{
	return &stack->frames[stack->depth - 1];
}

static inline void frames_note_top(struct call_stacks *stacks)
{
	stacks->function = frames_top(&stacks->running)->function;
	stacks->context = frames_top(&stacks->running)->context;
}

static inline void frames_end(struct call_stacks *stacks, struct call_stack *stack, uint32_t kept,
			      uint64_t cycle)
{
	for (; UNLIKELY(stacks->times_calls) && stack->depth > kept; stack->depth--)
		frames_time_call(stacks, stack, cycle);
	stack->depth = kept;
}

static inline void frames_keep(struct call_stacks *stacks, uint32_t kept)
{
	frames_end(stacks, &stacks->running, kept, stacks->now);
	frames_note_top(stacks);
}

/* The frame that a call made, of those that end together with this one. */
static inline uint32_t frames_called(const struct call_stack *stack, uint32_t index)
{
	while (stack->frames[index].jumped_to)
		index--;
	return index;
}

#endif
