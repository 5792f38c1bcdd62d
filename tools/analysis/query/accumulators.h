/*
 * Finding the result row of an access is slow, so an accumulator caches the rows for one variant of
 * a block (support/trace/chunk.h), in one context, task and phase, over a span of cycles. Running
 * the block only increments `runs`, and checks that each data address still leads to the row that
 * its instruction used last. A flush multiplies the counts into the rows' counters. keys.h defines
 * keys and version guards, and granules.h granules.
 */
#ifndef TOOLS_ANALYSIS_QUERY_ACCUMULATORS_H
#define TOOLS_ANALYSIS_QUERY_ACCUMULATORS_H

#include "support/base/intern.h"
#include "tools/analysis/query/granules.h"

enum {
	ACCUMULATOR_BYTES = 8 << 20, /* a full pool is flushed and emptied */
	ACCUMULATOR_BUCKET_BITS = 16,
	LOOKUP_BITS = 14,
};

/* A load or store of an accumulator's block. Its "charges" are its stalls and event counts. */
struct access_site {
	uint32_t first, span; /* addresses from `first` to `first + span` lead to `row` */
	uint32_t row, count;
	struct version_guard guard;
	uint64_t sums;	       /* of one access (granules.h) */
	uint32_t access_class; /* see struct granule */
	uint8_t bits;
	bool is_charged; /* a metric needs charges that sums cannot hold, so `sums` has none */
	uint16_t insn, first_charge, end_charge;
	uint64_t offset; /* cycles from the start of the block to the instruction */
};

/* In memory the sites are followed by the row of each instruction's fetch. */
struct accumulator {
	struct run_state state;
	uint32_t runs;
	uint64_t last_start; /* the last cycle at which the block may start with these rows */
	uint64_t generation; /* the pool's, when the sites were found */
	uint32_t site_count, variant, flags, size;
	struct accumulator *next; /* in its bucket */
	const int64_t *code_values;
	const struct charge *charges;
	struct access_site sites[];
};

/* A cached result of finding a row, for other sites that access the same addresses. */
struct row_lookup {
	uint32_t first, span, row, task;
	uint32_t access_class; /* see struct granule */
	uint64_t generation;   /* the pool's, when the row was found */
	uint64_t last_cycle;   /* the last cycle at which the row is valid */
	struct version_guard guard;
};

struct variant_cache {
	struct accumulator *latest;
	const int64_t *code_values; /* of the BY_CODE keys, for each instruction */
};

/* The accumulators of one chunk. The owner sets the members before `used`. */
struct accumulator_pool {
	struct grouper *grouper;
	const struct replay *replay;
	uint32_t code_key_count;
	struct run_state state;
	uint64_t cycle;	     /* at which the current block starts */
	uint64_t generation; /* counts renumberings of rows, and relevant changes of mapping */
	bool shares_lookups; /* keys depend on the address, and none on the context */
	struct variant_cache *variants;
	uint8_t *memory; /* ACCUMULATOR_BYTES */
	size_t used;
	struct intern_table classes; /* of accesses, if a key depends on the instruction or phase */
	struct accumulator *buckets[1 << ACCUMULATOR_BUCKET_BITS];
	struct row_lookup lookups[1 << LOOKUP_BITS];
	struct granule_cache granules;
};

/* Adds all pending counts to the rows, and empties the pool. */
void accumulators_flush(struct accumulator_pool *pool);

/* The slow paths of accumulators_current and accumulators_count_address. */
struct accumulator *accumulators_renew(struct accumulator_pool *pool, uint32_t variant);
void accumulators_move_site(struct accumulator_pool *pool, struct accumulator *acc,
			    struct access_site *site, uint32_t address);

/* Counts an access whose granule is not cached, and caches the granule if valid up to `until`. */
void accumulators_miss_granule(struct accumulator_pool *pool, struct accumulator *acc,
			       struct access_site *site, uint32_t address, uint64_t until);

/* Adds what the site's access is charged, `count` times, to a row. */
static inline void accumulators_charge(const struct accumulator_pool *pool,
				       const struct accumulator *acc,
				       const struct access_site *site, uint32_t row, uint64_t count)
{
	uint64_t *counters = rows_counters(&pool->grouper->rows, row);

	for (uint32_t i = site->first_charge; i < site->end_charge; i++) {
		uint32_t counter = COUNTER_CHARGES + acc->charges[i].what;

		if (DATA_SIDE_COUNTERS >> counter & 1)
			counters[counter] += count * acc->charges[i].amount;
	}
}

static inline bool same_state(struct run_state a, struct run_state b)
{
	return !((a.context ^ b.context) | (a.task ^ b.task) | (a.phase ^ b.phase));
}

/* `acc` may be NULL. */
static ALWAYS_INLINE bool accumulator_is_current(const struct accumulator *acc,
						 const struct accumulator_pool *pool)
{
	return acc && pool->cycle <= acc->last_start && acc->generation == pool->generation &&
	       same_state(acc->state, pool->state);
}

/* The accumulator for an execution of the variant that starts at pool->cycle. */
static ALWAYS_INLINE struct accumulator *accumulators_current(struct accumulator_pool *pool,
							      uint32_t variant)
{
	struct accumulator *acc = pool->variants[variant].latest;

	if (LIKELY(accumulator_is_current(acc, pool)))
		return acc;
	return accumulators_renew(pool, variant);
}

static inline bool site_holds(const struct access_site *site, uint32_t address)
{
	return address - site->first <= site->span && *site->guard.counter == site->guard.seen;
}

static ALWAYS_INLINE void accumulators_count_address(struct accumulator_pool *pool,
						     struct accumulator *acc,
						     struct access_site *site, uint32_t address)
{
	if (UNLIKELY(!site_holds(site, address)))
		accumulators_move_site(pool, acc, site, address);
	site->count++;
}

#endif
