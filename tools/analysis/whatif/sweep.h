/*
 * Many caches at once. For each line size and number of sets, every set is a stack of lines in
 * order of use, and an access that finds its line at depth d misses in the caches of up to d ways
 * (Mattson's algorithm). A line that tops its stack also does so with more sets, which ends most
 * accesses at the first comparison.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_SWEEP_H
#define TOOLS_ANALYSIS_WHATIF_SWEEP_H

#include "mem/cache.h"
#include "support/bits.h"

enum { SWEEP_LINE_SIZES = 2, SWEEP_LEAST_LINE_BITS = 4, SWEEP_LEAST_LINE = 16 };
enum { SWEEP_MAX_LEVELS = 11, SWEEP_MAX_AGED = SWEEP_LINE_SIZES * SWEEP_MAX_LEVELS * 4 };

/* Of one line size. A level has twice the sets of the one before. */
struct sweep_stacks {
	uint32_t *lines; /* level after level, set after set, the latest first */
	uint64_t found_at[SWEEP_MAX_LEVELS][CACHE_MAX_WAYS + 1];
};

struct sweep {
	uint32_t least_sets, most_ways;
	uint32_t ages; /* as in struct cache_shape */
	struct sweep_stacks stacks[SWEEP_LINE_SIZES];

	/* Replacement by more than two ages is no stack algorithm, so these are run one by one. */
	struct aged_cache {
		struct cache cache;
		uint64_t misses;
	} * aged;
	uint32_t aged_count;
};

/* Its range includes this shape, whose replacement it uses. sweep_free is safe after a failure. */
bool sweep_init(struct sweep *sweep, const struct cache_shape *shape, struct error *err);
void sweep_free(struct sweep *sweep);

/* Whether using the address would be a hit that changes nothing, in every cache. */
static inline bool sweep_is_recent(const struct sweep *sweep, uint32_t address)
{
	for (uint32_t i = 0; i < SWEEP_LINE_SIZES; i++) {
		uint32_t line = address >> (SWEEP_LEAST_LINE_BITS + i);
		uint32_t set = line & (sweep->least_sets - 1);

		if (sweep->stacks[i].lines[set * sweep->most_ways] != line)
			return false;
	}
	return !sweep->aged_count;
}

void sweep_use(struct sweep *sweep, uint32_t address);
void sweep_empty(struct sweep *sweep);

/* Sets are from least_sets to CACHE_MAX_SETS, ways up to most_ways, and lines 16 or 32 bytes. */
uint64_t sweep_misses(const struct sweep *sweep, const struct cache_shape *shape);

/* Invalidates every line. */
void cache_empty(struct cache *cache);

#endif
