/* The scheduler. Time passes in ticks that the running task counts, so that runs are simple. */
#define PUBLISHER
#include "kernel.h"

/* With this, the idle task counts ticks for ever, so that no proof of an endless loop is found. */
#ifndef BUSY_IDLE
#define BUSY_IDLE 0
#endif

enum { MAX_TASKS = 8, TICK_LOOPS = 100 };

void switch_context(void *old, void *new);

/* Control blocks and stacks lie in untyped memory, as on a heap, unless they are STATIC_TASKS. */
#ifdef STATIC_TASKS
static task_t blocks[MAX_TASKS];
#define TASK(index) (&blocks[index])
#else
static uint32_t blocks[MAX_TASKS][sizeof(task_t) / 4];
#define TASK(index) ((task_t *)blocks[index])
#endif
static uint32_t stacks[MAX_TASKS][STACK_WORDS];
static uint32_t now = 1;

static void reschedule(void)
{
	static uint32_t boot_context[1 + SAVED_REGISTERS];
	task_t *last = now > 1 ? CURRENT : NULL, *next = NULL;

	now += !last;
	for (int i = 0; i < MAX_TASKS; i++)
		if (TASK(i)->core.phase == IS_READY &&
		    (!next || TASK(i)->core.urgency > next->core.urgency))
			next = TASK(i);
	if (next == last)
		return;
	CURRENT = next;
	switch_context(last ? SAVED_SP(last) : boot_context, SAVED_SP(next));
}

SEPARATE task_t *spawn(const char *name, void (*entry)(void), int urgency)
{
	int index = 0;
	uint32_t *top, *saved;
	task_t *task;

	while (TASK(index)->core.phase != IS_UNUSED)
		index++;
	task = TASK(index);
	top = stacks[index] + STACK_WORDS;
	saved = SAVED_SP(task);
#ifdef IN_CONTROL_BLOCK
	saved[0] = (uintptr_t)top;
	saved[1] = (uintptr_t)entry;
#else
	saved[0] = (uintptr_t)(top - SAVED_REGISTERS);
	top[-SAVED_REGISTERS] = (uintptr_t)entry;
#endif
	task->core.phase = IS_READY;
	task->core.urgency = urgency;
	PUBLISH_NEW(task, name, stacks[index]);
	return task;
}

static void wake(task_t *task)
{
	task->core.phase = IS_READY;
	PUBLISH_READY(task);
}

SEPARATE void work(uint32_t ticks)
{
	while (ticks--) {
		for (volatile int i = 0; i < TICK_LOOPS; i++)
			continue;
		now++;
		for (int i = 0; i < MAX_TASKS; i++)
			if (TASK(i)->core.phase == IS_BLOCKED && TASK(i)->core.due == now)
				wake(TASK(i));
		reschedule();
	}
}

static void block(lock_t *lock, uint32_t timeout)
{
	task_t *task = CURRENT;

	task->core.phase = IS_BLOCKED;
	task->core.awaited = lock;
	task->core.due = timeout ? now + timeout : FOREVER;
	publish_blocked(task, lock, timeout);
	reschedule();
}

SEPARATE void delay(uint32_t ticks)
{
	block(NULL, ticks);
}

SEPARATE bool take(lock_t *lock, uint32_t timeout)
{
	publish_lock(lock);
	if (HOLDER(lock))
		block(lock, timeout);
	else
		HOLDER(lock) = (void *)CURRENT;
	return (void *)HOLDER(lock) == CURRENT;
}

SEPARATE void give(lock_t *lock)
{
	HOLDER(lock) = NULL;
	for (int i = 0; i < MAX_TASKS && !HOLDER(lock); i++)
		if (TASK(i)->core.phase == IS_BLOCKED && TASK(i)->core.awaited == lock) {
			HOLDER(lock) = (void *)TASK(i);
			wake(TASK(i));
		}
	reschedule();
}

SEPARATE void suspend(void)
{
	CURRENT->core.phase = IS_SUSPENDED;
	publish_suspended(CURRENT);
	reschedule();
}

SEPARATE void end(void)
{
	CURRENT->core.phase = IS_UNUSED;
	PUBLISH_END(CURRENT);
	reschedule();
}

static bool is_anything_due(void)
{
	for (int i = 0; i < MAX_TASKS; i++)
		if (TASK(i)->core.phase == IS_BLOCKED && TASK(i)->core.due)
			return true;
	return false;
}

static void idle(void)
{
	while (is_anything_due() || BUSY_IDLE)
		work(1);
	for (;;)
		continue;
}

void start(void)
{
	spawn("idle", idle, 0);
	publish_start();
	reschedule();
}
