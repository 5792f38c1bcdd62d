/* A kernel that is not built in. own.cfg describes it in full. */
enum state { RUNNABLE, WAITING, PARKED, GONE };

typedef struct task {
	const char *label;
	uint32_t *stack;
	uint32_t stack_words;
	uint32_t context[1 + SAVED_REGISTERS];
	struct mutex *blocked_on;
	struct schedulable core;
	unsigned has_timeout : 1;
	enum state state : 3;
} task_t;

typedef struct mutex {
	task_t *owner;
} lock_t;

#ifdef PUBLISHER
task_t *running;

#define CURRENT running
#define SAVED_SP(task) (task)->context
#define HOLDER(lock) (lock)->owner
#define PUBLISH_NEW enlist
#define PUBLISH_READY make_runnable
#define PUBLISH_END(task) ((task)->state = GONE)
#define publish_suspended(task) ((task)->state = PARKED)
#define publish_lock(lock)
#define publish_start()

SEPARATE void make_runnable(task_t *task)
{
	task->state = RUNNABLE;
}

SEPARATE void enlist(task_t *task, const char *name, uint32_t *stack)
{
	task->label = name;
	task->stack = stack;
	task->stack_words = STACK_WORDS;
	task->state = RUNNABLE;
}

static void publish_blocked(task_t *task, lock_t *lock, bool has_timeout)
{
	task->state = WAITING;
	task->blocked_on = lock;
	task->has_timeout = has_timeout;
}
#endif
