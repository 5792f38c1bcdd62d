/*
 * Passes one side of a replay's accesses to a sweep, a working set and eviction counts. The feed
 * itself handles the clock and invalidations, and leaves the accesses to its kind.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_FEED_H
#define TOOLS_ANALYSIS_WHATIF_FEED_H

#include "tools/analysis/calls/names.h"
#include "tools/analysis/guest/objects.h"
#include "tools/analysis/whatif/evictions.h"
#include "tools/analysis/whatif/sweep.h"
#include "tools/analysis/whatif/working_set.h"

#define UNKNOWN_OWNER UINT32_MAX

/* Each goes up when fetching a code again might change that consumer. */
struct epochs {
	uint64_t sweep, evictions, working_set;
};

/* For a code of the chunk. */
struct code_plan {
	uint64_t cached; /* a bit for each data access that the cache may see */
	uint64_t reads;	 /* and for each that is a load */
	uint32_t flags;	 /* enum block_flags */
	uint8_t count;	 /* of its fetches or data accesses, without one that faulted */
	bool cache_is_on;
	bool invalidates; /* at an address that the recording does not tell */

	/* Only for fetches: */
	struct epochs fetched_in; /* as they were before it was last fetched */
	struct fetch_span span;
	uint64_t seen_at; /* how many blocks had run when it was last fetched, plus 1 */
	uint32_t owner;
};

struct feed;

struct feed_kind {
	enum side side;
	void (*take)(struct feed *feed, const struct block_batch *batch, struct step_range range);

	/* Completes what `take` has put off, before something else changes. May be NULL. */
	void (*catch_up)(struct feed *feed);

	void (*prefetch)(struct feed *feed, uint32_t physical);
};

/* Set everything up to the plans. Any of the three consumers may be NULL where the kind says so. */
struct feed {
	const struct feed_kind *kind;
	struct replay *replay;
	struct board board;
	struct sweep *sweep;
	struct working_set *working_set;
	struct evictions *evictions;

	struct bytes plans;
	bool guesses_invalidations, has_mmu_or_faults; /* in this chunk */
	struct trace_block latest; /* the block that ran last; only its numbers hold */
	bool was_enabled;
	uint64_t accesses;
	uint64_t recorded_misses;

	/* Ways in which time can have steered the run: */
	uint64_t interrupts;
	bool reads_clock, reads_devices;
};

bool feed_attach(struct feed *feed, struct error *err);
void feed_free(struct feed *feed);

static inline struct code_plan *feed_plans(const struct feed *feed)
{
	return (void *)feed->plans.data;
}

enum { WAITING_BLOCKS = 1 << 14 };

/* Needs a sweep and a working set, and `names` if it counts evictions. */
struct code_feed {
	struct feed feed;
	struct names *names;
	struct epochs epochs;
	uint64_t passed;				 /* blocks before those that wait */
	uint32_t waiting_count, waiting[WAITING_BLOCKS]; /* numbers of codes */
};

enum { REMEMBERED_PLACES = 256 };

/* Needs evictions and nothing else. */
struct eviction_feed {
	struct feed feed;
	struct guest *guest;
	struct remembered_place {
		struct data_lookup place;
		uint32_t flags;
	} places[REMEMBERED_PLACES]; /* by the instruction that asked */
};

/* A data feed is a plain struct feed, with a sweep and a working set. */
extern const struct feed_kind code_feed_kind, data_feed_kind, eviction_feed_kind;

#endif
