/* Switches the running shadow stack (call_stacks.h) to a new one, or back to a suspended one. */
#include "tools/analysis/calls/frames.h"

enum {
	SWITCH_FRAMES = 16, /* how many frames of a scheduler all tasks may have in common */
	MAX_SUSPENDED_FRAMES = 2 * MAX_FRAMES, /* above the capacity of one full stack */
	NOT_FOUND = -1,
};

/* Ends the stack's calls, and keeps its memory for the next handler. */
static void discard(struct call_stacks *stacks, struct call_stack *stack)
{
	frames_end(stacks, stack, 0, stack->switched);
	vector_free(&stacks->spare.frames);
	stacks->spare = (struct call_stack){ .frames = stack->frames };
}

static struct call_stack take_suspended(struct call_stacks *stacks, uint32_t index)
{
	struct call_stack stack = stacks->suspended[index];

	stacks->suspended_count--;
	stacks->suspended_frames -= stack.frames.room.capacity;
	memmove(stacks->suspended + index, stacks->suspended + index + 1,
		(stacks->suspended_count - index) * sizeof(stack));
	return stack;
}

static void suspend(struct call_stacks *stacks, const struct call_stack *stack)
{
	while (stacks->suspended_count == MAX_SUSPENDED_STACKS ||
	       stacks->suspended_frames > MAX_SUSPENDED_FRAMES) {
		struct call_stack oldest = take_suspended(stacks, 0);

		discard(stacks, &oldest);
	}
	stacks->suspended[stacks->suspended_count++] = *stack;
	stacks->suspended_frames += stack->frames.room.capacity;
}

static void stop_running(struct call_stacks *stacks, bool may_resume)
{
	struct call_stack *stack = &stacks->running;

	if (!stack->frames.count)
		return;
	if (stacks->timeline)
		timeline_add_run(stacks->timeline, stack->track, stack->switched, stacks->now);
	stack->switched = stacks->now;
	if (may_resume)
		suspend(stacks, stack);
	else
		discard(stacks, stack);
	*stack = (struct call_stack){ 0 };
	stacks->function = NULL;
	stacks->context = CONTEXT_ROOT;
}

/* Suspends the running stack, or discards it if it has no open call or is a handler at l.rfe. */
static void leave(struct call_stacks *stacks, enum transfer_kind kind)
{
	const struct call_stack *stack = &stacks->running;

	stop_running(stacks, stack->frames.count &&
				     frames_top(stack)->return_address != NO_ADDRESS &&
				     !(kind == TRANSFER_RESUME && stack->is_handler));
}

static void switch_to(struct call_stacks *stacks, int index, enum transfer_kind kind)
{
	struct call_stack stack = take_suspended(stacks, (uint32_t)index);

	leave(stacks, kind);
	stack.paused += stacks->now - stack.switched;
	stack.switched = stacks->now;
	stack.resume_address = NO_ADDRESS;
	stacks->running = stack;
	frames_note_top(stacks);
}

static bool task_is_suspended(const struct call_stacks *stacks, uint32_t task)
{
	for (uint32_t i = stacks->suspended_count; i--;)
		if (stacks->suspended[i].task == task)
			return true;
	return false;
}

/* Stacks that start in one function share a track, unless they are alive together. */
static uint32_t choose_track(struct call_stacks *stacks, const struct function *function)
{
	for (uint32_t instance = 0;; instance++) {
		uint32_t track = timeline_track(stacks->timeline, function, instance);
		uint32_t i = 0;

		while (i < stacks->suspended_count && stacks->suspended[i].track != track)
			i++;
		if (i == stacks->suspended_count || instance == MAX_SUSPENDED_STACKS)
			return track;
	}
}

void stack_switch_to_new(struct call_stacks *stacks, enum transfer_kind kind,
			 const struct call_target *target)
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
	frames_push(stacks, &(struct control_transfer){ .kind = TRANSFER_START }, target,
		    NO_ADDRESS, false);
}

/*
 * How many frames would stay if a recent call returned to the target; 0 if none can. Another
 * function's entry is no return: it follows a noreturn call, and a new task may start there.
 */
static uint32_t frames_after_return(const struct call_stacks *stacks,
				    const struct call_stack *stack,
				    const struct call_target *target)
{
	for (uint32_t i = stack->frames.count; i-- && stack->frames.count - i <= SWITCH_FRAMES;)
		if (stack->frames.items[i].return_address == target->pc &&
		    (!target->is_entry || stack->frames.items[i].function == stacks->function))
			return frames_called(stack, i);
	return 0;
}

