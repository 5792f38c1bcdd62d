/*
 * Tracks the live heap blocks of each process, from the recorded calls of allocators. What else is
 * known of a block (shadow bytes, statistics, call stacks) is its listener's to keep, by handle.
 *
 * A "handle" numbers a live block from 1. Handles are reused, so none exceeds the peak count.
 * A "layer" says how many other blocks lie around one: a pool may be carved out of a block.
 */
#ifndef TOOLS_GUEST_HEAP_H
#define TOOLS_GUEST_HEAP_H

#include "support/trace/allocator.h"
#include "tools/guest/heap_map.h"
#include "tools/guest/model.h"

enum { HEAP_LAYERS = 4, CACHED_ALLOCATORS = 256, BLOCK_HINTS = 4096 };

struct heap_block {
	uint32_t address, size;
	uint32_t process;	    /* 0 for the kernel or firmware */
	uint32_t allocator, family; /* the function's address, and its library */
	uint32_t carved_by;	    /* 1 + the family of the last block inside it, or 0 */
	uint8_t layer;
	bool is_live; /* or else the handle is unused */
};

/*
 * An outermost call of an allocator; those that it makes in turn allocate nothing. Each flow, and
 * each handler on top of it, may have one open.
 */
struct heap_call {
	struct recorded_allocator allocator;
	uint32_t process; /* of the heap */
	uint32_t return_address;
	uint32_t size;	  /* in bytes, as asked for */
	uint32_t pointer; /* the argument to free, reallocate or measure; or 0 */
	uint32_t block;	  /* the handle of the live block that starts there, or 0 */

	const struct model_flow *flow;
	uint32_t level, depth, sp; /* of the flow, on entry */
	bool has_frame;		   /* the frame at that depth is this call's */
};

enum heap_release {
	RELEASE_FREED,
	RELEASE_REALLOCATED, /* the new block, if any, follows at once */
	RELEASE_OVERLAID,    /* a new block overlaps it, or the block around it has gone */
	RELEASE_LEAKED,	     /* its process has ended */
};

/* Any callback may be NULL. None may change the heap. */
struct heap_listener {
	void *self;
	/* A call begins. A block to be freed is released just after; one to be reallocated, later.
	 */
	void (*entered)(void *self, const struct heap_call *call);
	/* The block is still there to be asked for. */
	void (*released)(void *self, uint32_t handle, enum heap_release how);
	/* A child of fork has got a copy of its parent's block. */
	void (*inherited)(void *self, uint32_t handle, uint32_t original);
	/* A call ends. `handle` is the new block, or 0. `result` is r11, or the block's address. */
	void (*returned)(void *self, const struct heap_call *call, uint32_t handle,
			 uint32_t result);
	/* Free memory has left the heap, for other uses. */
	void (*given_back)(void *self, uint32_t address, uint32_t size);
};

struct process_heap {
	uint32_t process;
	VECTOR(struct recorded_allocator) allocators; /* by address */
	struct heap_map layers[HEAP_LAYERS];
	uint32_t layer_count; /* of those that have ever been used */
	struct range bounds;  /* around every block that there has been */
};

enum heap_seen { SEEN_CALL = 1, SEEN_RETURN = 2, SEEN_PROBED_RESULT = 4 };

/* What a core's events have said since its last block. */
struct heap_news {
	uint32_t seen;				/* enum heap_seen */
	uint32_t call[ALLOCATOR_ARGUMENTS + 1]; /* the arguments, and the return address */
	uint32_t probed_size, result;
	VECTOR(uint32_t) probed_blocks; /* more than one only for a call that works in bulk */
};

/* Set `model` and `listener`, and zero the rest. */
struct heap {
	struct guest_model *model; /* is told of the stacks that are freed */
	struct heap_listener listener;
	struct process_heap kernel;
	VECTOR(struct process_heap)
	processes; /* by id; only those that have had an allocator or a block */
	VECTOR(uint32_t) task_processes;  /* by the id in TRACE_TASK_INFO; 0 once it has ended */
	VECTOR(struct heap_block) blocks; /* by handle, less 1 */
	VECTOR(uint32_t) spare_handles;
	VECTOR(struct heap_call) calls; /* the open ones */
	uint64_t stray_frees;		/* of addresses at which no live block starts */
	bool out_of_memory;		/* nothing has been tracked since */

	struct heap_news news;		    /* of the current core */
	struct heap_news paused[MAX_CORES]; /* of the others; the current core's is empty */
	uint32_t core;

	/* By a hash of the address. A hint needs no upkeep, since it is tested. */
	struct recorded_allocator cached_allocators[CACHED_ALLOCATORS]; /* the kernel's, or zeros */
	uint32_t block_hints[BLOCK_HINTS];				/* handles */
};

