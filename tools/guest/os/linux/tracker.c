#include "tools/guest/os/linux/tracker.h"

#include "support/image/debug_info.h"
#include "tools/guest/os/linux/processes.h"
#include "tools/guest/os/linux/tasks.h"

/* A task as the events have told it. */
struct tracked_task {
	uint32_t control_block, id;
	struct task_identity identity;
	uint32_t mm;		 /* the last that it had */
	struct process *process; /* NULL for a kernel thread */
	struct range user_stack;
	enum os_state state;

	/* What to look at when the task next returns to user mode. */
	bool check_mappings, check_stack;
};

static uint32_t gpr(const struct tracker *tracker, uint32_t number)
{
	const struct os_guest *guest = tracker->kernel->guest;

	return guest->gpr(guest->self, number);
}

static uint32_t argument(const struct tracker *tracker, uint32_t index)
{
	return gpr(tracker, FIRST_ARGUMENT + index);
}

/* The task of the core that has hit the probe, or NULL. */
static struct tracked_task *running_task(const struct tracker *tracker)
{
	return tracker->running[os_core(tracker->kernel->guest)];
}

/* Where the task is in the list, or would be. */
static size_t index_of(const struct tracker *tracker, uint32_t control_block)
{
	size_t low = 0, high = tracker->tasks.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (tracker->tasks.items[middle]->control_block < control_block)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct tracked_task *find_task(const struct tracker *tracker, uint32_t control_block)
{
	size_t index = index_of(tracker, control_block);

	if (index == tracker->tasks.count ||
	    tracker->tasks.items[index]->control_block != control_block)
		return NULL;
	return tracker->tasks.items[index];
}

static void write_info(const struct tracker *tracker, const struct tracked_task *task)
{
	const struct task_identity *identity = &task->identity;
	struct range stack = task_kernel_stack(tracker->kernel, task->control_block);

	kernel_emit(tracker->kernel,
		    (struct trace_event){ .kind = TRACE_TASK_INFO,
					  .values = { task->id, task->control_block, identity->tid,
						      identity->pid,
						      task->process ? task->process->id : 0,
						      (uint32_t)stack.start, (uint32_t)stack.end,
						      identity->priority },
					  .text = identity->name });
}

static void write_user_stack(const struct tracker *tracker, const struct tracked_task *task)
{
	kernel_emit(tracker->kernel,
		    (struct trace_event){ .kind = TRACE_USER_STACK,
					  .values = { task->id, (uint32_t)task->user_stack.start,
						      (uint32_t)task->user_stack.end } });
}

static void write_state(const struct tracker *tracker, struct tracked_task *task,
			struct os_wait wait)
{
	static const enum task_state states[] = { [OS_READY] = TASK_READY,
						  [OS_BLOCKED] = TASK_BLOCKED,
						  [OS_SUSPENDED] = TASK_SUSPENDED,
						  [OS_ENDED] = TASK_ENDED };
	const struct tracked_task *holder = find_task(tracker, wait.holder);

	task->state = wait.state;
	kernel_emit(
		tracker->kernel,
		(struct trace_event){ .kind = TRACE_TASK_STATE,
				      .values = { task->id, states[wait.state], wait.object,
						  holder ? holder->id : 0,
						  wait.state == OS_BLOCKED && !wait.is_endless } });
}

/* A task that uses this mm. One that has left it may remember an address that has been reused. */
static const struct tracked_task *find_user_of(const struct tracker *tracker, uint32_t mm)
{
	for (size_t i = 0; i < tracker->tasks.count; i++) {
		const struct tracked_task *task = tracker->tasks.items[i];

		if (task->mm == mm && task_mm(tracker->kernel, task->control_block) == mm)
			return task;
	}
	return NULL;
}

static void join_process(struct tracker *tracker, struct tracked_task *task, uint32_t mm)
{
	const struct tracked_task *sibling = find_user_of(tracker, mm);

	process_leave(task->process);
	task->process = sibling ? sibling->process : process_create(++tracker->process_count);
	if (sibling && task->process)
		task->process->task_count++;
	task->mm = mm;
	task->user_stack = (struct range){ 0 };
	task->check_mappings = !sibling;
	task->check_stack = true;
}

/* Reads what identifies the task again, and returns whether any of it has changed. */
static bool refresh(struct tracker *tracker, struct tracked_task *task)
{
	struct task_identity identity = task_identity(tracker->kernel, task->control_block);
	uint32_t mm = task_mm(tracker->kernel, task->control_block);
	bool changed = memcmp(&identity, &task->identity, sizeof(identity)) != 0;

	task->identity = identity;
	if (!mm || mm == task->mm)
		return changed;
	join_process(tracker, task, mm);
	return true;
}

/* Writes no event. NULL without memory. */
static struct tracked_task *add_task(struct tracker *tracker, uint32_t control_block)
{
	struct tracked_task *task = calloc(1, sizeof(*task));
	size_t index = index_of(tracker, control_block);

	if (!task || !vector_insert(&tracker->tasks, index, task)) {
		free(task);
		return NULL;
	}
	task->control_block = control_block;
	task->id = ++tracker->task_count;
	refresh(tracker, task);
	return task;
}

static void free_task(struct tracked_task *task)
{
	process_leave(task->process);
	free(task);
}

/* Forgetting the task is what gives the next user of its task_struct a new id. */
static void end_task(struct tracker *tracker, struct tracked_task *task)
{
	size_t index = index_of(tracker, task->control_block);

	write_state(tracker, task, (struct os_wait){ .state = OS_ENDED });
	vector_remove(&tracker->tasks, index);
	for (uint32_t core = 0; core < MAX_CORES; core++)
		if (tracker->running[core] == task)
			tracker->running[core] = NULL;
	free_task(task);
}

/* A new task goes on with the stack of its parent, or has one that is empty. */
static void find_first_stack(const struct tracker *tracker, struct tracked_task *task,
			     const struct tracked_task *parent)
{
	uint32_t sp = task_user_register(tracker->kernel, task->control_block, STACK_POINTER);

	if (parent && parent->process &&
	    sp == task_user_register(tracker->kernel, parent->control_block, STACK_POINTER))
		task->user_stack = parent->user_stack;
	else
		task->user_stack = (struct range){
			task_user_stack(tracker->kernel, task->control_block, sp).start, sp
		};
	task->check_stack = false;
	write_user_stack(tracker, task);
}

/* `parent` is NULL unless it is known. */
static struct tracked_task *begin_task(struct tracker *tracker, uint32_t control_block,
				       const struct tracked_task *parent)
{
	struct tracked_task *task = add_task(tracker, control_block);

	if (!task)
		return NULL;
	write_info(tracker, task);
	if (parent && parent->process && task->process && task->process != parent->process)
		kernel_emit(tracker->kernel,
			    (struct trace_event){
				    .kind = TRACE_FORK,
				    .values = { task->process->id, parent->process->id } });
	if (task->process)
		find_first_stack(tracker, task, parent);
	write_state(tracker, task, (struct os_wait){ .state = OS_READY });
	return task;
}

static void run_task(struct tracker *tracker, struct tracked_task *task)
{
	tracker->running[os_core(tracker->kernel->guest)] = task;
	if (task)
		kernel_emit(tracker->kernel,
			    (struct trace_event){ .kind = TRACE_TASK, .values = { task->id } });
}

/* The last task's task_struct and stack are intact until the next one has finished the switch. */
static void switch_to(struct tracker *tracker, uint32_t control_block)
{
	struct tracked_task *last = running_task(tracker),
			    *next = find_task(tracker, control_block);

	if (last) {
		struct os_wait wait = task_wait(tracker->kernel, last->control_block);

		if (wait.state == OS_ENDED)
			end_task(tracker, last);
		else if (wait.state != OS_READY)
			write_state(tracker, last, wait);
	}
	/* The idle task comes first, so that tasks which inherit its name are numbered after it. */
	if (!tracker->task_count && (last = begin_task(tracker, tracker->kernel->init_task, NULL)))
		write_state(tracker, last, task_wait(tracker->kernel, last->control_block));
	if (!next)
		next = begin_task(tracker, control_block, NULL);
	else if (next->state != OS_READY)
		write_state(tracker, next, (struct os_wait){ .state = OS_READY });
	run_task(tracker, next);
}

static void refresh_running(struct tracker *tracker)
{
	struct tracked_task *task = running_task(tracker);

	if (refresh(tracker, task))
		write_info(tracker, task);
}

/* No system call of the task's is half done now, so its name, program and mappings agree. */
static void enter_user_mode(struct tracker *tracker, struct tracked_task *task, uint32_t sp)
{
	refresh_running(tracker);
	if (task->check_mappings && task->process)
		process_update(task->process, tracker->kernel, task->mm, false);
	if (task->check_stack) {
		task->user_stack = task_user_stack(tracker->kernel, task->control_block, sp);
		write_user_stack(tracker, task);
	}
	task->check_mappings = task->check_stack = false;
}

/* The boot code is no task. Only after its first switch does it go on as the idle task. */
static bool is_booting(const struct tracker *tracker)
{
	return !tracker->task_count && tasks_current(tracker->kernel) == tracker->kernel->init_task;
}

void tracker_see_stack_switch(struct tracker *tracker, uint32_t sp)
{
	uint32_t current = tasks_current(tracker->kernel);
	struct tracked_task *task = running_task(tracker);

	if (is_booting(tracker))
		return;
	if (current && (!task || task->control_block != current)) {
		switch_to(tracker, current);
		task = running_task(tracker);
	}
	if (!task)
		return;
	if (sp < LINUX_BASE)
		enter_user_mode(tracker, task, sp);
	else if (!task->process && !task_mm(tracker->kernel, current))
		refresh_running(tracker);
}

/* A task is put in a run queue: it is new or has been woken, or only changes its place. */
static void see_enqueue(struct tracker *tracker)
{
	uint32_t control_block = argument(tracker, 1);
	struct tracked_task *task = find_task(tracker, control_block);

	if (!task)
		begin_task(tracker, control_block, running_task(tracker));
	else if (task->state != OS_READY)
		write_state(tracker, task, (struct os_wait){ .state = OS_READY });
}

/* Of a system call whose first two arguments are an address and a size. */
static void see_unmapping(struct tracker *tracker)
{
	struct tracked_task *task = running_task(tracker);

	task->check_mappings |= task->process &&
				process_has_image_in(task->process, range_at(argument(tracker, 0),
									     argument(tracker, 1)));
}

/* Of mmap or mprotect. Allocators call these often, and must not cost a walk of every area. */
static void see_mapping(struct tracker *tracker)
{
	running_task(tracker)->check_mappings |= (argument(tracker, 2) & AREA_EXECUTE) != 0;
	see_unmapping(tracker);
}

static void see_remapping(struct tracker *tracker)
{
	enum { MREMAP_FIXED = 2 };

	running_task(tracker)->check_mappings |= (argument(tracker, 3) & MREMAP_FIXED) != 0;
	see_unmapping(tracker);
}

static struct range init_memory(const struct linux_kernel *kernel)
{
	uint32_t start = kernel_symbol(kernel, "__init_begin");
	uint32_t end = kernel_symbol(kernel, "__init_end");

	return start && end > start ? (struct range){ start, end } : (struct range){ 0 };
}

static void see_init_freed(struct tracker *tracker)
{
	struct range init = init_memory(tracker->kernel);

	if (init.end)
		kernel_emit(
			tracker->kernel,
			(struct trace_event){ .kind = TRACE_UNMAP,
					      .values = { 0, (uint32_t)init.start,
							  (uint32_t)(init.end - init.start) } });
}

/*
 * Each is called through a table or from another source file, so none is inlined away. At
 * setup_arg_pages, exec has given the task its new name and memory, and has loaded nothing yet.
 */
static const struct hook {
	const char *function;
	void (*see)(struct tracker *tracker);
} hooks[] = {
	{ "enqueue_task_fair", see_enqueue },	{ "enqueue_task_rt", see_enqueue },
	{ "enqueue_task_dl", see_enqueue },	{ "enqueue_task_stop", see_enqueue },
	{ "setup_arg_pages", refresh_running }, { "sys_mmap_pgoff", see_mapping },
	{ "sys_mprotect", see_mapping },	{ "sys_munmap", see_unmapping },
	{ "sys_mremap", see_remapping },	{ "free_initmem", see_init_freed },
};

_Static_assert(sizeof(hooks) / sizeof(*hooks) == TRACKER_HOOKS, "each hook has an address");

/* A further core has no task until its first switch, but may already wake those of others. */
void tracker_see_hook(struct tracker *tracker, uint32_t pc)
{
	for (size_t i = 0; i < TRACKER_HOOKS && pc >= LINUX_BASE && tracker->task_count; i++)
		if (tracker->hooks[i] == pc &&
		    (hooks[i].see == see_enqueue || running_task(tracker)))
			hooks[i].see(tracker);
}

static bool has_freed_init(const struct linux_kernel *kernel)
{
	struct variable running;

	return image_find_enumerator(kernel->image, kernel_symbol(kernel, "start_kernel"),
				     "SYSTEM_RUNNING", &running) &&
	       kernel_word(kernel, kernel_symbol(kernel, "system_state")) >=
		       load_be32(running.storage.bytes);
}

bool tracker_has_freed(const struct tracker *tracker, uint32_t address)
{
	struct range init = init_memory(tracker->kernel);

	return init.start <= address && address < init.end && has_freed_init(tracker->kernel);
}

static bool is_listed(const struct os_control_blocks *list, uint32_t control_block)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i] == control_block)
			return true;
	return false;
}

