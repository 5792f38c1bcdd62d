/* Each event is made and read side by side. A reference is 1 more than a number, or 0 for none. */
#include "tools/guest/restate.h"

#include "tools/guest/internal.h"

/* The numbers are part of the recording format. */
enum start_flags { START_PAGED_KERNEL = 1, START_HAS_PIDS = 2 };
enum task_flags { TASK_HAS_RUN = 1, TASK_IS_LATEST = 2, TASK_LEADS = 4 };
enum stack_flags {
	STACK_USED = 1,
	STACK_RETIRED = 2,
	STACK_NESTED = 4,
	STACK_OF_KERNEL = 8,
	STACK_OF_THREAD = 16,
	STACK_HAS_ENTRY = 32,
};
enum running_flags { RUNNING_WAS_SET = 1, RUNNING_MAY_SWITCH = 2, RUNNING_USED_SP = 4 };

#define REFERENCE(item) ((item) ? (item)->number + 1 : 0)
#define REFERENT(vector, reference) \
	((reference) && (reference) <= (vector).count ? (vector).items[(reference)-1] : NULL)

static uint32_t flag_if(bool condition, uint32_t flag)
{
	return condition ? flag : 0;
}

static struct model_thread *thread_numbered(const struct guest_model *model, uint32_t id)
{
	return id < model->threads.count ? model->threads.items[id] : NULL;
}

static struct linked_address link_in(const struct guest_model *model, uint32_t process,
				     uint32_t address)
{
	return model->images ? images_at(model->images, process, address, NULL)
			     : model_link(model, address);
}

struct trace_event restate_start(const struct guest_model *model, uint64_t cycle, uint32_t phase)
{
	return (struct trace_event){
		TRACE_PART,
		.values = { (uint32_t)cycle, (uint32_t)(cycle >> 32), phase, model->kernel_offset,
			    flag_if(model->has_paged_kernel, START_PAGED_KERNEL) |
				    flag_if(model->has_pids, START_HAS_PIDS) }
	};
}

static void see_start(struct guest_model *model, const uint32_t *values)
{
	model->kernel_offset = values[3];
	model->has_paged_kernel = values[4] & START_PAGED_KERNEL;
	model->has_pids = values[4] & START_HAS_PIDS;
}

/* What a task of a vector or an address space stands for, or the id of a task's thread. */
static uint32_t task_key(const struct guest_model *model, const struct model_task *task)
{
	for (uint32_t slot = 0; task->kind == TASK_OF_VECTOR && slot < VECTOR_SLOTS; slot++)
		if (model->vector_tasks[slot] == task)
			return slot << 8;
	for (uint32_t i = 0; task->kind == TASK_OF_SPACE && i < model->space_tasks.count; i++)
		if (model->space_tasks.items[i] == task)
			return *(const uint32_t *)intern_data(&model->spaces, i);
	return task->thread ? task->thread->id : 0;
}

struct trace_event restate_task(const struct guest_model *model, const struct model_task *task)
{
	bool leads =
		task->process < model->leaders.count && model->leaders.items[task->process] == task;
	uint32_t flags = flag_if(task->has_run, TASK_HAS_RUN) | flag_if(leads, TASK_LEADS) |
			 flag_if(task->thread && task->thread->task == task, TASK_IS_LATEST);

	return (struct trace_event){ TRACE_EARLIER_TASK,
				     .values = { task->kind, task_key(model, task), task->process,
						 task->ordinal, flags },
				     .text = task->base_name };
}

static struct model_task *create_thread_task(struct guest_model *model, const uint32_t *values)
{
	bool is_new = !thread_numbered(model, values[1]);
	struct model_thread *thread = thread_of(model, values[1]);
	struct model_task *task;

	if (!thread)
		return NULL;
	task = is_new ? thread->task : task_create(model, TASK_OF_THREAD, NULL);
	if (!task)
		return NULL;
	task->thread = thread;
	task->process = values[2];
	if (values[4] & TASK_IS_LATEST)
		thread->task = task;
	if (values[4] & TASK_LEADS)
		task_note_leader(model, task);
	return task;
}

static void see_task(struct guest_model *model, const struct trace_event *event)
{
	const uint32_t *values = event->values;
	struct model_task *task;

	if (values[0] == TASK_OF_VECTOR) {
		task_of_vector(model, values[1]);
	} else if (values[0] == TASK_OF_SPACE) {
		task_of_space(model, values[1]);
	} else {
		task = values[0] == TASK_OF_THREAD ? create_thread_task(model, values)
						   : task_create(model, TASK_OF_STACK, NULL);
		if (!task)
			return;
		task->has_run = values[4] & TASK_HAS_RUN;
		task_set_name(model, task, event->text ? event->text : "", values[3]);
	}
}

