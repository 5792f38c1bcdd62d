/*
 * Backtraces and task names from the guest's model. The checker lags behind the processor, so the
 * guest's real stack is of no use.
 */
#include <inttypes.h>
#include <stdio.h>

#include "tools/check/memory/report.h"

/* Long recursion is cut short, to show what led to it. */
uint32_t stacks_backtrace(const struct checker *checker, uint32_t pc, uint32_t *pcs, uint32_t room)
{
	const struct model_flow *flow = checker->model.flow;
	uint32_t count = 1;

	pcs[0] = pc;
	for (const struct model_frame *at = flow->top; at != flow->base && count < room; at--)
		if (count < room / 2 || at - flow->base <= room - count || at->pc != pcs[count - 1])
			pcs[count++] = at->pc;
	return count;
}

static uint32_t add_calls(const struct model_flow *flow, uint32_t pcs[SITE_DEPTH], uint32_t count)
{
	for (const struct model_frame *at = flow->top; at != flow->base && count < SITE_DEPTH; at--)
		pcs[count++] = at->pc;
	return count;
}

uint32_t stacks_site(const struct checker *checker, uint32_t pc, uint32_t pcs[SITE_DEPTH])
{
	pcs[0] = pc;
	return add_calls(checker->model.flow, pcs, 1);
}

uint32_t stacks_returned_site(const struct checker *checker, const struct heap_call *call,
			      uint32_t pcs[SITE_DEPTH])
{
	pcs[0] = call->allocator.address;
	pcs[1] = heap_call_site(call, checker->flags);
	return add_calls(checker->model.flow, pcs, 2);
}

struct address_name stacks_task_name(struct checker *checker)
{
	const struct model_handler *handler = flow_handler(checker->model.flow);
	const char *vector = handler ? inspect_vector_name(handler->vector) : NULL;
	const struct model_task *task = model_interrupted_task(&checker->model);
	struct address_name name;

	snprintf(name.text, sizeof(name.text), vector ? "%.180s" : "%s", task->name);
	if (checker->cores.count > 1 && task->kind != TASK_OF_CORE)
		name_append(&name, " on core %" PRIu32, checker->cores.current);
	if (vector)
		name_append(&name, ", in the %s handler", vector);
	return name;
}

struct check_site stacks_check_site(struct checker *checker, uint32_t pc)
{
	struct check_site site = { .task = stacks_task_name(checker) };

	site.backtrace.depth = stacks_backtrace(checker, pc, site.backtrace.pcs, BACKTRACE_DEPTH);
	return site;
}

void stacks_describe_local(const struct checker *checker, struct check_report *report,
			   uint32_t address)
{
	const struct model_flow *flow = checker->model.flow;
	const struct symbol *function;
	uint32_t pc = report->pc;

	if (!stacks_holds_local(checker, address)) {
		report_name_object(report, "a local variable of a function that has returned");
		return;
	}
	for (const struct model_frame *at = flow->top;
	     at != flow->base && at->sp <= address && at->sp >= checker->model.sp; at--)
		pc = at->pc;
	function = image_function_at(checker->image, pc);
	report_name_object(report, "a local variable of %s",
			   function ? function->name : "an unknown function");
}
