/* The reader of Linux. */
#include "tools/guest/os/linux/files.h"
#include "tools/guest/os/linux/tasks.h"
#include "tools/guest/os/linux/tracker.h"

struct linux_reader {
	struct os os;
	struct linux_kernel kernel;
	struct tracker tracker;
};

extern const struct os_type linux_os_type;

static struct linux_kernel *kernel_of(struct os *os)
{
	return &((struct linux_reader *)os)->kernel;
}

static struct tracker *tracker_of(struct os *os)
{
	return &((struct linux_reader *)os)->tracker;
}

static bool open_reader(const struct os_setup *setup, struct os **os, struct error *err)
{
	struct linux_kernel kernel;
	struct linux_reader *reader;
	struct error why;

	if (!image_is_linux_kernel(setup->image) ||
	    !kernel_open(&kernel, setup->image, setup->guest, &why))
		return true;
	reader = calloc_or_fail(sizeof(*reader), err);
	if (!reader)
		return false;
	reader->os = (struct os){ .type = &linux_os_type, .name = "Linux" };
	reader->kernel = kernel;
	reader->tracker.kernel = &reader->kernel;
	*os = &reader->os;
	return true;
}

static void close_reader(struct os *os)
{
	tracker_free(tracker_of(os));
	kernel_close(kernel_of(os));
	free(os);
}

static uint32_t current_task(struct os *os)
{
	return tasks_current(kernel_of(os));
}

static void list_tasks(struct os *os, struct os_control_blocks *tasks)
{
	tasks_list(kernel_of(os), tasks);
}

static bool read_task(struct os *os, uint32_t control_block, struct os_task *task)
{
	struct linux_kernel *kernel = kernel_of(os);
	struct task_identity identity = task_identity(kernel, control_block);
	struct range stack = task_kernel_stack(kernel, control_block);

	*task = (struct os_task){ .control_block = control_block,
				  .tid = identity.tid,
				  .pid = identity.pid,
				  .stack_start = (uint32_t)stack.start,
				  .stack_end = (uint32_t)stack.end,
				  .has_priority = true,
				  .priority = (int32_t)identity.priority,
				  .wait.state = OS_READY };
	memcpy(task->name, identity.name, sizeof(identity.name));
	if (control_block != tasks_current(kernel))
		task->wait = task_wait(kernel, control_block);
	return kernel_bytes(kernel, control_block, 4) != NULL;
}

static uint32_t page_directory(struct os *os, uint32_t control_block)
{
	uint32_t mm = kernel_member(kernel_of(os), control_block, MEMBER_TASK_MM);

	return mm ? kernel_member(kernel_of(os), mm, MEMBER_MM_DIRECTORY) : 0;
}

static bool read_context(struct os *os, uint32_t control_block, struct os_context *context)
{
	task_context(kernel_of(os), control_block, context);
	return context->pc != 0;
}

static void list_mappings(struct os *os, uint32_t control_block, struct os_mappings *mappings)
{
	const struct linux_kernel *kernel = kernel_of(os);
	struct areas areas = { 0 };

	areas_list(kernel, task_mm(kernel, control_block), ALL_ADDRESSES, &areas);
	for (size_t i = 0; i < areas.count; i++)
		if (area_is_image(&areas.items[i]) &&
		    vector_push(mappings, (struct os_mapping){ 0 }))
			describe_mapping(kernel, &areas.items[i], vector_last(mappings));
	vector_free(&areas);
}

bool linux_has_freed(struct os *os, uint32_t address)
{
	return os && os->type == &linux_os_type && tracker_has_freed(tracker_of(os), address);
}

static void start(struct os *os, bool is_traced)
{
	if (is_traced)
		tracker_start(tracker_of(os));
}

static void stack_switched(struct os *os, uint32_t old_sp, uint32_t new_sp)
{
	(void)old_sp;
	tracker_see_stack_switch(tracker_of(os), new_sp);
}

static void hook(struct os *os, uint32_t pc)
{
	tracker_see_hook(tracker_of(os), pc);
}

static void resynchronise(struct os *os)
{
	tracker_resynchronise(tracker_of(os));
}

const struct os_type linux_os_type = {
	.open = open_reader,
	.close = close_reader,
	.current_task = current_task,
	.list_tasks = list_tasks,
	.read_task = read_task,
	.read_context = read_context,
	.page_directory = page_directory,
	.list_mappings = list_mappings,
	.start = start,
	.stack_switched = stack_switched,
	.hook = hook,
	.resynchronise = resynchronise,
};