struct trace_event restate_stack(const struct model_stack *stack, bool is_alive)
{
	const struct model_thread *thread = stack->task ? stack->task->thread : NULL;
	uint32_t flags = flag_if(is_alive && stack->is_used, STACK_USED) |
			 flag_if(!is_alive, STACK_RETIRED) |
			 flag_if(stack->is_nested, STACK_NESTED) |
			 flag_if(stack->is_kernel, STACK_OF_KERNEL) |
			 flag_if(thread && (thread->stack == stack || thread->user_stack == stack),
				 STACK_OF_THREAD) |
			 flag_if(stack->has_entry, STACK_HAS_ENTRY);

	return (struct trace_event){ TRACE_EARLIER_STACK,
				     .values = { stack->space, stack->low, stack->high,
						 stack->saved_sp, flags, REFERENCE(stack->task),
						 stack->entry.address } };
}

static uint32_t stack_process(const struct model_stack *stack)
{
	return stack->task ? stack->task->process : 0;
}

static void see_stack(struct guest_model *model, const uint32_t *values)
{
	struct model_task *task = REFERENT(model->tasks, values[5]);
	uint32_t flags = values[4];
	struct model_stack *stack;

	if (values[1] > values[2])
		return;
	stack = stacks_add(model, &(struct model_stack){ .space = values[0],
							 .low = values[1],
							 .high = values[2],
							 .saved_sp = values[3],
							 .is_used = flags & STACK_USED,
							 .is_retired = flags & STACK_RETIRED,
							 .is_nested = flags & STACK_NESTED,
							 .is_kernel = flags & STACK_OF_KERNEL,
							 .task = task,
							 .has_entry = flags & STACK_HAS_ENTRY });
	if (!stack)
		return;
	stack->entry = link_in(model, stack_process(stack), values[6]);
	if (flags & STACK_OF_THREAD && task && task->thread)
		*(stack->space ? &task->thread->user_stack : &task->thread->stack) = stack;
}

uint32_t flow_process(const struct model_flow *flow)
{
	while (!flow->thread && flow->copied)
		flow = flow->copied;
	if (flow->stack && flow->stack->space)
		return stack_process(flow->stack);
	return flow->thread ? flow->thread->task->process : 0;
}

static uint32_t heir_of(const struct guest_model *model, const struct model_flow *flow)
{
	for (uint32_t id = 0; flow->copied && !flow->stack && id < model->threads.count; id++)
		if (model->threads.items[id] && model->threads.items[id]->inherited == flow)
			return id;
	return 0;
}

struct trace_event restate_flow(const struct guest_model *model, const struct model_flow *flow)
{
	return (struct trace_event){
		TRACE_EARLIER_FLOW,
		.values = { flow->number + 1, REFERENCE(flow->stack), REFERENCE(flow->task),
			    flow->thread ? flow->thread->id : 0, heir_of(model, flow),
			    flow->search_left, flow->in_switch }
	};
}

static void see_flow(struct guest_model *model, const uint32_t *values)
{
	struct model_flow *flow = REFERENT(model->flows, values[0]);
	struct model_task *task = REFERENT(model->tasks, values[2]);
	struct model_thread *heir = thread_numbered(model, values[4]);

	flow = flow ? flow : flow_create(model);
	if (!flow)
		return;
	model->flow = flow;
	flow->top = flow->base;
	flow->handlers.count = 0;
	flow->stack = REFERENT(model->stacks, values[1]);
	flow->task = task ? task : model->tasks.items[0];
	flow->thread = thread_numbered(model, values[3]);
	flow->search_left = flow->stack ? values[5] : 0;
	flow->in_switch = values[6];
	if (heir)
		heir->inherited = flow;
}

struct trace_event restate_frame(const struct model_flow *flow, uint32_t depth)
{
	const struct model_frame *frame = &flow->base[depth];
	struct trace_event event = { TRACE_EARLIER_FRAME,
				     .values = { frame->kind, frame->pc, frame->sp,
						 frame->return_address } };

	for (uint32_t i = 0; frame->kind == FRAME_EXCEPTION && i < flow_level(flow); i++) {
		const struct model_handler *handler = &flow->handlers.items[i];

		if (handler->depth == depth) {
			event.values[4] = handler->vector;
			event.values[5] = handler->line;
			event.values[6] = REFERENCE(handler->stack);
		}
	}
	return event;
}

static void see_frame(struct guest_model *model, const uint32_t *values)
{
	model->sp = values[2];
	if (values[0] == FRAME_EXCEPTION) {
		model->stack = REFERENT(model->stacks, values[6]);
		flow_open_handler(model, &(struct trace_event){
						 TRACE_EXCEPTION,
						 .values = { values[4], values[1], values[5] } });
	} else if (values[0] == FRAME_CALL || values[0] == FRAME_SIGNAL) {
		flow_push(model,
			  (struct model_frame){ values[1], values[2], values[3], values[0] });
	}
}

