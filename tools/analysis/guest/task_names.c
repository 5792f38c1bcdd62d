/* Names a task after its stack's array or its entry function, so that names survive a rebuild. */
#include <inttypes.h>

#include "tools/analysis/guest/internal.h"

/* How many threads are known to have started in the function. */
static uint32_t *threads_by_entry(struct guest *guest, const char *function)
{
	return keyed_at(&guest->tasks.threads_by_entry, function, strlen(function));
}

void tasks_name(struct guest *guest, struct thread *thread)
{
	const struct guest_stack *stack = thread->stack;
	const char *name = guest_function_name(guest, thread->entry);
	const uint32_t *earlier = threads_by_entry(guest, name);

	if (!thread->number)
		return;
	if (thread->entry_search_left)
		thread->ordinal = *earlier + 1;
	if (stack->container_name)
		name = stack->container_name;
	else if (thread->ordinal > 1)
		name = guest_text(guest, "%s#%" PRIu32, name, thread->ordinal);
	guest_rename(guest, ENTITY_TASK, thread->task, name);
	stacks_rename(guest, stack);
}

void tasks_end_entry_search(struct guest *guest, struct thread *thread)
{
	uint32_t *earlier = threads_by_entry(guest, guest_function_name(guest, thread->entry));

	thread->entry_search_left = 0;
	thread->ordinal = ++*earlier;
	tasks_name(guest, thread);
}

/* Takes the next block as the entry, so that the block which jumps there has the right name. */
static void expect_entry(struct guest *guest, struct thread *thread)
{
	const struct replay *replay = guest->replay;

	thread->enters_next = true;
	if (replay->next != NO_VARIANT) {
		thread->entry = replay->chunk->variants[replay->next].code->block.pc;
		tasks_name(guest, thread);
	}
}

/*
 * Looks for a new thread's entry function. The thread often first runs the rest of the context
 * switch, then a trampoline. Code that has a frame and makes a direct call is the task's own.
 */
void tasks_seek_entry(struct guest *guest, struct thread *thread, uint32_t traits,
		      const struct trace_block *block)
{
	uint32_t pc = guest_linked(guest, block->pc, block->flags);
	bool has_frame = guest->stacks.sp.value < thread->stack->high;
	bool settled = thread->entry_search_left == 1;

	if (thread->enters_next) {
		thread->entry = pc;
		thread->enters_next = false;
		settled |= thread->has_left_trampoline;
		tasks_name(guest, thread);
	}
	if (!settled && guest_function(guest, pc) == guest_function(guest, thread->entry)) {
		if (thread->in_switch && !has_frame &&
		    traits & (EFFECT_RETURNS | EFFECT_INDIRECT | EFFECT_RESUMES)) {
			expect_entry(guest, thread);
			thread->in_switch = false;
		} else if (traits & EFFECT_CALLS && traits & EFFECT_INDIRECT) {
			expect_entry(guest, thread);
			thread->has_left_trampoline = true;
		} else {
			settled = has_frame && traits & EFFECT_CALLS;
		}
	}
	if (settled)
		tasks_end_entry_search(guest, thread);
	else
		thread->entry_search_left--;
}

const char *exception_name(struct guest *guest, uint32_t vector)
{
	static const char *const names[VECTOR_SLOTS] = {
		[VECTOR_BUS_ERROR >> 8] = "bus_error",
		[VECTOR_DATA_PAGE_FAULT >> 8] = "data_page_fault",
		[VECTOR_INSN_PAGE_FAULT >> 8] = "insn_page_fault",
		[VECTOR_TICK >> 8] = "tick",
		[VECTOR_ALIGNMENT >> 8] = "alignment",
		[VECTOR_ILLEGAL >> 8] = "illegal_instruction",
		[VECTOR_INTERRUPT >> 8] = "external",
		[VECTOR_DTLB_MISS >> 8] = "dtlb_miss",
		[VECTOR_ITLB_MISS >> 8] = "itlb_miss",
		[VECTOR_RANGE >> 8] = "range",
		[VECTOR_SYSCALL >> 8] = "syscall",
		[VECTOR_FLOATING_POINT >> 8] = "floating_point",
		[VECTOR_TRAP >> 8] = "trap",
	};
	const char *name = names[exception_slot(vector)];

	return name ? name : guest_text(guest, "0x%" PRIx32, vector);
}

uint32_t tasks_of_vector(struct guest *guest, uint32_t vector)
{
	uint32_t *task = &guest->tasks.handler_tasks[exception_slot(vector)];

	if (!*task)
		*task = guest_add_name(
			guest, ENTITY_TASK,
			guest_text(guest, "handler:%s", exception_name(guest, vector)));
	return *task;
}

uint32_t tasks_of_space(struct guest *guest, uint32_t space)
{
	struct tasks *tasks = &guest->tasks;
	uint32_t *task = keyed_at(&tasks->processes, &space, sizeof(space));

	if (!*task)
		*task = guest_add_name(
			guest, ENTITY_TASK,
			guest_text(guest, "process:%" PRIu32, tasks->processes.keys.count));
	return *task;
}
