/* The tick switches among tasks that allocate, one that only spins, and one that holds it off. */
#include "guest.h"

enum { WORDS = 128, TASKS = 4, TICK_MODE = 0x60000000 + 1009, SR_TICK = 0x8003, SR_QUIET = 0x8001 };
enum { SPR_SR = 17, SPR_TTMR = 0x5000, BLOCKS = 100 };

uint32_t contexts[TASKS][CONTEXT_WORDS], ticks;
uint32_t small_stack[WORDS], large_stack[WORDS], spin_stack[WORDS];
volatile uint32_t finished[2], spins;
char arenas[2][BLOCKS * 32];
uint32_t used[2];

void on_tick(void)
{
	write_spr(SPR_TTMR, TICK_MODE);
	dig(1);
	current = contexts[++ticks % TASKS];
}

/* Slow, so that the tasks' calls interleave. */
APART void *take(uint32_t arena, uint32_t size)
{
	dig(8 + 4 * arena);
	used[arena] += size;
	return arenas[arena] + used[arena] - size;
}

static void allocate_small(void)
{
	for (uint32_t i = 0; i < BLOCKS; i++)
		take(0, 8);
	for (;;)
		finished[0] = 1;
}

static void allocate_large(void)
{
	for (uint32_t i = 0; i < BLOCKS; i++)
		take(1, 32);
	for (;;)
		finished[1] = 1;
}

static void spin(void)
{
	for (;;)
		spins++;
}

static APART void hog(void)
{
	for (uint32_t i = 0; i < 5000; i++)
		__asm__ volatile("l.nop");
}

static void prepare(uint32_t *context, void (*function)(void), uint32_t *stack)
{
	paint(stack, WORDS);
	context[PC] = (uintptr_t)function;
	context[SP] = (uintptr_t)(stack + WORDS);
	context[SR] = SR_TICK;
}

int main(void)
{
	prepare(contexts[1], allocate_small, small_stack);
	prepare(contexts[2], allocate_large, large_stack);
	prepare(contexts[3], spin, spin_stack);
	current = contexts[0];
	write_spr(SPR_TTMR, TICK_MODE);
	hog();
	dig(0);
	write_spr(SPR_SR, SR_TICK);
	while (!finished[0] || !finished[1])
		;
	write_spr(SPR_SR, SR_QUIET);
	report_depth(small_stack, WORDS);
	report_depth(large_stack, WORDS);
	report(ticks);
	return 0;
}