/* The latest stack that waits for control at the target, preferring one of the current task. */
static int find_waiting(const struct call_stacks *stacks, const struct call_target *target,
			bool interrupted)
{
	int found = NOT_FOUND;

	for (int i = (int)stacks->suspended_count; i--;) {
		const struct call_stack *stack = &stacks->suspended[i];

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

bool stack_switch_resume_interrupted(struct call_stacks *stacks, enum transfer_kind kind,
				     const struct call_target *target)
{
	int index = find_waiting(stacks, target, true);
	struct control_transfer unfinished;

	if (index == NOT_FOUND)
		return false;
	switch_to(stacks, index, kind);
	unfinished = stacks->running.unfinished;
	call_stacks_follow(stacks, &unfinished, target);
	return true;
}

bool stack_switch_return(struct call_stacks *stacks, enum transfer_kind kind,
			 const struct call_target *target)
{
	int index = find_waiting(stacks, target, false);
	uint32_t kept;

	if (index == NOT_FOUND)
		return false;
	kept = frames_after_return(stacks, &stacks->suspended[index], target);
	switch_to(stacks, index, kind);
	stacks->running.task = stacks->task;
	frames_keep(stacks, kept);
	return true;
}

/* A handler may resume past the interrupted address, as when it has emulated an instruction. */
bool stack_switch_resume_nearby(struct call_stacks *stacks, const struct call_target *target)
{
	for (int i = (int)stacks->suspended_count; i-- && !target->is_entry;) {
		const struct call_stack *stack = &stacks->suspended[i];

		if (stack->resume_address != NO_ADDRESS &&
		    frames_top(stack)->function == target->function) {
			switch_to(stacks, i, TRANSFER_RESUME);
			return true;
		}
	}
	return false;
}

/*
 * If two tasks were interrupted at one address, the wrong stack may have been resumed. A return to
 * the other stack's caller reveals the mistake, and the two stacks are then swapped.
 */
bool stack_switch_return_to_interrupted(struct call_stacks *stacks,
					const struct call_target *target)
{
	for (int i = (int)stacks->suspended_count; i--;) {
		const struct call_stack *stack = &stacks->suspended[i];
		uint32_t kept = frames_after_return(stacks, stack, target);

		if (!kept)
			continue;
		if (frames_top(stack)->function == stacks->function) {
			stacks->running.resume_address = stack->resume_address;
			stacks->running.unfinished = stack->unfinished;
		}
		switch_to(stacks, i, TRANSFER_RETURN);
		frames_keep(stacks, kept);
		return true;
	}
	return false;
}

void call_stacks_interrupt(struct call_stacks *stacks, uint32_t resume_address,
			   const struct control_transfer *unfinished)
{
	stacks->running.resume_address = resume_address;
	stacks->running.unfinished = *unfinished;
	/* If an interrupt follows l.rfe at once, the task is still suspended: end the handler. */
	if (unfinished->kind == TRANSFER_RESUME &&
	    find_waiting(stacks, &(struct call_target){ .pc = resume_address }, true) !=
		    NOT_FOUND) {
		stacks->running.resume_address = NO_ADDRESS;
		leave(stacks, TRANSFER_RESUME);
	} else {
		stop_running(stacks, true);
	}
}

/* Resumes the new task's stack. All tasks switch in one function, which is near its top. */
static bool switch_to_task(struct call_stacks *stacks)
{
	for (int i = (int)stacks->suspended_count; i--;) {
		const struct call_stack *stack = &stacks->suspended[i];

		if (stack->task != stacks->task || stack->resume_address != NO_ADDRESS)
			continue;
		for (uint32_t kept = stack->frames.count;
		     kept && stack->frames.count - kept < SWITCH_FRAMES; kept--) {
			if (stack->frames.items[kept - 1].function == stacks->function) {
				switch_to(stacks, i, TRANSFER_RETURN);
				frames_keep(stacks, kept);
				return true;
			}
		}
	}
	return false;
}

void call_stacks_see_task(struct call_stacks *stacks)
{
	struct call_stack *running = &stacks->running;
	bool just_switched = running->switched == stacks->now;

	if (!running->frames.count || running->task == stacks->task)
		return;
	/* An interrupted task may resume in the very block that switches to another. */
	if ((!just_switched || running->frames.count > 1) && switch_to_task(stacks))
		return;
	if (just_switched)
		running->task = stacks->task;
	else if (!task_is_suspended(stacks, stacks->task))
		stack_switch_to_new(stacks, TRANSFER_RETURN,
				    &(struct call_target){ .function = stacks->function });
}

void call_stacks_finish(struct call_stacks *stacks)
{
	stop_running(stacks, false);
	while (stacks->suspended_count) {
		struct call_stack stack = take_suspended(stacks, stacks->suspended_count - 1);

		discard(stacks, &stack);
	}
	vector_free(&stacks->spare.frames);
}
