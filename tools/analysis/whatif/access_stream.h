/*
 * An access stream observes a replay, and passes one side's accesses (fetches, or data) to up to
 * three consumers: a sweep (sweep.h), a working set and eviction counts. access_stream.c handles
 * the clock and cache control; each kind of stream extracts its own accesses. A "code" is a
 * distinct block of a chunk (replay.h). evictions.h defines owners.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_ACCESS_STREAM_H
#define TOOLS_ANALYSIS_WHATIF_ACCESS_STREAM_H

#include "tools/analysis/calls/names.h"
#include "tools/analysis/guest/objects.h"
#include "tools/analysis/whatif/evictions.h"
#include "tools/analysis/whatif/sweep.h"
#include "tools/analysis/whatif/working_set.h"

#define UNKNOWN_OWNER UINT32_MAX

/* A consumer's epoch goes up whenever fetching the same code again might change that consumer. */
struct epochs {
	uint64_t sweep, evictions, working_set;
};

/* What a stream works out once for each code of a chunk. */
struct code_info {
	uint64_t cached; /* a bit for each data access that the cache may see */
	uint64_t reads;	 /* a bit for each that is a load */
	uint32_t flags;	 /* enum block_flags */
	uint8_t count;	 /* of its fetches or data accesses, without one that faulted */
	bool cache_is_on;

	/* Only for fetches: */
	struct epochs fetched_in; /* the epochs before the code was last fetched */
	struct fetch_span span;
	uint64_t seen_at; /* how many blocks had run by its last fetch, plus 1 */
	uint32_t owner;
};

struct access_stream;

struct stream_kind {
	enum side side;
	void (*consume)(struct access_stream *stream, const struct block_batch *batch,
			struct step_range range);

	/* Completes what `consume` has queued, before any other change to a consumer. Or NULL. */
	void (*flush)(struct access_stream *stream);

	void (*prefetch)(struct access_stream *stream, uint32_t physical);
};

/* Set the members above `codes`. The kind says which consumers may be NULL. */
struct access_stream {
	const struct stream_kind *kind;
	struct replay *replay;
	const struct memsys *memsys;
	struct sweep *sweep;
	struct working_set *working_set;
	struct evictions *evictions;

	VECTOR(struct code_info) codes;
	bool has_mmu_or_faults;	   /* in this chunk */
	struct trace_block latest; /* the block that ran last; its pointers may be stale */
	bool was_enabled;
	uint64_t accesses;
	uint64_t recorded_misses;

	/* Signs that the run's path depends on timing, and so on the caches: */
	uint64_t interrupts;
	bool reads_clock, reads_devices;
};

bool stream_attach(struct access_stream *stream, struct error *err);

enum { QUEUED_BLOCKS = 1 << 14 };

/* Needs a sweep and a working set, and `names` if it counts evictions. */
struct fetch_stream {
	struct access_stream stream;
	struct names *names;
	struct epochs epochs;
	uint64_t passed;			    /* how many blocks ran before the queued ones */
	uint32_t queue_count, queue[QUEUED_BLOCKS]; /* numbers of codes */
};

enum { CACHED_LOOKUPS = 256 };

/* Needs evictions and nothing else. */
struct eviction_stream {
	struct access_stream stream;
	struct guest *guest;
	struct cached_lookup {
		struct data_lookup lookup;
		uint32_t flags;
	} lookups[CACHED_LOOKUPS]; /* indexed by the accessing instruction */
};

/* A data stream is a plain struct access_stream, with a sweep and a working set. */
extern const struct stream_kind fetch_stream_kind, data_stream_kind, eviction_stream_kind;

#endif
