#include "tools/analysis/guest/tasks.h"

#include <stdlib.h>

#include "tools/analysis/guest/internal.h"

enum {
	ENTRY_SEARCH_BLOCKS = 4096,
	SWITCH_FRAME = 256,   /* bytes; more than a task switch pushes */
	HANDLER_FRAME = 1024, /* more than a handler pushes before it turns the MMU on */
};

static struct thread *create_thread(struct guest *guest, const char *name)
{
	struct tasks *tasks = &guest->tasks;
	struct thread *thread = must_calloc(1, sizeof(*thread));

	thread->number = tasks->thread_count++;
	thread->task = guest_add_name(guest, ENTITY_TASK, name);
	thread->next = tasks->newest;
	tasks->newest = thread;
	return thread;
}

void tasks_open(struct guest *guest)
{
	guest->tasks.current = create_thread(guest, "main");
}

void tasks_free(struct tasks *tasks)
{
	for (struct thread *next; tasks->newest; tasks->newest = next) {
		next = tasks->newest->next;
		free(tasks->newest);
	}
	keyed_free(&tasks->processes);
	keyed_free(&tasks->threads_by_entry);
}

static struct handler *innermost(struct thread *thread)
{
	return thread->level ? &thread->handlers[thread->level - 1] : NULL;
}

/* Charges the open handler for its cycles so far. Call before any change of who is running. */
static void charge(struct guest *guest)
{
	struct handler *handler = innermost(guest->tasks.current);
	uint64_t cycles = guest->replay->cycle - guest->tasks.since;

	guest->tasks.since = guest->replay->cycle;
	if (handler) {
		handler->cycles += cycles;
		interrupts_charge(&guest->interrupts, handler->source, cycles, handler->cycles);
	}
}

/* Updates guest->state. Call after any change of who is running. */
static void publish(struct guest *guest)
{
	struct thread *thread = guest->tasks.current;
	const struct handler *handler = innermost(thread);
	struct guest_state *state = &guest->state;

	state->task = handler ? tasks_of_vector(guest, handler->vector) : thread_task(thread);
	state->thread = thread->number;
	state->level = thread->level;
}

static void bind(struct guest *guest, struct thread *thread, struct guest_stack *stack)
{
	thread->stack = stack;
	stack->thread = thread;
	stacks_make_object(guest, stack);
	stacks_rename(guest, stack);
}

static bool has_been_used(const struct guest_stack *stack)
{
	return stack && stack->low != stack->high;
}

static void start_thread(struct guest *guest, struct guest_stack *stack,
			 const struct trace_block *block)
{
	struct thread *thread = create_thread(guest, "(new task)");

	thread->entry = guest_linked(guest, block->pc, block->flags);
	thread->entry_search_left = ENTRY_SEARCH_BLOCKS;
	thread->in_switch = guest->tasks.switching;
	thread->last_sp = guest->stacks.sp.value;
	stack->peak_task = thread->task;
	bind(guest, thread, stack);
	tasks_name(guest, thread);
}

/* Runs the thread of r1's stack. "main" moves there instead if it has not used its own stack. */
static void switch_to_stack(struct guest *guest, const struct trace_block *block, bool by_handler)
{
	struct thread *thread = guest->tasks.current;
	struct guest_stack *stack = guest->stacks.sp.stack;

	if (!stack->thread && !thread->number && !has_been_used(thread->stack) && !by_handler)
		bind(guest, thread, stack);
	else if (!stack->thread)
		start_thread(guest, stack, block);
	if (stack->thread)
		guest->tasks.current = stack->thread;
}

/*
 * Closes the handlers that will never return. A stack that is entered far from where it was left
 * has been given to another task, or a long jump has left the handlers on it.
 */
static void drop_abandoned_handlers(struct guest *guest, const struct thread *previous)
{
	struct thread *thread = guest->tasks.current;
	const struct stack_pointer *sp = &guest->stacks.sp;
	const struct handler *handler;

	if (thread != previous && guest->tasks.has_trampolines &&
	    thread->stack->high - sp->value < SWITCH_FRAME &&
	    sp->value > thread->last_sp + SWITCH_FRAME) {
		thread->level = 0;
		thread->process = 0;
	}
	while ((handler = innermost(thread)) && handler->interrupted.stack == sp->stack &&
	       handler->interrupted.value < sp->value + (thread == previous))
		thread->level--;
}

