/* Makes tasks and names them. Names never depend on addresses, so they survive a rebuild. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "tools/guest/internal.h"

enum { ENTRY_SEARCH_BLOCKS = 4096 };
enum { LARGEST_GAP = 1 << 20 }; /* ids are dense, so one far ahead is damage */

const char *model_text(struct guest_model *model, const char *format, ...)
{
	uint32_t number = INTERN_FAILED;
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) >= 0) {
		number = intern(&model->texts, text, strlen(text) + 1);
		free(text);
	}
	va_end(arguments);
	return model_got(model, number != INTERN_FAILED) ? intern_data(&model->texts, number) : "";
}

struct linked_address model_link(const struct guest_model *model, uint32_t address)
{
	if (model->hooks.link)
		return model->hooks.link(model->hooks.self, address);
	if (model->images)
		return images_at(model->images, model->images->process, address, NULL);
	return (struct linked_address){ .image = model->image, .address = address };
}

const char *model_function_name(struct guest_model *model, struct linked_address linked)
{
	const struct symbol *function = linked_function(linked);

	return function ? function->name : model_text(model, "0x%08" PRIx32, linked.address);
}

const char *model_exception_name(struct guest_model *model, uint32_t vector)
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

	return name ? name : model_text(model, "0x%" PRIx32, vector);
}

const struct model_task *model_stack_task(const struct model_stack *stack)
{
	const struct model_task *task = stack->task;

	/* A kernel stack outlasts exec, and a user stack does not. */
	if (task && task->thread && (!stack->space || task->thread->task->process == task->process))
		return task->thread->task;
	return task;
}

const char *model_stack_name(struct guest_model *model, const struct model_stack *stack)
{
	const struct model_task *task = model_stack_task(stack);

	if (stack->container_name)
		return stack->container_name;
	if (!task)
		return "stack:handlers";
	return model_text(model, "%s:%s", stack->is_kernel ? "kernel_stack" : "stack", task->name);
}

/* The count of the tasks that have this base name, or NULL without memory. */
static uint32_t *namesakes_of(struct guest_model *model, const char *name)
{
	uint32_t number = intern(&model->texts, name, strlen(name) + 1);

	return model_got(model, number != INTERN_FAILED &&
					vector_extend(&model->namesakes, (size_t)number + 1))
		       ? &model->namesakes.items[number]
		       : NULL;
}

/* A kernel's own "main", as Zephyr has, takes that name from the code that ran before it. */
static void yield_first_name(struct guest_model *model, const char *name)
{
	struct model_task *first = model->tasks.items[0];
	uint32_t *count = strcmp(name, first->name) == 0 ? namesakes_of(model, name) : NULL;

	if (count && *count == 1) {
		*count = 0;
		first->name = first->base_name = "(boot)";
	}
}

/* The second task with a name is "NAME#2". A provisional name does not use up its number. */
static void rename_task(struct guest_model *model, struct model_task *task, const char *name,
			bool is_final)
{
	uint32_t *count = task->ordinal ? namesakes_of(model, task->base_name) : NULL;
	uint32_t ordinal;

	if (count && *count == task->ordinal)
		--*count;
	if (task->kind == TASK_OF_THREAD)
		yield_first_name(model, name);
	count = namesakes_of(model, name);
	ordinal = count ? *count + 1 : 1;
	if (count && is_final)
		*count = ordinal;
	task->ordinal = is_final ? ordinal : 0;
	task->name = task->base_name = model_text(model, "%s", name);
	if (ordinal > 1)
		task->name = model_text(model, "%s#%" PRIu32, name, ordinal);
}

void task_set_name(struct guest_model *model, struct model_task *task, const char *base_name,
		   uint32_t ordinal)
{
	uint32_t *count, most;

	if (task->kind == TASK_OF_THREAD)
		yield_first_name(model, base_name);
	count = namesakes_of(model, base_name);
	most = count ? *count : 0;
	if (count && ordinal)
		*count = ordinal - 1;
	rename_task(model, task, base_name, ordinal);
	count = namesakes_of(model, base_name);
	if (count && *count < most)
		*count = most;
}

