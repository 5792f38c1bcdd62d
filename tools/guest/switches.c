/*
 * Decides which flow runs. Outside a handler, r1 on another stack is a switch. A handler moves r1
 * for other reasons too, so there a switch needs l.rfe or an l.jr that continues on the new stack.
 */
#include "tools/guest/internal.h"

enum { SIGNAL_FRAME = 1 << 16 }; /* more bytes than a kernel pushes for a signal's handler */

static bool is_user_mode(const struct guest_model *model, uint32_t flags)
{
	return model->has_paged_kernel && !(flags & BLOCK_SUPERVISOR);
}

static void attach(struct guest_model *model, struct model_flow *flow, struct model_stack *stack)
{
	flow->stack = stack;
	stack->flow = flow;
	if (!model->thread)
		stack->task = flow->task;
	if (!stack->space || !model->has_paged_kernel || model->thread)
		stacks_mark_used(model, stack);
}

/* A child of fork returns from its parent's system call, and so has the parent's calls open. */
static struct model_flow *take_inherited(struct guest_model *model)
{
	struct model_flow *flow = model->thread ? model->thread->inherited : NULL;

	if (!flow || !model->stack->space)
		return NULL;
	model->thread->inherited = NULL;
	if (flow->top->sp != model->sp)
		return NULL;
	flow->top--;
	for (const struct model_frame *frame = flow->top; frame != flow->base; frame--)
		if (frame->sp > model->stack->high)
			model->excursion.high = frame->sp;
	stacks_put_on(model, model->stack);
	return flow;
}

static void start_flow(struct guest_model *model, struct landing at)
{
	struct model_stack *stack = model->stack;
	struct model_flow *inherited = take_inherited(model);
	struct model_flow *flow = inherited ? inherited : flow_create(model);
	bool has_landed = model->transfer.transfer == TRANSFER_RESUME || !model->excursion.is_used;

	if (!flow)
		return;
	flow->task = stack->task && !model->thread ? stack->task : model->flow->task;
	if (!model->thread && !stack->task && !is_user_mode(model, at.flags)) {
		struct model_task *task = task_create(model, TASK_OF_STACK, NULL);

		flow->task = task ? task : flow->task;
	}
	model->flow = flow;
	attach(model, flow, stack);
	if (stack->peak_task)
		stack->peak_task = model->thread ? model->thread->task : flow->task;
	stack->peaked_in_handler = false;
	if (!inherited)
		entry_begin_search(model,
				   has_landed ? model_linked(model, at.pc, at.flags)
					      : model->excursion.pc,
				   !has_landed);
}

/* Without a reader, a kernel stack that is entered above where it was left has a new owner. */
static bool was_abandoned(const struct guest_model *model, const struct model_stack *stack)
{
	return !model->thread && stack->is_kernel && model->excursion.origin > stack->saved_sp;
}

/* A core's first flow moves to the new stack instead, if it has not used its own. */
static void switch_flow(struct guest_model *model, struct landing at, bool by_handler)
{
	struct model_flow *flow = model->flow;
	struct model_stack *stack = model->stack, *left = model->excursion.left;

	/* Start-up code may put every core on one stack, before it tells them apart. */
	if (stack->flow && model_is_used_elsewhere(model, stack))
		return;
	if (!stack->flow && flow->is_first && !by_handler &&
	    (!flow->stack || (flow->stack->low == flow->stack->high && !model->thread))) {
		if (flow->stack)
			flow->stack->is_used = false;
		attach(model, flow, stack);
		return;
	}
	/* The flow may wait in a handler, on a stack that only handlers use. */
	if (left && left != stack && model->transfer.transfer != TRANSFER_RESUME && by_handler)
		left->flow = flow;
	if (stack->flow && !was_abandoned(model, stack))
		model->flow = stack->flow;
	else
		start_flow(model, at);
}

/* The level to which l.rfe returns if r1 is on a stack that a handler has interrupted. */
static bool find_level(const struct guest_model *model, uint32_t pc, uint32_t *level)
{
	const struct model_flow *flow = model->flow;

	for (*level = flow_level(flow); (*level)--;) {
		const struct model_handler *handler = &flow->handlers.items[*level];
		const struct model_frame *frame = &flow->base[handler->depth];

		if (handler->stack && model->stack ? handler->stack == model->stack
						   : frame->sp == model->sp || frame->pc == pc)
			return true;
	}
	return false;
}

/* Whether l.rfe only turned the MMU on within a handler, as it does in a paged kernel. */
static bool enables_paging(const struct guest_model *model, struct landing at)
{
	const struct model_flow *flow = model->flow;
	uint32_t paged = BLOCK_SUPERVISOR | BLOCK_IMMU;

	return flow_level(flow) && !(model->transfer_flags & BLOCK_IMMU) &&
	       (at.flags & paged) == paged && at.pc != flow->base[flow_handler(flow)->depth].pc &&
	       model->kernel_offset;
}

