#include "support/base/vector.h"

#include "support/base/bits.h"

enum { LEAST_GROWTH = 4 };

void *vector_grow(void *items, size_t item_size, size_t wanted, struct vector_room *room)
{
	size_t capacity = max_u64(wanted, 2 * room->capacity + LEAST_GROWTH);
	void *grown = reallocarray(items, capacity, item_size);

	if (!grown) {
		room->failed = true;
		return items;
	}
	room->capacity = capacity;
	return grown;
}
