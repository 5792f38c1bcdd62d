/*
 * Finding a row is slow, so it is done once for a tally: a variant in one state of the trackers,
 * over a stretch of time. An execution only counts itself there, and checks that each data address
 * is within reach of the one before. The counts are expanded when the tally is paid into the rows.
 */
#ifndef TOOLS_ANALYSIS_QUERY_ACCUMULATORS_H
#define TOOLS_ANALYSIS_QUERY_ACCUMULATORS_H

#include "tools/analysis/query/granules.h"

enum {
	ACCUMULATOR_BYTES =
		8 << 20, /* when these are used up, all tallies are paid and forgotten */
	ACCUMULATOR_BUCKET_BITS = 16,
	LOOKUP_BITS = 14,
};

/* A data access of a tally. */
struct access_site {
	uint32_t first, span; /* the addresses that lead to `row` */
	uint32_t row, count;
	struct version_guard guard;
	uint64_t offset; /* of its instruction, in cycles */
	uint16_t insn, first_charge, end_charge;
	uint8_t bits;
	bool misses;	       /* the D-cache, once */
	bool is_charged;       /* with anything else that a metric needs */
	uint32_t access_class; /* as that of a bin */
};

/* The rows of its fetches follow the sites. */
struct accumulator {
	struct run_state state;
	uint32_t runs;
	uint64_t last_start; /* the last cycle at which the block may start with these rows */
	uint64_t generation; /* as that of all tallies when the sites were found */
	uint32_t site_count, variant, flags, size;
	struct accumulator *next; /* in its bucket */
	const int64_t *code_values;
	const struct charge *charges;
	struct access_site sites[];
};

/* A row that a site found, for the next to come that way. */
struct row_lookup {
	uint32_t first, span, row, task;
	uint32_t access_class; /* the block's flags and the access's bits */
	uint64_t generation;   /* as that of the tallies */
	uint64_t last_cycle;   /* at which it holds */
	struct version_guard guard;
};

struct variant_cache {
	struct accumulator *latest;
	const int64_t *code_values; /* of its first instruction */
};

/* Those of one chunk. The owner sets everything up to `used`. */
struct accumulators {
	struct grouper *grouper;
	const struct replay *replay;
	uint32_t code_key_count;
	struct run_state state;
	uint64_t cycle;	     /* at which the execution in hand starts */
	uint64_t generation; /* goes up when rows are renumbered, or a mapping that matters changes
			      */
	bool shares_lookups; /* no key depends on the instruction, context or phase */
	struct variant_cache *variants;
	uint8_t *memory; /* TALLY_BYTES */
	size_t used;
	struct accumulator *buckets[1 << ACCUMULATOR_BUCKET_BITS];
	struct row_lookup lookups[1 << LOOKUP_BITS];
	struct granule_cache granules;
};

/* Adds them all to the rows, and forgets them. */
void accumulators_flush(struct accumulators *accumulators);

/* The slow halves of the two functions below. */
struct accumulator *accumulators_renew(struct accumulators *accumulators, uint32_t variant);
void accumulators_move_site(struct accumulators *accumulators, struct accumulator *accumulator,
			    struct access_site *site, uint32_t address);

/* Counts an access for which no bin is in place. The bin that it makes must hold up to `until`. */
void accumulators_miss_granule(struct accumulators *accumulators, struct accumulator *accumulator,
			       struct access_site *site, uint32_t address, uint64_t until);

/* Adds what the site's access is charged, `count` times, to a row. */
static inline void accumulators_charge(const struct accumulators *accumulators,
				       const struct accumulator *accumulator,
				       const struct access_site *site, uint32_t row, uint64_t count)
{
	uint64_t *counters = rows_counters(&accumulators->grouper->rows, row);

	for (uint32_t i = site->first_charge; i < site->end_charge; i++) {
		uint32_t counter = COUNTER_CHARGES + accumulator->charges[i].what;

		if (DATA_SIDE_COUNTERS >> counter & 1)
			counters[counter] += count * accumulator->charges[i].amount;
	}
}

static inline bool same_state(struct run_state a, struct run_state b)
{
	return !((a.context ^ b.context) | (a.task ^ b.task) | (a.phase ^ b.phase));
}

/* NULL is not. */
static ALWAYS_INLINE bool accumulator_is_current(const struct accumulator *accumulator,
						 const struct accumulators *accumulators)
{
	return accumulator && accumulators->cycle <= accumulator->last_start &&
	       accumulator->generation == accumulators->generation &&
	       same_state(accumulator->state, accumulators->state);
}

/* For an execution that starts now. */
static ALWAYS_INLINE struct accumulator *accumulators_current(struct accumulators *accumulators,
							      uint32_t variant)
{
	struct accumulator *accumulator = accumulators->variants[variant].latest;

	if (LIKELY(accumulator_is_current(accumulator, accumulators)))
		return accumulator;
	return accumulators_renew(accumulators, variant);
}

static inline bool site_holds(const struct access_site *site, uint32_t address)
{
	return address - site->first <= site->span && *site->guard.counter == site->guard.seen;
}

static ALWAYS_INLINE void accumulators_count_address(struct accumulators *accumulators,
						     struct accumulator *accumulator,
						     struct access_site *site, uint32_t address)
{
	if (UNLIKELY(!site_holds(site, address)))
		accumulators_move_site(accumulators, accumulator, site, address);
	site->count++;
}

#endif