static void enter_kernel(struct guest_model *model, struct landing at)
{
	struct model_flow *flow = model->flow;

	model->has_paged_kernel = true;
	if (!model->stack)
		stacks_place(model, at.flags, false);
	if (!model->stack || !flow->stack || !flow->stack->space || model->stack->space)
		return;
	model->stack->is_kernel = true;
	if (!model->thread)
		model->stack->task = flow->task;
}

/* The kernel calls a signal's handler by returning to it, with a frame below the interrupted r1. */
static void leave_kernel(struct guest_model *model, struct landing at)
{
	struct model_flow *flow = model->flow;
	struct model_stack *stack;
	struct model_frame frame;

	if (!flow_level(flow))
		return;
	stack = flow->handlers.items[0].stack;
	frame = flow->base[flow->handlers.items[0].depth];
	flow_close_handlers(flow, 0);
	if (model->stack || !stack || stack->space != model_space(model, at.flags) ||
	    at.pc == frame.pc || frame.sp - model->sp - 1 >= SIGNAL_FRAME)
		return;
	model->excursion.peak_pc = at.pc;
	stacks_put_on(model, stack);
	frame.kind = FRAME_SIGNAL;
	flow_push(model, frame);
}

static bool starts_function(const struct guest_model *model, struct landing at)
{
	struct linked_address target;
	const struct symbol *function;

	if (model->transfer.transfer == TRANSFER_CALL || model->transfer.transfer == TRANSFER_NONE)
		return model->transfer.transfer == TRANSFER_CALL;
	target = model_link(model, at.pc);
	function = linked_function(target);
	return function && function->address == target.address;
}

/*
 * Without a reader, a paged kernel's new address space shows only at the next TLB miss, so a user
 * stack is not identified before a fetch has succeeded.
 */
static bool space_is_known(const struct guest_model *model, struct landing at)
{
	return model->thread || !is_user_mode(model, at.flags) || !(at.flags & BLOCK_FETCH_FAULT);
}

static void resume(struct guest_model *model, struct landing at)
{
	bool by_handler = flow_level(model->flow);
	uint32_t level;

	if (is_user_mode(model, at.flags))
		leave_kernel(model, at);
	if (!space_is_known(model, at))
		return;
	/* Two processes may have their stacks at one address. */
	if (model->stack && !(at.flags & BLOCK_SUPERVISOR) &&
	    model->stack->space != model_space(model, at.flags))
		stacks_replace(model, model->sp);
	if (!model->stack && (model->excursion.left || !find_level(model, at.pc, &level)))
		stacks_place(model, at.flags, false);
	if (!find_level(model, at.pc, &level) && model->stack &&
	    model->stack != model->flow->stack) {
		flow_close_handlers(model->flow, 0);
		switch_flow(model, at, by_handler);
	}
	if (!find_level(model, at.pc, &level))
		level = model->stack == model->flow->stack ? 0 : flow_level(model->flow) - 1;
	flow_close_handlers(model->flow, level);
	if (is_user_mode(model, at.flags) && model->stack && !model->thread) {
		model->flow->task = task_of_space(model, model->stack->space);
		model->stack->task = model->flow->task;
	}
	flow_unwind(model);
	if (model->flow->top->kind == FRAME_SIGNAL && model->flow->top->sp == model->sp)
		model->flow->top--;
	model->may_switch = false;
}

/* A handler's l.jr on another stack may also be the return from a routine that selects one. */
static bool handler_switches(const struct guest_model *model, struct landing at)
{
	const struct model_flow *flow = model->flow;
	uint32_t level;

	if (model->transfer.transfer == TRANSFER_CALL || model->stack == flow->stack ||
	    find_level(model, UNKNOWN_PC, &level))
		return false;
	if (model->thread)
		return model->thread != flow->thread;
	return model->stack->flow ? model->stack->flow != flow : flow->top->return_address != at.pc;
}

/* A flow that was interrupted may be resumed by l.jr, with r1 where the handler found it. */
static void close_finished_handler(struct guest_model *model)
{
	struct model_flow *flow = model->flow;
	uint32_t level;

	if (find_level(model, UNKNOWN_PC, &level) &&
	    flow->base[flow->handlers.items[level].depth].sp <= model->sp)
		flow_close_handlers(flow, level);
}

