#include "tools/check/memory/stacks.h"

#include <stdlib.h>

#include "tools/check/memory/checker.h"

enum {
	RED_ZONE = 128,
	LARGEST_FRAME = 1 << 24,
	FIRST_DEPTH = 32,
	MAX_DEPTH = 1 << 20,
	MAX_STACKS = 1 << 10,
};

#define ARBITRARY_SP 0x80000000U

static bool open_call_stack(struct checked_stack *stack)
{
	stack->top = stack->base = malloc(FIRST_DEPTH * sizeof(*stack->base));
	if (!stack->base)
		return false;
	*stack->base = (struct shadow_frame){ .sp = UINT32_MAX, .returns_at = UINT32_MAX };
	stack->last = stack->base + FIRST_DEPTH - 1;
	return true;
}

/* Grows the shadow call stack. Calls may never return, so at MAX_DEPTH the older half goes. */
static void make_room(struct checked_stack *stack)
{
	size_t count = (size_t)(stack->last - stack->base) + 1;
	struct shadow_frame *base;

	if (stack->top != stack->last)
		return;
	base = count < MAX_DEPTH ? reallocarray(stack->base, 2 * count, sizeof(*base)) : NULL;
	if (base) {
		stack->base = base;
		stack->top = base + count - 1;
		stack->last = base + 2 * count - 1;
	} else {
		memmove(stack->base + 1, stack->base + count / 2, count / 2 * sizeof(*base));
		stack->top = stack->base + count / 2;
	}
}

static void push(struct checked_stack *stack, struct shadow_frame activation)
{
	make_room(stack);
	*++stack->top = activation;
	make_room(stack);
}

static void save_sp(struct stack_checker *stacks)
{
	stacks->current->saved_sp = stacks->sp;
	if (stacks->sp > stacks->current->high)
		stacks->current->high = stacks->sp;
}

static void switch_to_placeholder(struct checker *checker)
{
	struct stack_checker *stacks = &checker->stacks;

	save_sp(stacks);
	stacks->current = &stacks->placeholder;
	stacks->placeholder.top = stacks->placeholder.base;
	stacks->sp = ARBITRARY_SP;
	stacks->first_jump = JUMP_NONE;
	checker->slow_flags |= SLOW_LOST_STACK;
}

void stacks_start(struct checker *checker)
{
	checker->stacks.current = &checker->stacks.placeholder;
	checker->out_of_memory |= !open_call_stack(&checker->stacks.placeholder);
	switch_to_placeholder(checker);
}

static void destroy(struct checked_stack *stack)
{
	allocator_calls_clear(&stack->allocator_calls);
	free(stack->base);
	free(stack);
}

void stacks_clear(struct stack_checker *stacks)
{
	for (struct checked_stack *next; stacks->all; stacks->all = next) {
		next = stacks->all->next;
		destroy(stacks->all);
	}
	allocator_calls_clear(&stacks->placeholder.allocator_calls);
	free(stacks->placeholder.base);
	*stacks = (struct stack_checker){ 0 };
}

/* Drops a stack whose block was freed; or, if there are too many, the longest unused. */
static void drop_spare_stack(struct stack_checker *stacks)
{
	for (struct checked_stack **link = &stacks->all; *link; link = &(*link)->next) {
		struct checked_stack *stack = *link;

		if (stack == stacks->current ||
		    !(stack->is_retired || (!stack->next && stacks->count >= MAX_STACKS)))
			continue;
		if (stack == stacks->interrupted)
			stacks->interrupted = NULL;
		if (stack == stacks->boot)
			stacks->boot = &stacks->placeholder;
		*link = stack->next;
		stacks->count--;
		destroy(stack);
		return;
	}
}

static struct checked_stack *create_stack(struct checker *checker, uint32_t sp)
{
	struct checked_stack *stack = calloc(1, sizeof(*stack));

