/* The names of Zephyr, with CONFIG_THREAD_MONITOR unless STATIC_TASKS is defined. */
#include "ring.h"

enum { DUMMY = 1, PENDING = 2, SLEEPING = 4, DEAD = 8, SUSPENDED = 16, QUEUED = 128 };

typedef struct {
	void *waitq;
} _wait_q_t;

typedef struct k_thread {
	struct {
		_wait_q_t *pended_on;
		uint8_t thread_state;
		union {
			struct {
				uint8_t sched_locked;
				int8_t prio;
			};
			uint16_t preempt;
		};
		struct {
			struct {
				union {
					void *head, *next;
				};
			} node;
		} timeout;
	} base;
	struct {
		uint32_t r1, others[SAVED_REGISTERS];
	} callee_saved;
	struct k_thread *next_thread;
	char name[32];
	struct {
		uintptr_t start;
		size_t size;
	} stack_info;
	struct schedulable core;
} task_t;

typedef struct k_mutex {
	_wait_q_t wait_q;
	task_t *owner;
} lock_t;

#ifdef PUBLISHER
static task_t _thread_dummy = { .base.thread_state = DUMMY };

struct {
	struct {
		uint32_t nested;
		task_t *current;
	} cpus[1];
#ifndef STATIC_TASKS
	task_t *threads;
#endif
} _kernel = { .cpus[0].current = &_thread_dummy };

#define CURRENT _kernel.cpus[0].current
#define SAVED_SP(task) &(task)->callee_saved.r1
#define HOLDER(lock) (lock)->owner
#define PUBLISH_NEW z_setup_new_thread
#define PUBLISH_READY z_ready_thread
#define PUBLISH_END(task) ((task)->base.thread_state = DEAD)
#define publish_suspended(task) ((task)->base.thread_state = SUSPENDED)
#define publish_lock(lock)
#define publish_start()

SEPARATE void z_ready_thread(task_t *task)
{
	task->base.thread_state = QUEUED;
	task->base.pended_on = task->base.timeout.node.next = NULL;
}

SEPARATE void z_setup_new_thread(task_t *task, const char *name, uint32_t *stack)
{
#ifndef STATIC_TASKS
	if (!task->name[0]) {
		task->next_thread = _kernel.threads;
		_kernel.threads = task;
	}
#endif
	copy_name(task->name, name);
	task->base.prio = -task->core.urgency;
	task->stack_info.start = (uintptr_t)stack;
	task->stack_info.size = 4 * STACK_WORDS;
	task->base.thread_state = QUEUED;
}

static void publish_blocked(task_t *task, lock_t *lock, bool has_timeout)
{
	task->base.thread_state = lock ? PENDING : SLEEPING;
	task->base.pended_on = lock ? &lock->wait_q : NULL;
	task->base.timeout.node.next = has_timeout ? task : NULL;
}
#endif
