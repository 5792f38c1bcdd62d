#include "tools/analysis/calls/stacks.h"

#include <stdlib.h>

enum {
	NO_ADDRESS = 1,
	MAX_FRAMES = 1 << 20, /* for code that calls and never returns */
	SWITCH_FRAMES = 16,   /* how many frames of a scheduler all tasks may have in common */
	NOT_FOUND = -1,
};

static struct call_frame *top_of(const struct call_stack *stack)
{
	return &stack->frames[stack->depth - 1];
}

static void note_top(struct call_stacks *stacks)
{
	stacks->function = top_of(&stacks->running)->function;
	stacks->context = top_of(&stacks->running)->context;
}

static void time_call(struct call_stacks *stacks, const struct call_stack *stack, uint64_t end)
{
	const struct call_frame *frame = top_of(stack);
	struct context *context = tree_context(stacks->tree, frame->context);

	context->longest_call = max_u64(context->longest_call,
					end - frame->since - (stack->paused - frame->paused));
	if (stacks->timeline)
		timeline_add_call(stacks->timeline, stack->track, frame->function, frame->since,
				  end);
}

static void end_frames(struct call_stacks *stacks, struct call_stack *stack, uint32_t kept,
		       uint64_t cycle)
{
	for (; UNLIKELY(stacks->times_calls) && stack->depth > kept; stack->depth--)
		time_call(stacks, stack, cycle);
	stack->depth = kept;
}

static void keep_frames(struct call_stacks *stacks, uint32_t kept)
{
	end_frames(stacks, &stacks->running, kept, stacks->now);
	note_top(stacks);
}

/* The frame that a call made, of those that end together with this one. */
static uint32_t called_frame(const struct call_stack *stack, uint32_t index)
{
	while (stack->frames[index].jumped_to)
		index--;
	return index;
}

static bool grow(struct call_stacks *stacks)
{
	struct call_stack *stack = &stacks->running;
	uint32_t capacity = stack->capacity ? 2 * stack->capacity : 16;
	struct call_frame *frames = reallocarray(stack->frames, capacity, sizeof(*frames));

	if (frames) {
		stack->frames = frames;
		stack->capacity = capacity;
	}
	stacks->out_of_memory |= !frames;
	return frames != NULL;
}

