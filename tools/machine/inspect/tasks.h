/* The tasks of the guest's operating system on a stopped machine, read from its memory. */
#ifndef TOOLS_MACHINE_INSPECT_TASKS_H
#define TOOLS_MACHINE_INSPECT_TASKS_H

#include "tools/guest/os/os.h"
#include "tools/machine/inspect/names.h"

struct task_list {
	VECTOR_MEMBERS(struct os_task); /* by tid, and then by control block */
	uint32_t running;		/* on the current core: a control block, or 0 */
	uint32_t running_on[MAX_CORES];
};

/* False, with the list empty, if the kernel is unknown. Free the list with vector_free. */
bool inspect_tasks(const struct machine *machine, struct task_list *list);

/*
 * The tasks, and an entry for each of several cores that runs none, named as "core 2". In place of
 * a control block that has the core's number plus 1, or more if that could be a tid.
 * False for one core without a known kernel.
 */
bool inspect_threads(struct machine *machine, struct task_list *list);

/* The core that runs the task, or NULL. */
struct cpu *task_list_core(const struct machine *machine, const struct task_list *list,
			   uint32_t control_block);

const struct os_task *task_list_find(const struct task_list *list, uint32_t control_block);

/* False if no task runs. Its name is plain text, and never empty, as are those in a list. */
bool inspect_running_task(const struct machine *machine, struct os_task *task);

/* What a task waits for: by name, or else by address. */
struct address_name inspect_object_name(const struct machine *machine, const struct os_task *task);

/* Such as "ready" or "blocked on spi_lock, held by logger". Empty if the kernel does not tell. */
struct address_name inspect_task_state(const struct machine *machine, const struct task_list *list,
				       const struct os_task *task);

#endif
