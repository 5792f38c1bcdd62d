/* The console's commands for threads: the tasks of the guest's operating system, or else cores. */
#include "support/base/number.h"
#include "tools/debug/console/show.h"
#include "tools/guest/os/linux/linux.h"
#include "tools/machine/inspect/saved_registers.h"
#include "tools/machine/inspect/thread_numbers.h"
#include "tools/machine/probes/os_probes.h"

static uint32_t number_of(const struct session *session, const struct os_task *task)
{
	return thread_number(machine_thread_numbers(session->machine), thread_id(task));
}

static int by_number(const void *left, const void *right, void *session)
{
	return (int)(number_of(session, left) - number_of(session, right));
}

static bool list_tasks(struct session *session, struct task_list *tasks)
{
	struct error why;

	if (inspect_threads(session->machine, tasks)) {
		for (const struct os_task *at = tasks->items; at < vector_end(tasks); at++)
			number_of(session, at);
		if (tasks->count)
			qsort_r(tasks->items, tasks->count, sizeof(*tasks->items), by_number,
				session);
		return true;
	}
	if (linux_is_unreadable(session->machine->setup.image, &why))
		return fail(session->err, "Linux's tasks cannot be read: %.200s.", why.message);
	return fail(session->err, "No operating system was recognised. Compile the kernel with -g, "
				  "or describe it in section os.");
}

static bool is_selected(const struct session *session, const struct task_list *tasks,
			const struct os_task *task)
{
	return task->control_block == (session->thread ? session->thread : tasks->running);
}

static void show_place(struct session *session, const struct task_list *tasks,
		       const struct os_task *task)
{
	struct cpu *core = task_list_core(session->machine, tasks, task->control_block);
	struct cpu *current = session->machine->cpu;
	struct frame saved, frame;
	struct error why;

	if (core) {
		session->machine->cpu = core;
		inspect_backtrace(session->machine, &frame, 1);
	} else if (inspect_saved_frame(session->machine, task->control_block, &saved, &why)) {
		inspect_task_backtrace(session->machine, &saved, &frame, 1);
	} else {
		fprintf(session->out, "(%s)\n", why.message);
		return;
	}
	fprintf(session->out, "%s\n",
		inspect_code_name(session->machine, frame.site + frame.placed.bias).text);
	session->machine->cpu = current;
}

static struct address_name label_of(const struct os_task *task)
{
	struct address_name label = { "" };

	name_append(&label, "%s", task->name);
	if (task->tid)
		name_append(&label, " (tid %" PRIu32 ")", task->tid);
	return label;
}

bool show_threads(struct session *session, char *arguments UNUSED)
{
	struct task_list tasks;
	int name_width = strlen("Name"), state_width = strlen("State");

	if (!list_tasks(session, &tasks))
		return false;
	for (const struct os_task *at = tasks.items; at < vector_end(&tasks); at++) {
		name_width = (int)max_u64(name_width, strlen(label_of(at).text));
		state_width = (int)max_u64(
			state_width, strlen(inspect_task_state(session->machine, &tasks, at).text));
	}
	if (tasks.count)
		fprintf(session->out, "  Id  %-*s  Priority  %-*s  Frame\n", name_width, "Name",
			state_width, "State");
	for (const struct os_task *at = tasks.items; at < vector_end(&tasks); at++) {
		char priority[16] = "";

		if (at->has_priority)
			snprintf(priority, sizeof(priority), "%" PRId32, at->priority);
		fprintf(session->out, "%c %-3" PRIu32 " %-*s  %8s  %-*s  ",
			is_selected(session, &tasks, at) ? '*' : ' ', number_of(session, at),
			name_width, label_of(at).text, priority, state_width,
			inspect_task_state(session->machine, &tasks, at).text);
		show_place(session, &tasks, at);
	}
	if (!tasks.running)
		fputs(tasks.count ? "No thread runs yet.\n" : "No threads.\n", session->out);
	vector_free(&tasks);
	return true;
}

