/* What call_stacks.c and stack_switch.c share: the frames of a shadow stack, and switches. */
#ifndef TOOLS_ANALYSIS_CALLS_FRAMES_H
#define TOOLS_ANALYSIS_CALLS_FRAMES_H

#include "tools/analysis/calls/call_stacks.h"

enum {
	NO_ADDRESS = 1,	      /* no instruction lies at an odd address */
	MAX_FRAMES = 1 << 20, /* bounds the stack of code that calls and never returns */
};

void frames_push(struct call_stacks *stacks, const struct control_transfer *transfer,
		 const struct call_target *target, uint32_t return_address, bool jumped_to);

/* Records the length of the stack's top call, which ends at that cycle. */
void frames_time_call(struct call_stacks *stacks, const struct call_stack *stack, uint64_t end);

static inline struct call_frame *frames_top(const struct call_stack *stack)
{
	return vector_last(&stack->frames);
}

static inline void frames_note_top(struct call_stacks *stacks)
{
	stacks->function = frames_top(&stacks->running)->function;
	stacks->context = frames_top(&stacks->running)->context;
}

static inline void frames_end(struct call_stacks *stacks, struct call_stack *stack, uint32_t kept,
			      uint64_t cycle)
{
	for (; UNLIKELY(stacks->times_calls) && stack->frames.count > kept; stack->frames.count--)
		frames_time_call(stacks, stack, cycle);
	stack->frames.count = kept;
}

/* Ends all calls of the running stack but the first `kept`. */
static inline void frames_keep(struct call_stacks *stacks, uint32_t kept)
{
	frames_end(stacks, &stacks->running, kept, stacks->now);
	frames_note_top(stacks);
}

/* The nearest frame at or below `index` that was entered by a call, not by a jump. */
static inline uint32_t frames_called(const struct call_stack *stack, uint32_t index)
{
	while (stack->frames.items[index].jumped_to)
		index--;
	return index;
}

void stack_switch_to_new(struct call_stacks *stacks, enum transfer_kind kind,
			 const struct call_target *target);

/*
 * Each function below switches to a suspended stack that waits for the target, or returns false.
 * The stack was: interrupted at the target; about to return there from a call; interrupted in the
 * target's function; or interrupted in a call that returns there.
 */
bool stack_switch_resume_interrupted(struct call_stacks *stacks, enum transfer_kind kind,
				     const struct call_target *target);
bool stack_switch_return(struct call_stacks *stacks, enum transfer_kind kind,
			 const struct call_target *target);
bool stack_switch_resume_nearby(struct call_stacks *stacks, const struct call_target *target);
bool stack_switch_return_to_interrupted(struct call_stacks *stacks,
					const struct call_target *target);

#endif
