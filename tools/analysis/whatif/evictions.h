/*
 * Counts which owner's lines evict which other's in one cache. An owner is the number of the
 * function or object whose access filled the line.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_EVICTIONS_H
#define TOOLS_ANALYSIS_WHATIF_EVICTIONS_H

#include "mem/cache.h"
#include "tools/analysis/common/keyed_vector.h"

enum { EVICTIONS_RECENT_PAIRS = 1024 };

struct eviction_pair {
	uint32_t victim, evictor;
	uint64_t count;
};

struct evictions {
	struct cache cache;
	struct resident {
		uint32_t line, owner;
	} * residents; /* one for each of the cache's lines */
	KEYED_VECTOR(struct eviction_pair) pairs;
	uint32_t recent_pairs[EVICTIONS_RECENT_PAIRS]; /* numbers plus 1, by a hash of the owners */
};

/* evictions_free is also safe on a zeroed struct. */
void evictions_init(struct evictions *evictions, const struct cache_shape *shape);
void evictions_free(struct evictions *evictions);

/* Accesses the cache. After a miss, call evictions_fill. */
static inline bool evictions_misses(struct evictions *evictions, uint32_t address)
{
	return !cache_is_recent(&evictions->cache, address) &&
	       cache_access(&evictions->cache, address) == CACHE_MISS;
}

void evictions_fill(struct evictions *evictions, uint32_t address, uint32_t owner);
void evictions_invalidate(struct evictions *evictions, uint32_t address, bool whole_set);

#endif
