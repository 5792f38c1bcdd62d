/* The names of LK, where only a list of timers shows that a wait has a timeout. */
#define NEXT next
#define PREVIOUS prev
#include "ring.h"

enum thread_state {
	THREAD_SUSPENDED,
	THREAD_READY,
	THREAD_RUNNING,
	THREAD_BLOCKED,
	THREAD_SLEEPING,
	THREAD_DEATH,
};

struct list_node {
	struct list_node *prev, *next;
};

struct wait_queue {
	int count;
};

struct timer {
	uint32_t magic;
	struct list_node node;
	void *arg;
};

typedef struct thread {
	uint32_t magic;
	struct list_node thread_list_node;
	int priority;
	enum thread_state state;
	struct wait_queue *blocking_wait_queue;
	struct {
		struct {
			uint32_t r1, others[SAVED_REGISTERS];
		} cs_frame;
	} arch;
	void *stack;
	size_t stack_size;
	char name[32];
	struct timer timer;
	struct schedulable core;
} task_t;

typedef struct mutex {
	uint32_t magic;
	task_t *holder;
	struct wait_queue wait;
} lock_t;

#ifdef PUBLISHER
task_t *_current_thread;
struct list_node thread_list;
struct {
	struct list_node timer_queue;
} timers[1];

#define CURRENT _current_thread
#define SAVED_SP(task) &(task)->arch.cs_frame.r1
#define HOLDER(lock) (lock)->holder
#define PUBLISH_NEW thread_create_etc
#define PUBLISH_READY wait_queue_wake_one
#define PUBLISH_END(task) ((task)->state = THREAD_DEATH)
#define publish_suspended(task) ((task)->state = THREAD_SUSPENDED)
#define publish_lock(lock) ((lock)->magic = 0x6d757478)
#define publish_start()

SEPARATE void wait_queue_wake_one(task_t *task)
{
	ring_remove(&task->timer.node);
	task->state = THREAD_READY;
	task->blocking_wait_queue = NULL;
}

SEPARATE void thread_create_etc(task_t *task, const char *name, uint32_t *stack)
{
	copy_name(task->name, name);
	task->priority = task->core.urgency;
	task->stack = stack;
	task->stack_size = 4 * STACK_WORDS;
	task->state = THREAD_READY;
	ring_remove(&task->thread_list_node);
	ring_add(&thread_list, &task->thread_list_node);
}

static void publish_blocked(task_t *task, lock_t *lock, bool has_timeout)
{
	task->state = lock ? THREAD_BLOCKED : THREAD_SLEEPING;
	task->blocking_wait_queue = lock ? &lock->wait : NULL;
	task->timer.arg = task;
	if (has_timeout)
		ring_add(&timers[0].timer_queue, &task->timer.node);
}
#endif
