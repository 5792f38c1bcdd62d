/* The caches, predictor tables and memory delays, as the timing models see them. */
#ifndef CPU_TIMING_QUESTIONS_H
#define CPU_TIMING_QUESTIONS_H

#include <stdbool.h>
#include <stdint.h>

#include "cpu/timing/config.h"
#include "mem/bus.h"
#include "mem/cache.h"
#include "support/error.h"

/* A location is the physical address of a word, with this bit added if it bypasses the cache. */
enum { LOCATION_UNCACHED = 1 };

/* A question may also change a cache: a look-up counts as a use, a miss fills a line. */
enum question { QUESTION_COUNT };

struct timed_memory {
	const struct bus *bus;
	struct cache icache, dcache;
};

bool timed_memory_init(struct timed_memory *memory, const struct timing_config *config,
		       const struct bus *bus, struct error *err);
void timed_memory_free(struct timed_memory *memory);

uint32_t timed_memory_answer(struct timed_memory *memory, enum question question,
			     uint32_t location);

/*
 * Translated code checks the usual case itself, without asking. An exchange is quiet if it
 * changes nothing, and its answer is certain, whenever its side's condition holds:
 *
 * QUIET_ALWAYS  the location is the same: the answer follows from the memory map.
 * QUIET_FETCH   the location's line is icache.recent[] of its set.
 * QUIET_DATA    for a load with the D-cache enabled, the location is cacheable and its line is
 *               dcache.recent[] of its set; for any other access, the location is in a memory
 *               with the delays of bus->main and, if it is a store in the flat model with the
 *               D-cache enabled, is cacheable and recent as well.
 */
enum quiet { QUIET_NEVER, QUIET_ALWAYS, QUIET_FETCH, QUIET_DATA };

enum quiet question_quietness(enum question question);

#endif
