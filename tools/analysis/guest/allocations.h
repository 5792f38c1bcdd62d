/*
 * Totals the guest's heap blocks (tools/guest/heap.h) by the site that allocated them, and finds
 * their types.
 */
#ifndef TOOLS_ANALYSIS_GUEST_ALLOCATIONS_H
#define TOOLS_ANALYSIS_GUEST_ALLOCATIONS_H

#include "tools/analysis/guest/sites.h"
#include "tools/guest/heap.h"

struct allocations {
	struct heap heap;
	uint32_t flags;		/* of the block that the heap is being shown */
	struct trace_event age; /* the TRACE_EARLIER_AGE of the next block; `kind` 0 if none */
	VECTOR(struct allocation) blocks; /* by handle */
	VECTOR(struct allocation_listener) listeners;
	struct sites sites;
	struct heap_use use;
	struct range
		bounds; /* around every block of the kernel's or firmware's, with room to grow */
};

/* The first follows the heap, as tasks need it; the second adds sites and totals. */
void allocations_open(struct guest *guest);
void allocations_count(struct guest *guest);
void allocations_free(struct allocations *allocations);

void allocations_see_event(struct guest *guest, const struct trace_event *event);

/* Acts on the events before the block, at which the model has arrived. */
void allocations_see_block(struct guest *guest, const struct trace_block *block);
void allocations_finish(struct guest *guest);

/*
 * The handle of the innermost block at the address, of the running process or else the kernel; or
 * 0. Narrows `range` as range_narrow does, and sets `is_volatile` if a new block may change the
 * answer.
 */
uint32_t allocation_at(const struct guest *guest, uint32_t address, struct range *range,
		       bool *is_volatile);

/* The struct or union that the block starts with, or NULL; and whether it holds an array of it. */
const struct data_type *allocation_type(struct guest *guest, uint32_t handle, bool *is_array);

#endif
