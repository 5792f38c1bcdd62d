/*
 * An access stream observes a replay, and passes one side's accesses (fetches, or data) to a
 * working set or to eviction counts. access_stream.c handles the clock and cache control; each kind
 * of stream extracts its own accesses. A "code" is a distinct block of a chunk (replay.h).
 * evictions.h defines owners.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_ACCESS_STREAM_H
#define TOOLS_ANALYSIS_WHATIF_ACCESS_STREAM_H

#include "tools/analysis/calls/names.h"
#include "tools/analysis/guest/objects.h"
#include "tools/analysis/whatif/evictions.h"
#include "tools/analysis/whatif/working_set.h"

#define UNKNOWN_OWNER UINT32_MAX

/* A consumer's epoch goes up whenever fetching the same code again might change that consumer. */
struct epochs {
	uint64_t evictions, working_set;
};

/* What a stream works out once for each code of a chunk. */
struct code_info {
	uint64_t cached; /* a bit for each data access that the cache may see */
	uint64_t writes; /* and for each that is a write */
	uint32_t flags;	 /* enum block_flags */
	uint8_t count;	 /* of its fetches or data accesses, without one that faulted */
	bool cache_is_on;

	/* Only for fetches: */
	struct epochs fetched_in; /* the epochs before the code was last fetched */
	uint32_t physical_pc;
	uint32_t owner;
};

struct access_stream;

struct stream_kind {
	enum side side;
	void (*consume)(struct access_stream *stream, const struct block_batch *batch,
			struct step_range range);
	void (*prefetch)(struct access_stream *stream, uint32_t physical);
};

/* Set the members above `codes`. A consumer that is not wanted is NULL. */
struct access_stream {
	const struct stream_kind *kind;
	struct replay *replay;
	const struct memsys *memsys;
	struct working_set *working_set;
	struct evictions *evictions;

	VECTOR(struct code_info) codes;
	struct epochs epochs;
	bool has_mmu_or_faults; /* in this chunk */
	uint32_t flags;		/* of the block that ran last */
};

bool stream_attach(struct access_stream *stream, struct error *err);

/* Needs `names` if it counts evictions. */
struct fetch_stream {
	struct access_stream stream;
	struct names *names;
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

/* A data stream is a plain struct access_stream, with a working set. */
extern const struct stream_kind fetch_stream_kind, data_stream_kind, eviction_stream_kind;

#endif
