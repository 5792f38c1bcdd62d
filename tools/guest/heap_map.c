#include "tools/guest/heap_map.h"

#include <stdlib.h>

#include "support/base/bits.h"

enum { GRANULE_BITS = 3, GRANULES = 64, BUCKET_BITS = GRANULE_BITS + 6 };
enum { GROUP_BUCKETS = 1 << (HEAP_GROUP_BITS - BUCKET_BITS) };
enum { GROUPS = 1 << (32 - HEAP_GROUP_BITS) };

/* Nodes are numbered from 1, and 0 stands for none. */
struct heap_node {
	uint32_t first, last, handle;
	uint32_t next; /* the next higher one that ends in its granule, or the next spare one */
};

struct heap_bucket {
	uint64_t ends;	   /* bit n: a block ends in granule n */
	uint32_t *lowest;  /* by granule, the first node that ends there; NULL until one has */
	uint32_t crossing; /* the node that goes on into the next bucket */
};

void heap_map_free(struct heap_map *map)
{
	for (size_t i = 0; map->groups && i < GROUPS; i++) {
		for (size_t bucket = 0; map->groups[i] && bucket < GROUP_BUCKETS; bucket++)
			free(map->groups[i][bucket].lowest);
		free(map->groups[i]);
	}
	free(map->groups);
	vector_free(&map->nodes);
}

static uint32_t granule_of(uint32_t address)
{
	return (address >> GRANULE_BITS) % GRANULES;
}

static struct heap_node *node_numbered(const struct heap_map *map, uint32_t number)
{
	return &map->nodes.items[number];
}

static struct heap_bucket *bucket_numbered(const struct heap_map *map, uint32_t number)
{
	struct heap_bucket *group = map->groups ? map->groups[number / GROUP_BUCKETS] : NULL;

	return group ? &group[number % GROUP_BUCKETS] : NULL;
}

/* NULL if out of memory. */
static __attribute__((noinline)) struct heap_bucket *need_bucket(struct heap_map *map,
								 uint32_t number)
{
	const uint32_t group = number / GROUP_BUCKETS;

	if (!map->groups)
		map->groups = calloc(GROUPS, sizeof(struct heap_bucket *));
	if (map->groups && !map->groups[group])
		map->groups[group] = calloc(GROUP_BUCKETS, sizeof(struct heap_bucket));
	return bucket_numbered(map, number);
}

/* Where the address belongs in the list of its granule. */
static uint32_t *link_to(const struct heap_map *map, const struct heap_bucket *bucket,
			 uint32_t address)
{
	uint32_t *link = &bucket->lowest[granule_of(address)];

	while (*link && node_numbered(map, *link)->last < address)
		link = &node_numbered(map, *link)->next;
	return link;
}

/* The first of the bucket's nodes that ends at the address or above it. */
static ALWAYS_INLINE uint32_t node_from(const struct heap_map *map,
					const struct heap_bucket *bucket, uint32_t address)
{
	for (uint64_t ends = bucket->ends & UINT64_MAX << granule_of(address); ends;
	     ends &= ends - 1)
		for (uint32_t number = bucket->lowest[__builtin_ctzll(ends)]; number;
		     number = node_numbered(map, number)->next)
			if (node_numbered(map, number)->last >= address)
				return number;
	return bucket->crossing;
}

/* The address after the last of the bucket's blocks that ends below this one, or 0. */
static uint32_t end_below(const struct heap_map *map, const struct heap_bucket *bucket,
			  uint32_t address)
{
	uint64_t ends = bucket->ends & UINT64_MAX >> (GRANULES - 1 - granule_of(address));
	uint32_t end = 0;

	while (ends && !end) {
		uint32_t granule = GRANULES - 1 - (uint32_t)__builtin_clzll(ends);

		for (uint32_t number = bucket->lowest[granule];
		     number && node_numbered(map, number)->last < address;
		     number = node_numbered(map, number)->next)
			end = node_numbered(map, number)->last + 1;
		ends ^= UINT64_C(1) << granule;
	}
	return end;
}

