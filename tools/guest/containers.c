/* Finds what a stack lies in: the kernel's bounds, a heap block, or a variable or part of one. */
#include "tools/guest/containers.h"

#include <inttypes.h>
#include <stdio.h>

#include "tools/guest/internal.h"

/* A member or element with fewer bytes than this is a part of a stack, not a whole one. */
enum { SMALLEST_STACK = 64 };

enum { HEADROOM = 512 }; /* unused bytes that a stack may have at the top of its container */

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

static bool has_parts(const struct data_type *type)
{
	return type && (type->member_count ||
			(type->element && (type->element->element || type->element->member_count)));
}

/* Narrows a variable to its innermost array. */
static void descend(struct stack_variable *variable, const struct data_type *type, uint32_t address)
{
	while (has_parts(type)) {
		uint64_t offset = address - variable->range.start;
		const struct data_member *member = member_at(type, offset);
		size_t length = strlen(variable->name), room = sizeof(variable->name) - length;

		if (type->element && type->element->size >= SMALLEST_STACK) {
			type = type->element;
			snprintf(variable->name + length, room, "[%" PRIu64 "]",
				 offset / type->size);
			variable->range = range_at(address - offset % type->size, type->size);
		} else if (member && member->size >= SMALLEST_STACK) {
			type = member->type;
			variable->is_member = true;
			if (member->name)
				snprintf(variable->name + length, room, ".%s", member->name);
			variable->range =
				range_at(variable->range.start + member->offset, member->size);
		} else {
			break;
		}
	}
}

struct stack_variable stack_variable_at(struct image *image, uint32_t address)
{
	const struct symbol *symbol = image ? image_symbol_at(image, address) : NULL;
	struct stack_variable variable = { 0 };

	if (!symbol || symbol->kind == SYMBOL_FUNCTION)
		return variable;
	variable.symbol = symbol;
	variable.range = range_at(symbol->address, symbol->size);
	/* A linker script's symbols, such as _bss_end, do not name the data that follows them. */
	if (symbol->kind == SYMBOL_OBJECT || symbol->name[0] != '_')
		snprintf(variable.name, sizeof(variable.name), "%s", symbol->name);
	if (symbol->kind == SYMBOL_OBJECT)
		descend(&variable, image_type_at(image, symbol->address), address);
	return variable;
}

bool stack_tops(uint64_t top, struct range container)
{
	return container.end - top <= HEADROOM;
}

/* Leaves `range` empty if the stack's top is in no block or variable. */
static const char *locate(struct guest_model *model, struct model_stack *stack, struct range *range)
{
	const struct model_hooks *hooks = &model->hooks;
	struct stack_variable variable;

	if (hooks->find_block && hooks->find_block(hooks->self, stack->high - 1, range))
		return NULL;
	variable = stack_variable_at(model->image, stack->high - 1);
	stack->symbol = variable.symbol;
	*range = variable.range;
	return variable.name[0] ? model_text(model, "%s", variable.name) : NULL;
}

static void set_container(struct guest_model *model, struct model_stack *stack, struct range range,
			  const char *name)
{
	bool renames = name != stack->container_name;

	stack->container = range;
	stack->container_name = name;
	if (renames && stack->flow)
		task_name_after(model, stack, !stack->flow->search_left);
}

/* Takes the container from any other stack in it. Returns whether there is none. */
static bool claim(struct guest_model *model, const struct model_stack *stack, struct range range)
{
	size_t first = stacks_index(model, 0, range.start + 1);
	size_t end = stacks_index(model, 0, range.end + 1);
	bool is_alone = true;

	/* Only the highest can have the container, so an array of many stacks is not searched. */
	for (uint32_t others = 0; end-- > first && others < 2;) {
		struct model_stack *other = model->by_address.items[end];

		if (other == stack || !other->is_used || other->is_nested)
			continue;
		others++;
		is_alone = false;
		if (other->container.end && other->container.start < stack->high &&
		    !(other->task && other->task->thread && other->task->thread->bounds.start))
			set_container(model, other, (struct range){ 0 }, NULL);
	}
	return is_alone;
}

/* The bounds that the kernel gives for the stack; either end may be 0 for unknown. */
static struct range kernel_bounds(const struct model_stack *stack)
{
	const struct model_thread *thread = stack->task ? stack->task->thread : NULL;

	return thread && thread->stack == stack ? thread->bounds : (struct range){ 0 };
}

/* Only the kernel bounds a process's stack, and only the one that it gave to the thread. */
static void bound_user_stack(struct guest_model *model, struct model_stack *stack)
{
	const struct model_thread *thread = stack->task ? stack->task->thread : NULL;
	struct range bounds;

	if (!thread || thread->user_stack != stack || thread->task->process != stack->space)
		return;
	bounds = thread->user_bounds;
	if (!bounds.start || stack->low < bounds.start || (bounds.end && stack->high > bounds.end))
		return;
	stack->has_kernel_top = bounds.end != 0;
	set_container(model, stack,
		      (struct range){ bounds.start, max_u64(bounds.end, stack->high) }, NULL);
}

void containers_find(struct guest_model *model, struct model_stack *stack)
{
	struct range bounds = kernel_bounds(stack), range;
	const char *name;

	model->layout_changes++;
	if (stack->space && !stack->is_nested)
		bound_user_stack(model, stack);
	if (stack->space || stack->is_nested)
		return;
	name = locate(model, stack, &range);
	stack->has_kernel_top = bounds.start && bounds.end >= stack->high;
	if (bounds.start) {
		bool fills = range.start + HEADROOM >= bounds.start && range.end >= stack->high &&
			     stack_tops(stack->high, range);

		if (!stack->has_kernel_top)
			bounds.end = fills ? range.end : stack->high;
		set_container(model, stack, bounds, fills ? name : NULL);
	} else if (range.end && claim(model, stack, range) && stack_tops(stack->high, range)) {
		set_container(model, stack, range, name);
	} else {
		set_container(model, stack, (struct range){ 0 }, NULL);
	}
}
