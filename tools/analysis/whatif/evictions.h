/*
 * Counts which owner's lines evict which other's in one cache of each core. An owner is the number
 * of the function or object whose access filled the line.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_EVICTIONS_H
#define TOOLS_ANALYSIS_WHATIF_EVICTIONS_H

#include "mem/cache.h"
#include "support/base/core_kind.h"
#include "tools/analysis/common/keyed_vector.h"

enum { EVICTIONS_RECENT_PAIRS = 1024 };

struct eviction_pair {
	uint32_t victim, evictor;
	uint64_t count;
};

struct evictions {
	struct owned_cache {
		struct cache cache;
		struct resident {
			uint32_t line, owner;
		} * residents; /* one for each of the cache's lines */
	} * current, each[MAX_CORES];
	uint32_t core_count;
	KEYED_VECTOR(struct eviction_pair) pairs;
	uint32_t recent_pairs[EVICTIONS_RECENT_PAIRS]; /* numbers plus 1, by a hash of the owners */
};

/* evictions_free is also safe on a zeroed struct. */
void evictions_init(struct evictions *evictions, const struct cache_shape *shape,
		    uint32_t core_count);
void evictions_free(struct evictions *evictions);

void evictions_change_core(struct evictions *evictions, uint32_t core);

/* The current core's store takes the line from the others, which is no eviction. */
void evictions_snoop(struct evictions *evictions, uint32_t address);

/* Accesses the cache. After a miss, call evictions_fill. */
static inline bool evictions_misses(struct evictions *evictions, uint32_t address)
{
	return !cache_is_recent(&evictions->current->cache, address) &&
	       cache_access(&evictions->current->cache, address) == CACHE_MISS;
}

void evictions_fill(struct evictions *evictions, uint32_t address, uint32_t owner);
void evictions_invalidate(struct evictions *evictions, uint32_t address, bool whole_set);

#endif
