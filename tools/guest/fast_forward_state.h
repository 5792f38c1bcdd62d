/* What fast_forward.c keeps, and earlier_events.c writes out. */
#ifndef TOOLS_GUEST_FAST_FORWARD_STATE_H
#define TOOLS_GUEST_FAST_FORWARD_STATE_H

#include "support/trace/page_map.h"
#include "support/trace/recorder/address_space.h"
#include "tools/guest/call_trail.h"
#include "tools/guest/fast_forward.h"
#include "tools/guest/heap.h"

/* How many calls are kept of the call stack at which a heap block was allocated. */
enum { KEPT_CALLERS = 64 };

/* Where a heap block came from. It is interned without the unused `callers`. */
struct block_origin {
	uint32_t return_address, flags; /* of the block that the allocator returned to */
	uint32_t callers[KEPT_CALLERS]; /* the addresses of the open calls, innermost first */
};

struct block_history {
	uint32_t origin; /* the number in `origins` */
	bool is_inherited;
	uint64_t allocated_at;
};

/* The latest events about a task; a `kind` of 0 for none. Their texts are interned. */
struct task_events {
	struct trace_event info, state;
};

/* How far one core has been followed. */
struct followed_core {
	struct space_finder finder;
	uint32_t mask, task;
	uint32_t flags;		/* of the block that the heap is being shown */
	uint64_t cycles;	/* that have been followed */
	const void *staying_in; /* the last block's function, if control must still be in it */
	uint32_t last_jump;	/* the address of the jump that ended that block */
	enum arrival arrival;
};

struct fast_forward {
	struct guest_model model;
	struct heap heap;
	struct call_trails trails;
	struct followed_core core, paused[MAX_CORES]; /* the model's current one, and the others */
	uint32_t phase;

	VECTOR(struct task_events) tasks;	 /* by id */
	VECTOR(struct trace_event) declarations; /* of mappings and the like, in order */
	struct intern_table texts, origins;
	VECTOR(struct block_history) histories; /* by handle */

	VECTOR(struct followed_block) blocks; /* by tag_index */
	bool has_just_arrived; /* the last step of the running flow's trail is the latest block */
	bool out_of_memory;

	struct page_map maps[]; /* by core */
};

/* What TRACE_CORE does. */
void fast_forward_select_core(struct fast_forward *forward, uint32_t core);

/* earlier_events.c */
void write_earlier_events(struct fast_forward *forward, uint64_t cycle, struct event_sink sink);

#endif
