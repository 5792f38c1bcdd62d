/*
 * A growing array of one type. Zero-initialised is empty. A failed allocation leaves the items as
 * they were and sets `failed` for good, so a caller may check once after a series of calls.
 * The macros take a pointer to the vector, and evaluate it and an index more than once.
 */
#ifndef SUPPORT_BASE_VECTOR_H
#define SUPPORT_BASE_VECTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

struct vector_room {
	size_t capacity;
	bool failed;
};

#define VECTOR_MEMBERS(type) \
	type *items;         \
	size_t count;        \
	struct vector_room room

/* For a member or a variable. To pass a vector on, put VECTOR_MEMBERS in a named struct. */
#define VECTOR(type)                  \
	struct {                      \
		VECTOR_MEMBERS(type); \
	}

/* For the macros below. Returns the items, moved or not. */
void *vector_grow(void *items, size_t item_size, size_t wanted, struct vector_room *room);

/* NOLINTBEGIN(bugprone-sizeof-expression): the items may well be pointers */
#define VECTOR_ITEM_SIZE(vector) sizeof(*(vector)->items)
/* NOLINTEND(bugprone-sizeof-expression) */

#define vector_failed(vector) ((vector)->room.failed)
#define vector_end(vector) ((vector)->count ? (vector)->items + (vector)->count : (vector)->items)
#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

/* Makes room for `wanted` items in all. Reserve, push, insert and extend fail without memory. */
#define vector_reserve(vector, wanted)                                                             \
	((wanted) <= (vector)->room.capacity ||                                                    \
	 ((vector)->items =                                                                        \
		  vector_grow((vector)->items, VECTOR_ITEM_SIZE(vector), wanted, &(vector)->room), \
	  (wanted) <= (vector)->room.capacity))

/* The item may be a compound literal, and may read the vector's count from before the push. */
#define vector_push(vector, ...)                        \
	(vector_reserve(vector, (vector)->count + 1) && \
	 ((vector)->items[(vector)->count] = (__VA_ARGS__), ++(vector)->count))

#define vector_insert(vector, index, ...)                                   \
	(vector_reserve(vector, (vector)->count + 1) &&                     \
	 (memmove((vector)->items + (index) + 1, (vector)->items + (index), \
		  ((vector)->count - (index)) * VECTOR_ITEM_SIZE(vector)),  \
	  (vector)->items[index] = (__VA_ARGS__), ++(vector)->count))

/* Adds zeroed items until there are at least `wanted`. */
#define vector_extend(vector, wanted)                                       \
	((wanted) <= (vector)->count ||                                     \
	 (vector_reserve(vector, wanted) &&                                 \
	  (memset((vector)->items + (vector)->count, 0,                     \
		  ((wanted) - (vector)->count) * VECTOR_ITEM_SIZE(vector)), \
	   (vector)->count = (wanted))))

#define vector_remove(vector, index)                                        \
	(memmove((vector)->items + (index), (vector)->items + (index) + 1,  \
		 ((vector)->count - (index)-1) * VECTOR_ITEM_SIZE(vector)), \
	 (void)--(vector)->count)

/* qsort and bsearch must not be given a null pointer, even with no items. */
#define vector_sort(vector, compare)                                                          \
	((vector)->count                                                                      \
		 ? qsort((vector)->items, (vector)->count, VECTOR_ITEM_SIZE(vector), compare) \
		 : (void)0)

#define vector_search(vector, key, compare)                               \
	((vector)->count ? bsearch(key, (vector)->items, (vector)->count, \
				   VECTOR_ITEM_SIZE(vector), compare)     \
			 : NULL)

#define vector_free(vector) (free((vector)->items), (void)memset(vector, 0, sizeof(*(vector))))

#endif
