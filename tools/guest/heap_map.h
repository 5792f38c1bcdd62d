/* Finds the heap block at an address. The blocks must not overlap. */
#ifndef TOOLS_GUEST_HEAP_MAP_H
#define TOOLS_GUEST_HEAP_MAP_H

#include "support/base/range.h"
#include "support/base/vector.h"

enum { HEAP_BUCKET_BITS = 11, HEAP_GROUP_BITS = 21 };

struct heap_entry {
	uint32_t first, last;
	uint32_t handle;
};

struct heap_bucket {
	VECTOR_MEMBERS(struct heap_entry); /* by address */
	uint32_t hint; /* where heap_map_overlap last looked, as a change there usually follows */
};

/* Zero-initialised is empty. Each 2 KiB has a bucket, and buckets are allocated in groups. */
struct heap_map {
	struct heap_bucket **groups; /* or NULL */
	uint32_t count;
};

void heap_map_free(struct heap_map *map);

/* False if out of memory. The map may then only be freed. */
bool heap_map_add(struct heap_map *map, struct heap_entry entry);
void heap_map_remove(struct heap_map *map, struct heap_entry entry);

/* The handle of the block at the address, or 0. Narrows `range` to where that answer holds. */
uint32_t heap_map_at(const struct heap_map *map, uint32_t address, struct range *range);

/* The handle of the lowest block that overlaps the addresses from `first` to `last`, or 0. */
uint32_t heap_map_overlap(const struct heap_map *map, uint32_t first, uint32_t last);

#endif