static const struct os_task *find_thread(struct session *session, const struct task_list *tasks,
					 const char *text)
{
	const struct os_task *found = NULL;
	uint32_t number;
	const bool is_number = number_parse_index(text, UINT32_MAX, &number);

	for (const struct os_task *at = tasks->items; at < vector_end(tasks); at++) {
		if (is_number && number == number_of(session, at))
			return at;
		if (*text ? strcmp(at->name, text) != 0 : !is_selected(session, tasks, at))
			continue;
		if (found) {
			error_set(session->err, "Several threads are named %s; give a number.",
				  text);
			return NULL;
		}
		found = at;
	}
	if (!found && *text)
		error_set(session->err, "There is no thread %.64s; see 'info threads'.", text);
	else if (!found)
		error_set(session->err, "No thread runs yet.");
	return found;
}

static bool switch_to(struct session *session, const struct task_list *tasks,
		      const struct os_task *task)
{
	struct cpu *core = task_list_core(session->machine, tasks, task->control_block);
	struct frame saved;
	struct error why;

	if (core) {
		session->machine->cpu = core;
		machine_view_task(session->machine, 0);
		session_set_position(session, default_source_position(session->machine));
		return true;
	}
	if (!inspect_saved_frame(session->machine, task->control_block, &saved, &why))
		return fail(session->err, "The registers of %s are not known: %.200s.", task->name,
			    why.message);
	session_set_position(session, (struct source_position){ .inline_depth = UINT32_MAX });
	session->thread = task->control_block;
	machine_view_task(session->machine, session->thread);
	return true;
}

/* Runs the command in each thread, and leaves the selection as it was. */
static bool apply_to_all(struct session *session, const struct task_list *tasks, const char *line)
{
	const struct source_position position = session->position;
	const uint64_t now = cpu_instructions(session->machine->cpu);
	const uint32_t thread = session->thread;
	struct cpu *core = session->machine->cpu;
	const size_t selected = session->selected;
	bool done = true;

	for (size_t i = 0; done && i < tasks->count; i++) {
		fprintf(session->out, "\nThread %" PRIu32 " (%s):\n",
			number_of(session, &tasks->items[i]), tasks->items[i].name);
		if (switch_to(session, tasks, &tasks->items[i]))
			done = session_execute(session, line, session->out, session->err);
		else
			fprintf(session->out, "%s\n", session->err->message);
		if (cpu_instructions(session->machine->cpu) != now)
			return done;
	}
	session->machine->cpu = core;
	session_set_position(session, position);
	session->thread = thread;
	machine_view_task(session->machine, thread);
	session->selected = selected;
	return done;
}

static bool choose(struct session *session, const struct task_list *tasks, char *arguments)
{
	const struct os_task *task;
	struct words words;

	if ((*arguments == '"' || *arguments == '\'') && !split_words(session, arguments, &words))
		return false;
	task = find_thread(session, tasks, arguments);
	if (!task || (*arguments && !switch_to(session, tasks, task)))
		return false;
	fprintf(session->out, "[%s thread %" PRIu32 " (%s)]\n#%-2zu ",
		*arguments ? "Switching to" : "Current is", number_of(session, task), task->name,
		session->selected);
	show_frame(session, session_frame(session), true);
	return true;
}

bool select_core(struct session *session, char *arguments)
{
	struct machine *machine = session->machine;
	uint32_t number = cpu_core_number(machine->cpu);

	if (*arguments && !number_parse_index(arguments, cpu_core_count(machine->cpu), &number))
		return fail(session->err, "There is no core %.64s; the last is %" PRIu32 ".",
			    arguments, cpu_core_count(machine->cpu) - 1);
	if (*arguments) {
		machine->cpu = cpu_core(machine->cpu, number);
		machine_view_task(machine, 0);
		session_set_position(session, default_source_position(machine));
	}
	fprintf(session->out, "[%s core %" PRIu32 "]\n#%-2zu ",
		*arguments ? "Switching to" : "Current is", number, session->selected);
	show_frame(session, session_frame(session), true);
	return true;
}

bool select_thread(struct session *session, char *arguments)
{
	const char *rest = arguments;
	struct task_list tasks;
	bool done;

	if (!list_tasks(session, &tasks))
		return false;
	if (!take_keyword(&rest, "apply"))
		done = choose(session, &tasks, arguments);
	else if (take_keyword(&rest, "all") && *skip_blanks(rest) && !strstr(rest, "apply"))
		done = apply_to_all(session, &tasks, skip_blanks(rest));
	else
		done = fail(session->err, "Usage: thread apply all COMMAND");
	vector_free(&tasks);
	return done;
}
