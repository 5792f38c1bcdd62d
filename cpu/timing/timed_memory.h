/*
 * The caches, predictor tables and memory delays, as the timing models see them. A model makes a
 * request about an address, and gets a response: an outcome and a number. The caches hold tags
 * only. A hit that makes its line the most recently used of its set is a promotion.
 */
#ifndef CPU_TIMING_TIMED_MEMORY_H
#define CPU_TIMING_TIMED_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

#include "mem/bus.h"
#include "mem/cache.h"
#include "mem/hierarchy/hierarchy.h"
#include "mem/stale.h"
#include "support/base/clock.h"
#include "support/base/error.h"
#include "support/base/snapshot.h"
#include "support/trace/cost.h"
#include "support/trace/timing_config.h"

/* A `paddr` is the physical address of a word, with this bit added if it bypasses the cache. */
enum { PADDR_UNCACHED = 1 };

/* A request may also change a cache: a look-up counts as a use, a miss fills a line. */
enum cache_request {
	REQUEST_FETCH,		       /* a hit, or a miss that fills the line */
	REQUEST_FETCH_AFTER_PROMOTION, /* first undoes a promotion of the cycle before */
	REQUEST_FETCH_DURING_REFILL,   /* as REQUEST_FETCH, or OUTCOME_IN_REFILL */
	REQUEST_FETCH_IF_PRESENT,      /* a hit, or OUTCOME_ABSENT */
	REQUEST_FETCH_IF_IN_REFILL,    /* OUTCOME_IN_REFILL or OUTCOME_ABSENT */
	REQUEST_FETCH_DELAY,	       /* OUTCOME_MEMORY or OUTCOME_DEVICE */
	REQUEST_INSTRUCTION_WORD,      /* the whole response is the word in memory */

	REQUEST_LOAD, /* as REQUEST_FETCH; as REQUEST_READ_DELAY if the paddr is uncached */
	REQUEST_LOAD_AFTER_PROMOTION,
	REQUEST_LOAD_DURING_REFILL, /* a hit in another line is OUTCOME_BESIDE_REFILL */
	REQUEST_USE_LINE_BESIDE,    /* counts that hit as a use after all; takes no address */
	REQUEST_READ_DELAY,
	REQUEST_WRITE_DELAY,
	REQUEST_WRITE_AFTER_PROMOTION, /* as a write delay; a hit undoes the promotion */
	REQUEST_WRITE_DURING_REFILL,   /* as a write delay; see responses.h, disturb_refill */
	REQUEST_WRITE_AND_USE,	       /* as a write delay; a hit counts as a use */

	/* The cache block registers. */
	REQUEST_PREFETCH_INSTRUCTIONS,
	REQUEST_PREFETCH_DATA,
	REQUEST_INVALIDATE_ICACHE_LINE,
	REQUEST_INVALIDATE_ICACHE_SET,
	REQUEST_INVALIDATE_DCACHE_LINE,
	REQUEST_INVALIDATE_DCACHE_SET,

	/* The whole response is 1 if gshare predicts "taken". The last two then train it. */
	REQUEST_PREDICTION,
	REQUEST_BRANCH_TAKEN,
	REQUEST_BRANCH_NOT_TAKEN,

	/*
	 * See system_bus.h. The whole response is the lines read from memory, plus 2^16 times those
	 * written. A refill covers a line of its cache, and the others a word.
	 */
	REQUEST_L2_READ,
	REQUEST_L2_WRITE,
	REQUEST_L2_ICACHE_REFILL,
	REQUEST_L2_DCACHE_REFILL,
	/* Takes a time for an address. The response is cycles, plus 2^16 times the row misses. */
	REQUEST_TRANSFER,

	REQUEST_COUNT
};

/* The low bits of a response. The bits above them are its detail. */
enum cache_outcome {
	OUTCOME_HIT,
	OUTCOME_PROMOTED,      /* a hit that changed its set's order */
	OUTCOME_BESIDE_REFILL, /* a hit that has not counted as a use; detail: 1 if recent */
	OUTCOME_IN_REFILL,     /* detail: how many words of the last refill came before this one */
	OUTCOME_ABSENT,
	OUTCOME_MISS, /* detail, from here on: the delay of the region */
	OUTCOME_MEMORY,
	OUTCOME_DEVICE,
};

enum { OUTCOME_BITS = 3, DETAIL_BITS = 16 };

/* Above the detail: a mark on a miss, and the cycles that a model has added for an L2 miss. */
enum {
	RESPONSE_NO_BURST = 1 << (OUTCOME_BITS + DETAIL_BITS),
	RESPONSE_EXTRA_SHIFT = OUTCOME_BITS + DETAIL_BITS + 1
};

