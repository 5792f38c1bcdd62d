/* Finds the heap block at an address. The blocks must not overlap. */
#ifndef TOOLS_GUEST_HEAP_MAP_H
#define TOOLS_GUEST_HEAP_MAP_H

#include "support/base/range.h"
#include "support/base/vector.h"

enum { HEAP_GROUP_BITS = 21 };

/*
 * Zero-initialised is empty. A block is listed under the granule of 8 bytes in which it ends. Each
 * 64 granules have a bucket, whose bits find the next block without a search, and buckets are
 * allocated in groups.
 */
struct heap_map {
	struct heap_bucket **groups; /* or NULL */
	VECTOR(struct heap_node) nodes;
	uint32_t spare; /* the first unused node, or 0 */
	uint32_t count;
};

void heap_map_free(struct heap_map *map);

/* A block has the addresses from `first` to `last`. If memory runs out, only free the map. */
bool heap_map_add(struct heap_map *map, uint32_t first, uint32_t last, uint32_t handle);
void heap_map_remove(struct heap_map *map, uint32_t first, uint32_t last);

/* The handle of the block at the address, or 0. Narrows `range` to where that answer holds. */
uint32_t heap_map_at(const struct heap_map *map, uint32_t address, struct range *range);

/* The handle of the lowest block that overlaps the addresses from `first` to `last`, or 0. */
uint32_t heap_map_overlap(const struct heap_map *map, uint32_t first, uint32_t last);

#endif
