/* Neighbouring stacks in a struct and in a bare pool, one on the heap, and a VLA. */
#include "guest.h"

enum { WORDS = 128, TASKS = 5 };

struct task {
	uint32_t context[CONTEXT_WORDS];
	uint32_t stack[WORDS];
} tasks[2];

uint32_t pool[2 * WORDS], arena[2 * WORDS], main_context[CONTEXT_WORDS];
uint32_t *parked[TASKS], *main_parked, running;
volatile uint32_t turns[TASKS];

APART void *malloc(unsigned long size)
{
	return arena + size / 16;
}

static APART void leave(void)
{
	swap(tasks[running].context, main_context);
}

/* After its first block this one never touches its stack. */
static void counter(void)
{
	for (;; leave())
		turns[0]++;
}

static APART uint32_t stretch(uint32_t words)
{
	volatile uint32_t array[words];

	array[0] = words;
	return dig(0) + array[0];
}

static void stretcher(void)
{
	for (;; leave())
		turns[1] += stretch(50) / 50;
}

static void digger(void)
{
	for (;; push_and_swap(&parked[running], main_parked)) {
		dig(4 * running);
		turns[running]++;
	}
}

static uint32_t *prepare(uint32_t *stack)
{
	uint32_t *frame = stack + WORDS - 32;

	paint(stack, WORDS);
	frame[LINK] = (uintptr_t)trampoline;
	frame[FIRST_SAVED] = (uintptr_t)digger;
	return frame;
}

int main(void)
{
	uint32_t *stacks[TASKS] = { tasks[0].stack, tasks[1].stack, pool, pool + WORDS,
				    malloc(4 * WORDS) };

	for (uint32_t i = 0; i < TASKS; i++)
		parked[i] = prepare(stacks[i]);
	for (uint32_t i = 0; i < 2; i++) {
		paint(stacks[i], WORDS);
		tasks[i].context[SP] = (uintptr_t)(stacks[i] + WORDS);
		tasks[i].context[LINK] = (uintptr_t)(i ? stretcher : counter);
	}
	for (uint32_t round = 0; round < 10; round++) {
		for (running = 0; running < 2; running++)
			swap(main_context, tasks[running].context);
		for (; running < TASKS; running++)
			push_and_swap(&main_parked, parked[running]);
	}
	for (uint32_t i = 0; i < TASKS; i++)
		report_depth(stacks[i], WORDS);
	return 0;
}
