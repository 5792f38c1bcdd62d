#include "tools/check/memory/stacks.h"

#include <stdlib.h>

#include "tools/check/memory/checker.h"

enum {
	SP = 1,
	RED_ZONE = 128,
	LARGEST_FRAME = 1 << 24,
	FIRST_DEPTH = 32,
	MAX_DEPTH = 1 << 20,
	MAX_STACKS = 1 << 10,
};

#define ARBITRARY_SP 0x80000000U

static bool open_activations(struct stack *stack)
{
	stack->top = stack->base = malloc(FIRST_DEPTH * sizeof(*stack->base));
	if (!stack->base)
		return false;
	*stack->base = (struct activation){ .sp = UINT32_MAX, .returns_at = UINT32_MAX };
	stack->last = stack->base + FIRST_DEPTH - 1;
	return true;
}

/* Calls that never return would fill any room, so at some depth the older half goes. */
static void make_room(struct stack *stack)
{
	size_t count = (size_t)(stack->last - stack->base) + 1;
	struct activation *base;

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

static void push(struct stack *stack, struct activation activation)
{
	make_room(stack);
	*++stack->top = activation;
	make_room(stack);
}

static void park(struct stacks *stacks)
{
	stacks->current->parked_at = stacks->sp;
	if (stacks->sp > stacks->current->high)
		stacks->current->high = stacks->sp;
}

static void go_nowhere(struct checker *checker)
{
	struct stacks *stacks = &checker->stacks;

	park(stacks);
	stacks->current = &stacks->nowhere;
	stacks->nowhere.top = stacks->nowhere.base;
	stacks->sp = ARBITRARY_SP;
	stacks->first_jump = JUMP_NONE;
	checker->concerns |= CONCERN_LOST_STACK;
}

void stacks_start(struct checker *checker)
{
	checker->stacks.current = &checker->stacks.nowhere;
	checker->out_of_memory |= !open_activations(&checker->stacks.nowhere);
	go_nowhere(checker);
}

static void destroy(struct stack *stack)
{
	allocator_calls_clear(&stack->allocator_calls);
	free(stack->base);
	free(stack);
}

void stacks_clear(struct stacks *stacks)
{
	for (struct stack *next; stacks->all; stacks->all = next) {
		next = stacks->all->next;
		destroy(stacks->all);
	}
	allocator_calls_clear(&stacks->nowhere.allocator_calls);
	free(stacks->nowhere.base);
	*stacks = (struct stacks){ 0 };
}

/* Drops a stack whose block was freed; or, if there are too many, the longest unused. */
static void drop_spare_stack(struct stacks *stacks)
{
	for (struct stack **link = &stacks->all; *link; link = &(*link)->next) {
		struct stack *stack = *link;

		if (stack == stacks->current ||
		    !(stack->is_retired || (!stack->next && stacks->count >= MAX_STACKS)))
			continue;
		if (stack == stacks->interrupted)
			stacks->interrupted = NULL;
		if (stack == stacks->boot)
			stacks->boot = &stacks->nowhere;
		*link = stack->next;
		stacks->count--;
		destroy(stack);
		return;
	}
}

static struct stack *create_stack(struct checker *checker, uint32_t sp)
{
	struct stack *stack = calloc(1, sizeof(*stack));

	if (!stack || !open_activations(stack)) {
		free(stack);
		checker->out_of_memory = true;
		return NULL;
	}
	drop_spare_stack(&checker->stacks);
	checker->stacks.count++;
	stack->low = stack->dirty = stack->high = stack->parked_at = sp;
	stack_find_home(checker, stack);
	return stack;
}

/* A stack that has overflowed lies partly in another, so the best fit counts. 0 is none. */
static uint32_t fit_of(const struct stack *stack, uint32_t sp)
{
	if (stack->is_retired)
		return 0;
	if (sp == stack->parked_at)
		return stack->has_grown ? 4 : 2;
	if (sp >= stack->low && sp <= stack->high)
		return 3;
	return range_has(stack->home, sp - 1ULL) &&
	       sp + (uint64_t)SWITCH_FRAME >= stack->parked_at &&
	       sp <= stack->high + (uint64_t)SWITCH_FRAME;
}

/* Puts it first in the list. NULL without memory. */
static struct stack *find_stack(struct checker *checker, uint32_t sp)
{
	struct stacks *stacks = &checker->stacks;
	struct stack **best = NULL;
	struct stack *stack;
	uint32_t best_fit = 0;

	for (struct stack **link = &stacks->all; *link && best_fit < 4; link = &(*link)->next) {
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
		stack_meet_neighbours(stacks, stack);
	}
	if (best)
		*best = stack->next;
	stack->next = stacks->all;
	stacks->all = stack;
	return stack;
}

static void unwind_below(struct stack *stack, uint32_t sp)
{
	while (stack->top->sp < sp)
		stack->top--;
}

/* What was there before is no value of the new function's, even if it was cleared or painted. */
static void grow(struct checker *checker, uint32_t reached, uint32_t pc, bool is_new_frame)
{
	struct stacks *stacks = &checker->stacks;
	struct stack *stack = stacks->current;

	if (!stack->has_grown) {
		stack->has_grown = true;
		stack->entry = stack->top == stack->base ? pc : stack->base[1].pc;
		stacks->boot = stacks->boot ? stacks->boot : stack;
		stack_meet_neighbours(stacks, stack);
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
	struct stack *stack = checker->stacks.current;

	if (reached < stack->low)
		grow(checker, reached, pc, is_new_frame);
	stack_touch(stack, reached);
}

/* The calls that were made while r1 was lost belong to the stack that it turns out to be on. */
static void arrive(struct checker *checker, uint32_t sp)
{
	struct stacks *stacks = &checker->stacks;
	uint32_t offset = sp - stacks->sp;
	uint32_t start = stacks->first_jump ? stacks->sp_at_first_jump + offset : sp;
	struct stack *stack = find_stack(checker, start);

	if (!stack)
		return;
	unwind_below(stack, start);
	while (stacks->first_jump > JUMP_WITHIN && stack->top->returns_at == start &&
	       stack->top != stack->base)
		stack->top--;
	for (const struct activation *call = stacks->nowhere.base; call++ != stacks->nowhere.top;)
		push(stack,
		     (struct activation){ call->pc, call->sp + offset, call->sp + offset, 0 });
	stacks->current = stack;
	stacks->arrived_at = start;
}

void stacks_see_pointer(struct checker *checker, uint32_t sp, uint32_t pc)
{
	struct stacks *stacks = &checker->stacks;
	bool was_lost = checker->concerns & CONCERN_LOST_STACK;
	bool has_slid = was_lost && stacks->current != &stacks->nowhere &&
			sp - stacks->sp + LARGEST_FRAME < 2 * LARGEST_FRAME;

	stacks->first_frame = 0;
	if (!was_lost && sp == stacks->sp)
		return;
	if (has_slid) {
		for (struct activation *call = stacks->current->top;
		     call > stacks->current->base + stacks->depth_when_lost; call--)
			call->returns_at = call->sp += sp - stacks->sp;
		unwind_below(stacks->current, sp);
	} else {
		if (stacks->current != &stacks->nowhere)
			go_nowhere(checker);
		arrive(checker, sp);
	}
	stacks->sp = sp;
	checker->concerns &= ~CONCERN_LOST_STACK;
	reach(checker, sp, pc, false);
	heap_refresh(checker);
}

static void move(struct checker *checker, const struct executed *executed)
{
	struct stacks *stacks = &checker->stacks;
	const struct stack *stack = stacks->current;
	int32_t amount = (int32_t)executed->insn->immediate;

	stacks->sp += (uint32_t)amount;
	if (!(checker->concerns & CONCERN_LOST_STACK))
		reach(checker, stacks->sp, executed->pc, !stack->top->vector);
	else if (stack == &stacks->nowhere && stack->top != stack->base)
		stacks->first_frame = amount < 0 ? -(uint32_t)amount : 0;
}

/*
 * The first function on a stack moves r1 before any access has shown where that is. Its frame is
 * new all the same, unless it may have been written through a copy of r1.
 */
static void see_base_of_access(struct checker *checker, uint32_t sp, uint32_t pc)
{
	struct stacks *stacks = &checker->stacks;
	uint32_t frame = stacks->first_frame;

	stacks->sp += frame;
	stacks_see_pointer(checker, sp + frame, pc);
	if (frame) {
		stacks->sp = sp;
		reach(checker, sp, pc, true);
	}
}

/* A value computed from r1, as for alloca, keeps it on the same stack. */
static void see_result(struct checker *checker, const struct insn *insn)
{
	struct stacks *stacks = &checker->stacks;
	uint32_t written = insn_registers_written(insn);
	bool is_derived = written && insn_info(insn)->opclass <= OPCLASS_LOGIC &&
			  registers_read(insn) & stacks->derived_from;

	stacks->derived_from =
		(is_derived ? stacks->derived_from | written : stacks->derived_from & ~written) |
		1U << SP;
	if (is_derived || written & 1U << SP)
		stacks->first_frame = 0;
	if (!(written & 1U << SP))
		return;
	if (!is_derived || stacks->current == &stacks->nowhere) {
		go_nowhere(checker);
		stacks->derived_from = 1U << SP;
		return;
	}
	stacks->depth_when_lost = (uint32_t)(stacks->current->top - stacks->current->base);
	checker->concerns |= CONCERN_LOST_STACK;
}

/* A load into r1 shows nothing: start-up code and handlers follow pointers with it. */
void stacks_see_instruction(struct checker *checker, const struct executed *executed)
{
	const struct insn *insn = executed->insn;

	if (executed->access && insn->a == SP &&
	    !(executed->access & ACCESS_READ && insn->d == SP)) {
		see_base_of_access(checker, executed->address - insn->immediate, executed->pc);
		reach(checker, executed->address, executed->pc, false);
	}
	if (moves_stack_pointer(insn))
		move(checker, executed);
	else
		see_result(checker, insn);
}

void stacks_see_jump(struct checker *checker, struct transfer jump)
{
	struct stacks *stacks = &checker->stacks;
	struct stack *stack = stacks->current;

	if (stacks->first_jump == JUMP_NONE && stack == &stacks->nowhere) {
		stacks->first_jump = jump.kind;
		stacks->sp_at_first_jump = stacks->sp;
	}
	if (jump.kind == JUMP_CALL) {
		push(stack, (struct activation){ jump.pc, stacks->sp, stacks->sp, 0 });
	} else if (jump.kind == JUMP_RETURN && checker->concerns & CONCERN_LOST_STACK) {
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
	struct stacks *stacks = &checker->stacks;

	push(stacks->current, (struct activation){ pc, stacks->sp, UINT32_MAX, vector });
	stacks->interrupted = stacks->current;
	heap_refresh(checker);
}

/* A new task's first context may not fit its stack, and so be found in whatever lies below. */
static void leave_wrong_home(struct checker *checker)
{
	struct stacks *stacks = &checker->stacks;
	struct stack *wrong = stacks->current;
	struct stack *right;

	if (stacks->sp <= wrong->home.end || stacks->arrived_at > wrong->home.end ||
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
	struct stacks *stacks = &checker->stacks;
	struct stack *stack;
	struct activation *exception;
	bool is_new_task;

	stacks->interrupted = NULL;
	leave_wrong_home(checker);
	stack = stacks->current;
	exception = stack->top;
	is_new_task = !stack->has_grown && exception == stack->base;
	while (!exception->vector && exception->sp <= stacks->sp && exception != stack->base)
		exception--;
	if (exception->vector && exception->sp <= stacks->sp)
		stack->top = exception - 1;
	unwind_below(stack, stacks->sp);
	park(stacks);
	stack_clear_below(stack, checker->shadow.bytes, stacks->sp - (is_new_task ? 0 : RED_ZONE));
	heap_refresh(checker);
}

bool stacks_in_vector_code(const struct stacks *stacks)
{
	const struct stack *stack = stacks->current;

	return stack->top->vector || (stacks->interrupted && stack->top == stack->base) ||
	       (stacks->interrupted && stack == &stacks->nowhere);
}

bool stacks_holds_local(const struct stacks *stacks, uint32_t address)
{
	const struct stack *stack = stacks->current;

	return stack != &stacks->nowhere && address >= stacks->sp && address < stack->high;
}