	if (!stack || !open_call_stack(stack)) {
		free(stack);
		checker->out_of_memory = true;
		return NULL;
	}
	drop_spare_stack(&checker->stacks);
	checker->stacks.count++;
	stack->low = stack->touched = stack->high = stack->saved_sp = sp;
	stack_find_container(checker, stack);
	return stack;
}

/*
 * How well r1 fits a stack, from 0 (not at all) to 4. A stack that has overflowed lies partly in
 * another, so the best fit counts.
 */
static uint32_t fit_of(const struct checked_stack *stack, uint32_t sp)
{
	if (stack->is_retired)
		return 0;
	if (sp == stack->saved_sp)
		return stack->has_grown ? 4 : 2;
	if (sp >= stack->low && sp <= stack->high)
		return 3;
	return range_contains(stack->container, sp - 1ULL) &&
	       sp + (uint64_t)SWITCH_FRAME >= stack->saved_sp &&
	       sp <= stack->high + (uint64_t)SWITCH_FRAME;
}

/* Finds or adds the stack that r1 is on, and puts it first in the list. NULL if out of memory. */
static struct checked_stack *find_stack(struct checker *checker, uint32_t sp)
{
	struct stack_checker *stacks = &checker->stacks;
	struct checked_stack **best = NULL;
	struct checked_stack *stack;
	uint32_t best_fit = 0;

	for (struct checked_stack **link = &stacks->all; *link && best_fit < 4;
	     link = &(*link)->next) {
		uint32_t fit = fit_of(*link, sp);

		if (fit > best_fit) {
			best = link;
			best_fit = fit;
		}
	}
	stack = best ? *best : create_stack(checker, sp);
	if (!stack)
		return NULL;
	if (best && stack != stacks->all && stack->has_grown && !stack->was_resumed) {
		stack->was_resumed = true;
		stack_limit_neighbours(stacks, stack);
	}
	if (best)
		*best = stack->next;
	stack->next = stacks->all;
	stacks->all = stack;
	return stack;
}

static void unwind_below(struct checked_stack *stack, uint32_t sp)
{
	while (stack->top->sp < sp)
		stack->top--;
}

/* A new frame is undefined, even if start-up code cleared the stack or filled it with a pattern. */
static void grow(struct checker *checker, uint32_t reached, uint32_t pc, bool is_new_frame)
{
	struct stack_checker *stacks = &checker->stacks;
	struct checked_stack *stack = stacks->current;

	if (!stack->has_grown) {
		stack->has_grown = true;
		stack->entry = stack->top == stack->base ? pc : stack->base[1].pc;
		stacks->boot = stacks->boot ? stacks->boot : stack;
		stack_limit_neighbours(stacks, stack);
	}
	if (reached < stack->limit) {
		stack_report_overflow(checker, stack, reached, pc);
		stack->limit = 0;
		stack->has_frames = false;
	}
	if (stack->has_frames) {
		uint8_t *states = shadow_at(&checker->shadow, reached, stack->low - reached);

		if (is_new_frame)
			memset(states, FRAME_STATE, stack->low - reached);
	}
	stack->low = reached;
}

static void reach(struct checker *checker, uint32_t reached, uint32_t pc, bool is_new_frame)
{
	struct checked_stack *stack = checker->stacks.current;

	if (reached < stack->low)
		grow(checker, reached, pc, is_new_frame);
	stack_touch(stack, reached);
}

/* The calls that were made while r1 was lost belong to the stack that it turns out to be on. */
static void resolve_placeholder(struct checker *checker, uint32_t sp)
{
	struct stack_checker *stacks = &checker->stacks;
	uint32_t offset = sp - stacks->sp;
	uint32_t start = stacks->first_jump ? stacks->sp_at_first_jump + offset : sp;
	struct checked_stack *stack = find_stack(checker, start);

	if (!stack)
		return;
	unwind_below(stack, start);
	while (stacks->first_jump > JUMP_WITHIN && stack->top->returns_at == start &&
	       stack->top != stack->base)
		stack->top--;
	for (const struct shadow_frame *call = stacks->placeholder.base;
	     call++ != stacks->placeholder.top;)
		push(stack,
		     (struct shadow_frame){ call->pc, call->sp + offset, call->sp + offset, 0 });
	stacks->current = stack;
	stacks->arrived_at = start;
}

