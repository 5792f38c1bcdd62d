/* Calls, returns and jumps within the running shadow stack. stack_switch.c changes stacks. */
#include "tools/analysis/calls/call_stacks.h"

#include "tools/analysis/calls/frames.h"

void frames_time_call(struct call_stacks *stacks, const struct call_stack *stack, uint64_t end)
{
	const struct call_frame *frame = frames_top(stack);
	struct context *context = tree_context(stacks->tree, frame->context);

	context->longest_call = max_u64(context->longest_call,
					end - frame->since - (stack->paused - frame->paused));
	if (stacks->timeline)
		timeline_add_call(stacks->timeline, stack->track, frame->function, frame->since,
				  end);
}

static struct arc *find_arc(struct call_stacks *stacks, const struct control_transfer *transfer,
			    const struct function *callee)
{
	uint32_t from = stacks->context, site = transfer->site.address;
	uint32_t hash = (from * 0x9e3779b1U >> 12) + site / 4 + callee->number * 61;
	struct recent_arc *recent = &stacks->recent_arcs[hash % RECENT_ARCS];

	if (UNLIKELY(recent->callee != callee || recent->from != from || recent->site != site))
		*recent = (struct recent_arc){ callee, from, site,
					       tree_find_arc(stacks->tree, from, transfer->site,
							     callee, CONTEXT_ROOT) };
	return tree_arc(stacks->tree, recent->number);
}

void frames_push(struct call_stacks *stacks, const struct control_transfer *transfer,
		 const struct call_target *target, uint32_t return_address, bool jumped_to)
{
	struct call_stack *stack = &stacks->running;
	struct arc *arc = find_arc(stacks, transfer, target->function);

	arc->calls += target->is_entry || transfer->kind == TRANSFER_CALL;
	must_push(&stack->frames,
		  (struct call_frame){ target->function, stacks->now, stack->paused, arc->to,
				       return_address, NO_ADDRESS, jumped_to });
	stacks->function = target->function;
	stacks->context = arc->to;
}

/*
 * A jump to a function's entry is a tail call. A jump may also go back to a function that jumped
 * here, as cold code and state machines do, and then the stack must not grow.
 */
static void jump(struct call_stacks *stacks, const struct control_transfer *transfer,
		 const struct call_target *target)
{
	const struct call_stack *stack = &stacks->running;
	uint32_t index = stack->frames.count - 1;

	if (target->function == stacks->function)
		return;
	while (stack->frames.items[index].function != target->function &&
	       stack->frames.items[index].jumped_to)
		index--;
	if (stack->frames.items[index].function != target->function) {
		frames_push(stacks, transfer, target, frames_top(stack)->return_address, true);
		return;
	}
	if (target->is_entry) {
		uint32_t arc = tree_find_arc(stacks->tree, stacks->context, transfer->site,
					     target->function, stack->frames.items[index].context);

		tree_arc(stacks->tree, arc)->calls++;
	}
	frames_keep(stacks, index + 1);
}

static void call(struct call_stacks *stacks, const struct control_transfer *transfer,
		 const struct call_target *target)
{
	/* Position-independent code learns its address by calling the next instruction. */
	if (UNLIKELY(target->pc == transfer->return_address && !target->is_entry)) {
		jump(stacks, transfer, target);
		return;
	}
	if (UNLIKELY(target->is_setjmp))
		frames_top(&stacks->running)->setjmp_return = transfer->return_address;
	if (UNLIKELY(stacks->running.frames.count >= MAX_FRAMES))
		frames_end(stacks, &stacks->running, MAX_FRAMES - 1, stacks->now);
	frames_push(stacks, transfer, target, transfer->return_address, false);
}

static bool return_to_caller(struct call_stacks *stacks, uint32_t address)
{
	const struct call_stack *stack = &stacks->running;

	if (frames_top(stack)->return_address != address || address == NO_ADDRESS)
		return false;
	frames_keep(stacks, frames_called(stack, stack->frames.count - 1));
	return true;
}

static void resume(struct call_stacks *stacks, const struct call_target *target)
{
	if (!stack_switch_resume_interrupted(stacks, TRANSFER_RESUME, target) &&
	    !return_to_caller(stacks, target->pc) &&
	    !stack_switch_return(stacks, TRANSFER_RESUME, target) &&
	    !stack_switch_resume_nearby(stacks, target) && target->function != stacks->function)
		stack_switch_to_new(stacks, TRANSFER_RESUME, target);
}

/* Unwinds to the nearest frame of the target's function; with `to_setjmp`, to its setjmp. */
static bool unwind(struct call_stacks *stacks, const struct call_target *target, bool to_setjmp)
{
	const struct call_stack *stack = &stacks->running;

	if (target->is_entry || !tree_occurrences(stacks->tree, stacks->context, target->function))
		return false;
	for (uint32_t i = stack->frames.count; i--;) {
		const struct call_frame *frame = &stack->frames.items[i];

		if (frame->function != target->function)
			continue;
		if (!to_setjmp || frame->setjmp_return == target->pc) {
			frames_keep(stacks, i + 1);
			return true;
		}
		if (tree_context(stacks->tree, frame->context)->level == 1)
			break;
	}
	return false;
}

/* Tries in turn: return, jump table, tail call, longjmp, task switch, new task. */
static void jump_to_register(struct call_stacks *stacks, enum transfer_kind kind,
			     const struct call_target *target)
{
	bool returns = kind == TRANSFER_RETURN;
	bool stays = target->function == stacks->function;

	if (((returns || !stays) && return_to_caller(stacks, target->pc)) || stays ||
	    (target->is_entry && !returns))
		return;
	if (!unwind(stacks, target, true) && !stack_switch_return(stacks, kind, target) &&
	    !unwind(stacks, target, false) &&
	    !stack_switch_resume_interrupted(stacks, kind, target) &&
	    !stack_switch_return_to_interrupted(stacks, target) && returns)
		stack_switch_to_new(stacks, kind, target);
}

void call_stacks_follow(struct call_stacks *stacks, const struct control_transfer *transfer,
			const struct call_target *target)
{
	switch (transfer->kind) {
	case TRANSFER_JUMP:
		break;
	case TRANSFER_CALL:
		call(stacks, transfer, target);
		return;
	case TRANSFER_RETURN:
	case TRANSFER_INDIRECT:
		jump_to_register(stacks, transfer->kind, target);
		break;
	case TRANSFER_RESUME:
		resume(stacks, target);
		break;
	case TRANSFER_START:
		stack_switch_to_new(stacks, TRANSFER_START, target);
		break;
	}
	if (target->function != stacks->function)
		jump(stacks, transfer, target);
}
