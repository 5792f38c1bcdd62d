/*
 * Follows the files that each process has mapped for execution, and writes the events about them.
 * A process is an address space, so a child of vfork belongs to its parent's until it calls exec.
 */
#ifndef TOOLS_GUEST_OS_LINUX_PROCESSES_H
#define TOOLS_GUEST_OS_LINUX_PROCESSES_H

#include "tools/guest/os/linux/areas.h"

struct process {
	uint32_t id;
	uint32_t task_count;
	struct areas images; /* as the events have told them */
};

/* With one task. NULL without memory. */
struct process *process_create(uint32_t id);

/* Takes a task away, and frees the process with its last. Accepts NULL. */
void process_leave(struct process *process);

/* Writes what has changed in the mappings. With `repeat`, also writes those that have not. */
void process_update(struct process *process, const struct linux_kernel *kernel, uint32_t mm,
		    bool repeat);

bool process_has_image_in(const struct process *process, struct range range);

#endif