/*
 * Decides whether setting r1 was a task switch. Outside a handler it is. A handler sets r1 for
 * other reasons too, so there a switch needs l.rfe, or a jump to an address from the new stack.
 */
static void follow_switch(struct guest *guest, uint32_t traits, const struct trace_block *block)
{
	struct tasks *tasks = &guest->tasks;
	struct thread *previous = tasks->current;
	const struct guest_stack *stack = guest->stacks.sp.stack;

	tasks->relinked |= (traits & EFFECT_RELINKS) != 0;
	if (previous->level && !tasks->jumped && traits & (EFFECT_CALLS | EFFECT_RESUMES)) {
		tasks->switching = false;
		return;
	}
	tasks->jumped |= traits & EFFECT_INDIRECT || (traits & EFFECT_RETURNS && tasks->relinked);
	if (!stack || (previous->level && !tasks->jumped))
		return;
	if (!guest_space(guest, block->flags) || !tasks->has_trampolines) {
		charge(guest);
		switch_to_stack(guest, block, previous->level);
		drop_abandoned_handlers(guest, previous);
		publish(guest);
	}
	tasks->switching = false;
}

static bool is_near(const struct guest_stack *stack, uint32_t value)
{
	return stack &&
	       value + HANDLER_FRAME - stack->low <= stack->high - stack->low + 2 * HANDLER_FRAME;
}

/* Whether l.rfe only turned the MMU on within a handler, as it does in a paged kernel. */
static bool is_trampoline(const struct guest *guest, const struct trace_block *block)
{
	const struct tasks *tasks = &guest->tasks;
	const struct handler *handler = innermost(tasks->current);
	uint32_t paged = BLOCK_SUPERVISOR | BLOCK_IMMU;

	return handler && tasks->resumed_unpaged && (block->flags & paged) == paged &&
	       block->pc != handler->resume_address && guest->kernel_offset;
}

static void restore_stack_pointer(struct guest *guest, struct guest_stack *stack,
				  const struct trace_block *block)
{
	struct tasks *tasks = &guest->tasks;
	const struct handler *handler = innermost(tasks->current);
	uint32_t value = tasks->resumed.value;

	if (!tasks->has_trampolines && tasks->resumed.certain &&
	    tasks->resumed.stack->space != guest_space(guest, block->flags))
		tasks->resumed_elsewhere = true;
	if (!tasks->resumed_elsewhere) {
		guest->stacks.sp = tasks->resumed;
	} else if (guest->has_addresses) {
		if (!stack && handler && !handler->interrupted.after_alloca &&
		    handler->interrupted.value == value && !handler->from_user)
			stack = handler->interrupted.stack;
		guest->stacks.sp = (struct stack_pointer){ 0 };
		stacks_set_pointer(guest, value, stack, block);
		tasks->resumed = guest->stacks.sp;
	}
}

/* The level that l.rfe has returned to, if it has returned to this thread at all. */
static bool find_level(const struct guest *guest, uint32_t pc, uint32_t *level)
{
	const struct thread *thread = guest->tasks.current;
	const struct guest_stack *stack = guest->stacks.sp.stack;

	for (*level = thread->level; (*level)--;) {
		const struct handler *handler = &thread->handlers[*level];
		const struct guest_stack *before = handler->interrupted.stack;

		if (stack && before
			    ? stack == before
			    : !guest->tasks.resumed_elsewhere || pc == handler->resume_address)
			return true;
	}
	*level = thread->level ? thread->level - 1 : 0;
	return !stack;
}

static void resume(struct guest *guest, const struct trace_block *block)
{
	struct tasks *tasks = &guest->tasks;
	struct thread *thread = tasks->current;
	bool to_process = tasks->has_trampolines && !(block->flags & BLOCK_SUPERVISOR);
	uint32_t level;

	tasks->resuming = tasks->switching = guest->stacks.was_set = false;
	if (is_trampoline(guest, block)) {
		tasks->has_trampolines = true;
		restore_stack_pointer(
			guest, is_near(thread->stack, tasks->resumed.value) ? thread->stack : NULL,
			block);
		return;
	}
	charge(guest);
	tasks->check_space = true;
	if (to_process && tasks->resumed_elsewhere) {
		/* Forgets r1, whose stack cannot be identified until the address space is known. */
		tasks->resumed = (struct stack_pointer){ 0 };
		tasks->resumed_elsewhere = false;
	}
	restore_stack_pointer(guest, NULL, block);
	if (to_process) {
		thread->level = 0;
	} else if (find_level(guest, block->pc, &level)) {
		thread->level = level;
	} else {
		bool by_handler = thread->level;

		thread->level = 0;
		switch_to_stack(guest, block, by_handler);
		tasks->current->level = 0;
	}
	publish(guest);
}

