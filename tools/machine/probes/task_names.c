#include "tools/machine/probes/task_names.h"

#include <stdio.h>

/*
 * Translated code updates the instruction count only when it is left. So a name ends between the
 * count that comes with the event and the next one that differs.
 */
struct dated_name {
	uint32_t id, control_block;
	const char *name, *base_name;
	uint64_t earliest_end, latest_end; /* UINT64_MAX until known */
};

/* The name that the thread has borne until now, or NULL. */
static struct dated_name *present_name(const struct task_names *names, uint32_t id)
{
	for (size_t i = names->names.count; i--;)
		if (names->names.items[i].id == id)
			return &names->names.items[i];
	return NULL;
}

static void end_name(struct task_names *names, struct dated_name *name, uint64_t now)
{
	name->earliest_end = names->last_end = now;
	names->has_open_ends = true;
}

static void close_ends(struct task_names *names, uint64_t now)
{
	for (size_t i = 0; names->has_open_ends && i < names->names.count; i++) {
		struct dated_name *name = &names->names.items[i];

		if (name->earliest_end != UINT64_MAX && name->latest_end == UINT64_MAX)
			name->latest_end = now;
	}
	names->has_open_ends = false;
}

static struct model_thread *thread_numbered(const struct guest_model *model, uint32_t id)
{
	return id < model->threads.count ? model->threads.items[id] : NULL;
}

static void see_info(struct task_names *names, const struct trace_event *event, uint64_t now)
{
	const uint32_t id = event->values[0];
	struct dated_name *old =
		thread_numbered(&names->model, id) ? present_name(names, id) : NULL;
	const struct model_thread *thread;

	model_see_event(&names->model, event);
	thread = thread_numbered(&names->model, id);
	if (!thread || (old && old->name == thread->task->name))
		return;
	if (old)
		end_name(names, old, now);
	(void)vector_push(&names->names,
			  (struct dated_name){ id, thread->control_block, thread->task->name,
					       thread->task->base_name, UINT64_MAX, UINT64_MAX });
}

void task_names_see_event(struct task_names *names, const struct trace_event *event, uint64_t now)
{
	struct guest_model *model = &names->model;
	const struct model_thread *thread = thread_numbered(model, event->values[0]);
	struct dated_name *name;

	if (model->out_of_memory || (!model->flow && !model_open(model, NULL)))
		return;
	if (now != names->last_end)
		close_ends(names, now);
	if (event->kind == TRACE_TASK_INFO)
		see_info(names, event, now);
	else if (event->kind == TRACE_TASK && thread)
		thread->task->has_run = true;
	else if (event->kind == TRACE_TASK_STATE && event->values[1] == TASK_ENDED &&
		 (name = present_name(names, event->values[0])))
		end_name(names, name, now);
}

/* A task is in the kernel's lists a little before it is told of, so only the ends are compared. */
void task_names_complete(struct task_names *names, struct os_task *task, uint64_t now)
{
	const struct dated_name *found = NULL;
	const size_t length = strlen(task->name);
	const char *suffix = "";

	close_ends(names, now);
	for (const struct dated_name *at = names->names.items; at < vector_end(&names->names);
	     at++) {
		if (at->control_block != task->control_block || now >= at->latest_end ||
		    strcmp(at->base_name, task->name) != 0)
			continue;
		suffix = found ? "#?" : at->name + length;
		if (found || now < at->earliest_end)
			break;
		found = at;
	}
	snprintf(task->name + length, sizeof(task->name) - length, "%s", suffix);
}

void task_names_free(struct task_names *names)
{
	model_close(&names->model);
	vector_free(&names->names);
}
