/* A struct bytes as a growing array of one type. */
#ifndef TOOLS_ANALYSIS_GUEST_LIST_H
#define TOOLS_ANALYSIS_GUEST_LIST_H

#include "support/bytes.h"

#define LIST_ITEMS(type, list) ((type *)(void *)(list).data)
#define LIST_COUNT(type, list) ((uint32_t)((list).size / sizeof(type)))

/* False without memory. */
static inline bool list_insert(struct bytes *list, size_t index, const void *item, size_t size)
{
	if (!bytes_reserve(list, size))
		return false;
	memmove(list->data + (index + 1) * size, list->data + index * size,
		list->size - index * size);
	memcpy(list->data + index * size, item, size);
	list->size += size;
	return true;
}

static inline void list_remove(struct bytes *list, size_t index, size_t size)
{
	list->size -= size;
	memmove(list->data + index * size, list->data + (index + 1) * size,
		list->size - index * size);
}

/* Addresses from `first` up to but not including `end`. */
struct span {
	uint64_t first, end;
};

#define ALL_ADDRESSES ((struct span){ 0, UINT64_C(1) << 32 })

/* Cuts `span` down to the side of `other`'s edges that the address is on. True for the inside. */
static inline bool span_narrow(struct span *span, struct span other, uint64_t address)
{
	bool inside = address >= other.first && address < other.end;
	uint64_t first = inside ? other.first : other.end;
	uint64_t end = inside ? other.end : other.first;

	if (first <= address && first > span->first)
		span->first = first;
	if (end > address && end < span->end)
		span->end = end;
	return inside;
}

static inline struct span span_of(uint64_t first, uint64_t size)
{
	return (struct span){ first, first + size };
}

#endif
