/*
 * Follows a running kernel from the probes, and writes the events about its tasks. Every way into
 * and out of the kernel replaces r1, as a task switch does. So that one probe sees who runs, and
 * sees a new name, program or mapping before the task's next instruction in user mode.
 */
#ifndef TOOLS_GUEST_OS_LINUX_TRACKER_H
#define TOOLS_GUEST_OS_LINUX_TRACKER_H

#include "tools/guest/os/linux/kernel.h"

enum { TRACKER_HOOKS = 10 };

/* Set `kernel`, and zero the rest. */
struct tracker {
	struct linux_kernel *kernel;
	uint32_t hooks[TRACKER_HOOKS];		 /* the functions' addresses, or 0 */
	VECTOR(struct tracked_task *) tasks;	 /* those that have not ended, by control block */
	struct tracked_task *running[MAX_CORES]; /* or NULL */
	uint32_t task_count, process_count;	 /* of ids given out */
};

void tracker_free(struct tracker *tracker);

/* As linux_has_freed. Needs no probe to have run. */
bool tracker_has_freed(const struct tracker *tracker, uint32_t address);

/* The probes of struct os_type. */
void tracker_start(struct tracker *tracker);
void tracker_see_stack_switch(struct tracker *tracker, uint32_t sp);
void tracker_see_hook(struct tracker *tracker, uint32_t pc);
void tracker_resynchronise(struct tracker *tracker);

#endif
