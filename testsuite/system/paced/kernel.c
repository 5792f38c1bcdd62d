#include "kernel.h"

enum { MOST_TASKS = 4, STACK_WORDS = 300, FRAME_WORDS = 64 };
enum { SR_TICK = 2, TICK_MODE = 0x60000000 | TICK_CYCLES };

static struct task {
	uint32_t *frame;
	uint32_t due;
} tasks[MOST_TASKS], *current = tasks;
static uint32_t stacks[MOST_TASKS][STACK_WORDS], task_count = 1;
volatile uint32_t ticks;

uint32_t *schedule(uint32_t *frame)
{
	current->frame = frame;
	do
		current = current + 1 < tasks + task_count ? current + 1 : tasks;
	while (current->due > ticks);
	return current->frame;
}

uint32_t *tick(uint32_t *frame)
{
	spr_write(SPR_TTMR, TICK_MODE);
	ticks++;
	return schedule(frame);
}

void spawn(void (*body)(void))
{
	uint32_t *frame = &stacks[task_count][STACK_WORDS - FRAME_WORDS];

	frame[0] = (uintptr_t)body;
	frame[1] = spr_read(SPR_SR) | SR_TICK;
	tasks[task_count++].frame = frame;
}

void start_ticks(void)
{
	spr_write(SPR_TTMR, TICK_MODE);
	spr_write(SPR_SR, spr_read(SPR_SR) | SR_TICK);
}

void delay(uint32_t duration)
{
	current->due = ticks + duration;
	yield();
}
