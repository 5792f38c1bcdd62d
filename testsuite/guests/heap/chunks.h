/* A heap that the programs of heap.bats give many interfaces. It is reached only through a pointer.
 */
#ifndef CHUNKS_H
#define CHUNKS_H

#include <stddef.h>
#include <stdint.h>

#define APART __attribute__((noipa))

struct chunk {
	struct chunk *next;
	uint32_t bytes;
};

struct chunks {
	struct chunk *spare;
	uint32_t used;
	uint32_t *words;
};

static uint32_t arena[2048];
static struct chunks chunks = { .words = arena };

static APART void *take(struct chunks *heap, size_t bytes)
{
	struct chunk *chunk = heap->spare;

	bytes = (bytes + 7) & ~7U;
	if (bytes > sizeof(arena) - sizeof(*chunk) - 4 * heap->used)
		return NULL;
	if (chunk && chunk->bytes == bytes) {
		heap->spare = chunk->next;
		return chunk + 1;
	}
	chunk = (struct chunk *)&heap->words[heap->used];
	chunk->bytes = bytes;
	heap->used += 2 + bytes / 4;
	return chunk + 1;
}

static APART void give(struct chunks *heap, void *block)
{
	struct chunk *chunk = (struct chunk *)block - 1;

	chunk->next = heap->spare;
	heap->spare = chunk;
}

static APART uint32_t spare_bytes(const struct chunks *heap)
{
	uint32_t bytes = 0;

	for (const struct chunk *chunk = heap->spare; chunk; chunk = chunk->next)
		bytes += chunk->bytes;
	return bytes;
}

#endif
