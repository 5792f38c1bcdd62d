/* The reader of every kernel that has a description, be it built in or configured. */
#include "tools/guest/os/described.h"

#include "support/image/debug_info.h"

static bool is_control_block(const struct described_os *kernel, uint32_t address)
{
	return address && address % 4 == 0 &&
	       kernel->guest->locate(kernel->guest->self, address, 4);
}

uint32_t pointed_task(const struct described_os *kernel)
{
	const struct os_reading reading = { .guest = kernel->guest };
	uint32_t task = os_path_value(&reading, &kernel->layout.current_task, 0, 0);

	return is_control_block(kernel, task) ? task : 0;
}

bool points_to_task(const struct described_os *kernel, const struct data_type *type)
{
	return type->kind == TYPE_POINTER &&
	       is_same_structure(image_pointer_target(kernel->image, type),
				 kernel->layout.task_type);
}

static uint32_t current_task(struct os *os)
{
	const struct described_os *kernel = (const struct described_os *)os;
	const struct os_reading reading = { .guest = kernel->guest };
	const struct os_condition *started = &kernel->layout.started;

	return !started->count || os_condition_holds(&reading, started, 0) ? pointed_task(kernel)
									   : 0;
}

/* A task that has no name takes that of its control block. uC/OS-II writes "?" for no name. */
void read_task_name(const struct described_os *kernel, uint32_t task, char name[OS_NAME_BYTES])
{
	const struct os_reading reading = { .guest = kernel->guest };

	os_path_text(&reading, &kernel->layout.task_name, task, 0, name);
	if ((!name[0] || strcmp(name, "?") == 0) &&
	    !name_static_part(kernel->image, task, kernel->layout.task_type, name))
		name[0] = '\0';
}

static enum os_state read_state(const struct os_reading *reading,
				const struct kernel_layout *layout, uint32_t task)
{
	if (os_condition_holds(reading, &layout->task_ended, task))
		return OS_ENDED;
	if (!layout->has_states)
		return OS_STATE_UNKNOWN;
	if (os_condition_holds(reading, &layout->task_ready, task))
		return OS_READY;
	if (os_condition_holds(reading, &layout->task_blocked, task))
		return OS_BLOCKED;
	return os_condition_holds(reading, &layout->task_suspended, task) ? OS_SUSPENDED
									  : layout->usual_state;
}

/* Without a lock_test, whatever is waited for is a lock, unless DWARF gives it another type. */
static bool is_lock(const struct described_os *kernel, const struct os_reading *reading,
		    uint32_t address)
{
	const struct kernel_layout *layout = &kernel->layout;
	char name[OS_NAME_BYTES];

	if (layout->lock_test.count)
		return os_condition_holds(reading, &layout->lock_test, address);
	return !layout->lock_queue.type ||
	       is_untyped_memory(kernel->image, address + layout->lock_queue.offsets[0]) ||
	       name_static_part(kernel->image, address, layout->lock_type, name);
}

struct os_wait read_wait(const struct described_os *kernel, uint32_t task,
			 struct watched_words *watched)
{
	const struct kernel_layout *layout = &kernel->layout;
	const struct os_reading reading = { kernel->guest, watched };
	struct os_wait wait = { .state = read_state(&reading, layout, task) };
	uint32_t lock;

	if (wait.state != OS_BLOCKED)
		return wait;
	wait.object = os_path_value(&reading, &layout->task_waits_for, task, 0);
	if (layout->wait_is_endless.count)
		wait.is_endless = os_condition_holds(&reading, &layout->wait_is_endless, task);
	else
		wait.is_endless = wait.object && !has_timer(kernel, task);
	lock = wait.object - layout->lock_queue.offsets[0];
	if (wait.object && layout->lock_holder.type &&
	    is_lock(kernel, &(struct os_reading){ .guest = kernel->guest }, lock)) {
		wait.object = lock;
		wait.holder = os_path_value(&reading, &layout->lock_holder, lock, 0);
	}
	return wait;
}

static void read_stack_bounds(const struct os_reading *reading, const struct kernel_layout *layout,
			      struct os_task *task)
{
	const struct data_type *start_type = layout->task_stack_start.path.type;
	uint32_t size = os_term_value(reading, &layout->task_stack_size, task->control_block);

