/* Makes the model's stacks objects (objects.h). */
#include "tools/analysis/guest/internal.h"

uint32_t guest_stack_object(struct guest *guest, const struct model_stack *stack)
{
	uint32_t *object = must_at(&guest->stack_objects, stack->number);
	struct range extent = model_stack_extent(stack);

	if (!*object)
		*object = guest_add_object(guest, model_stack_name(&guest->model, stack),
					   (struct guest_object){ 0 });
	*guest_mutable_object(guest, *object) = (struct guest_object){
		.kind = OBJECT_STACK,
		.first = (uint32_t)extent.start,
		.size = range_size(extent),
		.symbol = stack->symbol,
	};
	return *object;
}

void guest_finish_stack_objects(struct guest *guest)
{
	for (size_t i = 0; i < guest->model.stacks.count; i++) {
		const struct model_stack *stack = guest->model.stacks.items[i];
		const char *name = model_stack_name(&guest->model, stack);
		uint32_t object;

		if (!stack->is_used)
			continue;
		object = guest_stack_object(guest, stack);
		guest_rename(guest, ENTITY_OBJECT, object, name);
		guest_rename(guest, ENTITY_FIELD, *must_at(&guest->fields.of_objects, object),
			     name);
	}
}
