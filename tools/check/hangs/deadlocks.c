#include "tools/check/hangs/deadlocks.h"

#include "support/image/debug_files.h"
#include "tools/guest/os/description.h"
#include "tools/machine/inspect/saved_registers.h"
#include "tools/machine/inspect/tasks.h"
#include "tools/machine/probes/os_probes.h"

enum { MOST_PRINTED_TASKS = 40 };

/* The task that must act before this one can go on, or NULL. */
static const struct os_task *holder_of(const struct task_list *tasks, const struct os_task *task)
{
	const struct os_wait *wait = &task->wait;

	return wait->state == OS_BLOCKED && wait->is_endless && wait->holder
		       ? task_list_find(tasks, wait->holder)
		       : NULL;
}

static bool is_first_in_cycle(const struct task_list *tasks, const struct os_task *first)
{
	const struct os_task *at = holder_of(tasks, first);

	for (size_t i = 0; i < tasks->count && at && at->control_block > first->control_block; i++)
		at = holder_of(tasks, at);
	return at == first;
}

static struct backtrace backtrace_of_task(struct machine *machine, const struct task_list *tasks,
					  const struct os_task *task)
{
	struct frame saved;
	struct error ignored;

	if (task->control_block == tasks->running)
		return findings_backtrace(machine);
	return inspect_saved_frame(machine, task->control_block, &saved, &ignored)
		       ? findings_backtrace_of_task(machine, &saved)
		       : (struct backtrace){ 0 };
}

static void write_cycle(struct explanation *out, const struct task_list *tasks,
			const struct os_task *first)
{
	const struct os_task *task = first;
	size_t index = 0;

	out->object = inspect_object_name(out->machine, first);
	name_append(&out->task, "%s", first->name);
	out->finding.where = backtrace_of_task(out->machine, tasks, first);
	fputs(first->name, out->what);
	do {
		fprintf(out->what, "%s waits for %s, held by ", task == first ? "" : ", which",
			inspect_object_name(out->machine, task).text);
		task = holder_of(tasks, task);
		fputs(task == first && !index ? "itself" : task->name, out->what);
		if (task != first && index < RELATED_BACKTRACES) {
			name_append(&out->labels[index], "%s waits at", task->name);
			out->finding.related[index] = backtrace_of_task(out->machine, tasks, task);
			out->finding.related[index].label = out->labels[index].text;
		}
		index++;
	} while (task != first);
}

uint32_t explain_deadlock(struct explanation *out, struct machine *machine, uint32_t after)
{
	const struct os_task *first = NULL;
	struct task_list tasks;
	uint32_t found;

	inspect_tasks(machine, &tasks);
	for (const struct os_task *at = tasks.items; at < vector_end(&tasks); at++)
		if (at->control_block > after &&
		    (!first || at->control_block < first->control_block) &&
		    is_first_in_cycle(&tasks, at))
			first = at;
	found = first ? first->control_block : 0;
	if (first) {
		if (explanation_begin(out, machine, FINDING_DEADLOCK))
			write_cycle(out, &tasks, first);
		explanation_end(out);
	}
	vector_free(&tasks);
	return found;
}

void warn_if_deadlocks_are_hidden(const struct machine *machine, bool was_named)
{
	struct image *image = machine->setup.image;
	const struct os *os = machine_os(machine);
	const char *untyped = os ? NULL : os_untyped_kernel(image);
	struct error why;

	if (untyped)
		error_set(&why, "the program has no debugging information on %s's tasks; %s",
			  untyped, image_lines_advice(image));
	else if (!was_named || (os && os->knows_holders))
		return;
	else if (!os)
		error_set(&why, "no operating system was recognised; compile it with -g, or "
				"describe it in section os");
	else if (image_is_linux_kernel(image))
		error_set(&why, "Linux's locks are not read");
	else
		error_set(&why, "it needs os.task_blocked or os.task_ready, os.task_waits_for and "
				"os.lock_holder");
	report_warning(&machine->setup.config->reporter,
		       "--check cannot tell whether there is a deadlock: %s", why.message);
}

bool only_idle_task_can_run(const struct machine *machine)
{
	struct task_list tasks;
	bool all_rest = inspect_tasks(machine, &tasks);

	for (const struct os_task *at = tasks.items; at < vector_end(&tasks); at++)
		all_rest &= at->wait.state == OS_SUSPENDED ||
			    (at->wait.state == OS_BLOCKED && at->wait.is_endless) ||
			    (at->wait.state == OS_READY && strcasestr(at->name, "idle"));
	vector_free(&tasks);
	return all_rest;
}

void print_tasks(FILE *out, const struct machine *machine)
{
	struct task_list tasks;

	if (image_is_linux_kernel(machine->setup.image) || !inspect_tasks(machine, &tasks))
		return;
	if (tasks.count)
		fputs("  tasks:\n", out);
	for (size_t i = 0; i < tasks.count && i < MOST_PRINTED_TASKS; i++) {
		struct address_name state = inspect_task_state(machine, &tasks, &tasks.items[i]);

		fprintf(out, "    %s%s%s\n", tasks.items[i].name, *state.text ? ": " : "",
			state.text);
	}
	if (tasks.count > MOST_PRINTED_TASKS)
		fprintf(out, "    and %zu more\n", tasks.count - MOST_PRINTED_TASKS);
	vector_free(&tasks);
}
