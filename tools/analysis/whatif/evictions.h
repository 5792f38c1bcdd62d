/* Whose lines push whose out of one cache. A line belongs to the owner that fetched it. */
#ifndef TOOLS_ANALYSIS_WHATIF_EVICTIONS_H
#define TOOLS_ANALYSIS_WHATIF_EVICTIONS_H

#include "tools/analysis/common/keyed_list.h"
#include "tools/analysis/whatif/invalidation.h"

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
	struct keyed_list pairs;
	uint32_t recent_pairs[EVICTIONS_RECENT_PAIRS]; /* numbers plus 1, by a hash of the owners */
	uint64_t weight;			       /* how often each eviction counts */
	bool out_of_memory;
};

/* evictions_free is safe after a failure, and on a zeroed struct. */
bool evictions_init(struct evictions *evictions, const struct cache_shape *shape,
		    struct error *err);
void evictions_free(struct evictions *evictions);

/* Uses the address. After a miss, call evictions_fill. */
static inline bool evictions_misses(struct evictions *evictions, uint32_t address)
{
	return !cache_is_recent(&evictions->cache, address) &&
	       cache_access(&evictions->cache, address) == CACHE_MISS;
}

void evictions_fill(struct evictions *evictions, uint32_t address, uint32_t owner);
void evictions_invalidate(struct evictions *evictions, enum invalidation what, uint32_t address);

static inline const struct eviction_pair *evictions_pairs(const struct evictions *evictions,
							  size_t *count)
{
	*count = LIST_COUNT(struct eviction_pair, evictions->pairs.items);
	return (const void *)evictions->pairs.items.data;
}

#endif