/* Ends the tasks that are no longer what memory holds, and adds the others. */
static void match_tasks(struct tracker *tracker)
{
	struct os_control_blocks list = { 0 };

	tasks_list(tracker->kernel, &list);
	if (list.count == 1 && is_booting(tracker))
		list.count = 0;
	for (size_t i = tracker->tasks.count; i--;) {
		struct tracked_task *task = tracker->tasks.items[i];

		/* The idle tasks of further cores have tid 0, and are in no list. */
		if ((!is_listed(&list, task->control_block) &&
		     (task->identity.tid || !list.count)) ||
		    task_identity(tracker->kernel, task->control_block).tid != task->identity.tid)
			end_task(tracker, task);
		else
			refresh(tracker, task);
	}
	for (size_t i = 0; i < list.count; i++)
		if (!find_task(tracker, list.items[i]))
			add_task(tracker, list.items[i]);
	vector_free(&list);
}

static void describe_anew(struct tracker *tracker, struct tracked_task *task, bool is_running)
{
	const struct linux_kernel *kernel = tracker->kernel;
	uint32_t sp = gpr(tracker, STACK_POINTER);

	if (!is_running || sp >= LINUX_BASE)
		sp = task_user_register(kernel, task->control_block, STACK_POINTER);
	if (task->check_stack)
		task->user_stack = task_user_stack(kernel, task->control_block, sp);
	write_info(tracker, task);
	if (task->process)
		write_user_stack(tracker, task);
	if (task->process && find_user_of(tracker, task->mm) == task)
		process_update(task->process, kernel, task->mm, true);
	/* The task may be in the middle of exec or mmap. */
	task->check_mappings = true;
}