struct model_task *task_create(struct guest_model *model, enum model_task_kind kind,
			       const char *name)
{
	struct model_task *task = calloc(1, sizeof(*task));

	if (!model_got(model, task && vector_push(&model->tasks, task))) {
		free(task);
		return NULL;
	}
	task->number = (uint32_t)model->tasks.count - 1;
	task->kind = kind;
	task->name = task->base_name = "";
	if (name)
		rename_task(model, task, name, true);
	return task;
}

void task_name_after(struct guest_model *model, const struct model_stack *stack, bool is_final)
{
	struct model_task *task = stack->task;

	if (task && task->number && task->kind == TASK_OF_STACK &&
	    !(stack->space && model->has_paged_kernel))
		rename_task(model, task,
			    stack->container_name ? stack->container_name
						  : model_function_name(model, stack->entry),
			    is_final);
}

static void set_entry(struct guest_model *model, uint32_t pc)
{
	model->flow->stack->has_entry = true;
	model->flow->stack->entry = model_link(model, pc);
	task_name_after(model, model->flow->stack, false);
}

void entry_begin_search(struct guest_model *model, uint32_t pc, bool in_switch)
{
	model->flow->search_left = ENTRY_SEARCH_BLOCKS;
	model->flow->in_switch = in_switch;
	set_entry(model, pc);
}

void entry_end_search(struct guest_model *model, struct model_flow *flow)
{
	flow->search_left = 0;
	task_name_after(model, flow->stack, true);
}

/*
 * A new flow often first runs the rest of the context switch, then a wrapper that calls its
 * first function through a pointer. Code that has a frame and makes a direct call is its own.
 */
void entry_see_transfer(struct guest_model *model, struct landing at)
{
	struct model_flow *flow = model->flow;
	const struct block_effect *transfer = &model->transfer;
	bool has_frame = model->sp < flow->stack->high;
	bool calls = transfer->transfer == TRANSFER_CALL;
	bool is_found = false;

	if (!flow_depth(flow) && transfer->transfer) {
		if (calls ? transfer->is_indirect || flow->in_switch
			  : flow->in_switch && !has_frame)
			set_entry(model, model_linked(model, at.pc, at.flags));
		is_found = calls && (transfer->is_indirect || has_frame);
		flow->in_switch = false;
	}
	if (is_found || !--flow->search_left)
		entry_end_search(model, flow);
}

struct model_task *task_of_space(struct guest_model *model, uint32_t space)
{
	uint32_t number = intern(&model->spaces, &space, sizeof(space));
	struct model_task **task;

	if (!model_got(model, number != INTERN_FAILED &&
				      vector_extend(&model->space_tasks, (size_t)number + 1)))
		return model->flow->task;
	task = &model->space_tasks.items[number];
	if (!*task)
		*task = task_create(model, TASK_OF_SPACE,
				    model_text(model, "process:%" PRIu32, number + 1));
	return *task ? *task : model->flow->task;
}

struct model_task *task_of_vector(struct guest_model *model, uint32_t vector)
{
	struct model_task **task = &model->vector_tasks[exception_slot(vector)];

	if (!*task)
		*task = task_create(
			model, TASK_OF_VECTOR,
			model_text(model, "handler:%s", model_exception_name(model, vector)));
	return *task ? *task : model->task;
}

static struct model_task *interrupted_task(const struct guest_model *model)
{
	return model->thread ? model->thread->task : model->flow->task;
}

const struct model_task *model_interrupted_task(const struct guest_model *model)
{
	return interrupted_task(model);
}

/* A kernel with processes serves system calls and faults on behalf of the thread, but not
 * interrupts. */
void tasks_choose(struct guest_model *model)
{
	const struct model_handler *handler = flow_handler(model->flow);
	uint32_t vector = handler ? handler->vector : 0;

	if (handler && model->thread && model->has_pids)
		vector = handler->interrupt;
	model->task = vector ? task_of_vector(model, vector) : interrupted_task(model);
	model->task->has_run = true;
}

struct model_thread *thread_of(struct guest_model *model, uint32_t id)
{
	struct model_thread *thread;