/* Allocates a spare node, and the lists of a bucket. NULL if out of memory. */
static __attribute__((noinline)) struct heap_bucket *prepare_to_add(struct heap_map *map,
								    uint32_t number)
{
	struct heap_bucket *bucket = need_bucket(map, number);

	if (!map->spare && vector_extend(&map->nodes, (size_t)map->count + 2))
		map->spare = map->count + 1;
	if (bucket && !bucket->lowest)
		bucket->lowest = calloc(GRANULES, sizeof(*bucket->lowest));
	return map->spare && bucket && bucket->lowest ? bucket : NULL;
}

static __attribute__((noinline)) bool mark_crossings(struct heap_map *map, uint32_t number)
{
	const struct heap_node *node = node_numbered(map, number);

	for (uint32_t i = node->first >> BUCKET_BITS; i < node->last >> BUCKET_BITS; i++) {
		struct heap_bucket *bucket = bucket_numbered(map, i);

		if (UNLIKELY(!bucket) && !(bucket = need_bucket(map, i)))
			return false;
		bucket->crossing = number;
	}
	return true;
}

bool heap_map_add(struct heap_map *map, uint32_t first, uint32_t last, uint32_t handle)
{
	struct heap_bucket *bucket = bucket_numbered(map, last >> BUCKET_BITS);
	uint32_t number, *link;

	if (UNLIKELY(!bucket || !bucket->lowest || !map->spare))
		bucket = prepare_to_add(map, last >> BUCKET_BITS);
	if (!bucket)
		return false;
	number = map->spare;
	map->spare = node_numbered(map, number)->next;
	map->count++;
	link = link_to(map, bucket, last);
	*node_numbered(map, number) = (struct heap_node){ first, last, handle, *link };
	*link = number;
	bucket->ends |= UINT64_C(1) << granule_of(last);
	return first >> BUCKET_BITS == last >> BUCKET_BITS || mark_crossings(map, number);
}

void heap_map_remove(struct heap_map *map, uint32_t first, uint32_t last)
{
	struct heap_bucket *bucket = bucket_numbered(map, last >> BUCKET_BITS);
	uint32_t *link = link_to(map, bucket, last);
	uint32_t number = *link, granule = granule_of(last);

	*link = node_numbered(map, number)->next;
	bucket->ends ^= (uint64_t)!bucket->lowest[granule] << granule;
	node_numbered(map, number)->next = map->spare;
	map->spare = number;
	for (uint32_t i = first >> BUCKET_BITS; i < last >> BUCKET_BITS; i++)
		bucket_numbered(map, i)->crossing = 0;
	map->count--;
}

uint32_t heap_map_at(const struct heap_map *map, uint32_t address, struct range *range)
{
	const struct heap_bucket *bucket = bucket_numbered(map, address >> BUCKET_BITS);
	uint32_t number = bucket ? node_from(map, bucket, address) : 0;

	if (number) {
		const struct heap_node *node = node_numbered(map, number);

		if (range_narrow(range, (struct range){ node->first, node->last + UINT64_C(1) },
				 address))
			return node->handle;
	}
	if (bucket)
		range->start = max_u64(range->start, end_below(map, bucket, address));
	range_narrow(range, range_at(address >> BUCKET_BITS << BUCKET_BITS, 1U << BUCKET_BITS),
		     address);
	return 0;
}

uint32_t heap_map_overlap(const struct heap_map *map, uint32_t first, uint32_t last)
{
	uint32_t from = first;

	for (uint32_t i = first >> BUCKET_BITS; map->count && i <= last >> BUCKET_BITS;
	     from = ++i << BUCKET_BITS) {
		const struct heap_bucket *bucket = bucket_numbered(map, i);
		uint32_t number = bucket ? node_from(map, bucket, from) : 0;

		if (number)
			return node_numbered(map, number)->first <= last
				       ? node_numbered(map, number)->handle
				       : 0;
		if (!bucket)
			i |= GROUP_BUCKETS - 1;
	}
	return 0;
}
