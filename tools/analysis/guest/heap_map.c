#include "tools/analysis/guest/heap_map.h"

#include <stdlib.h>

#include "support/base/bits.h"

enum { GROUP_BINS = 1 << (HEAP_GROUP_BITS - HEAP_BIN_BITS) };

void heap_map_free(struct heap_map *map)
{
	for (size_t i = 0; i < ARRAY_LENGTH(map->groups); i++) {
		for (size_t bin = 0; map->groups[i] && bin < GROUP_BINS; bin++)
			bytes_free(&map->groups[i][bin]);
		free(map->groups[i]);
	}
}

static struct bytes *bin_numbered(const struct heap_map *map, uint32_t number)
{
	struct bytes *group = map->groups[number / GROUP_BINS];

	return group ? &group[number % GROUP_BINS] : NULL;
}

/* Of the first entry that ends at the address or above it. */
static uint32_t index_of(const struct bytes *bin, uint32_t address)
{
	const struct heap_entry *entries = LIST_ITEMS(struct heap_entry, *bin);
	uint32_t index = 0;

	for (uint32_t left = LIST_COUNT(struct heap_entry, *bin); left; left /= 2)
		index += entries[index + left / 2].last < address ? (left + 1) / 2 : 0;
	return index;
}

bool heap_map_add(struct heap_map *map, struct heap_entry entry)
{
	for (uint32_t i = entry.first >> HEAP_BIN_BITS; i <= entry.last >> HEAP_BIN_BITS; i++) {
		struct bytes **group = &map->groups[i / GROUP_BINS];
		struct bytes *bin;

		if (!*group)
			*group = calloc(GROUP_BINS, sizeof(**group));
		bin = bin_numbered(map, i);
		if (!bin || !list_insert(bin, index_of(bin, entry.first), &entry, sizeof(entry)))
			return false;
	}
	map->count++;
	return true;
}

void heap_map_remove(struct heap_map *map, struct heap_entry entry)
{
	for (uint32_t i = entry.first >> HEAP_BIN_BITS; i <= entry.last >> HEAP_BIN_BITS; i++) {
		struct bytes *bin = bin_numbered(map, i);

		list_remove(bin, index_of(bin, entry.first), sizeof(entry));
	}
	map->count--;
}

uint32_t heap_map_at(const struct heap_map *map, uint32_t address, struct span *span)
{
	const struct bytes *bin = bin_numbered(map, address >> HEAP_BIN_BITS);
	uint32_t index = bin ? index_of(bin, address) : 0;

	if (bin && index < LIST_COUNT(struct heap_entry, *bin)) {
		struct heap_entry entry = LIST_ITEMS(struct heap_entry, *bin)[index];

		if (span_narrow(span, (struct span){ entry.first, entry.last + UINT64_C(1) },
				address))
			return entry.handle;
	}
	if (index)
		span->first = max_u64(span->first,
				      LIST_ITEMS(struct heap_entry, *bin)[index - 1].last + 1);
	span_narrow(span, span_of(address >> HEAP_BIN_BITS << HEAP_BIN_BITS, 1U << HEAP_BIN_BITS),
		    address);
	return 0;
}

uint32_t heap_map_overlap(const struct heap_map *map, struct heap_entry entry)
{
	for (uint64_t address = entry.first; address <= entry.last;) {
		struct span span = ALL_ADDRESSES;
		uint32_t handle = heap_map_at(map, (uint32_t)address, &span);

		if (handle)
			return handle;
		address = span.end;
	}
	return 0;
}
