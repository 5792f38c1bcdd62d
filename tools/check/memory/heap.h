/*
 * Tracks heap blocks, from hooks on the entries and returns of allocators. The program is not
 * changed, so there is no quarantine, and a block's margin (its red zone) is only the header and
 * padding that the allocator leaves.
 */
#ifndef TOOLS_CHECK_MEMORY_HEAP_H
#define TOOLS_CHECK_MEMORY_HEAP_H

#include "support/base/intern.h"
#include "support/base/vector.h"
#include "support/trace/context.h"
#include "tools/check/memory/shadow.h"
#include "tools/machine/inspect/names.h"

enum { SITE_DEPTH = 5, MAX_ALLOCATOR_CALLS = 4, LOGGED_STORES = 32 };

struct call_site {
	uint32_t depth, pcs[SITE_DEPTH];
};

struct allocator {
	struct recorded_allocator function;
	uint32_t family;  /* allocators of one family free each other's blocks */
	bool is_standard; /* named, and behaving, as in the C library */
	bool is_guess;	  /* found by its signature alone */
	bool has_freed, is_disproved;
};

struct allocator_call {
	struct allocator *allocator;
	uint32_t return_address, sp;
	uint32_t depth; /* of the shadow call stack at entry */
	uint32_t size;
	uint32_t old_address, old_size; /* of the block that is being reallocated */
	uint8_t *old_states;
	struct call_site site;
};

/* The calls in progress on one stack. A handler's may interrupt a task's. */
struct allocator_calls {
	uint32_t count;
	struct allocator_call each[MAX_ALLOCATOR_CALLS];
};

struct checked_block {
	uint32_t address, size;
	uint32_t family; /* a pool that is carved out of a block may start at its address */
	uint32_t next;	 /* 1 + the index of another block in the same bucket, or 0 */
	uint64_t serial; /* counts allocations */
	bool is_live, holds_stack;
	struct call_site allocated, freed;
};

struct heap_checker {
	/* An allocator's stores show whether it clears its blocks. */
	bool logs_stores;
	uint32_t store_count; /* since an allocator was entered */
	uint32_t stores[LOGGED_STORES];

	VECTOR(struct allocator) allocators;
	VECTOR(struct checked_block) blocks; /* the latest for each family and address */
	uint64_t allocations;
	struct range arena;	       /* the memory that the last block came from */
	bool has_unseen_blocks;	       /* some blocks are untracked, so unknown pointers pass */
	struct intern_table variables; /* symbols that the allocators refer to */
	struct intern_table non_helpers, helpers; /* caches heap_is_helper, by PC */
};

struct checker;
struct executed;
struct check_report;

static inline void heap_see_store(struct heap_checker *heap, uint32_t address)
{
	heap->stores[heap->store_count++ % LOGGED_STORES] = address;
}

/* Whether a hook can be passed over, since it lies within the call that is being followed. */
bool heap_is_inner_hook(const struct checker *checker, uint32_t pc, uint32_t sp);

/* Call this before checking a block of code that starts at a hooked address. */
void heap_see_hook(struct checker *checker, uint32_t pc);

/* After a change of stack or handler: works out whether an allocator is running. */
void heap_refresh(struct checker *checker);

void heap_forget_blocks(struct heap_checker *heap);
void heap_free(struct heap_checker *heap);
void allocator_calls_clear(struct allocator_calls *calls);

/* heap_blocks.c */

/* The latest block of the allocator's family at the address, or NULL. Valid until one is added. */
struct checked_block *heap_block_at(const struct checker *checker,
				    const struct allocator *allocator, uint32_t address);

/* The new block's bytes are undefined. NULL if out of memory, or if the block is not in RAM. */
struct checked_block *heap_add_block(struct checker *checker, const struct allocator_call *call,
				     uint32_t address, uint32_t size);
void heap_release_block(struct checker *checker, struct checked_block *block,
			const struct call_site *site);

/* If a live block has this address, marks it as holding a stack and describes it. */
bool heap_hold_stack(struct checker *checker, uint32_t address, struct range *container,
		     struct address_name *name);

/* The end of the highest live block below `address`, but at least `floor`. */
uint32_t heap_end_below(const struct heap_checker *heap, uint32_t floor, uint32_t address);

/* Names the live block that has the address, with its site. False if there is none. */
bool heap_describe(struct checker *checker, struct check_report *report, uint32_t address);

/* Reports an access whose byte number `index` is in no live block. */
void heap_report_access(struct checker *checker, const struct executed *access, uint32_t index);

/* `block` is the freed block at that address, or NULL. */
void heap_report_bad_free(struct checker *checker, const struct allocator_call *call,
			  uint32_t address, const struct checked_block *block);

/* allocators.c */

/* Finds and hooks the allocators. */
bool heap_find_allocators(struct checker *checker, struct error *err);

/*
 * Whether the function at `pc` is an allocator's helper, such as one that counts free memory: it
 * shares a variable with the allocators and calls none. A helper may read the blocks' headers.
 */
bool heap_is_helper(struct checker *checker, uint32_t pc);

#endif
