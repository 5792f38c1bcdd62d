#include "tools/guest/heap_map.h"

#include <stdlib.h>

#include "support/base/bits.h"

enum { GROUP_BUCKETS = 1 << (HEAP_GROUP_BITS - HEAP_BUCKET_BITS) };
enum { GROUPS = 1 << (32 - HEAP_GROUP_BITS) };

void heap_map_free(struct heap_map *map)
{
	for (size_t i = 0; map->groups && i < GROUPS; i++) {
		for (size_t bucket = 0; map->groups[i] && bucket < GROUP_BUCKETS; bucket++)
			vector_free(&map->groups[i][bucket]);
		free(map->groups[i]);
	}
	free(map->groups);
}

static struct heap_bucket *bucket_numbered(const struct heap_map *map, uint32_t number)
{
	struct heap_bucket *group = map->groups ? map->groups[number / GROUP_BUCKETS] : NULL;

	return group ? &group[number % GROUP_BUCKETS] : NULL;
}

/* The index of the first entry that ends at the address or above it. */
static uint32_t index_of(const struct heap_bucket *bucket, uint32_t address)
{
	const struct heap_entry *entries = bucket->items;
	uint32_t index = 0;

	/* A mask, as the host could not predict a branch. */
	for (uint32_t left = bucket->count; left; left /= 2)
		index += (left + 1) / 2 & -(uint32_t)(entries[index + left / 2].last < address);
	return index;
}

static uint32_t hinted_index_of(const struct heap_bucket *bucket, uint32_t address)
{
	uint32_t hint = bucket->hint;

	if (hint <= bucket->count && (!hint || bucket->items[hint - 1].last < address) &&
	    (hint == bucket->count || bucket->items[hint].last >= address))
		return hint;
	return index_of(bucket, address);
}

bool heap_map_add(struct heap_map *map, struct heap_entry entry)
{
	if (!map->groups)
		map->groups = calloc(GROUPS, sizeof(struct heap_bucket *));
	if (!map->groups)
		return false;
	for (uint32_t i = entry.first >> HEAP_BUCKET_BITS; i <= entry.last >> HEAP_BUCKET_BITS;
	     i++) {
		struct heap_bucket **group = &map->groups[i / GROUP_BUCKETS];
		struct heap_bucket *bucket;
		uint32_t index;

		if (!*group)
			*group = calloc(GROUP_BUCKETS, sizeof(**group));
		if (!*group)
			return false;
		bucket = bucket_numbered(map, i);
		index = hinted_index_of(bucket, entry.first);
		if (!vector_insert(bucket, index, entry))
			return false;
	}
	map->count++;
	return true;
}

void heap_map_remove(struct heap_map *map, struct heap_entry entry)
{
	for (uint32_t i = entry.first >> HEAP_BUCKET_BITS; i <= entry.last >> HEAP_BUCKET_BITS;
	     i++) {
		struct heap_bucket *bucket = bucket_numbered(map, i);
		uint32_t index = hinted_index_of(bucket, entry.first);

		vector_remove(bucket, index);
	}
	map->count--;
}

uint32_t heap_map_at(const struct heap_map *map, uint32_t address, struct range *range)
{
	const struct heap_bucket *bucket = bucket_numbered(map, address >> HEAP_BUCKET_BITS);
	uint32_t index = bucket ? index_of(bucket, address) : 0;

	if (bucket && index < bucket->count) {
		struct heap_entry entry = bucket->items[index];

		if (range_narrow(range, (struct range){ entry.first, entry.last + UINT64_C(1) },
				 address))
			return entry.handle;
	}
	if (index)
		range->start = max_u64(range->start, bucket->items[index - 1].last + 1);
	range_narrow(
		range,
		range_at(address >> HEAP_BUCKET_BITS << HEAP_BUCKET_BITS, 1U << HEAP_BUCKET_BITS),
		address);
	return 0;
}

uint32_t heap_map_overlap(const struct heap_map *map, uint32_t first, uint32_t last)
{
	for (uint32_t i = first >> HEAP_BUCKET_BITS; map->count && i <= last >> HEAP_BUCKET_BITS;
	     i++) {
		struct heap_bucket *bucket = bucket_numbered(map, i);
		uint32_t index;

		if (!bucket) {
			i |= GROUP_BUCKETS - 1;
			continue;
		}
		bucket->hint = index = index_of(bucket, first);
		if (index < bucket->count)
			return bucket->items[index].first <= last ? bucket->items[index].handle : 0;
	}
	return 0;
}
