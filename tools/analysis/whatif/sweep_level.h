/*
 * The inner loop of the cache sweep (sweep.h). A level simulates one line size and number of sets
 * with an LRU stack for each set; the depth of a hit gives the result for every associativity.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_SWEEP_LEVEL_H
#define TOOLS_ANALYSIS_WHATIF_SWEEP_LEVEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "mem/cache.h"

enum { VECTOR_WAYS = 8 };

struct sweep_level {
	uint32_t *lines; /* set after set, the latest first */
	uint32_t sets, ways;
	uint64_t weight;
	/* A histogram: each use adds `weight` at the line's depth in its stack, or at `ways`. */
	uint64_t (*found_at)[CACHE_MAX_WAYS + 1];
};

/* The level with twice the sets, whose lines and counts follow this one's in memory. */
static inline struct sweep_level level_next(struct sweep_level level)
{
	level.lines += (size_t)level.sets * level.ways;
	level.sets *= 2;
	level.found_at++;
	return level;
}

/* Uses the lines in turn. Keeps in the queue those that were not on top, and returns how many. */
uint32_t level_use(const struct sweep_level *level, uint32_t *queue, uint32_t count);

/* level_use with SIMD, for VECTOR_WAYS ways. Call it only if level_has_vectors. */
uint32_t level_use_vectors(const struct sweep_level *level, uint32_t *queue, uint32_t count);
bool level_has_vectors(void);

/*
 * level_use_vectors for this level and the next. The second costs little: uses of one set wait for
 * each other anyway.
 */
uint32_t level_use_with_next(const struct sweep_level *level, uint32_t *queue, uint32_t count);

#endif
