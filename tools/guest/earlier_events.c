/* Writes what the run before the recorded part has left behind. An event refers only to earlier
 * ones. */
#include "tools/guest/fast_forward_state.h"
#include "tools/guest/restate.h"

struct restatement {
	struct fast_forward *forward;
	const struct guest_model *model;
	struct event_sink sink;
};

static void emit(const struct restatement *to, struct trace_event event)
{
	to->sink.write(to->sink.self, &event);
}

static bool has_ended(const struct fast_forward *forward, uint32_t id)
{
	for (uint32_t core = 0; core < forward->model.core_count; core++)
		if (id == forward->paused[core].task)
			return false;
	return id < forward->tasks.count && forward->tasks.items[id].state.values[1] == TASK_ENDED;
}

static void write_tasks(const struct restatement *to)
{
	const struct fast_forward *forward = to->forward;

	/* Those that have ended too, so that later namesakes are numbered as in a whole run. */
	for (size_t i = to->model->core_count; i < to->model->tasks.count; i++)
		emit(to, restate_task(to->model, to->model->tasks.items[i]));
	for (uint32_t id = 0; id < forward->tasks.count; id++)
		if (forward->tasks.items[id].info.kind && !has_ended(forward, id))
			emit(to, forward->tasks.items[id].info);
	for (uint32_t id = 0; id < forward->tasks.count; id++)
		if (forward->tasks.items[id].state.kind && !has_ended(forward, id))
			emit(to, forward->tasks.items[id].state);
}

/* Whether the event frees a part of the loaded program, as a kernel does its init code. */
static bool frees_loaded_code(const struct fast_forward *forward, const struct trace_event *event)
{
	if (event->kind != TRACE_UNMAP || event->values[0])
		return false;
	for (const struct trace_event *other = forward->declarations.items; other < event; other++)
		if (other->kind == TRACE_IMAGE && !other->values[0] &&
		    ranges_overlap(range_at(other->values[1], other->values[2]),
				   range_at(event->values[1], event->values[2])))
			return false;
	return true;
}

static void write_declarations(const struct restatement *to, bool of_freed_code)
{
	const struct fast_forward *forward = to->forward;

	for (size_t i = 0; i < forward->declarations.count; i++)
		if (frees_loaded_code(forward, &forward->declarations.items[i]) == of_freed_code)
			emit(to, forward->declarations.items[i]);
}

static void write_mappings(const struct restatement *to)
{
	const struct page_map *map = &to->forward->maps[to->model->core];
	struct trace_event event;

	emit(to, (struct trace_event){ TRACE_SPACE, .values = { map->space } });
	for (uint32_t page = 0; page_map_next(map, &page, &event);)
		emit(to, event);
}

/* Ends with the core that is current now. */
static void write_for_each_core(const struct restatement *to,
				void (*write)(const struct restatement *to))
{
	const uint32_t count = to->model->core_count;

	for (uint32_t i = 0; i < count; i++) {
		fast_forward_select_core(to->forward, (to->model->core + 1) % count);
		if (count > 1)
			emit(to, (struct trace_event){ TRACE_CORE, .values = { to->model->core } });
		write(to);
	}
}

/* The call stack goes into flow 0, which is restated itself later. */
static void write_callers(const struct restatement *to, uint32_t origin_number)
{
	const struct intern_table *origins = &to->forward->origins;
	const struct block_origin *origin = intern_data(origins, origin_number);
	size_t size = intern_size(origins, origin_number) - offsetof(struct block_origin, callers);

	emit(to, (struct trace_event){ TRACE_EARLIER_FLOW, .values = { 1 } });
	for (size_t i = size / sizeof(uint32_t); i--;)
		emit(to, (struct trace_event){ TRACE_EARLIER_FRAME,
					       .values = { FRAME_CALL, origin->callers[i] } });
}

struct live_block {
	const struct heap_block *block;
	const struct block_history *history;
};

/* Outer blocks come before those inside them, and those of one origin come together. */
static int compare_blocks(const void *first, const void *second)
{
	const struct live_block *a = first, *b = second;

	if (a->block->layer != b->block->layer)
		return a->block->layer < b->block->layer ? -1 : 1;
	if (a->history->origin != b->history->origin)
		return a->history->origin < b->history->origin ? -1 : 1;
	return (a->block > b->block) - (a->block < b->block);
}

static void write_heap_block(const struct restatement *to, struct live_block live)
{
	const struct block_origin *origin =
		intern_data(&to->forward->origins, live.history->origin);
	const struct heap_block *block = live.block;
	uint64_t age = to->forward->core.cycles -
		       min_u64(live.history->allocated_at, to->forward->core.cycles);

	emit(to, (struct trace_event){ TRACE_EARLIER_AGE,
				       .values = { (uint32_t)age, (uint32_t)(age >> 32),
						   origin->flags, live.history->is_inherited } });
	emit(to, (struct trace_event){ TRACE_EARLIER_ALLOCATION,
				       .values = { block->process, block->allocator,
						   origin->return_address, block->size, 0,
						   block->address, block->family } });
}

