/*
 * Finding a row is slow, so it is done once for a tally: a variant in one state of the trackers,
 * over a stretch of time. An execution only counts itself there, and checks that each data address
 * is within reach of the one before. The counts are expanded when the tally is paid into the rows.
 */
#ifndef TOOLS_ANALYSIS_QUERY_TALLIES_H
#define TOOLS_ANALYSIS_QUERY_TALLIES_H

#include "tools/analysis/query/bins.h"

enum {
	TALLY_BYTES = 8 << 20, /* when these are used up, all tallies are paid and forgotten */
	TALLY_BUCKET_BITS = 16,
	LOOKUP_BITS = 14,
};

/* A data access of a tally. */
struct site {
	uint32_t first, span; /* the addresses that lead to `row` */
	uint32_t row, count;
	struct watch watch;
	uint64_t offset; /* of its instruction, in cycles */
	uint16_t insn, first_charge, end_charge;
	uint8_t bits;
	bool misses;	 /* the D-cache, once */
	bool is_charged; /* with anything else that a metric needs */
	uint32_t manner; /* as that of a bin */
};

/* The rows of its fetches follow the sites. */
struct tally {
	struct run_state state;
	uint32_t runs;
	uint64_t last_start; /* the last cycle at which the block may start with these rows */
	uint64_t era;	     /* as that of all tallies when the sites were found */
	uint32_t site_count, variant, flags, size;
	struct tally *next; /* in its bucket */
	const int64_t *code_values;
	const struct charge *charges;
	struct site sites[];
};

/* A row that a site found, for the next to come that way. */
struct lookup {
	uint32_t first, span, row, task;
	uint32_t manner;     /* the block's flags and the access's bits */
	uint64_t era;	     /* as that of the tallies */
	uint64_t last_cycle; /* at which it holds */
	struct watch watch;
};

struct variant_note {
	struct tally *latest;
	const int64_t *code_values; /* of its first instruction */
};

/* Those of one chunk. The owner sets everything up to `used`. */
struct tallies {
	struct sorter *sorter;
	const struct replay *replay;
	uint32_t code_key_count;
	struct run_state state;
	uint64_t cycle; /* at which the execution in hand starts */
	uint64_t era;	/* goes up when rows are renumbered, or a mapping that matters changes */
	bool shares_lookups; /* no key depends on the instruction, context or phase */
	struct variant_note *variants;
	uint8_t *memory; /* TALLY_BYTES */
	size_t used;
	struct tally *buckets[1 << TALLY_BUCKET_BITS];
	struct lookup lookups[1 << LOOKUP_BITS];
	struct bins bins;
};

/* Adds them all to the rows, and forgets them. */
void tallies_pay(struct tallies *tallies);

/* The slow halves of the two functions below. */
struct tally *tallies_renew(struct tallies *tallies, uint32_t variant);
void tallies_move_site(struct tallies *tallies, struct tally *tally, struct site *site,
		       uint32_t address);

/* Counts an access for which no bin is in place. The bin that it makes must hold up to `until`. */
void tallies_miss_bin(struct tallies *tallies, struct tally *tally, struct site *site,
		      uint32_t address, uint64_t until);

/* Adds what the site's access is charged, `count` times, to a row. */
static inline void tallies_charge(const struct tallies *tallies, const struct tally *tally,
				  const struct site *site, uint32_t row, uint64_t count)
{
	uint64_t *counters = rows_counters(&tallies->sorter->rows, row);

	for (uint32_t i = site->first_charge; i < site->end_charge; i++) {
		uint32_t counter = COUNTER_CHARGES + tally->charges[i].what;

		if (DATA_SIDE_COUNTERS >> counter & 1)
			counters[counter] += count * tally->charges[i].amount;
	}
}

static inline bool same_state(struct run_state a, struct run_state b)
{
	return !((a.context ^ b.context) | (a.task ^ b.task) | (a.phase ^ b.phase));
}

/* NULL is not. */
static ALWAYS_INLINE bool tally_is_current(const struct tally *tally, const struct tallies *tallies)
{
	return tally && tallies->cycle <= tally->last_start && tally->era == tallies->era &&
	       same_state(tally->state, tallies->state);
}

/* For an execution that starts now. */
static ALWAYS_INLINE struct tally *tallies_current(struct tallies *tallies, uint32_t variant)
{
	struct tally *tally = tallies->variants[variant].latest;

	if (LIKELY(tally_is_current(tally, tallies)))
		return tally;
	return tallies_renew(tallies, variant);
}

static inline bool site_holds(const struct site *site, uint32_t address)
{
	return address - site->first <= site->span && *site->watch.counter == site->watch.seen;
}

static ALWAYS_INLINE void tallies_count_address(struct tallies *tallies, struct tally *tally,
						struct site *site, uint32_t address)
{
	if (UNLIKELY(!site_holds(site, address)))
		tallies_move_site(tallies, tally, site, address);
	site->count++;
}

#endif
