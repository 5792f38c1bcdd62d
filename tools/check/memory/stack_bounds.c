/* Where a stack must end, from what lies at and below its top. */
#include <inttypes.h>
#include <stdio.h>

#include "tools/check/memory/report.h"

/* A smaller member or element is taken for part of a stack that is declared in some other way. */
enum { SMALLEST_STACK = 64 };

static void append(struct address_name *name, const char *member, uint64_t index)
{
	size_t used = strlen(name->text);

	if (member)
		snprintf(name->text + used, sizeof(name->text) - used, ".%s", member);
	else
		snprintf(name->text + used, sizeof(name->text) - used, "[%" PRIu64 "]", index);
}

/* Of a union's members, the largest. */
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

/* The innermost array of the variable, such as tasks[2].stack. */
static void settle_in_variable(struct checker *checker, struct stack *stack,
			       const struct symbol *symbol, uint32_t address)
{
	const struct data_type *type = image_type_at(checker->image, symbol->address);
	struct range *home = &stack->home;

	*home = (struct range){ symbol->address, (uint64_t)symbol->address + symbol->size };
	snprintf(stack->name.text, sizeof(stack->name.text), "%s", symbol->name);
	while (type) {
		const struct data_member *member = member_at(type, address - home->start);

		type = member ? member->type : type->element;
		if (!type || type->size < SMALLEST_STACK)
			return;
		if (!member)
			append(&stack->name, NULL, (address - home->start) / type->size);
		else if (member->name)
			append(&stack->name, member->name, 0);
		home->start +=
			member ? member->offset : (address - home->start) / type->size * type->size;
		home->end = home->start + type->size;
	}
}

/* It may grow down to the nearest section or heap block. */
static void settle_in_free_memory(struct checker *checker, struct stack *stack,
				  const struct region *region, uint32_t address)
{
	size_t count;
	const struct linked_section *sections = linkage_sections(&checker->shadow.linkage, &count);

	stack->home = (struct range){ region->base, region->base + region->size };
	for (size_t i = 0; i < count; i++) {
		uint64_t end = (uint64_t)sections[i].address + sections[i].size;

		if (end <= address)
			stack->home.start = max_u64(stack->home.start, end);
		else
			stack->home.end = min_u64(stack->home.end, sections[i].address);
	}
}

/* A label is no name for what follows it unless that is all of it, as _bss_end is not. */
static void settle_in_section(struct stack *stack, const struct linked_section *section,
			      const struct symbol *label)
{
	stack->home = (struct range){ label ? label->address : section->address,
				      (uint64_t)section->address + section->size };
	if (label)
		stack->home.end = (uint64_t)label->address + label->size;
	snprintf(stack->name.text, sizeof(stack->name.text), "%s",
		 label && label->name[0] != '_' ? label->name : section->name);
}

void stack_find_home(struct checker *checker, struct stack *stack)
{
	uint32_t address = stack->high - 1;
	const struct region *region = bus_find(checker->shadow.bus, address);
	const struct linked_section *section = shadow_section_at(&checker->shadow, address);
	const struct symbol *symbol = section ? image_symbol_at(checker->image, address) : NULL;
	bool is_direct = region && region->kind == REGION_RAM &&
			 physical_address_of(checker, address) == address;

	stack->in_block = heap_hold_stack(checker, address, &stack->home, &stack->name);
	if (stack->in_block)
		; /* That has filled in both. */
	else if (symbol && symbol->kind == SYMBOL_OBJECT)
		settle_in_variable(checker, stack, symbol, address);
	else if (section && section->writable)
		settle_in_section(stack, section, symbol);
	else if (is_direct && !section)
		settle_in_free_memory(checker, stack, region, address);
	else
		stack->home = (struct range){ 0, stack->high + 1ULL };
	stack->limit = (uint32_t)stack->home.start;
	stack->has_frames = is_direct && stack->limit >= region->base && stack->limit;
	if (!stack->in_block && stack->limit)
		stack->limit = heap_end_below(&checker->heap, stack->limit, address);
}

/* Start-up code often leaves its first stack for good. */
static void limit_by(const struct stacks *stacks, struct stack *upper, const struct stack *lower)
{
	if (upper->limit && upper->home.start == lower->home.start && lower->has_grown &&
	    !lower->is_retired && (lower != stacks->boot || lower->was_resumed) &&
	    lower->high <= upper->low && lower->high > upper->limit)
		upper->limit = lower->high;
}

void stack_meet_neighbours(struct stacks *stacks, struct stack *stack)
{
	for (struct stack *other = stacks->all; other; other = other->next) {
		if (other == stack)
			continue;
		limit_by(stacks, other, stack);
		limit_by(stacks, stack, other);
	}
}

void stacks_see_allocation(struct stacks *stacks, struct range block)
{
	for (struct stack *stack = stacks->all; stack; stack = stack->next)
		if (stack->limit && block.end > stack->limit && block.end <= stack->low)
			stack->limit = (uint32_t)block.end;
}

void stacks_see_release(struct stacks *stacks, struct range block)
{
	for (struct stack *stack = stacks->all; stack; stack = stack->next) {
		if (!stack->in_block || !range_has(block, stack->home.start))
			continue;
		stack->is_retired = true;
		stack->has_frames = false;
	}
}

static struct address_name name_victim(struct checker *checker, const struct stack *stack)
{
	struct address_name name = inspect_name(checker->machine, SPACE_DATA, stack->limit - 4);
	struct report heap = { 0 };

	for (const struct stack *other = checker->stacks.all; other; other = other->next)
		if (other != stack && other->has_grown && other->high == stack->limit &&
		    other->home.start == stack->home.start) {
			return (struct address_name){ "another stack" };
		}
	if (!stack->in_block && heap_describe(checker, &heap, stack->limit - 1))
		return heap.object;
	return name;
}

void stack_report_overflow(struct checker *checker, struct stack *stack, uint32_t reached,
			   uint32_t pc)
{
	uint64_t top =
		stack->home.end - stack->high <= SWITCH_FRAME ? stack->home.end : stack->high;
	struct report report;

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
