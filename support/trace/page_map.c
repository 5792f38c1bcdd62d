#include "support/trace/page_map.h"

static bool change(uint32_t *slot, uint32_t value)
{
	bool differs = *slot != value;

	*slot = value;
	return differs;
}

bool page_map_apply(struct page_map *map, const struct trace_event *event)
{
	if (event->kind == TRACE_MAP) {
		uint32_t *entry = &map->entries[event->values[0] >> PAGE_BITS];
		uint32_t bits = PAGE_MAPPED | (event->values[2] & 1 ? PAGE_INHIBITED : 0);

		map->count += !*entry;
		return change(entry, event->values[1] - event->values[1] % PAGE_BYTES + bits);
	}
	return event->kind != TRACE_SPACE || change(&map->space, event->values[0]);
}

bool page_map_next(const struct page_map *map, uint32_t *page, struct trace_event *event)
{
	while (map->count && *page < PAGE_COUNT) {
		uint32_t address = (*page)++ << PAGE_BITS, physical;

		if (page_map_translate(map, address, &physical)) {
			*event = (struct trace_event){
				TRACE_MAP,
				.values = { address, physical, page_map_inhibits(map, address) }
			};
			return true;
		}
	}
	return false;
}
