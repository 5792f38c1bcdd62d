/* A struct bytes as a growing array of one type. */
#ifndef TOOLS_ANALYSIS_COMMON_LIST_H
#define TOOLS_ANALYSIS_COMMON_LIST_H

#include "support/base/bytes.h"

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

/* The item, after adding zeroed ones up to it. NULL without memory. */
static inline void *list_reach(struct bytes *list, size_t index, size_t size)
{
	size_t end = (index + 1) * size;

	if (end > list->size) {
		if (!bytes_reserve(list, end - list->size))
			return NULL;
		memset(list->data + list->size, 0, end - list->size);
		list->size = end;
	}
	return list->data + index * size;
}

#endif
