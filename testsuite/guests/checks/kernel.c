/* Coroutines and an allocator with names of their own. -DMISTAKE=NAME plants that mistake. */
#include <stddef.h>
#include <stdint.h>

#define APART __attribute__((noipa))
#ifndef MISTAKE
#define MISTAKE NONE
#endif

enum { NONE, IN_STRUCT, IN_POOL, ON_HEAP, OVERRUN, UNDERRUN, STALE, TWICE, INSIDE, UNSET, COPIED };
enum { WORDS = 160, FIBRES = 4, SAVED_WORDS = 16, SAVED_LINK = 10, DEEP = 40 };

struct chunk {
	struct chunk *next;
	uint32_t bytes;
};

struct padded {
	char tag;
	uint32_t number;
	char late;
	unsigned ready : 1, spare : 9;
};

void hop(uint32_t **from, uint32_t *to);

static struct {
	uint32_t mail[400];
	uint32_t area[WORDS];
} box;

static uint32_t pool[4 * WORDS], arena[2048], used;
static struct chunk *spare;
static uint32_t *parked[FIBRES], *scheduler, running;
static volatile uint32_t sink;

APART void *grab(size_t bytes)
{
	struct chunk *chunk = spare;

	if (chunk && chunk->bytes == bytes) {
		spare = chunk->next;
		return chunk + 1;
	}
	chunk = (struct chunk *)&arena[used];
	chunk->bytes = bytes;
	used += 2 + (bytes + 3) / 4;
	return chunk + 1;
}

APART void drop(void *block)
{
	struct chunk *chunk = (struct chunk *)block - 1;

	chunk->next = spare;
	spare = chunk;
}

static APART uint32_t spare_bytes(void)
{
	return spare ? spare->bytes : 0;
}

static APART uint32_t dig(uint32_t levels) /* NOLINT(misc-no-recursion) */
{					   /* IN_STRUCT IN_POOL ON_HEAP */
	volatile uint32_t frame[4];

	frame[0] = levels;
	return levels ? dig(levels - 1) + frame[0] : 0;
}

static void fibre(void)
{
	static const uint32_t culprit[FIBRES] = { IN_STRUCT, UINT32_MAX, IN_POOL, ON_HEAP };

	for (uint32_t round = 0;; round++) {
		__asm__ volatile("l.sys 0");
		sink = dig(round == 2 && MISTAKE == culprit[running] ? DEEP : 3);
		hop(&parked[running], scheduler);
	}
}

static void run_fibres(void)
{
	grab(1024);

	uint32_t *stacks[FIBRES] = { box.area, pool + 2 * WORDS, pool + 3 * WORDS,
				     grab(4 * WORDS) };

	for (uint32_t i = 0; i < FIBRES; i++) {
		parked[i] = stacks[i] + WORDS - SAVED_WORDS;
		parked[i][SAVED_LINK] = (uintptr_t)fibre;
	}
	for (uint32_t round = 0; round < 3; round++)
		for (running = 0; running < FIBRES; running++)
			hop(&scheduler, parked[running]);
}

/* NOLINTBEGIN(clang-analyzer-*): the mistakes are meant */
static void use_heap(void)
{
	volatile uint32_t *words = grab(12);

	words[2] = 1;
	words[MISTAKE == OVERRUN ? 3 : 2] = 1;	    /* OVERRUN */
	sink = words[MISTAKE == UNDERRUN ? -1 : 2]; /* UNDERRUN */
	if (words[MISTAKE == UNSET ? 1 : 2])	    /* UNSET */
		sink = 2;
	drop((void *)words);
	sink = spare_bytes();
	if (MISTAKE == STALE)
		sink = words[2]; /* STALE */
	if (MISTAKE == TWICE)
		drop((void *)words); /* TWICE */
	if (MISTAKE == INSIDE)
		drop(arena + 100); /* INSIDE */
	sink = 3;
}

/* The compiler calls it at -Os. */
APART void *memcpy(void *to, const void *from, size_t size)
{
	while (size--)
		((volatile char *)to)[size] = ((const char *)from)[size];
	return to;
}

static APART void copy(struct padded *to, const struct padded *from)
{
	*to = *from;
}

static APART void set_ready(struct padded *padded)
{
	padded->ready = 1;
}

static APART void use_padding(void)
{
	struct padded first;
	struct padded second;

	first.tag = 1;
	first.number = 2;
	set_ready(&first);
	copy(&second, &first);
	if (second.tag && second.ready)
		sink = second.number + 1;
	if (MISTAKE == COPIED && second.late) /* COPIED */
		sink = 4;
}
/* NOLINTEND(clang-analyzer-*) */

int main(void)
{
	use_heap();
	use_padding();
	run_fibres();
	return 0;
}
