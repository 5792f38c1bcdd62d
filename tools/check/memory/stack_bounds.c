/* Finds where a stack ends: at the start of its room (stacks.h), or at what else lies there. */
#include <inttypes.h>
#include <stdio.h>

#include "tools/check/memory/report.h"
#include "tools/guest/containers.h"

/* In bytes: what a task switch may leave between a stack's top and the end of its room. */
enum { SWITCH_FRAME = 288 };

static void set_room(struct checked_stack *checked, struct range room, const char *name)
{
	checked->room = room;
	snprintf(checked->name.text, sizeof(checked->name.text), "%s", name ? name : "");
}

void stack_find_room(struct checker *checker, const struct model_stack *stack)
{
	struct checked_stack *checked = stack->user;
	uint32_t address = stack->high - 1;
	const struct region *region = bus_find(checker->shadow.bus, address);
	const struct linked_section *section = shadow_section_at(&checker->shadow, address);
	bool is_direct = region && region->kind == REGION_RAM &&
			 physical_address_of(checker, address) == address;
	struct stack_variable variable;

	checked->top = address;
	checked->has_frames = false;
	set_room(checked, (struct range){ 0 }, NULL);
	if (stack->space)
		return;
	variable = stack_variable_at(checker->image, address);
	checked->in_block = heap_find_block(&checker->heap.tracker, address, &checked->room);
	if (checked->in_block) {
		struct check_report block = { 0 };

		heap_describe(checker, &block, physical_address_of(checker, address));
		checked->name = block.object;
	} else if (variable.name[0]) {
		set_room(checked, variable.range, variable.name);
	} else if (section && section->writable) {
		set_room(checked,
			 variable.symbol ? variable.range
					 : range_at(section->address, section->size),
			 section->name);
	} else if (is_direct && !section) {
		set_room(checked, shadow_free_memory_at(&checker->shadow, address), NULL);
	}
	checked->has_frames = !checked->has_overflowed && is_direct && checked->room.start &&
			      checked->room.start >= region->base;
}

/* The lowest address that the kernel gives the stack, or 0. */
static uint32_t kernel_limit(const struct model_stack *stack)
{
	const struct model_thread *thread = stack->task ? stack->task->thread : NULL;

	return thread && thread->stack == stack && thread->bounds.start < stack->high
		       ? (uint32_t)thread->bounds.start
		       : 0;
}

/* The boot stack may be given to other uses once tasks run, unless it is resumed. */
static bool is_in_use(const struct model_stack *stack)
{
	const struct checked_stack *checked = stack->user;

	return checked && stack->is_used && !stack->is_retired && !stack->is_nested &&
	       stack->low < stack->high &&
	       (!stack->flow || !stack->flow->is_first || checked->was_resumed ||
		!checked->was_left);
}

/* The top of another stack in the same room, between the two addresses; or 0. */
static uint32_t top_between(const struct checker *checker, const struct model_stack *stack,
			    uint32_t low, uint32_t high)
{
	const struct checked_stack *checked = stack->user;
	uint32_t top = 0;

	for (size_t i = 0; stack->overlaps && i < checker->model.stacks.count; i++) {
		const struct model_stack *other = checker->model.stacks.items[i];

		if (other != stack && other->high > low && other->high <= high &&
		    other->high > top && is_in_use(other) &&
		    ((const struct checked_stack *)other->user)->room.start == checked->room.start)
			top = other->high;
	}
	return top;
}

/* The end of the highest heap block between the two addresses, or 0. */
static uint32_t block_end_between(const struct checker *checker, uint32_t low, uint32_t high)
{
	const struct heap *heap = &checker->heap.tracker;
	uint32_t end = 0, handle;

	while (low < high && (handle = heap_map_overlap(&heap->kernel.layers[0], low, high - 1))) {
		struct range block = heap_block_range(heap_block(heap, handle));

		if (block.end > high)
			break;
		end = (uint32_t)block.end;
		low = (uint32_t)max_u64(block.end, block.start + 1);
	}
	return end;
}

static void report_overflow(struct checker *checker, const struct model_stack *stack,
			    uint32_t limit, bool into_stack, uint32_t pc)
{
	const struct checked_stack *checked = stack->user;
	uint64_t top = checked->room.end - stack->high <= SWITCH_FRAME ? checked->room.end
								       : model_stack_top(stack);
	struct check_report report, victim = { .object = { "another stack" } };

	if (!report_begin(checker, &report, FINDING_STACK_OVERFLOW, pc, stack->low))
		return;
	if (!into_stack && (checked->in_block || !heap_describe(checker, &victim, limit - 1)))
		victim.object = report_name_of(checker, limit - 4);
	if (!checked->in_block ||
	    !heap_describe(checker, &report, physical_address_of(checker, checked->top)))
		report_name_object(&report, "%s",
				   checked->name.text[0] ? checked->name.text : "stack");
	report_send(checker, &report,
		    "the stack%s%s overflows by %" PRIu32 " bytes, into %s: it has %" PRIu64
		    " bytes from 0x%08" PRIx32,
		    checked->name.text[0] ? " in " : "", checked->name.text, limit - stack->low,
		    victim.object.text, top - limit, limit);
}

void stack_check_limit(struct checker *checker, const struct model_stack *stack, uint32_t old_low,
		       uint32_t pc)
{
	struct checked_stack *checked = stack->user;
	uint32_t limit = kernel_limit(stack), other_top = 0;

	if (checked->has_overflowed)
		return;

	if (!limit && checked->room.start) {
		other_top = top_between(checker, stack, stack->low, old_low);
		limit = (uint32_t)max_u64(checked->room.start, other_top);
		if (!checked->in_block)
			limit = (uint32_t)max_u64(
				limit,
				block_end_between(checker, (uint32_t)max_u64(stack->low, limit),
						  old_low));
	}
	if (stack->low >= limit)
		return;
	report_overflow(checker, stack, limit, limit == other_top, pc);
	checked->has_overflowed = true;
	checked->has_frames = false;
}
