/*
 * Backtraces and task names from the shadow call stacks (stacks.h). The checker lags behind the
 * processor, so the guest's real stack is of no use.
 */
#include <stdio.h>

#include "tools/check/memory/report.h"

static const struct shadow_frame *innermost_exception(const struct checked_stack *stack)
{
	const struct shadow_frame *at = stack->top;

	while (at != stack->base && !at->vector)
		at--;
	return at->vector ? at : NULL;
}

/* The interrupted task's stack if a handler has switched to its own stack; otherwise NULL. */
static const struct checked_stack *interrupted_stack(const struct stack_checker *stacks)
{
	return stacks->interrupted != stacks->current ? stacks->interrupted : NULL;
}

/* Appends the stack's call sites to `pcs`. Long recursion is cut short to show what led to it. */
static uint32_t add_calls(const struct checked_stack *stack, uint32_t *pcs, uint32_t count,
			  uint32_t room)
{
	for (const struct shadow_frame *at = stack->top; at != stack->base && count < room; at--)
		if (room < BACKTRACE_DEPTH || count < room / 2 ||
		    at - stack->base <= room - count || at->pc != pcs[count - 1])
			pcs[count++] = at->pc;
	return count;
}

uint32_t stacks_backtrace(const struct stack_checker *stacks, uint32_t pc, uint32_t *pcs,
			  uint32_t room)
{
	uint32_t count = add_calls(stacks->current, pcs, 1, room);

	pcs[0] = pc;
	return interrupted_stack(stacks) ? add_calls(interrupted_stack(stacks), pcs, count, room)
					 : count;
}

static const char *function_name(const struct checker *checker, uint32_t pc)
{
	const struct symbol *function = image_function_at(checker->image, pc);

	return function ? function->name : "an unknown function";
}

static bool is_indirect_call(const struct checker *checker, uint32_t pc)
{
	return inspect_insn(checker->machine, pc).opcode == OP_jalr;
}

/* An address in the task's entry function: the first on the stack, or its indirect callee. */
static uint32_t entry_of(const struct checker *checker, const struct checked_stack *stack)
{
	const struct shadow_frame *first = stack->base + 1;

	if (stack->top < first)
		return stack->entry;
	return stack->top > first && is_indirect_call(checker, first->pc) ? first[1].pc : first->pc;
}

/* A task is named after the array that is its stack, or else after its first function. */
static struct address_name task_on(const struct checker *checker, const struct checked_stack *stack)
{
	struct address_name name = { "main" };

	if (stack == checker->stacks.boot || !checker->stacks.boot)
		return name;
	if (stack == &checker->stacks.placeholder)
		return (struct address_name){ "" };
	if (stack->name.text[0] && !stack->in_block && stack->limit <= stack->container.start &&
	    stack->container.end - stack->high <= SWITCH_FRAME)
		return stack->name;
	snprintf(name.text, sizeof(name.text), "%s",
		 function_name(checker, entry_of(checker, stack)));
	return name;
}

struct address_name stacks_task_name(const struct checker *checker)
{
	const struct stack_checker *stacks = &checker->stacks;
	const struct checked_stack *stack =
		interrupted_stack(stacks) ? interrupted_stack(stacks) : stacks->current;
	const struct shadow_frame *exception = innermost_exception(stack);
	const char *vector = exception ? inspect_vector_name(exception->vector) : NULL;
	struct address_name task = task_on(checker, stack);
	struct address_name both;

	if (!vector)
		return task;
	snprintf(both.text, sizeof(both.text), "%.180s, in the %s handler", task.text, vector);
	return both;
}

void stacks_describe_local(const struct checker *checker, struct check_report *report,
			   uint32_t address)
{
	const struct checked_stack *stack = checker->stacks.current;
	uint32_t pc = report->pc;

	if (!stacks_holds_local(&checker->stacks, address)) {
		report_name_object(report, "a local variable of a function that has returned");
		return;
	}
	for (const struct shadow_frame *at = stack->top; at != stack->base && at->sp <= address;
	     at--)
		pc = at->pc;
	report_name_object(report, "a local variable of %s", function_name(checker, pc));
}