/* Counting this hit as a use would change nothing, so it needs no REQUEST_USE_LINE_BESIDE. */
enum { RESPONSE_BESIDE_RECENT = OUTCOME_BESIDE_REFILL | 1 << OUTCOME_BITS };

/* On a miss of the D-cache, until count_data_miss: another master's write had taken the line. */
#define RESPONSE_SNOOPED 0x80000000U

static inline enum cache_outcome response_outcome(uint32_t response)
{
	return (enum cache_outcome)(response & ((1 << OUTCOME_BITS) - 1));
}

static inline uint32_t response_detail(uint32_t response)
{
	return (uint16_t)(response >> OUTCOME_BITS);
}

/* A model passes each response of the D-cache through this. */
static inline uint32_t count_data_miss(struct cost *cost, uint32_t response)
{
	cost->event_counts[EVENT_COUNTER_DMISS] += response_outcome(response) == OUTCOME_MISS;
	cost->event_counts[EVENT_COUNTER_COHERENCE_MISS] += (response & RESPONSE_SNOOPED) != 0;
	return response & ~RESPONSE_SNOOPED;
}

/* Two-bit counters, which predict "taken" from COUNTER_WEAKLY_TAKEN up. */
enum { COUNTER_WEAKLY_TAKEN = 2, COUNTER_STRONGLY_TAKEN = 3, GSHARE_COUNTERS = 1024 };

/* Trains the counter. Returns the prediction that it made beforehand. */
static inline bool counter_train(uint8_t *counter, bool taken)
{
	bool predicted = *counter >= COUNTER_WEAKLY_TAKEN;

	if (taken && *counter < COUNTER_STRONGLY_TAKEN)
		++*counter;
	else if (!taken && *counter > 0)
		--*counter;
	return predicted;
}

static inline int32_t line_words(const struct cache_config *cache)
{
	return cache->enabled ? (int32_t)cache->line_bytes / 4 : 0;
}

struct timed_memory {
	const struct bus *bus;
	struct cache icache, dcache;
	/* Each is told of its cache's refills. Both are zero when a recording is being analysed. */
	struct stale_lines stale_code, stale_data;
	const struct region *last_region;      /* saves most searches; may be NULL */
	uint32_t icache_missed, dcache_missed; /* the word with which the last refill began */
	uint32_t beside_refill;		       /* the paddr of the last OUTCOME_BESIDE_REFILL */
	/*
	 * NULL with one core. Else for each of dcache.lines: 1 more than the line that snooping
	 * took from there, until the place is refilled; or 0.
	 */
	uint32_t *snooped_lines;
	uint32_t branch_history;
	uint8_t counters[GSHARE_COUNTERS];

	struct hierarchy hierarchy;
	/* A REQUEST_TRANSFER's time counts from `ahead` cycles after the clock's. Without a clock,
	 * from `ahead`. */
	const struct clock *clock;
	uint64_t ahead;
};

/* The configuration must outlive the memory. */
bool timed_memory_init(struct timed_memory *memory, const struct timing_config *config,
		       const struct bus *bus, struct error *err);
void timed_memory_free(struct timed_memory *memory);
void timed_memory_snapshot(struct timed_memory *memory, struct snapshot *snapshot);

uint32_t timed_memory_respond(struct timed_memory *memory, enum cache_request request,
			      uint32_t paddr);

/* Another master has written to this line, which the D-cache holds. */
void timed_memory_snoop(struct timed_memory *memory, uint32_t address);

/* Whether a miss at this address might be a coherence miss, or make the cache forget of one. */
static inline bool timed_memory_was_snooped(const struct timed_memory *memory, uint32_t address)
{
	const struct cache *cache = &memory->dcache;
	const uint32_t first = (address >> cache->line_bits & (cache->sets - 1)) * cache->ways;
	uint32_t lines = 0;

	for (uint32_t way = 0; memory->snooped_lines && way < cache->ways; way++)
		lines |= memory->snooped_lines[first + way];
	return lines != 0;
}

/* Call after a refill of the D-cache. Whether snooping had taken that line. */
bool timed_memory_regains(struct timed_memory *memory, uint32_t address);

/* The refill that a series of dry runs pretends to have made. `missed` starts as icache_missed. */
struct dry_run {
	uint32_t missed;
	bool filled; /* the line of `missed` counts as present */
};

/* The response that a fetch or prediction would get. No cache or predictor changes. */
uint32_t timed_memory_dry_run(struct timed_memory *memory, struct dry_run *dry_run,
			      enum cache_request request, uint32_t paddr);

#endif