void heap_free(struct heap *heap);

/* Adds an allocator of the kernel or firmware. */
void heap_add_allocator(struct heap *heap, const struct recorded_allocator *allocator);

/* Drops all blocks and calls, and tells the listener nothing. The kernel's allocators stay. */
void heap_forget(struct heap *heap);

/* Ignores the events that do not concern it. */
void heap_see_event(struct heap *heap, const struct trace_event *event);

/* heap_see_event for the frequent kinds, those of event_is_of_allocator. */
static inline void heap_see_allocator_event(struct heap *heap, uint32_t kind,
					    const uint32_t *values)
{
	if (kind == TRACE_CALL) {
		heap->news.seen |= SEEN_CALL;
		memcpy(heap->news.call, values, sizeof(heap->news.call));
	} else if (kind == TRACE_RETURN) {
		heap->news.seen |= SEEN_RETURN;
		heap->news.result =
			heap->news.seen & SEEN_PROBED_RESULT ? heap->news.result : values[0];
	} else if (kind == TRACE_PROBED_SIZE) {
		heap->news.probed_size = values[0];
	} else {
		heap->news.seen |= SEEN_PROBED_RESULT;
		heap->news.result = values[0];
		heap->out_of_memory |= !vector_push(&heap->news.probed_blocks, values[0]);
	}
}

/* Whether heap_see_block must be called before the next block. */
static inline bool heap_awaits_block(const struct heap *heap)
{
	return heap->news.seen & (SEEN_CALL | SEEN_RETURN);
}

/*
 * Acts on the last events' call and return, and returns heap_running_call. The model must have
 * arrived at the block at `pc`.
 */
const struct heap_call *heap_see_block(struct heap *heap, uint32_t pc);

/* Each is heap_see_allocator_event and heap_see_block in one, for a block's only event. */
const struct heap_call *heap_see_call(struct heap *heap, uint32_t pc, const uint32_t *values);
const struct heap_call *heap_see_return(struct heap *heap, uint32_t pc, uint32_t result);

/* A call also ends without a return, by longjmp or a C++ exception. */
static inline bool heap_call_is_on_stack(const struct heap_call *call)
{
	return flow_depth(call->flow) >= call->depth &&
	       (!call->has_frame ||
		call->flow->base[call->depth].return_address == call->return_address);
}

/* The kernel's allocator at `pc` if it is in the cache, where heap_see_call puts it; or NULL. */
static inline const struct recorded_allocator *heap_cached_allocator(const struct heap *heap,
								     uint32_t pc)
{
	const struct recorded_allocator *cached =
		&heap->cached_allocators[pc / 4 % CACHED_ALLOCATORS];

	return cached->address == pc && pc ? cached : NULL;
}

/*
 * Whether an event before the block at `pc`, within the running `call`, is a TRACE_CALL or
 * TRACE_RETURN that would change nothing, so that it need not be shown. It may be false even so.
 */
static ALWAYS_INLINE bool heap_ignores_event(const struct heap *heap, const struct heap_call *call,
					     uint32_t kind, const uint32_t *values, uint32_t pc)
{
	const struct recorded_allocator *allocator;

	if (!heap_call_is_on_stack(call))
		return false;
	if (kind != TRACE_CALL)
		return kind == TRACE_RETURN && pc != call->return_address;
	allocator = heap_cached_allocator(heap, pc);
	return allocator && pc != call->allocator.address && allocator->role != ROLE_GIVE_BACK &&
	       (allocator->role != ROLE_FREE ||
		allocator_pointer(allocator, values) == call->pointer);
}

/* The call that the running code is part of, or NULL. Valid until the heap changes. */
const struct heap_call *heap_running_call(const struct heap *heap);

static inline const struct heap_block *heap_block(const struct heap *heap, uint32_t handle)
{
	return &heap->blocks.items[handle - 1];
}

static inline struct range heap_block_range(const struct heap_block *block)
{
	return range_at(block->address, block->size);
}

/* The address of the instruction that made the call, in code that runs with these block_flags. */
static inline uint32_t heap_call_site(const struct heap_call *call, uint32_t flags)
{
	return call->return_address - (flags & BLOCK_NO_DELAY_SLOT ? 4 : 8);
}

/* NULL for a process that has had no heap. Valid until the next event. */
const struct process_heap *heap_of_process(const struct heap *heap, uint32_t process);

/* The handle of the innermost block at the address, or 0. Narrows `range` as range_narrow does. */
uint32_t heap_block_at(const struct process_heap *heap, uint32_t address, struct range *range);

/* For model_hooks.find_block. */
bool heap_find_block(const struct heap *heap, uint32_t address, struct range *block);

#endif
