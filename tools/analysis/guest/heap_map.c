#include "tools/analysis/guest/heap_map.h"

#include <stdlib.h>

#include "support/base/bits.h"

enum { GROUP_BUCKETS = 1 << (HEAP_GROUP_BITS - HEAP_BUCKET_BITS) };

void heap_map_free(struct heap_map *map)
{
	for (size_t i = 0; i < ARRAY_LENGTH(map->groups); i++) {
		for (size_t bucket = 0; map->groups[i] && bucket < GROUP_BUCKETS; bucket++)
			bytes_free(&map->groups[i][bucket]);
		free(map->groups[i]);
	}
}

static struct bytes *bucket_numbered(const struct heap_map *map, uint32_t number)
{
	struct bytes *group = map->groups[number / GROUP_BUCKETS];

	return group ? &group[number % GROUP_BUCKETS] : NULL;
}

/* Of the first entry that ends at the address or above it. */
static uint32_t index_of(const struct bytes *bucket, uint32_t address)
{
	const struct heap_entry *entries = LIST_ITEMS(struct heap_entry, *bucket);
	uint32_t index = 0;

	for (uint32_t left = LIST_COUNT(struct heap_entry, *bucket); left; left /= 2)
		index += entries[index + left / 2].last < address ? (left + 1) / 2 : 0;
	return index;
}

bool heap_map_add(struct heap_map *map, struct heap_entry entry)
{
	for (uint32_t i = entry.first >> HEAP_BUCKET_BITS; i <= entry.last >> HEAP_BUCKET_BITS;
	     i++) {
		struct bytes **group = &map->groups[i / GROUP_BUCKETS];
		struct bytes *bucket;

		if (!*group)
			*group = calloc(GROUP_BUCKETS, sizeof(**group));
		bucket = bucket_numbered(map, i);
		if (!bucket ||
		    !list_insert(bucket, index_of(bucket, entry.first), &entry, sizeof(entry)))
			return false;
	}
	map->count++;
	return true;
}

void heap_map_remove(struct heap_map *map, struct heap_entry entry)
{
	for (uint32_t i = entry.first >> HEAP_BUCKET_BITS; i <= entry.last >> HEAP_BUCKET_BITS;
	     i++) {
		struct bytes *bucket = bucket_numbered(map, i);

		list_remove(bucket, index_of(bucket, entry.first), sizeof(entry));
	}
	map->count--;
}

uint32_t heap_map_at(const struct heap_map *map, uint32_t address, struct range *range)
{
	const struct bytes *bucket = bucket_numbered(map, address >> HEAP_BUCKET_BITS);
	uint32_t index = bucket ? index_of(bucket, address) : 0;

	if (bucket && index < LIST_COUNT(struct heap_entry, *bucket)) {
		struct heap_entry entry = LIST_ITEMS(struct heap_entry, *bucket)[index];

		if (range_narrow(range, (struct range){ entry.first, entry.last + UINT64_C(1) },
				 address))
			return entry.handle;
	}
	if (index)
		range->start = max_u64(range->start,
				       LIST_ITEMS(struct heap_entry, *bucket)[index - 1].last + 1);
	range_narrow(
		range,
		range_at(address >> HEAP_BUCKET_BITS << HEAP_BUCKET_BITS, 1U << HEAP_BUCKET_BITS),
		address);
	return 0;
}

uint32_t heap_map_overlap(const struct heap_map *map, struct heap_entry entry)
{
	for (uint64_t address = entry.first; address <= entry.last;) {
		struct range range = ALL_ADDRESSES;
		uint32_t handle = heap_map_at(map, (uint32_t)address, &range);

		if (handle)
			return handle;
		address = range.end;
	}
	return 0;
}