	if (!id || id > model->threads.count + LARGEST_GAP ||
	    !model_got(model, vector_extend(&model->threads, (size_t)id + 1)))
		return NULL;
	if (model->threads.items[id])
		return model->threads.items[id];
	thread = calloc(1, sizeof(*thread));
	if (model_got(model, thread))
		thread->task = task_create(model, TASK_OF_THREAD, NULL);
	if (!thread || !thread->task) {
		free(thread);
		return NULL;
	}
	thread->id = id;
	thread->task->thread = thread;
	rename_task(model, thread->task, "task", false);
	return model->threads.items[id] = thread;
}

/* A kernel with processes gives the stack of a thread that has ended to other uses. */
static void retire_stack(struct guest_model *model, const struct model_thread *thread)
{
	const struct model_stack *stack = thread->stack;

	if (thread->has_ended && model->has_pids && stack && !stack->is_retired)
		model_release_stacks(model, 0, (struct range){ stack->high - 1ULL, stack->high });
}

void tasks_see_end(struct guest_model *model, uint32_t id)
{
	struct model_thread *thread = thread_of(model, id);

	if (!thread)
		return;
	thread->has_ended = true;
	for (uint32_t core = 0; core < model->core_count; core++)
		if (thread == (core == model->core ? model->thread : model->paused[core].thread))
			return;
	retire_stack(model, thread);
}

void tasks_see_switch(struct guest_model *model, uint32_t id)
{
	struct model_thread *previous = model->thread;

	model->thread = thread_of(model, id);
	if (previous && previous != model->thread)
		retire_stack(model, previous);
}

/* A thread that is made in a system call from user mode may be a child of fork. */
static void inherit_calls(struct guest_model *model, struct model_thread *thread)
{
	const struct model_flow *flow = model->flow;

	if (flow_level(flow) && flow->handlers.items[0].vector == VECTOR_SYSCALL && flow->stack &&
	    flow->stack->space)
		thread->inherited = flow_copy(model, flow, flow->handlers.items[0].depth);
}

void task_note_leader(struct guest_model *model, struct model_task *task)
{
	struct model_task **leader;

	if (!task->process || task->process > model->leaders.count + LARGEST_GAP ||
	    !model_got(model, vector_extend(&model->leaders, (size_t)task->process + 1)))
		return;
	leader = &model->leaders.items[task->process];
	if (!*leader || (*leader)->thread == task->thread)
		*leader = task;
}

const char *model_process_name(const struct guest_model *model, const struct model_task *task)
{
	if (task->kind == TASK_OF_SPACE)
		return task->name;
	task = task->process < model->leaders.count ? model->leaders.items[task->process] : NULL;
	return task ? task->name : NULL;
}

void tasks_see_info(struct guest_model *model, const struct trace_event *event)
{
	const uint32_t *values = event->values;
	struct model_thread *thread = thread_of(model, values[0]);
	const char *name = event->text && *event->text ? event->text : "task";
	struct range bounds = { values[5], values[6] };
	struct model_task *task;
	bool is_named, is_renamed;

	if (!thread)
		return;
	task = thread->task;
	is_named = task->ordinal;
	is_renamed = !is_named || strcmp(name, task->base_name) != 0;
	if (!is_named && !task->has_run)
		inherit_calls(model, thread);
	if (is_named && task->has_run && (is_renamed || values[4] != task->process))
		task = task_create(model, TASK_OF_THREAD, name);
	else if (is_renamed)
		rename_task(model, task, name, true);
	if (task) {
		task->thread = thread;
		task->process = values[4];
		thread->task = task;
		task_note_leader(model, task);
	}
	model->has_pids |= values[2] || values[3];
	thread->control_block = values[1];
	thread->tid = values[2];
	thread->pid = values[3];
	thread->priority = values[7];
	if (bounds.start == thread->bounds.start && bounds.end == thread->bounds.end)
		return;
	thread->bounds = bounds;
	if (thread->stack)
		containers_find(model, thread->stack);
}

/* The event comes before the thread runs on the stack. */
void tasks_see_user_stack(struct guest_model *model, const struct trace_event *event)
{
	struct model_thread *thread = thread_of(model, event->values[0]);

	if (thread)
		thread->user_bounds = (struct range){ event->values[1], event->values[2] };
}
