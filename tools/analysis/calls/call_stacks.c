#include "tools/analysis/calls/call_stacks.h"

static void time_call(struct call_stacks *stacks, const struct call_stack *stack, uint64_t end)
{
	const struct call_frame *frame = vector_last(&stack->frames);
	struct context *context = tree_context(stacks->tree, frame->context);

	context->longest_call = max_u64(context->longest_call,
					end - frame->since - (stack->paused - frame->paused));
	if (stacks->timeline && stack->track)
		timeline_add_call(stacks->timeline, stack->track - 1, context->function,
				  (struct core_time){ frame->since, frame->core }, end);
}

/* Ends all calls but the first `kept`. */
static void end_calls(struct call_stacks *stacks, struct call_stack *stack, size_t kept,
		      uint64_t cycle)
{
	for (; UNLIKELY(stacks->times_calls) && stack->frames.count > kept; stack->frames.count--)
		time_call(stacks, stack, cycle);
	stack->frames.count = kept;
}

static void note_top(struct call_stacks *stacks)
{
	const struct call_stack *stack = stacks->running;

	stacks->function = stack->frames.count ? vector_last(&stack->frames)->function : NULL;
	stacks->context = stack->frames.count ? vector_last(&stack->frames)->context : CONTEXT_ROOT;
}

static void keep_calls(struct call_stacks *stacks, size_t kept)
{
	end_calls(stacks, stacks->running, kept, stacks->now);
	note_top(stacks);
}

static void flush_arc(struct call_stacks *stacks, struct recent_arc *recent)
{
	if (recent->calls)
		tree_arc(stacks->tree, recent->number)->calls += recent->calls;
	recent->calls = 0;
}

void call_stacks_flush(struct call_stacks *stacks)
{
	for (size_t i = 0; i < RECENT_ARCS; i++)
		flush_arc(stacks, &stacks->recent_arcs[i]);
}

/* Code without a symbol is named after the address at which it was entered. */
static struct recent_arc *find_arc(struct call_stacks *stacks, struct code_origin site,
				   const struct call_target *target)
{
	struct recent_arc *recent = call_stacks_recent_arc(stacks, site.address, target);
	const struct function *callee = target->function;

	if (recent_arc_fits(recent, stacks->context, site.address, target))
		return recent;
	flush_arc(stacks, recent);
	*recent = (struct recent_arc){ .callee = callee,
				       .from = stacks->context,
				       .site = site.address,
				       .target = target->origin.address };
	if (!callee->symbol)
		callee = names_function_entered_at(stacks->tree->names, target->origin);
	recent->number = tree_find_arc(stacks->tree, stacks->context, site, callee, CONTEXT_ROOT);
	recent->to = tree_arc(stacks->tree, recent->number)->to;
	return recent;
}

static void tell_listener(const struct call_stacks *stacks, uint32_t arc)
{
	if (stacks->listener.called)
		stacks->listener.called(stacks->listener.self, arc, stacks->now);
}

static void push(struct call_stacks *stacks, const struct control_transfer *transfer,
		 const struct call_target *target, uint32_t depth)
{
	struct call_stack *stack = stacks->running;
	struct recent_arc *arc = find_arc(stacks, transfer->site, target);

	if ((target->is_entry || transfer->kind == TRANSFER_CALL) && !stacks->is_restating) {
		arc->calls++;
		tell_listener(stacks, arc->number);
	}
	must_push(&stack->frames, (struct call_frame){ target->function, stacks->now, stack->paused,
						       arc->to, depth, stacks->core });
	stacks->function = target->function;
	stacks->context = arc->to;
}

/* Each task has its own track. Handlers that start in one function share, unless open together. */
static void take_track(struct call_stacks *stacks)
{
	struct call_stack *stack = stacks->running;
	const struct function *first =
		tree_context(stacks->tree, stack->frames.items->context)->function;

	stack->track = 1 + (stacks->level ? timeline_borrow_track(stacks->timeline, first)
					  : timeline_add_track(stacks->timeline, first));
}

static void push_root(struct call_stacks *stacks, enum transfer kind,
		      const struct call_target *target, uint32_t depth)
{
	bool counts = kind == TRANSFER_CALL || !target->function->symbol;

	push(stacks, &(struct control_transfer){ .kind = counts ? TRANSFER_CALL : TRANSFER_NONE },
	     target, depth);
	if (stacks->timeline && !stacks->running->track)
		take_track(stacks);
}

/*
 * A jump to a function's entry is a tail call. A jump may also go back to a function that jumped
 * here, as cold code and state machines do, and then the stack must not grow.
 */
static void jump(struct call_stacks *stacks, const struct control_transfer *transfer,
		 const struct call_target *target, uint32_t depth)
{
	const struct call_frame *frames = stacks->running->frames.items;
	size_t index = stacks->running->frames.count - 1;

	while (frames[index].function != target->function && index &&
	       frames[index - 1].depth == depth)
		index--;
	if (frames[index].function != target->function) {
		push(stacks, transfer, target, depth);
		return;
	}
	if (target->is_entry && !stacks->is_restating) {
		uint32_t arc = tree_find_arc(stacks->tree, stacks->context, transfer->site,
					     target->function, frames[index].context);

		tree_arc(stacks->tree, arc)->calls++;
		tell_listener(stacks, arc);
	}
	keep_calls(stacks, index + 1);
}