void tracker_resynchronise(struct tracker *tracker)
{
	struct tracked_task *running;

	match_tasks(tracker);
	running = find_task(tracker, tasks_current(tracker->kernel));
	for (size_t i = 0; i < tracker->tasks.count; i++)
		describe_anew(tracker, tracker->tasks.items[i], tracker->tasks.items[i] == running);
	for (size_t i = 0; i < tracker->tasks.count; i++) {
		struct tracked_task *task = tracker->tasks.items[i];

		write_state(tracker, task,
			    task == running ? (struct os_wait){ .state = OS_READY }
					    : task_wait(tracker->kernel, task->control_block));
	}
	run_task(tracker, running);
	if (has_freed_init(tracker->kernel))
		see_init_freed(tracker);
}

void tracker_start(struct tracker *tracker)
{
	const struct os_guest *guest = tracker->kernel->guest;

	for (size_t i = 0; i < TRACKER_HOOKS; i++) {
		tracker->hooks[i] = kernel_symbol(tracker->kernel, hooks[i].function);
		if (tracker->hooks[i])
			guest->hook_function(guest->self, tracker->hooks[i]);
	}
	tracker_resynchronise(tracker);
}

void tracker_free(struct tracker *tracker)
{
	for (size_t i = 0; i < tracker->tasks.count; i++)
		free_task(tracker->tasks.items[i]);
	vector_free(&tracker->tasks);
}
