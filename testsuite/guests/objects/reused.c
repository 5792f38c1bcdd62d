/* One instruction writes to one address, which belongs to one block after another. */
#include "guest.h"

char arena[256];

APART void *malloc(unsigned long bytes)
{
	(void)bytes;
	return arena;
}

APART void free(void *block)
{
	(void)block;
}

APART void *cell_get(void)
{
	return arena + 16;
}

static APART void touch(uint32_t times)
{
	while (times--)
		((volatile char *)arena)[16] = 1;
}

static APART void first(void)
{
	void *block = malloc(64);

	touch(10);
	free(block);
	touch(20);
}

static APART void inner(void)
{
	cell_get();
	touch(40);
}

static APART void second(void)
{
	(void)malloc(64);
	touch(30);
	inner();
}

/* A stack that grew later would end every cached look-up, and hide a stale one. */
static APART void deepen_stack(void)
{
	volatile uint32_t frame[64];

	frame[0] = 1;
	(void)frame[0];
}

int main(void)
{
	deepen_stack();
	first();
	second();
	return 0;
}
