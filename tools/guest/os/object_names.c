/*
 * Names what a task waits for: as the kernel does, by the variable that it is, or by the variable
 * that points to it.
 */
#include "support/image/debug_info.h"
#include "tools/guest/os/described.h"

/* A wait is for an object's queue of waiters, which may lie this far into a void *'s target. */
static uint32_t reach_of_untyped_handle(const struct kernel_layout *layout)
{
	return layout->lock_queue.offsets[0] + 1;
}

static bool name_as_kernel(const struct described_os *kernel, uint32_t object,
			   char name[OS_NAME_BYTES])
{
	const struct kernel_layout *layout = &kernel->layout;
	const struct os_reading reading = { .guest = kernel->guest };

	os_path_text(&reading, &layout->object_name, object, 0, name);
	for (uint32_t i = 0; i < layout->registry_object.count && !name[0]; i++)
		if (object - os_path_value(&reading, &layout->registry_object, 0, i) <
		    reach_of_untyped_handle(layout))
			os_path_text(&reading, &layout->registry_name, 0, i, name);
	return name[0] && strcmp(name, "?") != 0;
}

/* A pointer to a structure or to void. The kernel's own pointers to tasks are no handles. */
static bool may_be_handle(const void *self, const struct data_type *type)
{
	const struct described_os *kernel = self;
	const struct data_type *target;

	if (type->kind != TYPE_POINTER)
		return false;
	target = image_pointer_target(kernel->image, type);
	return !target || (target->kind == TYPE_STRUCT &&
			   !is_same_structure(target, kernel->layout.task_type));
}

static void find_handles(struct described_os *kernel)
{
	struct typed_parts *handles = &kernel->handles;

	kernel->has_handles = true;
	find_static_parts(handles, &(struct type_filter){ may_be_handle, kernel }, kernel->image);
	for (struct typed_part *at = handles->items; at < vector_end(handles); at++)
		at->type = image_pointer_target(kernel->image, at->type);
}

/* Of several handles, prefers a variable of its own to a member or an element. */
static uint32_t name_by_handle(struct described_os *kernel, uint32_t object,
			       char name[OS_NAME_BYTES])
{
	uint32_t best = 0, best_rank = UINT32_MAX;

	if (!kernel->has_handles)
		find_handles(kernel);
	for (const struct typed_part *at = kernel->handles.items; at < vector_end(&kernel->handles);
	     at++) {
		uint32_t reach = at->type && at->type->size
					 ? at->type->size
					 : reach_of_untyped_handle(&kernel->layout);
		char candidate[OS_NAME_BYTES];
		uint32_t value, rank;

		if (!os_read_word(kernel->guest, at->address, &value) || !value ||
		    object - value >= reach ||
		    !name_static_part(kernel->image, at->address, NULL, candidate))
			continue;
		rank = strpbrk(candidate, ".[") != NULL;
		if (rank < best_rank) {
			best = at->address;
			best_rank = rank;
			memcpy(name, candidate, OS_NAME_BYTES);
		}
	}
	return best;
}

static bool name_by_place(const struct described_os *kernel, uint32_t object,
			  char name[OS_NAME_BYTES])
{
	const struct data_type *lock_type = kernel->layout.lock_type;

	return (lock_type && name_static_part(kernel->image, object, lock_type, name)) ||
	       (!is_untyped_memory(kernel->image, object) &&
		name_static_part(kernel->image, object, NULL, name));
}

bool find_object_name(struct described_os *kernel, uint32_t object, char name[OS_NAME_BYTES],
		      uint32_t *variable)
{
	char handle[OS_NAME_BYTES];
	bool has_place;

	*variable = 0;
	if (name_as_kernel(kernel, object, name))
		return true;
	has_place = name_by_place(kernel, object, name);
	if (has_place && !strpbrk(name, ".["))
		return true;
	*variable = name_by_handle(kernel, object, handle);
	if (*variable && !(has_place && strpbrk(handle, ".[")))
		memcpy(name, handle, OS_NAME_BYTES);
	else if (!has_place)
		name[0] = '\0';
	return name[0] != '\0';
}