static ALWAYS_INLINE void follow(struct call_stacks *stacks,
				 const struct control_transfer *transfer,
				 const struct call_target *target, uint32_t depth)
{
	enum { LONGEST_SKIP = 3 * 4 }; /* the l.jal, its slot and the word */
	const struct call_frame *frames = stacks->running->frames.items;
	size_t count = stacks->running->frames.count, kept = count;
	/* The model takes an l.jal over a word of data for no call. */
	bool skips_word = count && frames[count - 1].depth == depth &&
			  target->origin.address - transfer->site.address <= LONGEST_SKIP;
	uint32_t ended = depth + (transfer->kind != TRANSFER_CALL || skips_word);

	while (kept && frames[kept - 1].depth >= ended)
		kept--;
	/* A return to another outermost function starts afresh, as when a new task begins. */
	if (UNLIKELY(kept && frames[0].depth == depth &&
		     target->function != frames[kept - 1].function &&
		     (transfer->kind == TRANSFER_RETURN || transfer->kind == TRANSFER_RESUME) &&
		     (kept == count || !target->is_entry)))
		kept = 0;
	if (kept != count)
		keep_calls(stacks, kept);
	if (UNLIKELY(!kept))
		push_root(stacks, transfer->kind, target, depth);
	else if (frames[kept - 1].depth < depth)
		push(stacks, transfer, target, depth);
	else if (target->function != stacks->function)
		jump(stacks, transfer, target, depth);
}

/* Takes the binder's frames off, if this is its jump to the function that it has bound. */
static const struct control_transfer *end_binding(struct call_stacks *stacks,
						  const struct control_transfer *transfer,
						  const struct call_target *target, uint32_t depth)
{
	struct call_stack *stack = stacks->running;
	const struct pending_binding *binding = vector_last(&stack->bindings);

	if (depth < binding->depth || stack->frames.count <= binding->frames) {
		stack->bindings.count--;
	} else if (depth == binding->depth && transfer->kind == TRANSFER_INDIRECT &&
		   (target->is_entry || !target->function->symbol)) {
		keep_calls(stacks, binding->frames);
		stack->bindings.count--;
		return &binding->transfer;
	}
	return transfer;
}

static void follow_linkage(struct call_stacks *stacks, const struct control_transfer *transfer,
			   const struct call_target *target, uint32_t depth)
{
	struct call_stack *stack = stacks->running;

	if (stack->bindings.count)
		transfer = end_binding(stacks, transfer, target, depth);
	if (target->stub && stack->frames.count) {
		if (!stack->stub)
			stack->through_stub = *transfer;
		stack->stub = target->stub;
		return;
	}
	if (stack->stub)
		transfer = &stack->through_stub;
	if (stack->stub == STUB_BINDER)
		must_push(&stack->bindings,
			  (struct pending_binding){ *transfer, depth, stack->frames.count });
	stack->stub = STUB_NONE;
	follow(stacks, transfer, target, depth);
}

void call_stacks_follow(struct call_stacks *stacks, const struct control_transfer *transfer,
			const struct call_target *target, uint32_t depth)
{
	if (UNLIKELY(target->stub | stacks->running->stub | stacks->running->bindings.count))
		follow_linkage(stacks, transfer, target, depth);
	else
		follow(stacks, transfer, target, depth);
}

static struct call_stack *stack_of(struct call_stacks *stacks, const struct model_flow *flow,
				   uint32_t level)
{
	struct flow_stacks *own = must_at(&stacks->flows, flow->number);

	if (own->used <= level)
		own->used = level + 1;
	return must_at(&own->levels, level);
}

/* Ends the calls of the flow's stacks from `level` on, at the cycles at which they last ran. */
static void close_levels(struct call_stacks *stacks, uint32_t flow, uint32_t level)
{
	struct flow_stacks *own = must_at(&stacks->flows, flow);

	for (; own->used > level; own->used--) {
		struct call_stack *stack = &own->levels.items[own->used - 1];

		end_calls(stacks, stack, 0, stack->switched);
		if (stack->track && own->used > 1)
			timeline_return_track(stacks->timeline, stack->track - 1);
		stack->track = 0;
		stack->is_interrupted = false;
		stack->stub = STUB_NONE;
		stack->bindings.count = 0;
	}
}

static void stop_running(struct call_stacks *stacks)
{
	struct call_stack *stack = stacks->running;

	if (!stack)
		return;
	if (stack->track)
		timeline_add_run(stacks->timeline, stack->track - 1,
				 (struct core_time){ stack->switched, stacks->core }, stacks->now);
	stack->switched = stacks->now;
	close_levels(stacks, stacks->flow->number, flow_level(stacks->flow) + 1);
	stacks->running = NULL;
}

