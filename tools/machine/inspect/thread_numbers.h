/*
 * The numbers of threads. GDB makes its own: it counts each thread when it first hears of it, at a
 * stop the running one first. The console counts alike, so that both show the same.
 */
#ifndef TOOLS_MACHINE_INSPECT_THREAD_NUMBERS_H
#define TOOLS_MACHINE_INSPECT_THREAD_NUMBERS_H

#include "tools/machine/inspect/tasks.h"

/* The id, in GDB's protocol, of the thread that stands for the processor while no task runs. */
enum { PROCESSOR_THREAD = 1 };

struct thread_numbers {
	VECTOR_MEMBERS(struct numbered_thread);
	uint32_t last;
};

static inline uint32_t thread_id(const struct os_task *task)
{
	return task->tid ? task->tid : task->control_block;
}

/* The thread's number, which is the next if it is new. 0 if memory ran out. */
uint32_t thread_number(struct thread_numbers *numbers, uint32_t id);

/* Numbers the running thread and then the listed ones, and forgets all others. */
void thread_numbers_update(struct thread_numbers *numbers, uint32_t running_id,
			   const struct task_list *tasks);

/* thread_numbers_update of the machine as it is, for each of the console's stops. */
void inspect_number_threads(struct machine *machine);

void thread_numbers_clear(struct thread_numbers *numbers);

#endif
