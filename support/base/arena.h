/* Memory for many small objects that are all freed at once. A zeroed arena is empty. */
#ifndef SUPPORT_BASE_ARENA_H
#define SUPPORT_BASE_ARENA_H

#include <stddef.h>

struct arena {
	struct arena_chunk *newest;
	char *next;
	size_t left, total;
};

/* Uncleared, and aligned for pointers. NULL if memory ran out, as for arena_text. */
void *arena_allocate(struct arena *arena, size_t size);

/* A copy of `length` characters, with a zero after them. */
char *arena_text(struct arena *arena, const char *text, size_t length);

void arena_free(struct arena *arena);

#endif