static struct arc *find_arc(struct call_stacks *stacks, const struct transfer *transfer,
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

static void push(struct call_stacks *stacks, const struct transfer *transfer,
		 const struct code_place *target, uint32_t return_address, bool jumped_to)
{
	struct call_stack *stack = &stacks->running;
	struct arc *arc = find_arc(stacks, transfer, target->function);

	arc->calls += target->is_entry || transfer->kind == TRANSFER_CALL;
	if (UNLIKELY(stack->depth == stack->capacity) && !grow(stacks))
		return;
	stack->frames[stack->depth++] = (struct call_frame){
		target->function, stacks->now, stack->paused, arc->to,
		return_address,	  NO_ADDRESS,  jumped_to,
	};
	stacks->function = target->function;
	stacks->context = arc->to;
}

/*
 * To an entry this is a tail call. It may also go back to a function that jumped here, as cold
 * code and state machines do, and then the stack must not grow.
 */
static void jump(struct call_stacks *stacks, const struct transfer *transfer,
		 const struct code_place *target)
{
	const struct call_stack *stack = &stacks->running;
	uint32_t index = stack->depth - 1;

	if (target->function == stacks->function || stacks->out_of_memory)
		return;
	while (stack->frames[index].function != target->function && stack->frames[index].jumped_to)
		index--;
	if (stack->frames[index].function != target->function) {
		push(stacks, transfer, target, top_of(stack)->return_address, true);
		return;
	}
	if (target->is_entry) {
		uint32_t arc = tree_find_arc(stacks->tree, stacks->context, transfer->site,
					     target->function, stack->frames[index].context);

		tree_arc(stacks->tree, arc)->calls++;
	}
	keep_frames(stacks, index + 1);
}

static void call(struct call_stacks *stacks, const struct transfer *transfer,
		 const struct code_place *target)
{
	/* Position-independent code learns its address by calling the next instruction. */
	if (UNLIKELY(target->pc == transfer->return_address && !target->is_entry)) {
		jump(stacks, transfer, target);
		return;
	}
	if (UNLIKELY(target->is_setjmp))
		top_of(&stacks->running)->landing = transfer->return_address;
	if (UNLIKELY(stacks->running.depth >= MAX_FRAMES))
		end_frames(stacks, &stacks->running, MAX_FRAMES - 1, stacks->now);
	push(stacks, transfer, target, transfer->return_address, false);
}

/* Its memory is kept for the next handler. */
static void discard(struct call_stacks *stacks, struct call_stack *stack)
{
	end_frames(stacks, stack, 0, stack->switched);
	free(stacks->spare.frames);
	stacks->spare = (struct call_stack){ .frames = stack->frames, .capacity = stack->capacity };
}

static struct call_stack take_parked(struct call_stacks *stacks, uint32_t index)
{
	struct call_stack stack = stacks->parked[index];

	stacks->parked_count--;
	stacks->parked_frames -= stack.capacity;
	memmove(stacks->parked + index, stacks->parked + index + 1,
		(stacks->parked_count - index) * sizeof(stack));
	return stack;
}

static void park(struct call_stacks *stacks, const struct call_stack *stack)
{
	while (stacks->parked_count == MAX_PARKED_STACKS || stacks->parked_frames > MAX_FRAMES) {
		struct call_stack oldest = take_parked(stacks, 0);

		discard(stacks, &oldest);
	}
	stacks->parked[stacks->parked_count++] = *stack;
	stacks->parked_frames += stack->capacity;
}

static void stop_running(struct call_stacks *stacks, bool may_resume)
{
	struct call_stack *stack = &stacks->running;

	if (!stack->depth)
		return;
	if (stacks->timeline)
		timeline_add_turn(stacks->timeline, stack->track, stack->switched, stacks->now);
	stack->switched = stacks->now;
	if (may_resume)
		park(stacks, stack);
	else
		discard(stacks, stack);
	*stack = (struct call_stack){ 0 };
	stacks->function = NULL;
	stacks->context = CONTEXT_ROOT;
}

/* A stack with no call on it has nothing to come back to, nor has a handler after l.rfe. */
static void leave(struct call_stacks *stacks, enum transfer_kind kind)
{
	const struct call_stack *stack = &stacks->running;

	stop_running(stacks, stack->depth && top_of(stack)->return_address != NO_ADDRESS &&
				     !(kind == TRANSFER_RESUME && stack->is_handler));
}

static void switch_to(struct call_stacks *stacks, int index, enum transfer_kind kind)
{
	struct call_stack stack = take_parked(stacks, (uint32_t)index);

	leave(stacks, kind);
	stack.paused += stacks->now - stack.switched;
	stack.switched = stacks->now;
	stack.resume_address = NO_ADDRESS;
	stacks->running = stack;
	note_top(stacks);
}

static bool task_is_parked(const struct call_stacks *stacks, uint32_t task)
{
	for (uint32_t i = stacks->parked_count; i--;)
		if (stacks->parked[i].task == task)
			return true;
	return false;
}

/* Stacks that start in one function take turns on a track, unless they are alive together. */
static uint32_t choose_track(struct call_stacks *stacks, const struct function *function)
{
	for (uint32_t instance = 0;; instance++) {
		uint32_t track = timeline_track(stacks->timeline, function, instance);
		uint32_t i = 0;

		while (i < stacks->parked_count && stacks->parked[i].track != track)
			i++;
		if (i == stacks->parked_count || instance == MAX_PARKED_STACKS)
			return track;
	}
}

static void start(struct call_stacks *stacks, enum transfer_kind kind,
		  const struct code_place *target)
{
	struct call_stack *stack = &stacks->running;

	leave(stacks, kind);
	*stack = stacks->spare;
	stacks->spare = (struct call_stack){ 0 };
	stack->is_handler = kind == TRANSFER_START && stacks->now;
	stack->switched = stacks->now;
	stack->resume_address = NO_ADDRESS;
	stack->task = stacks->task;
	if (stacks->timeline)
		stack->track = choose_track(stacks, target->function);
	push(stacks, &(struct transfer){ .kind = TRANSFER_START }, target, NO_ADDRESS, false);
}

/*
 * The frames that would stay if a recent call returned to the target; 0 if none can. After a call
 * that never returns comes the next function, which may be where a new task starts.
 */
static uint32_t frames_after_return(const struct call_stacks *stacks,
				    const struct call_stack *stack, const struct code_place *target)
{
	for (uint32_t i = stack->depth; i-- && stack->depth - i <= SWITCH_FRAMES;)
		if (stack->frames[i].return_address == target->pc &&
		    (!target->is_entry || stack->frames[i].function == stacks->function))
			return called_frame(stack, i);
	return 0;
}

/* The latest stack that waits for control at the address, but the current task's before all. */
static int find_waiting(const struct call_stacks *stacks, const struct code_place *target,
			bool interrupted)
{
	int found = NOT_FOUND;

	for (int i = (int)stacks->parked_count; i--;) {
		const struct call_stack *stack = &stacks->parked[i];

		if (interrupted ? stack->resume_address != target->pc
				: stack->resume_address != NO_ADDRESS ||
					  !frames_after_return(stacks, stack, target))
			continue;
		if (stack->task == stacks->task)
			return i;
		if (found == NOT_FOUND)
			found = i;
	}
	return found;
}

static bool resume_interrupted(struct call_stacks *stacks, enum transfer_kind kind,
			       const struct code_place *target)
{
	int index = find_waiting(stacks, target, true);
	struct transfer unfinished;

	if (index == NOT_FOUND)
		return false;
	switch_to(stacks, index, kind);
	unfinished = stacks->running.unfinished;
	stacks_follow(stacks, &unfinished, target);
	return true;
}

static bool return_to_parked(struct call_stacks *stacks, enum transfer_kind kind,
			     const struct code_place *target)
{
	int index = find_waiting(stacks, target, false);
	uint32_t kept;

	if (index == NOT_FOUND)
		return false;
	kept = frames_after_return(stacks, &stacks->parked[index], target);
	switch_to(stacks, index, kind);
	stacks->running.task = stacks->task;
	keep_frames(stacks, kept);
	return true;
}

/* A handler may also resume further on, as when it has emulated an instruction. */
static bool resume_nearby(struct call_stacks *stacks, const struct code_place *target)
{
	for (int i = (int)stacks->parked_count; i-- && !target->is_entry;) {
		const struct call_stack *stack = &stacks->parked[i];

		if (stack->resume_address != NO_ADDRESS &&
		    top_of(stack)->function == target->function) {
			switch_to(stacks, i, TRANSFER_RESUME);
			return true;
		}
	}
	return false;
}

static bool return_to_caller(struct call_stacks *stacks, uint32_t address)
{
	const struct call_stack *stack = &stacks->running;

	if (top_of(stack)->return_address != address || address == NO_ADDRESS)
		return false;
	keep_frames(stacks, called_frame(stack, stack->depth - 1));
	return true;
}

static void resume(struct call_stacks *stacks, const struct code_place *target)
{
	if (!resume_interrupted(stacks, TRANSFER_RESUME, target) &&
	    !return_to_caller(stacks, target->pc) &&
	    !return_to_parked(stacks, TRANSFER_RESUME, target) && !resume_nearby(stacks, target) &&
	    target->function != stacks->function)
		start(stacks, TRANSFER_RESUME, target);
}

/* Leaves all calls up to the nearest frame of the target's function, or with its setjmp. */
static bool unwind(struct call_stacks *stacks, const struct code_place *target, bool to_setjmp)
{
	const struct call_stack *stack = &stacks->running;

	if (target->is_entry || !tree_occurrences(stacks->tree, stacks->context, target->function))
		return false;
	for (uint32_t i = stack->depth; i--;) {
		const struct call_frame *frame = &stack->frames[i];

		if (frame->function != target->function)
			continue;
		if (!to_setjmp || frame->landing == target->pc) {
			keep_frames(stacks, i + 1);
			return true;
		}
		if (tree_context(stacks->tree, frame->context)->level == 1)
			break;
	}
	return false;
}

/*
 * Of two tasks that were interrupted at one address, the wrong one may have been resumed. That
 * shows when it returns to the other's caller, and it then waits in the other's place.
 */
static bool return_to_interrupted(struct call_stacks *stacks, const struct code_place *target)
{
	for (int i = (int)stacks->parked_count; i--;) {
		const struct call_stack *stack = &stacks->parked[i];
		uint32_t kept = frames_after_return(stacks, stack, target);

		if (!kept)
			continue;
		if (top_of(stack)->function == stacks->function) {
			stacks->running.resume_address = stack->resume_address;
			stacks->running.unfinished = stack->unfinished;
		}
		switch_to(stacks, i, TRANSFER_RETURN);
		keep_frames(stacks, kept);
		return true;
	}
	return false;
}

/* The first that fits: return, jump table, tail call, longjmp, task switch, new task. */
static void jump_to_register(struct call_stacks *stacks, enum transfer_kind kind,
			     const struct code_place *target)
{
	bool returns = kind == TRANSFER_RETURN;
	bool stays = target->function == stacks->function;

	if (((returns || !stays) && return_to_caller(stacks, target->pc)) || stays ||
	    (target->is_entry && !returns))
		return;
	if (!unwind(stacks, target, true) && !return_to_parked(stacks, kind, target) &&
	    !unwind(stacks, target, false) && !resume_interrupted(stacks, kind, target) &&
	    !return_to_interrupted(stacks, target) && returns)
		start(stacks, kind, target);
}

void stacks_follow(struct call_stacks *stacks, const struct transfer *transfer,
		   const struct code_place *target)
{
	if (UNLIKELY(stacks->out_of_memory))
		return;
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
		start(stacks, TRANSFER_START, target);
		break;
	}
	if (target->function != stacks->function)
		jump(stacks, transfer, target);
}