void stacks_see_pointer(struct checker *checker, uint32_t sp, uint32_t pc)
{
	struct stack_checker *stacks = &checker->stacks;
	bool was_lost = checker->slow_flags & SLOW_LOST_STACK;
	bool moved_within_stack = was_lost && stacks->current != &stacks->placeholder &&
				  sp - stacks->sp + LARGEST_FRAME < 2 * LARGEST_FRAME;

	stacks->first_frame = 0;
	if (!was_lost && sp == stacks->sp)
		return;
	if (moved_within_stack) {
		for (struct shadow_frame *call = stacks->current->top;
		     call > stacks->current->base + stacks->depth_when_lost; call--)
			call->returns_at = call->sp += sp - stacks->sp;
		unwind_below(stacks->current, sp);
	} else {
		if (stacks->current != &stacks->placeholder)
			switch_to_placeholder(checker);
		resolve_placeholder(checker, sp);
	}
	stacks->sp = sp;
	checker->slow_flags &= ~SLOW_LOST_STACK;
	reach(checker, sp, pc, false);
	heap_refresh(checker);
}

static void move(struct checker *checker, const struct executed *executed)
{
	struct stack_checker *stacks = &checker->stacks;
	const struct checked_stack *stack = stacks->current;
	int32_t amount = (int32_t)executed->insn->immediate;

	stacks->sp += (uint32_t)amount;
	if (!(checker->slow_flags & SLOW_LOST_STACK))
		reach(checker, stacks->sp, executed->pc, !stack->top->vector);
	else if (stack == &stacks->placeholder && stack->top != stack->base)
		stacks->first_frame = amount < 0 ? -(uint32_t)amount : 0;
}

/*
 * Takes r1 from an access that is based on it. The first function on a stack moves r1 before any
 * access has shown where that is. The function's frame is marked undefined all the same, unless it
 * may have been written through a copy of r1.
 */
static void see_base_of_access(struct checker *checker, uint32_t sp, uint32_t pc)
{
	struct stack_checker *stacks = &checker->stacks;
	uint32_t frame = stacks->first_frame;

	stacks->sp += frame;
	stacks_see_pointer(checker, sp + frame, pc);
	if (frame) {
		stacks->sp = sp;
		reach(checker, sp, pc, true);
	}
}

/* Follows register writes. An r1 computed from the old r1, as for alloca, is on the same stack. */
static void see_result(struct checker *checker, const struct insn *insn)
{
	struct stack_checker *stacks = &checker->stacks;
	uint32_t written = insn_registers_written(insn);
	bool is_derived = written && insn_info(insn)->opclass <= OPCLASS_LOGIC &&
			  insn_reads(insn) & stacks->derived_from;

	stacks->derived_from =
		(is_derived ? stacks->derived_from | written : stacks->derived_from & ~written) |
		1U << STACK_POINTER;
	if (is_derived || written & 1U << STACK_POINTER)
		stacks->first_frame = 0;
	if (!(written & 1U << STACK_POINTER))
		return;
	if (!is_derived || stacks->current == &stacks->placeholder) {
		switch_to_placeholder(checker);
		stacks->derived_from = 1U << STACK_POINTER;
		return;
	}
	stacks->depth_when_lost = (uint32_t)(stacks->current->top - stacks->current->base);
	checker->slow_flags |= SLOW_LOST_STACK;
}