	task->stack_start = os_term_value(reading, &layout->task_stack_start, task->control_block);
	task->stack_end = os_term_value(reading, &layout->task_stack_end, task->control_block);
	if (!size && start_type && start_type->element)
		size = start_type->size;
	if (size && task->stack_start && !task->stack_end)
		task->stack_end = task->stack_start + size;
	else if (size && task->stack_end && !task->stack_start)
		task->stack_start = task->stack_end - size;
	if (task->stack_end && task->stack_end <= task->stack_start)
		task->stack_start = task->stack_end = 0;
}

static bool read_task(struct os *os, uint32_t control_block, struct os_task *task)
{
	const struct described_os *kernel = (const struct described_os *)os;
	const struct kernel_layout *layout = &kernel->layout;
	const struct os_reading reading = { .guest = kernel->guest };

	*task = (struct os_task){ .control_block = control_block };
	if (!is_control_block(kernel, control_block))
		return false;
	read_task_name(kernel, control_block, task->name);
	read_stack_bounds(&reading, layout, task);
	task->has_priority = layout->task_priority.type != NULL;
	task->priority = (int32_t)os_path_value(&reading, &layout->task_priority, control_block, 0);
	task->wait = read_wait(kernel, control_block, NULL);
	return true;
}

/* Also accepts an array that is too long to be a set of registers, so that it is not searched. */
static bool is_word_or_long_array(const void *self, const struct data_type *type)
{
	(void)self;
	return type->element ? type->size > 2 * sizeof(uint32_t) * GPR_COUNT
			     : type->size == sizeof(uint32_t) && !type->member_count;
}

/* Without task_stack_pointer, any word of the control block may hold the saved r1. */
static bool read_context(struct os *os, uint32_t control_block, struct os_context *context)
{
	const struct described_os *kernel = (const struct described_os *)os;
	const struct kernel_layout *layout = &kernel->layout;
	const struct os_reading reading = { .guest = kernel->guest };
	struct typed_parts words = { 0 };

	*context = (struct os_context){ 0 };
	if (layout->task_stack_pointer.type) {
		context->slots[context->slot_count++] =
			os_path_address(&reading, &layout->task_stack_pointer, control_block, 0);
		return true;
	}
	find_parts(&words, &(struct type_filter){ .accepts = is_word_or_long_array },
		   (struct typed_part){ control_block, layout->task_type });
	for (const struct typed_part *at = words.items; at < vector_end(&words); at++)
		if (!at->type->element && !points_to_task(kernel, at->type) &&
		    context->slot_count < OS_MAX_SLOTS)
			context->slots[context->slot_count++] = at->address;
	vector_free(&words);
	return true;
}

static bool name_object(struct os *os, uint32_t object, char name[OS_NAME_BYTES])
{
	uint32_t variable;

	return find_object_name((struct described_os *)os, object, name, &variable);
}

static void close_reader(struct os *os)
{
	struct described_os *kernel = (struct described_os *)os;

	probes_free(&kernel->probes);
	vector_free(&kernel->task_parts);
	vector_free(&kernel->handles);
	kernel_layout_free(&kernel->layout);
	free(kernel);
}

extern const struct os_type described_os_type;

static bool open_reader(const struct os_setup *setup, struct os **os, struct error *err)
{
	struct kernel_layout layout;
	const bool is_valid = kernel_layout_create(&layout, setup->image, setup->config, err);
	const bool is_found = is_valid && layout.task_type;
	struct described_os *kernel = is_found ? calloc_or_fail(sizeof(*kernel), err) : NULL;

	if (!kernel) {
		kernel_layout_free(&layout);
		return is_valid && !is_found;
	}
	kernel->layout = layout;
	kernel->os =
		(struct os){ .type = &described_os_type,
			     .name = kernel->layout.name,
			     .knows_holders = layout.has_states && layout.task_waits_for.type &&
					      layout.lock_holder.type };
	kernel->image = setup->image;
	kernel->guest = setup->guest;
	*os = &kernel->os;
	return true;
}

const struct os_type described_os_type = {
	.open = open_reader,
	.close = close_reader,
	.current_task = current_task,
	.list_tasks = list_described_tasks,
	.read_task = read_task,
	.read_context = read_context,
	.name_object = name_object,
	.start = probes_start,
	.stack_switched = probes_see_switch,
	.hook = probes_see_hook,
	.resynchronise = probes_resynchronise,
};
