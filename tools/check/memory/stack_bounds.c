/* Infers each stack's overflow limit from its container (stacks.h) and its neighbours there. */
#include <inttypes.h>
#include <stdio.h>

#include "tools/check/memory/report.h"

/* A member or element with fewer bytes than this is taken as part of a stack, not a whole one. */
enum { SMALLEST_STACK = 64 };

/* The member at the offset; in a union, the largest one. */
static const struct data_member *member_at(const struct data_type *type, uint64_t offset)
{
	const struct data_member *found = NULL;

	for (size_t i = 0; i < type->member_count; i++) {
		const struct data_member *member = &type->members[i];

		if (offset - member->offset < member->size &&
		    (!found || member->size > found->size))
			found = member;
	}
	return found;
}

/* The container is the variable's innermost array, such as tasks[2].stack. */
static void bound_by_variable(struct checker *checker, struct checked_stack *stack,
			      const struct symbol *symbol, uint32_t address)
{
	const struct data_type *type = image_type_at(checker->image, symbol->address);
	struct range *container = &stack->container;

	*container = range_at(symbol->address, symbol->size);
	snprintf(stack->name.text, sizeof(stack->name.text), "%s", symbol->name);
	while (type) {
		const struct data_member *member = member_at(type, address - container->start);

		type = member ? member->type : type->element;
		if (!type || type->size < SMALLEST_STACK)
			return;
		if (!member)
			name_append(&stack->name, "[%" PRIu64 "]",
				    (address - container->start) / type->size);
		else if (member->name)
			name_append(&stack->name, ".%s", member->name);
		container->start += member ? member->offset
					   : (address - container->start) / type->size * type->size;
		container->end = container->start + type->size;
	}
}

/* A linker's label, such as _bss_end, is no name for the memory that follows it. */
static void bound_by_section(struct checked_stack *stack, const struct linked_section *section,
			     const struct symbol *label)
{
	stack->container = label ? range_at(label->address, label->size)
				 : range_at(section->address, section->size);
	snprintf(stack->name.text, sizeof(stack->name.text), "%s",
		 label && label->name[0] != '_' ? label->name : section->name);
}

void stack_find_container(struct checker *checker, struct checked_stack *stack)
{
	uint32_t address = stack->high - 1;
	const struct region *region = bus_find(checker->shadow.bus, address);
	const struct linked_section *section = shadow_section_at(&checker->shadow, address);
	const struct symbol *symbol = section ? image_symbol_at(checker->image, address) : NULL;
	bool is_direct = region && region->kind == REGION_RAM &&
			 physical_address_of(checker, address) == address;

	stack->in_block = heap_hold_stack(checker, address, &stack->container, &stack->name);
	if (stack->in_block)
		; /* The block is the container. */
	else if (symbol && symbol->kind == SYMBOL_OBJECT)
		bound_by_variable(checker, stack, symbol, address);
	else if (section && section->writable)
		bound_by_section(stack, section, symbol);
	else if (is_direct && !section)
		stack->container = shadow_free_memory_at(&checker->shadow, address);
	else
		stack->container = (struct range){ 0, stack->high + 1ULL };
	stack->limit = (uint32_t)stack->container.start;
	stack->has_frames = is_direct && stack->limit >= region->base && stack->limit;
	if (!stack->in_block && stack->limit)
		stack->limit = heap_end_below(&checker->heap, stack->limit, address);
}

/* A stack ends at the top of the one below, unless that is a boot stack that was never resumed. */
static void limit_by(const struct stack_checker *stacks, struct checked_stack *upper,
		     const struct checked_stack *lower)
{
	if (upper->limit && upper->container.start == lower->container.start && lower->has_grown &&
	    !lower->is_retired && (lower != stacks->boot || lower->was_resumed) &&
	    lower->high <= upper->low && lower->high > upper->limit)
		upper->limit = lower->high;
}

void stack_limit_neighbours(struct stack_checker *stacks, struct checked_stack *stack)
{
	for (struct checked_stack *other = stacks->all; other; other = other->next) {
		if (other == stack)
			continue;
		limit_by(stacks, other, stack);
		limit_by(stacks, stack, other);
	}
}

void stacks_see_allocation(struct stack_checker *stacks, struct range block)
{
	for (struct checked_stack *stack = stacks->all; stack; stack = stack->next)
		if (stack->limit && block.end > stack->limit && block.end <= stack->low)
			stack->limit = (uint32_t)block.end;
}

void stacks_see_release(struct stack_checker *stacks, struct range block)
{
	for (struct checked_stack *stack = stacks->all; stack; stack = stack->next) {
		if (!stack->in_block || !range_contains(block, stack->container.start))
			continue;
		stack->is_retired = true;
		stack->has_frames = false;
	}
}

static struct address_name name_victim(struct checker *checker, const struct checked_stack *stack)
{
	struct address_name name = inspect_name(checker->machine, SPACE_DATA, stack->limit - 4);
	struct check_report heap = { 0 };

	for (const struct checked_stack *other = checker->stacks.all; other; other = other->next)
		if (other != stack && other->has_grown && other->high == stack->limit &&
		    other->container.start == stack->container.start)
			return (struct address_name){ "another stack" };
	if (!stack->in_block && heap_describe(checker, &heap, stack->limit - 1))
		return heap.object;
	return name;
}

void stack_report_overflow(struct checker *checker, struct checked_stack *stack, uint32_t reached,
			   uint32_t pc)
{
	uint64_t top = stack->container.end - stack->high <= SWITCH_FRAME ? stack->container.end
									  : stack->high;
	struct check_report report;

	if (!report_begin(checker, &report, FINDING_STACK_OVERFLOW, pc, reached))
		return;
	if (stack->in_block)
		heap_describe(checker, &report, stack->limit);
	else
		report_name_object(&report, "%s", stack->name.text[0] ? stack->name.text : "stack");
	report_send(checker, &report,
		    "the stack%s%s overflows by %" PRIu32 " bytes, into %s: it has %" PRIu64
		    " bytes from 0x%08" PRIx32,
		    stack->name.text[0] ? " in " : "", stack->name.text, stack->limit - reached,
		    name_victim(checker, stack).text, top - stack->limit, stack->limit);
}