const struct control_transfer *
call_stacks_switch(struct call_stacks *stacks, const struct control_transfer *transfer, uint32_t pc)
{
	struct call_stack *stack;

	stop_running(stacks);
	stacks->flow = stacks->model->flow;
	stacks->level = flow_level(stacks->flow);
	close_levels(stacks, stacks->flow->number, stacks->level + 1);
	stack = stacks->running = stack_of(stacks, stacks->flow, stacks->level);
	stack->paused += stacks->now - stack->switched;
	stack->switched = stacks->now;
	note_top(stacks);
	if (stacks->timeline && stack->frames.count && !stack->track)
		take_track(stacks);
	if (!stack->is_interrupted)
		return transfer;
	stack->is_interrupted = false;
	if (transfer->kind == TRANSFER_RESUME && stack->resume_pc != pc &&
	    stack->resume_pc != UNKNOWN_PC)
		return transfer;
	return &stack->unfinished;
}

void call_stacks_select_core(struct call_stacks *stacks, uint32_t core)
{
	const struct paused_calls *next = &stacks->paused[core];

	stacks->paused[stacks->core] = (struct paused_calls){ stacks->running ? stacks->flow : NULL,
							      stacks->level, stacks->now };
	stacks->core = core;
	stacks->flow = next->flow;
	stacks->level = next->level;
	stacks->now = next->now;
	stacks->running = next->flow ? stack_of(stacks, next->flow, next->level) : NULL;
	stacks->context = CONTEXT_ROOT;
	if (stacks->running)
		note_top(stacks);
}

void call_stacks_interrupt(struct call_stacks *stacks, const struct control_transfer *unfinished,
			   uint32_t resume_pc)
{
	const struct model_flow *flow = stacks->model->flow;
	uint32_t level = flow_level(flow);
	struct call_stack *stack;

	stop_running(stacks);
	if (!level)
		return;
	close_levels(stacks, flow->number, level);
	stack = stack_of(stacks, flow, level - 1);
	/* A stack that is interrupted again before it has run keeps what it had to follow. */
	if (!stack->is_interrupted) {
		stack->unfinished = *unfinished;
		stack->resume_pc = resume_pc;
	}
	stack->is_interrupted = true;
}

void call_stacks_restate(struct call_stacks *stacks, struct code_origin site,
			 const struct call_target *target)
{
	const struct control_transfer jump = { .site = site };
	struct call_stack *stack;

	call_stacks_switch(stacks, &jump, UNKNOWN_PC);
	stack = stacks->running;
	stacks->is_restating = true;
	if (target)
		call_stacks_follow(stacks, &jump, target, flow_depth(stacks->flow));
	stacks->is_restating = false;
	stack->is_interrupted = true;
	stack->resume_pc = UNKNOWN_PC;
	stack->unfinished = jump;
	stacks->running = NULL;
}

static void copy_stack(struct call_stacks *stacks, const struct model_flow *flow)
{
	const struct call_stack *original = stack_of(stacks, flow->copied, 0);
	struct call_stack *copy = stack_of(stacks, flow, 0);

	copy->switched = stacks->now;
	copy->is_interrupted = true;
	copy->resume_pc = original->resume_pc;
	copy->unfinished = original->unfinished;
	for (size_t i = 0; i < original->frames.count; i++) {
		struct call_frame frame = original->frames.items[i];

		frame.since = stacks->now;
		frame.paused = 0;
		frame.core = stacks->core;
		must_push(&copy->frames, frame);
	}
}

void call_stacks_see_copies(struct call_stacks *stacks)
{
	const struct model_flow *newest = *vector_last(&stacks->model->flows);

	if (newest->copied && newest->number >= stacks->flows.count)
		copy_stack(stacks, newest);
}

/* The track of "main" keeps the name of its first function. */
static void name_track(struct call_stacks *stacks, const struct model_flow *flow)
{
	const struct flow_stacks *own = &stacks->flows.items[flow->number];
	const struct model_task *task = flow->stack ? model_stack_task(flow->stack) : NULL;

	if (own->used && own->levels.items->track && task && task->number)
		timeline_name_track(stacks->timeline, own->levels.items->track - 1, task->name);
}

void call_stacks_finish(struct call_stacks *stacks)
{
	call_stacks_flush(stacks);
	for (uint32_t core = 0; core < stacks->model->core_count; core++) {
		call_stacks_select_core(stacks, core);
		stop_running(stacks);
	}
	for (uint32_t flow = 0; flow < stacks->flows.count; flow++) {
		name_track(stacks, stacks->model->flows.items[flow]);
		close_levels(stacks, flow, 0);
	}
}

void call_stacks_free(struct call_stacks *stacks)
{
	for (size_t i = 0; i < stacks->flows.count; i++) {
		struct flow_stacks *own = &stacks->flows.items[i];

		for (size_t level = 0; level < own->levels.count; level++) {
			vector_free(&own->levels.items[level].frames);
			vector_free(&own->levels.items[level].bindings);
		}
		vector_free(&own->levels);
	}
	vector_free(&stacks->flows);
}