static void enter_handler(struct guest *guest, const struct trace_event *event)
{
	struct tasks *tasks = &guest->tasks;
	uint32_t pc = event->values[1];
	struct thread *thread;

	if (tasks->resuming) {
		bool user = tasks->has_trampolines && pc < guest->kernel_offset;

		resume(guest,
		       &(struct trace_block){ .pc = pc,
					      .flags = user ? BLOCK_IMMU | BLOCK_DMMU
							    : BLOCK_SUPERVISOR | BLOCK_DMMU });
		guest->in_user_mode = user;
	}
	charge(guest);
	thread = tasks->current;
	if (thread->level == MAX_LEVELS)
		thread->level--;
	thread->handlers[thread->level++] = (struct handler){
		.vector = event->values[0],
		.resume_address = pc,
		.interrupted = guest->stacks.sp,
		.from_user = guest->in_user_mode,
		.source = interrupts_enter(guest, event),
	};
	thread->heap_calls[thread->level].allocator = NULL;
	tasks->resumed = guest->stacks.sp;
	tasks->switching = false;
	publish(guest);
}

void tasks_see_event(struct guest *guest, const struct trace_event *event)
{
	struct tasks *tasks = &guest->tasks;

	if (event->kind == TRACE_EXCEPTION) {
		enter_handler(guest, event);
	} else if (event->kind == TRACE_STACK) {
		tasks->resumed = (struct stack_pointer){ .value = event->values[0] };
		tasks->resumed_elsewhere = true;
	} else if (event->kind == TRACE_SPACE) {
		tasks->check_space = true;
	}
	tasks->needs_next_block = true;
}

void tasks_arrive(struct guest *guest, const struct trace_block *block)
{
	struct tasks *tasks = &guest->tasks;
	uint32_t space = guest_space(guest, block->flags);

	if (tasks->resuming)
		resume(guest, block);
	if (!tasks->check_space || block->flags & BLOCK_FETCH_FAULT)
		return;
	tasks->check_space = false;
	if (space && (tasks->has_trampolines || !tasks->current->stack)) {
		tasks->current->process = tasks_of_space(guest, space);
		publish(guest);
	}
}

void tasks_see_block(struct guest *guest, const struct stack_effect *effect,
		     const struct replay_step *step)
{
	const struct trace_block *block = &step->code->block;
	struct tasks *tasks = &guest->tasks;
	struct guest_stacks *stacks = &guest->stacks;

	if (stacks->sp.certain && stacks->sp.stack == tasks->current->stack)
		tasks->current->last_sp = stacks->sp.value;
	if (guest->has_addresses && !stacks_follow_quickly(&stacks->sp, effect, step))
		stacks_follow_actions(guest, effect, step);
	if (stacks->was_set) {
		tasks->switching = true;
		tasks->relinked = tasks->jumped = stacks->was_set = false;
	} else if (!tasks->current->level && stacks->sp.certain &&
		   stacks->sp.stack != tasks->current->stack) {
		tasks->switching = true;
	}
	if (tasks->switching)
		follow_switch(guest, effect->traits, block);
	if (tasks->current->entry_search_left && !tasks->current->level)
		tasks_seek_entry(guest, tasks->current, effect->traits, block);
	if (effect->traits & EFFECT_RESUMES) {
		tasks->resuming = true;
		tasks->resumed_unpaged = !(block->flags & BLOCK_IMMU);
		tasks->resumed_elsewhere = false;
	}
	tasks->needs_next_block = tasks->switching || tasks->resuming || tasks->check_space ||
				  (tasks->current->entry_search_left && !tasks->current->level) ||
				  stacks->sp.after_alloca;
}

void tasks_finish(struct guest *guest)
{
	charge(guest);
	for (struct thread *thread = guest->tasks.newest; thread; thread = thread->next)
		if (thread->entry_search_left)
			tasks_end_entry_search(guest, thread);
}
