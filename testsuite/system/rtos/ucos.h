/* The names of uC/OS-II, where a task ends by leaving the list. */
enum { OS_STAT_SUSPEND = 8, OS_STAT_MUTEX = 16, OS_EVENT_TYPE_MUTEX = 4 };

typedef struct os_event {
	uint8_t OSEventType;
	void *OSEventPtr;
	const char *OSEventName;
} lock_t;

typedef struct os_tcb {
	uint32_t *OSTCBStkPtr, *OSTCBStkBottom;
	uint32_t OSTCBStkSize;
	struct os_tcb *OSTCBNext;
	lock_t *OSTCBEventPtr;
	uint32_t OSTCBDly;
	uint8_t OSTCBStat, OSTCBPrio;
	const char *OSTCBTaskName;
	struct schedulable core;
} task_t;

#ifdef PUBLISHER
task_t *OSTCBCur, *OSTCBList;
uint8_t OSRunning;

#define CURRENT OSTCBCur
#define SAVED_SP(task) (uint32_t *)&(task)->OSTCBStkPtr
#define HOLDER(lock) (lock)->OSEventPtr
#define PUBLISH_NEW OS_TCBInit
#define PUBLISH_READY OS_EventTaskRdy
#define PUBLISH_END OSTaskDel
#define publish_suspended(task) ((task)->OSTCBStat = OS_STAT_SUSPEND)
#define publish_start() (OSRunning = 1)

static void publish_lock(lock_t *lock)
{
	extern lock_t spi_lock;

	lock->OSEventType = OS_EVENT_TYPE_MUTEX;
	lock->OSEventName = lock == &spi_lock ? "?" : "log_lock";
}

SEPARATE void OS_EventTaskRdy(task_t *task)
{
	task->OSTCBStat = task->OSTCBDly = 0;
	task->OSTCBEventPtr = NULL;
}

SEPARATE void OS_TCBInit(task_t *task, const char *name, uint32_t *stack)
{
	task->OSTCBTaskName = name;
	task->OSTCBPrio = 10 - task->core.urgency;
	task->OSTCBStkBottom = stack;
	task->OSTCBStkSize = STACK_WORDS;
	task->OSTCBNext = OSTCBList;
	OSTCBList = task;
}

SEPARATE void OSTaskDel(task_t *task)
{
	task_t **link = &OSTCBList;

	while (*link != task)
		link = &(*link)->OSTCBNext;
	*link = task->OSTCBNext;
}

static void publish_blocked(task_t *task, lock_t *lock, bool has_timeout)
{
	task->OSTCBStat = lock ? OS_STAT_MUTEX : 0;
	task->OSTCBEventPtr = lock;
	task->OSTCBDly = has_timeout;
}
#endif
