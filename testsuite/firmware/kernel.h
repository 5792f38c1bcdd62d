/* Preemptive round-robin tasks, and queues between them. */
#ifndef KERNEL_H
#define KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct task {
	const char *name;
	struct context *context; /* on its stack, while it is not running */
	const void *awaited;	 /* NULL when it can run */
	struct task *next;
	uint32_t ticks; /* that found it running */
};

enum { QUEUE_LENGTH = 4 };

struct queue {
	void *items[QUEUE_LENGTH];
	uint32_t put, taken;
};

void task_create(struct task *task, const char *name, void (*body)(void), uint32_t *stack,
		 size_t bytes);

/* Starts the tick. The caller becomes the idle task, and returns once *done is true. */
void kernel_run(const volatile bool *done);

/* Blocks until wake(event). Call it with interrupts disabled, in a loop that tests the condition.
 */
void await(const void *event);
void wake(const void *event);

/* These block while the queue is full or empty. */
void queue_put(struct queue *queue, void *item);
void *queue_take(struct queue *queue);

void print_tasks(void);
_Noreturn void panic(const char *reason, uint32_t detail);

#endif