void stacks_interrupt(struct call_stacks *stacks, uint32_t resume_address,
		      const struct transfer *unfinished)
{
	stacks->running.resume_address = resume_address;
	stacks->running.unfinished = *unfinished;
	/* An interrupt that follows l.rfe at once finds the task still parked. */
	if (unfinished->kind == TRANSFER_RESUME &&
	    find_waiting(stacks, &(struct code_place){ .pc = resume_address }, true) != NOT_FOUND) {
		stacks->running.resume_address = NO_ADDRESS;
		leave(stacks, TRANSFER_RESUME);
	} else {
		stop_running(stacks, true);
	}
}

/* All tasks leave by the same code, so the other's stack has the current function near its top. */
static bool switch_to_task(struct call_stacks *stacks)
{
	for (int i = (int)stacks->parked_count; i--;) {
		const struct call_stack *stack = &stacks->parked[i];

		if (stack->task != stacks->task || stack->resume_address != NO_ADDRESS)
			continue;
		for (uint32_t kept = stack->depth; kept && stack->depth - kept < SWITCH_FRAMES;
		     kept--) {
			if (stack->frames[kept - 1].function == stacks->function) {
				switch_to(stacks, i, TRANSFER_RETURN);
				keep_frames(stacks, kept);
				return true;
			}
		}
	}
	return false;
}

void stacks_see_task(struct call_stacks *stacks)
{
	struct call_stack *running = &stacks->running;
	bool just_switched = running->switched == stacks->now;

	if (!running->depth || running->task == stacks->task || stacks->out_of_memory)
		return;
	/* An interrupted task may resume in the very block that switches to another. */
	if ((!just_switched || running->depth > 1) && switch_to_task(stacks))
		return;
	if (just_switched)
		running->task = stacks->task;
	else if (!task_is_parked(stacks, stacks->task))
		start(stacks, TRANSFER_RETURN,
		      &(struct code_place){ .function = stacks->function });
}

void stacks_finish(struct call_stacks *stacks)
{
	stop_running(stacks, false);
	while (stacks->parked_count) {
		struct call_stack stack = take_parked(stacks, stacks->parked_count - 1);

		discard(stacks, &stack);
	}
	free(stacks->spare.frames);
	stacks->spare = (struct call_stack){ 0 };
}
