/* The virtual-to-physical data mappings and the address space at one point of a recording. */
#ifndef SUPPORT_TRACE_PAGE_MAP_H
#define SUPPORT_TRACE_PAGE_MAP_H

#include <stdbool.h>
#include <stdint.h>

#include "support/trace/trace.h"

enum page_bits { PAGE_MAPPED = 1, PAGE_INHIBITED = 2 };

/* Zero-initialised is empty. Large (2 MB): use calloc, so that unused pages cost nothing. */
struct page_map {
	uint32_t space;
	uint32_t count;
	uint32_t entries[PAGE_COUNT]; /* the physical page's address and enum page_bits, or 0 */
};

/* Applies an event. False for a TRACE_MAP or TRACE_SPACE that changes nothing, else true. */
bool page_map_apply(struct page_map *map, const struct trace_event *event);

/* Gives the TRACE_MAP of the first mapped page from `*page` on, and moves `*page` past it. */
bool page_map_next(const struct page_map *map, uint32_t *page, struct trace_event *event);

static inline bool page_map_translate(const struct page_map *map, uint32_t address,
				      uint32_t *physical)
{
	uint32_t entry = map->entries[address >> PAGE_BITS];

	*physical = entry - entry % PAGE_BYTES + address % PAGE_BYTES;
	return entry != 0;
}

static inline bool page_map_inhibits(const struct page_map *map, uint32_t address)
{
	return map->entries[address >> PAGE_BITS] & PAGE_INHIBITED;
}

#endif
