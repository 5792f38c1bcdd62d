/* The caches, predictor tables and memory delays, as the timing models see them. */
#ifndef CPU_TIMING_QUESTIONS_H
#define CPU_TIMING_QUESTIONS_H

#include <stdbool.h>
#include <stdint.h>

#include "mem/bus.h"
#include "mem/cache.h"
#include "mem/stale.h"
#include "support/base/error.h"
#include "support/trace/timing_config.h"

/* A location is the physical address of a word, with this bit added if it bypasses the cache. */
enum { LOCATION_UNCACHED = 1 };

/* A question may also change a cache: a look-up counts as a use, a miss fills a line. */
enum question {
	QUESTION_FETCH,			/* a hit, or a miss that fills the line */
	QUESTION_FETCH_AFTER_PROMOTION, /* the same, blind to the promotion of the cycle before */
	QUESTION_FETCH_DURING_REFILL,	/* the same, or OUTCOME_IN_REFILL */
	QUESTION_FETCH_IF_PRESENT,	/* a hit, or OUTCOME_ABSENT */
	QUESTION_FETCH_IF_IN_REFILL,	/* OUTCOME_IN_REFILL or OUTCOME_ABSENT */
	QUESTION_FETCH_DELAY,		/* OUTCOME_MEMORY or OUTCOME_DEVICE */
	QUESTION_INSTRUCTION_WORD,	/* the whole answer is the word in memory */

	QUESTION_LOAD, /* as QUESTION_FETCH; as QUESTION_READ_DELAY if the location is uncached */
	QUESTION_LOAD_AFTER_PROMOTION,
	QUESTION_LOAD_DURING_REFILL, /* a hit in another line is OUTCOME_BESIDE_REFILL */
	QUESTION_USE_LINE_BESIDE,    /* makes a use of that hit after all; takes no location */
	QUESTION_READ_DELAY,
	QUESTION_WRITE_DELAY,
	QUESTION_WRITE_AFTER_PROMOTION, /* the same; a hit takes the promotion back */
	QUESTION_WRITE_DURING_REFILL,	/* the same; it upsets the order of more than two ways */
	QUESTION_WRITE_AND_USE,		/* the same; a hit counts as a use */

	/* The cache block registers. */
	QUESTION_PREFETCH_INSTRUCTIONS,
	QUESTION_PREFETCH_DATA,
	QUESTION_INVALIDATE_ICACHE_LINE,
	QUESTION_INVALIDATE_ICACHE_SET,
	QUESTION_INVALIDATE_DCACHE_LINE,
	QUESTION_INVALIDATE_DCACHE_SET,

	/* The whole answer is 1 if gshare predicts "taken". The last two then train it. */
	QUESTION_PREDICTION,
	QUESTION_BRANCH_TAKEN,
	QUESTION_BRANCH_NOT_TAKEN,

	QUESTION_COUNT
};

/* An answer is an outcome and a detail. */
enum outcome {
	OUTCOME_HIT,
	OUTCOME_PROMOTED,      /* a hit that changed its set's order */
	OUTCOME_BESIDE_REFILL, /* a hit that has not counted as a use */
	OUTCOME_IN_REFILL,     /* detail: how many words of the last refill came before this one */
	OUTCOME_ABSENT,
	OUTCOME_MISS, /* detail, from here on: the delay of the region */
	OUTCOME_MEMORY,
	OUTCOME_DEVICE,
};

enum { OUTCOME_BITS = 3 };

static inline enum outcome answer_outcome(uint32_t answer)
{
	return (enum outcome)(answer & ((1 << OUTCOME_BITS) - 1));
}

static inline uint32_t answer_detail(uint32_t answer)
{
	return answer >> OUTCOME_BITS;
}

/* Two-bit counters, which predict "taken" from COUNTER_WEAKLY_TAKEN up. */
enum { COUNTER_WEAKLY_TAKEN = 2, COUNTER_STRONGLY_TAKEN = 3, GSHARE_COUNTERS = 1024 };

/* Returns the prediction that the counter made before it learnt the truth. */
static inline bool counter_train(uint8_t *counter, bool taken)
{
	bool predicted = *counter >= COUNTER_WEAKLY_TAKEN;

	if (taken && *counter < COUNTER_STRONGLY_TAKEN)
		++*counter;
	else if (!taken && *counter > 0)
		--*counter;
	return predicted;
}

struct timed_memory {
	const struct bus *bus;
	struct cache icache, dcache;
	/* Each must hear of its cache's refills. Both are zero where nothing runs, as in analysis.
	 */
	struct stale_lines stale_code, stale_data;
	const struct region *last_region;      /* saves most searches; may be NULL */
	uint32_t icache_missed, dcache_missed; /* the word with which the last refill began */
	uint32_t beside_refill;		       /* the last OUTCOME_BESIDE_REFILL */
	uint32_t branch_history;
	uint8_t counters[GSHARE_COUNTERS];
};

bool timed_memory_init(struct timed_memory *memory, const struct timing_config *config,
		       const struct bus *bus, struct error *err);
void timed_memory_free(struct timed_memory *memory);

uint32_t timed_memory_answer(struct timed_memory *memory, enum question question,
			     uint32_t location);

/* What a series of foreseen answers has pretended to do. Start with memory->icache_missed. */
struct foresight {
	uint32_t missed;
	bool filled; /* the line of `missed` counts as present */
};

/* The answer that a question of the fetch stage would get. No cache or predictor changes. */
uint32_t timed_memory_foresee(struct timed_memory *memory, struct foresight *foresight,
			      enum question question, uint32_t location);

/*
 * Translated code checks the usual case itself, without asking. A question about data is quiet if
 * it then changes nothing and has a certain answer. For a load with the D-cache enabled, that case
 * is a cacheable location whose line is dcache.recent[] of its set. For any other access it is a
 * memory with the delays of bus->main; a store in the flat model with the D-cache enabled must be
 * cacheable and recent as well.
 */
static inline bool is_quiet_data_question(enum question question)
{
	return question == QUESTION_LOAD || question == QUESTION_READ_DELAY ||
	       question == QUESTION_WRITE_DELAY;
}

#endif