/* An access based on r1 reveals r1, unless it loads r1: start-up code follows pointers with it. */
void stacks_see_instruction(struct checker *checker, const struct executed *executed)
{
	const struct insn *insn = executed->insn;

	if (executed->access && insn->a == STACK_POINTER &&
	    !(executed->access & ACCESS_READ && insn->d == STACK_POINTER)) {
		see_base_of_access(checker, executed->address - insn->immediate, executed->pc);
		reach(checker, executed->address, executed->pc, false);
	}
	if (moves_stack_pointer(insn))
		move(checker, executed);
	else
		see_result(checker, insn);
}

void stacks_see_jump(struct checker *checker, struct jump_site jump)
{
	struct stack_checker *stacks = &checker->stacks;
	struct checked_stack *stack = stacks->current;

	if (stacks->first_jump == JUMP_NONE && stack == &stacks->placeholder) {
		stacks->first_jump = jump.kind;
		stacks->sp_at_first_jump = stacks->sp;
	}
	if (jump.kind == JUMP_CALL) {
		push(stack, (struct shadow_frame){ jump.pc, stacks->sp, stacks->sp, 0 });
	} else if (jump.kind == JUMP_RETURN && checker->slow_flags & SLOW_LOST_STACK) {
		stack->top -= stack->top->returns_at != UINT32_MAX;
		stacks->depth_when_lost =
			(uint32_t)min_u64(stacks->depth_when_lost, stack->top - stack->base);
	} else if (jump.kind == JUMP_RETURN) {
		stack_return(stack, checker->shadow.bytes, stacks->sp);
	}
	make_room(stack);
}

void stacks_enter_handler(struct checker *checker, uint32_t vector, uint32_t pc)
{
	struct stack_checker *stacks = &checker->stacks;

	push(stacks->current, (struct shadow_frame){ pc, stacks->sp, UINT32_MAX, vector });
	stacks->interrupted = stacks->current;
	heap_refresh(checker);
}

/*
 * Switches to the right stack if r1 was attributed to the one below, which happens when a new
 * task's saved registers lie just below its stack.
 */
static void leave_wrong_container(struct checker *checker)
{
	struct stack_checker *stacks = &checker->stacks;
	struct checked_stack *wrong = stacks->current;
	struct checked_stack *right;

	if (stacks->sp <= wrong->container.end || stacks->arrived_at > wrong->container.end ||
	    stacks->sp - stacks->arrived_at > 2 * SWITCH_FRAME || !wrong->name.text[0])
		return;
	right = find_stack(checker, stacks->sp);
	if (!right || right == wrong)
		return;
	wrong->is_retired |= !wrong->has_grown;
	stacks->current = right;
	reach(checker, stacks->arrived_at, checker->last_pc, false);
}

void stacks_leave_handler(struct checker *checker)
{
	struct stack_checker *stacks = &checker->stacks;
	struct checked_stack *stack;
	struct shadow_frame *exception;
	bool is_new_task;

	stacks->interrupted = NULL;
	leave_wrong_container(checker);
	stack = stacks->current;
	exception = stack->top;
	is_new_task = !stack->has_grown && exception == stack->base;
	while (!exception->vector && exception->sp <= stacks->sp && exception != stack->base)
		exception--;
	if (exception->vector && exception->sp <= stacks->sp)
		stack->top = exception - 1;
	unwind_below(stack, stacks->sp);
	save_sp(stacks);
	stack_clear_below(stack, checker->shadow.bytes, stacks->sp - (is_new_task ? 0 : RED_ZONE));
	heap_refresh(checker);
}

bool stacks_in_vector_code(const struct stack_checker *stacks)
{
	const struct checked_stack *stack = stacks->current;

	return stack->top->vector || (stacks->interrupted && stack->top == stack->base) ||
	       (stacks->interrupted && stack == &stacks->placeholder);
}

bool stacks_holds_local(const struct stack_checker *stacks, uint32_t address)
{
	const struct checked_stack *stack = stacks->current;

	return stack != &stacks->placeholder && address >= stacks->sp && address < stack->high;
}
