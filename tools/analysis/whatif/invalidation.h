/* How much of a cache an invalidation drops. */
#ifndef TOOLS_ANALYSIS_WHATIF_INVALIDATION_H
#define TOOLS_ANALYSIS_WHATIF_INVALIDATION_H

#include "mem/cache.h"

enum invalidation { INVALIDATE_LINE, INVALIDATE_SET, INVALIDATE_ALL };

static inline void cache_invalidate(struct cache *cache, enum invalidation what, uint32_t address)
{
	if (what == INVALIDATE_LINE)
		cache_invalidate_line(cache, address);
	else if (what == INVALIDATE_SET)
		cache_invalidate_set(cache, address);
	else
		for (uint32_t set = 0; set < cache->sets; set++)
			cache_invalidate_set(cache, set << cache->line_bits);
}

#endif
