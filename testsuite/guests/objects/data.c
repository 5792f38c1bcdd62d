/* Allocators that call each other, structured variables, a device and phases. */
#include "guest.h"

typedef unsigned long size;

struct particle {
	uint16_t x, y;
	struct {
		uint8_t red, green;
	} colour;
	union {
		uint32_t mass;
		uint8_t bytes[8];
	};
};

volatile struct particle particles[3][4];
char arena[4096], *cells;
size used;

APART void *malloc(size bytes)
{
	if (bytes > sizeof(arena) - used)
		return 0;
	used += bytes + 8;
	return arena + used - bytes;
}

APART void free(void *block)
{
	(void)block;
}

APART void *calloc(size count, size bytes)
{
	return malloc(count * bytes);
}

APART void *realloc(void *old, size bytes)
{
	void *block = malloc(bytes);

	if (block)
		free(old);
	return block;
}

APART void *cell_get(void)
{
	cells += 16;
	return cells;
}

APART void cell_put(uint32_t flags, void *cell)
{
	(void)flags;
	(void)cell;
}

static APART void churn(void)
{
	for (uint32_t i = 1; i <= 10; i++) {
		volatile uint32_t *block = malloc(4 * i);

		*block = i;
		free((void *)block);
	}
}

static APART void leak(void)
{
	*(volatile char *)calloc(3, 20) = 1;
}

static APART void grow(void)
{
	static const size sizes[] = { 100, 200, 100000 };
	char *block = 0;

	for (volatile uint32_t i = 0; i < 3; i++) {
		char *larger = realloc(block, sizes[i]);

		block = larger ? larger : block;
	}
	free(block);
}

static APART void carve(void)
{
	cells = malloc(256);
	for (volatile uint32_t i = 0; i < 4; i++) {
		volatile char *cell = cell_get();

		*cell = 1;
		cell_put(0, (void *)cell);
	}
	free(cells - 64);
}

static APART void move(void)
{
	for (uint32_t i = 0; i < 12; i++) {
		volatile struct particle *particle = &particles[i / 4][i % 4];

		particle->y = particle->x + particle->x;
		particle->colour.green = 1;
		particle->mass = particle->bytes[7];
	}
}

int main(void)
{
	churn();
	leak();
	grow();
	carve();
	__asm__ volatile("l.nop 0x1007");
	move();
	return *(volatile uint8_t *)0x90000007;
}
