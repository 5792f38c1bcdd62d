#include "tools/machine/inspect/tasks.h"

#include <inttypes.h>

#include "support/base/text.h"
#include "tools/machine/probes/os_probes.h"

enum { ABOVE_TIDS = 0x7fffff00 };

static void make_plain(char *text)
{
	text[text_make_plain(text, strlen(text), TEXT_NAME)] = '\0';
}

static bool read_task(const struct machine *machine, uint32_t control_block, struct os_task *task)
{
	struct os *os = machine_os(machine);

	if (!control_block || !os->type->read_task(os, control_block, task))
		return false;
	machine_name_task(machine, task);
	make_plain(task->name);
	if (!task->name[0])
		snprintf(task->name, sizeof(task->name), "0x%08" PRIx32, control_block);
	return true;
}

static int by_tid_and_address(const void *left, const void *right)
{
	const struct os_task *a = left, *b = right;

	if (a->tid != b->tid)
		return a->tid > b->tid ? 1 : -1;
	return (a->control_block > b->control_block) - (a->control_block < b->control_block);
}

bool inspect_tasks(const struct machine *machine, struct task_list *list)
{
	struct os *os = machine_os(machine);
	struct os_control_blocks blocks = { 0 };

	*list = (struct task_list){ 0 };
	if (!os)
		return false;
	list->running = list->running_on[cpu_core_number(machine->cpu)] =
		os->type->current_task(os);
	os->type->list_tasks(os, &blocks);
	for (const uint32_t *at = blocks.items; at < vector_end(&blocks); at++) {
		struct os_task task;

		if (read_task(machine, *at, &task) &&
		    (task.wait.state != OS_ENDED || *at == list->running))
			(void)vector_push(list, task);
	}
	vector_free(&blocks);
	vector_sort(list, by_tid_and_address);
	return true;
}

/* A kernel that was made for one core names the same task on all of them. */
static void add_running(const struct machine *machine, struct task_list *list, bool has_kernel)
{
	const uint32_t core = cpu_core_number(machine->cpu);
	struct os_task task;

	if (!inspect_running_task(machine, &task) ||
	    task_list_core(machine, list, task.control_block)) {
		task = (struct os_task){ .control_block =
						 (core && has_kernel ? ABOVE_TIDS : 0) + core + 1 };
		snprintf(task.name, sizeof(task.name), "core %" PRIu32, core);
	}
	list->running_on[core] = task.control_block;
	if (!task_list_find(list, task.control_block))
		(void)vector_push(list, task);
}

bool inspect_threads(struct machine *machine, struct task_list *list)
{
	struct cpu *current = machine->cpu;
	const bool has_kernel = inspect_tasks(machine, list);

	if (cpu_core_count(current) == 1)
		return has_kernel;
	list->running_on[cpu_core_number(current)] = 0;
	for (uint32_t core = 0; core < cpu_core_count(current); core++) {
		machine->cpu = cpu_core(current, core);
		add_running(machine, list, has_kernel);
	}
	machine->cpu = current;
	list->running = list->running_on[cpu_core_number(current)];
	vector_sort(list, by_tid_and_address);
	return true;
}

struct cpu *task_list_core(const struct machine *machine, const struct task_list *list,
			   uint32_t control_block)
{
	for (uint32_t core = 0; control_block && core < MAX_CORES; core++)
		if (list->running_on[core] == control_block)
			return cpu_core(machine->cpu, core);
	return NULL;
}

const struct os_task *task_list_find(const struct task_list *list, uint32_t control_block)
{
	for (const struct os_task *at = list->items; at < vector_end(list); at++)
		if (at->control_block == control_block)
			return at;
	return NULL;
}

bool inspect_running_task(const struct machine *machine, struct os_task *task)
{
	struct os *os = machine_os(machine);

	return os && read_task(machine, os->type->current_task(os), task);
}

/* A futex's address means something only in the process of the task that waits for it. */
static struct address_name name_in_view_of(const struct machine *machine,
					   const struct os_task *task, uint32_t address)
{
	uint32_t viewed = machine_viewed_task(machine);
	struct address_name name;

	machine_view_task(machine, task->control_block);
	name = inspect_symbol_name(machine, address);
	machine_view_task(machine, viewed);
	return name;
}

struct address_name inspect_object_name(const struct machine *machine, const struct os_task *task)
{
	struct os *os = machine_os(machine);
	uint32_t object = task->wait.object;
	struct address_name name = { "" };

	if (!os->type->name_object)
		name = name_in_view_of(machine, task, object);
	else if (os->type->name_object(os, object, name.text))
		make_plain(name.text);
	if (!name.text[0])
		name_append(&name, "0x%08" PRIx32, object);
	return name;
}

struct address_name inspect_task_state(const struct machine *machine, const struct task_list *list,
				       const struct os_task *task)
{
	static const char *const states[] = { [OS_STATE_UNKNOWN] = "",
					      [OS_READY] = "ready",
					      [OS_BLOCKED] = "blocked",
					      [OS_SUSPENDED] = "suspended",
					      [OS_ENDED] = "ended" };
	const struct os_wait *wait = &task->wait;
	const struct os_task *holder = wait->holder ? task_list_find(list, wait->holder) : NULL;
	const struct cpu *core = task_list_core(machine, list, task->control_block);
	struct address_name text = { "" };

	if (core && wait->state != OS_BLOCKED) {
		name_append(&text,
			    cpu_core_count(core) > 1 && cpu_is_asleep(core) ? "asleep" : "running");
		if (cpu_core_count(core) > 1 && task->control_block % ABOVE_TIDS > MAX_CORES)
			name_append(&text, " on core %" PRIu32, cpu_core_number(core));
		return text;
	}
	name_append(&text, "%s", states[wait->state]);
	if (wait->state == OS_BLOCKED && wait->object)
		name_append(&text, " on %s", inspect_object_name(machine, task).text);
	if (holder)
		name_append(&text, ", held by %s", holder->name);
	return text;
}
