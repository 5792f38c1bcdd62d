/* Tasks on four kinds of stack, each of which overruns a block of its own. */
#include "chunks.h"

enum { WORDS = 160, TASKS = 4, SAVED_WORDS = 16, SAVED_LINK = 10 };

void hop(uint32_t **from, uint32_t *to);

static struct {
	uint32_t mail[40];
	uint32_t stack[WORDS];
} box;

static uint32_t shared[2 * WORDS];
static uint32_t *parked[TASKS], *scheduler, running;

/* Another task runs in the middle of every call. */
APART void *malloc(size_t size)
{
	void *block = take(&chunks, size);

	if (scheduler)
		hop(&parked[running], scheduler);
	return block;
}

static APART void spill(volatile char *block, size_t size)
{
	block[0] = block[size] = 1;
}

/* NOLINTBEGIN(clang-analyzer-*): the blocks are meant to leak */
static APART void early(void)
{
	if (running)
		spill(malloc(17), 17);
	else
		spill(malloc(9), 9);
	hop(&parked[running], scheduler);
}

static APART void late(void)
{
	if (running == 2)
		spill(malloc(25), 25);
	else
		spill(malloc(33), 33);
	hop(&parked[running], scheduler);
}

int main(void)
{
	uint32_t *stacks[TASKS] = { box.stack, shared, shared + WORDS, malloc(4 * WORDS) };

	for (uint32_t i = 0; i < TASKS; i++) {
		parked[i] = stacks[i] + WORDS - SAVED_WORDS;
		parked[i][SAVED_LINK] = (uintptr_t)(i < 2 ? early : late);
	}
	for (uint32_t round = 0; round < 2; round++)
		for (running = 0; running < TASKS; running++)
			hop(&scheduler, parked[running]);
	return 0;
}
/* NOLINTEND(clang-analyzer-*) */
