/*
 * Finds heap blocks from recorded calls of malloc and the like, and totals them by call site. A
 * handle (objects.h) is the number of a live block.
 */
#ifndef TOOLS_ANALYSIS_GUEST_HEAP_H
#define TOOLS_ANALYSIS_GUEST_HEAP_H

#include "tools/analysis/common/keyed_vector.h"
#include "tools/analysis/guest/objects.h"
#include "tools/guest/heap_map.h"

/* An allocator's outermost call that has not returned. */
struct heap_call {
	const struct recorded_allocator *allocator; /* NULL if there is none */
	uint32_t return_address, sp;
	uint32_t site, size;
	uint32_t old_block; /* the handle of the block that is being reallocated */
	uint64_t old_allocated_at;
};

struct heap_use {
	uint64_t allocations, frees, failures;
	uint64_t bytes, live_bytes, peak_bytes, peak_at;
	uint32_t smallest, largest;
	uint64_t shortest_life, longest_life;
	double lives; /* the sum of all lifetimes */
};

struct heap_site {
	uint32_t pc; /* of the call, as it was linked */
	uint32_t object;
	struct heap_use use;
};

struct live_block {
	struct heap_block block;
	const struct recorded_allocator *allocator; /* NULL while the handle is unused */
	uint32_t layer;
};

/* Layer 1 has the blocks that one allocator has carved out of another's. */
enum { HEAP_LAYERS = 2 };

struct guest_heap {
	struct heap_map layers[HEAP_LAYERS];
	struct range bounds;		  /* around every block there has been */
	VECTOR(struct live_block) blocks; /* by handle less 1 */
	VECTOR(uint32_t) spare_handles;
	VECTOR(struct heap_site) sites;	   /* by number less 1 */
	KEYED_VECTOR(uint32_t) call_sites; /* the site of each call's address */
	struct intern_table site_names;
	VECTOR(struct heap_listener) listeners;
	struct heap_use use;
	uint64_t stray_frees;

	/* A TRACE_RETURN and a TRACE_CALL that wait for the next block's pc; `kind` 0 if none. */
	struct trace_event returned, called;
};

void guest_heap_free(struct guest_heap *heap);

/* Handles the waiting events, at the start of the block that follows them. */
void heap_arrive(struct guest *guest, const struct trace_block *block);
void heap_finish(struct guest *guest);

/* The handle of the innermost block at the address, or 0. Narrows `range` as range_narrow does. */
uint32_t heap_at(const struct guest_heap *heap, uint32_t address, struct range *range);

static inline struct heap_site *heap_site(const struct guest_heap *heap, uint32_t site)
{
	return &heap->sites.items[site - 1];
}

#endif
