/*
 * A sweep simulates many caches at once. For each line size and number of sets, every set is a
 * stack of lines in order of use, and an access that finds its line at depth d misses in the caches
 * of up to d ways (Mattson's algorithm). The stacks for one number of sets are a level. A line that
 * tops its stack also does so with more sets, which ends most accesses at the first comparison. The
 * others are queued, and the queue goes through one level at a time, which needs no branch and
 * keeps the level in the host's cache. A "use" is one access to a line.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_SWEEP_H
#define TOOLS_ANALYSIS_WHATIF_SWEEP_H

#include "support/base/bits.h"
#include "tools/analysis/whatif/invalidation.h"

enum { SWEEP_LINE_SIZES = 2, SWEEP_LEAST_LINE_BITS = 4, SWEEP_LEAST_LINE = 16 };
enum { SWEEP_MAX_LEVELS = 11, SWEEP_MAX_AGED = SWEEP_LINE_SIZES * SWEEP_MAX_LEVELS * 4 };
enum { SWEEP_USUAL_LEAST_SETS = 16, SWEEP_QUEUE = 1536, SWEEP_MOST_USES = 1280 };
enum { SWEEP_MOST_BLOCKS = 64 };

/* The stacks of one line size. A level has twice the sets of the one before. */
struct sweep_stacks {
	uint32_t *lines; /* level after level, set after set, the latest first */
	uint32_t tops[SWEEP_USUAL_LEAST_SETS]; /* the first level's top lines, as if drained */
	uint32_t queued, queue[SWEEP_QUEUE + SWEEP_MOST_USES];
	uint64_t found_at[SWEEP_MAX_LEVELS][CACHE_MAX_WAYS + 1];
};

struct sweep {
	uint32_t least_sets, most_ways;
	uint32_t ages;	 /* as in struct cache_shape */
	uint64_t weight; /* how often each use counts */
	bool has_vectors;
	struct sweep_stacks stacks[SWEEP_LINE_SIZES];

	/* Caches with over two ages (mem/cache.h) fit no stack, so each is simulated alone. */
	struct aged_cache {
		struct cache cache;
		uint64_t misses;
	} * aged;
	uint32_t aged_count;
};

/* The sweep will include `shape`, and use its replacement policy for all caches. */
void sweep_init(struct sweep *sweep, const struct cache_shape *shape);
void sweep_free(struct sweep *sweep);

/* Runs the queued uses. */
void sweep_drain(struct sweep *sweep);

/* Accesses up to SWEEP_MOST_USES addresses. */
void sweep_use(struct sweep *sweep, const uint32_t *addresses, uint32_t count);

/* The addresses of a block's first and last word. */
struct fetch_span {
	uint32_t first, last;
};

/* Fetches each word of up to SWEEP_MOST_BLOCKS blocks. False if that changes no cache. */
bool sweep_fetch(struct sweep *sweep, const struct fetch_span *blocks, uint32_t count);

/* Makes each later use count `weight` times. The caches in `aged` ignore the weight. */
void sweep_weigh(struct sweep *sweep, uint64_t weight);

void sweep_invalidate(struct sweep *sweep, enum invalidation what, uint32_t address);

/*
 * Call after sweep_drain. The shape may have least_sets to CACHE_MAX_SETS sets, up to most_ways
 * ways, and lines of 16 or 32 bytes.
 */
uint64_t sweep_misses(const struct sweep *sweep, const struct cache_shape *shape);

#endif
