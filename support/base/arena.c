#include "support/base/arena.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { LEAST_CHUNK_BYTES = 2048, SMALL_ARENA_BYTES = 1 << 18, HUGE_PAGE_BYTES = 1 << 21 };

struct arena_chunk {
	struct arena_chunk *older;
	char bytes[];
};

/* Clearing a huge page takes as long as a few dozen page faults, so a large arena asks for those.
 */
static bool add_chunk(struct arena *arena, size_t least_room)
{
	const bool is_huge = arena->total >= SMALL_ARENA_BYTES;
	const size_t unit = is_huge ? HUGE_PAGE_BYTES : arena->total / 2 + LEAST_CHUNK_BYTES;
	const size_t size = (sizeof(struct arena_chunk) + least_room + unit - 1) / unit * unit;
	struct arena_chunk *chunk = is_huge ? aligned_alloc(unit, size) : malloc(size);

	if (!chunk)
		return false;
	if (is_huge)
		madvise(chunk, size, MADV_HUGEPAGE);
	chunk->older = arena->newest;
	*arena = (struct arena){ chunk, chunk->bytes, size - sizeof(*chunk), arena->total + size };
	return true;
}

void *arena_allocate(struct arena *arena, size_t size)
{
	size = (size + sizeof(void *) - 1) & -sizeof(void *);
	if (size > arena->left && !add_chunk(arena, size))
		return NULL;
	arena->left -= size;
	arena->next += size;
	return arena->next - size;
}

char *arena_text(struct arena *arena, const char *text, size_t length)
{
	char *copy = arena_allocate(arena, length + 1);

	if (copy)
		*(char *)mempcpy(copy, text, length) = '\0';
	return copy;
}

void arena_free(struct arena *arena)
{
	while (arena->newest) {
		struct arena_chunk *chunk = arena->newest;

		arena->newest = chunk->older;
		free(chunk);
	}
	*arena = (struct arena){ 0 };
}