static void write_heap_blocks(const struct restatement *to)
{
	struct fast_forward *forward = to->forward;
	VECTOR(struct live_block) live = { 0 };

	for (uint32_t handle = 1; handle < forward->histories.count; handle++)
		if (heap_block(&forward->heap, handle)->is_live)
			forward->out_of_memory |= !vector_push(
				&live, (struct live_block){ heap_block(&forward->heap, handle),
							    &forward->histories.items[handle] });
	vector_sort(&live, compare_blocks);
	for (size_t i = 0; i < live.count; i++) {
		uint32_t origin = live.items[i].history->origin;

		if (!i || origin != live.items[i - 1].history->origin)
			write_callers(to, origin);
		write_heap_block(to, live.items[i]);
	}
	vector_free(&live);
}

static bool is_alive(const struct restatement *to, const struct model_stack *stack)
{
	const struct model_task *task = stack->task;

	for (uint32_t core = 0; core < to->model->core_count; core++)
		if (stack == to->model->paused[core].stack ||
		    stack == to->model->paused[core].flow->stack)
			return true;
	if (stack->is_retired || !task || !task->thread)
		return !stack->is_retired;
	return !has_ended(to->forward, task->thread->id) &&
	       (!stack->space || task->process == task->thread->task->process);
}

static void write_open_allocations(const struct restatement *to, const struct model_flow *flow,
				   uint32_t depth)
{
	const struct heap *heap = &to->forward->heap;

	for (const struct heap_call *call = heap->calls.items; call != vector_end(&heap->calls);
	     call++)
		if (call->flow == flow && call->depth == depth)
			emit(to, (struct trace_event){ TRACE_EARLIER_ALLOCATION,
						       .values = { call->process,
								   call->allocator.address,
								   call->return_address, call->size,
								   call->pointer } });
}

static void write_step(const struct restatement *to, const struct model_flow *flow,
		       const struct trail_step *step, bool leads_into_part)
{
	emit(to, (struct trace_event){ TRACE_EARLIER_JUMP,
				       .values = { step->site, step->target, flow_process(flow),
						   leads_into_part } });
}

static void write_frames(const struct restatement *to, const struct model_flow *flow)
{
	const struct call_trail *trail = trail_of(&to->forward->trails, flow);
	bool has_just_arrived = flow == to->model->flow && to->forward->has_just_arrived;
	size_t next = 0;

	for (uint32_t depth = 0; trail; depth++) {
		for (; next < trail->count && trail->items[next].depth == depth; next++)
			write_step(to, flow, &trail->items[next],
				   has_just_arrived && next + 1 == trail->count);
		write_open_allocations(to, flow, depth);
		if (depth == flow_depth(flow))
			return;
		emit(to, restate_frame(flow, depth + 1));
	}
}

static void write_stacks_and_flows(const struct restatement *to)
{
	const struct guest_model *model = to->model;

	for (size_t i = 0; i < model->stacks.count; i++)
		emit(to,
		     restate_stack(model->stacks.items[i], is_alive(to, model->stacks.items[i])));
	for (size_t i = 0; i < model->flows.count; i++) {
		const struct model_flow *flow = model->flows.items[i];

		emit(to, restate_flow(model, flow));
		if (!flow->stack || is_alive(to, flow->stack))
			write_frames(to, flow);
	}
	for (size_t i = 0; i < model->stacks.count; i++)
		if (is_alive(to, model->stacks.items[i]))
			emit(to, restate_stack_use(model->stacks.items[i]));
}

/* Repeats the allocator's events that still wait for the core's next block. */
static void write_heap_news(const struct restatement *to)
{
	const struct heap_news *news = &to->forward->heap.news;
	const uint32_t *arguments = news->call;

	for (size_t i = 0; i < news->probed_blocks.count; i++)
		emit(to, (struct trace_event){ TRACE_PROBED_RESULT,
					       .values = { news->probed_blocks.items[i] } });
	if (news->seen & SEEN_RETURN)
		emit(to, (struct trace_event){ TRACE_RETURN,
					       .values = { news->result, to->model->sp } });
	if (!(news->seen & SEEN_CALL))
		return;
	emit(to, (struct trace_event){ TRACE_PROBED_SIZE, .values = { news->probed_size } });
	emit(to,
	     (struct trace_event){ TRACE_CALL, .values = { arguments[0], arguments[1], arguments[2],
							   arguments[ALLOCATOR_ARGUMENTS] } });
}

static void write_running(const struct restatement *to)
{
	const struct followed_core *core = &to->forward->core;

	emit(to, restate_running(to->model));
	if (to->model->core_count > 1 && to->model->is_pending)
		emit(to, restate_transfer(to->model));
	if (core->task)
		emit(to, (struct trace_event){ TRACE_TASK, .values = { core->task } });
	emit(to, (struct trace_event){ TRACE_STACK, .values = { to->model->sp } });
	emit(to, (struct trace_event){ TRACE_MASK, .values = { core->mask } });
	write_heap_news(to);
}

void write_earlier_events(struct fast_forward *forward, uint64_t cycle, struct event_sink sink)
{
	const struct restatement to = { forward, &forward->model, sink };

	/* This puts the current core among the paused ones too. */
	fast_forward_select_core(forward, to.model->core);
	emit(&to, restate_start(to.model, cycle, forward->phase));
	write_tasks(&to);
	write_declarations(&to, false);
	write_for_each_core(&to, write_mappings);
	write_heap_blocks(&to);
	write_stacks_and_flows(&to);
	/* Only now, since open calls and heap blocks may have begun in that code. */
	write_declarations(&to, true);
	write_for_each_core(&to, write_running);
}
