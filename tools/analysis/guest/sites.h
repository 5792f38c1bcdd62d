/*
 * Allocation sites. A site is the start of the call stack that an allocator returns to, inlined
 * calls included: by default one frame, or what struct site_settings asks for.
 */
#ifndef TOOLS_ANALYSIS_GUEST_SITES_H
#define TOOLS_ANALYSIS_GUEST_SITES_H

#include "tools/analysis/common/keyed_vector.h"
#include "tools/analysis/guest/block_types.h"
#include "tools/analysis/guest/objects.h"

struct heap_use {
	uint64_t allocations, frees, failures;
	uint64_t earlier; /* blocks that were live when the recorded part began */
	uint64_t bytes, live_bytes, peak_bytes, peak_at;
	uint64_t lost_bytes; /* that were live when their process ended */
	uint32_t smallest, largest;
	uint64_t shortest_life, longest_life;
	double lives; /* the sum of all lifetimes */
};

/* A call in the source. Its texts last as long as the guest. */
struct source_frame {
	const char *name;     /* "FUNCTION:LINE", or as much as is known */
	const char *function; /* that has the call, even if it was inlined */
	const char *line;     /* "FILE:LINE", or NULL */
	bool is_wrapper;      /* the user has named the function as one */
	bool is_in_library;   /* it is a wrapper of the allocator's own */
};

struct site {
	struct source_frame frame; /* the innermost */
	uint32_t object;
	struct heap_use use;
};

/* Zero-initialised is empty. */
struct sites {
	VECTOR(struct site) each;		/* by number, less 1 */
	KEYED_VECTOR(uint32_t) named;		/* the site of each line and name */
	KEYED_VECTOR(uint32_t) paths;		/* the site of each list of indexes in `frames` */
	KEYED_VECTOR(struct call_point) points; /* by image and link-time address */
	VECTOR(struct source_frame) frames;
	VECTOR(struct wrapper) wrappers;
	uint32_t depth; /* 0 is 1 */
	bool finds_types;
};

void sites_free(struct sites *sites);

/* The number of the site whose call at `pc` has just returned, to a block with these flags. */
uint32_t sites_find(struct guest *guest, uint32_t process, uint32_t pc, uint32_t flags,
		    struct allocation_origin *origin);

/* How such a call's result is used, there or by the function that it is returned to. */
const struct result_use *sites_use(struct sites *sites, const struct allocation_origin *origin);

void sites_warn_of_unused_wrappers(const struct guest *guest);

static inline struct site *site_numbered(const struct sites *sites, uint32_t number)
{
	return &sites->each.items[number - 1];
}

#endif
