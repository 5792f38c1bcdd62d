#include "tools/machine/inspect/thread_numbers.h"

#include "tools/machine/probes/os_probes.h"

struct numbered_thread {
	uint32_t id, number;
	bool is_alive;
};

uint32_t thread_number(struct thread_numbers *numbers, uint32_t id)
{
	for (struct numbered_thread *at = numbers->items; at < vector_end(numbers); at++)
		if (at->id == id) {
			at->is_alive = true;
			return at->number;
		}
	return vector_push(numbers, (struct numbered_thread){ id, numbers->last + 1, true })
		       ? ++numbers->last
		       : 0;
}

void thread_numbers_update(struct thread_numbers *numbers, uint32_t running_id,
			   const struct task_list *tasks)
{
	size_t kept = 0;

	for (struct numbered_thread *at = numbers->items; at < vector_end(numbers); at++)
		at->is_alive = false;
	thread_number(numbers, running_id);
	for (const struct os_task *at = tasks->items; at < vector_end(tasks); at++)
		thread_number(numbers, thread_id(at));
	for (const struct numbered_thread *at = numbers->items; at < vector_end(numbers); at++)
		if (at->is_alive)
			numbers->items[kept++] = *at;
	numbers->count = kept;
}

void inspect_number_threads(struct machine *machine)
{
	struct task_list tasks;
	const struct os_task *running;

	if (!inspect_threads(machine, &tasks))
		return;
	running = task_list_find(&tasks, tasks.running);
	thread_numbers_update(machine_thread_numbers(machine),
			      running ? thread_id(running) : PROCESSOR_THREAD, &tasks);
	vector_free(&tasks);
}

void thread_numbers_clear(struct thread_numbers *numbers)
{
	vector_free(numbers);
	numbers->last = 0;
}