struct trace_event restate_stack_use(const struct model_stack *stack)
{
	return (struct trace_event){
		TRACE_EARLIER_STACK_USE,
		.values = { stack->number + 1, REFERENCE(stack->flow), REFERENCE(stack->peak_task),
			    stack->peak_pc, stack->peaked_in_handler, stack->interrupted.address }
	};
}

static void see_stack_use(struct guest_model *model, const uint32_t *values)
{
	struct model_stack *stack = REFERENT(model->stacks, values[0]);
	uint32_t process;

	if (!stack)
		return;
	stack->flow = REFERENT(model->flows, values[1]);
	stack->peak_task = REFERENT(model->tasks, values[2]);
	process = stack->peak_task && stack->peak_task->process ? stack->peak_task->process
								: stack_process(stack);
	stack->peak_pc = values[3];
	stack->peak = link_in(model, process, values[3]);
	stack->peaked_in_handler = values[4];
	stack->interrupted = link_in(model, process, values[5]);
	stacks_note_overlap(model, stack);
	if (stack->is_used)
		containers_find(model, stack);
	/* The reports may have symbols that the simulator lacked. */
	if (stack->task && stack->has_entry && strncmp(stack->task->base_name, "0x", 2) == 0)
		task_name_after(model, stack, stack->task->ordinal);
}

struct trace_event restate_running(const struct guest_model *model)
{
	const struct sp_excursion *excursion = &model->excursion;
	uint32_t flags = flag_if(model->was_set, RUNNING_WAS_SET) |
			 flag_if(model->may_switch, RUNNING_MAY_SWITCH) |
			 flag_if(excursion->is_used, RUNNING_USED_SP);

	return (struct trace_event){
		TRACE_EARLIER_END, .values = { REFERENCE(model->flow), REFERENCE(model->stack),
					       model->sp, flags, REFERENCE(excursion->left),
					       excursion->origin, excursion->pc, excursion->flags }
	};
}

static void see_running(struct guest_model *model, const uint32_t *values)
{
	struct model_flow *flow = REFERENT(model->flows, values[0]);

	model->flow = flow ? flow : model->flow;
	model->stack = REFERENT(model->stacks, values[1]);
	model->sp = values[2];
	model->was_set = values[3] & RUNNING_WAS_SET;
	model->may_switch = values[3] & RUNNING_MAY_SWITCH;
	model->excursion = (struct sp_excursion){ .origin = values[5],
						  .low = (uint32_t)min_u64(values[5], model->sp),
						  .high = (uint32_t)max_u64(values[5], model->sp),
						  .peak_pc = values[6],
						  .pc = values[6],
						  .flags = values[7],
						  .is_used = values[3] & RUNNING_USED_SP,
						  .left = REFERENT(model->stacks, values[4]) };
}

struct trace_event restate_transfer(const struct guest_model *model)
{
	const struct block_effect *transfer = &model->transfer;

	return (struct trace_event){ TRACE_EARLIER_TRANSFER,
				     .values = { transfer->transfer, transfer->transfer_pc,
						 transfer->return_address, transfer->is_indirect,
						 model->slot_is_next, model->transfer_flags } };
}

static void see_transfer(struct guest_model *model, const uint32_t *values)
{
	model->transfer =
		(struct block_effect){ .transfer = values[0] <= TRANSFER_RESUME ? (uint8_t)values[0]
										: TRANSFER_NONE,
				       .transfer_pc = values[1],
				       .return_address = values[2],
				       .is_indirect = values[3] };
	model->slot_is_next = values[4];
	model->transfer_flags = values[5];
}

bool restate_see_event(struct guest_model *model, const struct trace_event *event)
{
	switch (event->kind) {
	case TRACE_PART:
		see_start(model, event->values);
		break;
	case TRACE_EARLIER_TASK:
		see_task(model, event);
		break;
	case TRACE_EARLIER_STACK:
		see_stack(model, event->values);
		break;
	case TRACE_EARLIER_FLOW:
		see_flow(model, event->values);
		break;
	case TRACE_EARLIER_FRAME:
		see_frame(model, event->values);
		break;
	case TRACE_EARLIER_STACK_USE:
		see_stack_use(model, event->values);
		break;
	case TRACE_EARLIER_END:
		see_running(model, event->values);
		break;
	case TRACE_EARLIER_TRANSFER:
		see_transfer(model, event->values);
		break;
	default:
		return false;
	}
	return true;
}