static void consider_switch(struct guest_model *model, struct landing at)
{
	const struct model_flow *before = model->flow;
	bool in_handler = flow_level(before);

	if (in_handler && !model->transfer.transfer)
		return;
	if (in_handler ? handler_switches(model, at) : model->stack != before->stack)
		switch_flow(model, at, in_handler);
	if (model->flow != before)
		close_finished_handler(model);
	model->may_switch = false;
}

/* Another flow in the ring that waits for a return to the address; or NULL. */
static struct model_flow *find_sibling(struct model_flow *flow, uint32_t return_address)
{
	for (struct model_flow *at = flow; at->sibling && at->sibling != flow; at = at->sibling)
		if (at->sibling->top->return_address == return_address)
			return at->sibling;
	return NULL;
}

/*
 * Coroutines without stacks switch by exchanging r9. So a return that leaves r1 alone, and is not
 * to its caller, resumes the flow that waits there, or starts one if a function begins there.
 */
static void follow_coroutine(struct guest_model *model, struct landing at)
{
	struct model_flow *flow = model->flow, *next = find_sibling(flow, at.pc);

	if (!next && flow_depth(flow) && starts_function(model, at)) {
		next = find_sibling(flow, flow->top->return_address);
		if (next) {
			next->top = next->base;
		} else if ((next = flow_create(model))) {
			next->sibling = flow->sibling ? flow->sibling : flow;
			flow->sibling = next;
		}
	}
	if (!next)
		return;
	next->stack = flow->stack;
	next->task = flow->task;
	next->thread = flow->thread;
	if (flow->stack)
		flow->stack->flow = next;
	model->flow = next;
}

/* A thread owns the stacks that it runs on outside handlers, unless another thread does. */
static void give_stack_to_thread(struct guest_model *model)
{
	struct model_thread *thread = model->thread;
	struct model_stack *stack = model->stack;
	struct model_stack **own = stack->space ? &thread->user_stack : &thread->stack;
	bool is_in_bounds = stack->space || !thread->bounds.end ||
			    (model->sp >= thread->bounds.start && model->sp <= thread->bounds.end);

	model->flow->thread = thread;
	if (stack->task && stack->task->thread)
		return;
	stack->task = thread->task;
	if (is_in_bounds && (!*own || (*own)->space != stack->space)) {
		*own = stack;
		containers_find(model, stack);
	}
}

/*
 * Position-independent code finds a word of data by an l.jal over it, as musl's start-up does. Only
 * a symbol can show that it is a call after all.
 */
static bool only_finds_data(const struct guest_model *model, struct landing at)
{
	struct linked_address target;
	const struct symbol *function;

	if (model->transfer.transfer != TRANSFER_CALL || !model->transfer.skips_word)
		return false;
	target = model_link(model, model_linked(model, at.pc, at.flags));
	function = linked_function(target);
	return !function ||
	       target.address - function->address >= at.pc - model->transfer.transfer_pc;
}

static void follow_calls(struct guest_model *model, struct landing at)
{
	enum transfer transfer = model->transfer.transfer;

	if (transfer == TRANSFER_CALL) {
		if (model->was_set)
			flow_unwind(model);
		flow_push(model,
			  (struct model_frame){ model->transfer.transfer_pc, model->sp,
						model->transfer.return_address, FRAME_CALL });
	} else if (transfer && (transfer != TRANSFER_RESUME || model->was_set)) {
		flow_jump(model, transfer, at.pc);
	}
	if (transfer)
		model->was_set = false;
}

void switches_follow(struct guest_model *model, struct landing at)
{
	enum transfer transfer =
		only_finds_data(model, at) ? TRANSFER_NONE : model->transfer.transfer;
	const struct model_flow *before = model->flow;
	bool was_in_handler = flow_level(before);

	model->transfer.transfer = transfer;
	if (transfer == TRANSFER_RESUME && enables_paging(model, at)) {
		enter_kernel(model, at);
		model->may_switch = model->was_set = false;
		return;
	}
	if (transfer == TRANSFER_RESUME) {
		resume(model, at);
	} else {
		if (!model->stack && (transfer || model->excursion.is_used))
			stacks_place(model, at.flags,
				     stack_holds(model->excursion.left, model->sp) &&
					     starts_function(model, at));
		if (model->stack && model->may_switch)
			consider_switch(model, at);
		else if (transfer == TRANSFER_RETURN && !model->was_set && !flow_level(before) &&
			 before->top->return_address != at.pc)
			follow_coroutine(model, at);
	}
	if (model->thread && model->stack && !flow_level(model->flow))
		give_stack_to_thread(model);
	if (model->flow->search_left && !flow_level(model->flow) &&
	    !(transfer == TRANSFER_RESUME && (was_in_handler || model->flow != before)))
		entry_see_transfer(model, at);
	follow_calls(model, at);
}
