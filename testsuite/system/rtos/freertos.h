/* The names of FreeRTOS 11, or with -DOLD_NAMES those of version 8. */
#define NEXT pxNext
#define PREVIOUS pxPrevious
#include "ring.h"

#ifdef OLD_NAMES
#define xStateListItem xGenericListItem
#define pxContainer pvContainer
#define HOLDER(lock) (lock)->pcTail
#else
#define HOLDER(lock) (lock)->u.xSemaphore.xMutexHolder
#endif

struct xLIST_ITEM {
	struct xLIST_ITEM *pxNext, *pxPrevious;
	void *pxContainer;
};

struct xLIST {
	uint32_t uxNumberOfItems;
	struct xLIST_ITEM xListEnd;
};

typedef struct tskTaskControlBlock {
	uint32_t *pxTopOfStack;
	struct xLIST_ITEM xStateListItem, xEventListItem;
	uint32_t uxPriority;
	uint32_t *pxStack;
	char pcTaskName[16];
#ifndef OLD_NAMES
	uint32_t *pxEndOfStack;
#endif
	struct schedulable core;
} task_t;

typedef struct QueueDefinition {
	char *pcHead;
#ifdef OLD_NAMES
	char *pcTail;
#else
	union {
		struct {
			task_t *xMutexHolder;
		} xSemaphore;
	} u;
#endif
	struct xLIST xTasksWaitingToSend, xTasksWaitingToReceive;
	uint32_t uxLength, uxItemSize;
} lock_t;

#ifdef PUBLISHER
task_t *pxCurrentTCB;
struct xLIST pxReadyTasksLists[7], xDelayedTaskList1, xSuspendedTaskList, xTasksWaitingTermination;
int xSchedulerRunning;

#define CURRENT pxCurrentTCB
#define SAVED_SP(task) (uint32_t *)&(task)->pxTopOfStack
#define PUBLISH_NEW xTaskCreate
#define PUBLISH_READY xTaskRemoveFromEventList
#define PUBLISH_END(task) move(task, &xTasksWaitingTermination, NULL)
#define publish_suspended(task) move(task, &xSuspendedTaskList, NULL)
#define publish_lock(lock) ((lock)->uxLength = 1)
#define publish_start() (xSchedulerRunning = 1)

static void move(task_t *task, struct xLIST *list, lock_t *lock)
{
	ring_remove(&task->xStateListItem);
	ring_add(&list->xListEnd, &task->xStateListItem);
	task->xStateListItem.pxContainer = list;
	task->xEventListItem.pxContainer = lock ? &lock->xTasksWaitingToReceive : NULL;
}

SEPARATE void xTaskRemoveFromEventList(task_t *task)
{
	move(task, &pxReadyTasksLists[task->uxPriority], NULL);
}

SEPARATE void xTaskCreate(task_t *task, const char *name, uint32_t *stack)
{
	copy_name(task->pcTaskName, name);
	task->uxPriority = task->core.urgency;
	task->pxStack = stack;
#ifndef OLD_NAMES
	task->pxEndOfStack = stack + STACK_WORDS - 1;
#endif
	move(task, &pxReadyTasksLists[task->uxPriority], NULL);
	pxCurrentTCB = xSchedulerRunning ? pxCurrentTCB : task;
}

static void publish_blocked(task_t *task, lock_t *lock, bool has_timeout)
{
	move(task, has_timeout ? &xDelayedTaskList1 : &xSuspendedTaskList, lock);
}
#endif
