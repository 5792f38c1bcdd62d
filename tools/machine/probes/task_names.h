/*
 * The names that reports give to tasks, such as "worker#2", for those who look at a stopped
 * machine. A debugger may have gone back, so each name is kept with its time, which is an
 * instruction count.
 */
#ifndef TOOLS_MACHINE_PROBES_TASK_NAMES_H
#define TOOLS_MACHINE_PROBES_TASK_NAMES_H

#include "tools/guest/model.h"
#include "tools/guest/os/os.h"

struct task_names {
	struct guest_model model; /* sees only the events about tasks */
	VECTOR(struct dated_name) names;
	uint64_t last_end; /* the time given with the last end of a name */
	bool has_open_ends;
};

void task_names_see_event(struct task_names *names, const struct trace_event *event, uint64_t now);

/* Adds the number, if the events have told of the task. It is "#?" where the time is too vague. */
void task_names_complete(struct task_names *names, struct os_task *task, uint64_t now);

void task_names_free(struct task_names *names);

#endif
