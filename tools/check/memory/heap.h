/*
 * Heap blocks, from the tapped calls of allocators. The program is not changed, so there are no
 * red zones but the headers and padding that the allocator leaves, and no quarantine.
 */
#ifndef TOOLS_CHECK_MEMORY_HEAP_H
#define TOOLS_CHECK_MEMORY_HEAP_H

#include "support/base/intern.h"
#include "support/trace/context.h"
#include "tools/check/memory/shadow.h"
#include "tools/machine/inspect/names.h"

enum { SITE_DEPTH = 5, MAX_ALLOCATOR_CALLS = 4, LOGGED_STORES = 32 };

struct call_site {
	uint32_t depth, pcs[SITE_DEPTH];
};

struct allocator {
	struct recorded_allocator function;
	uint32_t family;  /* those of one family free each other's blocks */
	bool is_standard; /* it has a name of the C library's, and does as that says */
	bool is_guess;	  /* found by its shape alone */
	bool has_freed, is_disproved;
};

struct allocator_call {
	struct allocator *allocator;
	uint32_t return_address, sp;
	uint32_t depth; /* of the activations at its entry */
	uint32_t size;
	uint32_t old_address, old_size; /* of the block that is being reallocated */
	uint8_t *old_states;
	struct call_site site;
};

/* Those in progress on one stack. A handler's may interrupt a task's. */
struct allocator_calls {
	uint32_t count;
	struct allocator_call each[MAX_ALLOCATOR_CALLS];
};

struct heap {
	bool logs_stores;
	uint32_t store_count; /* since an allocator was entered */
	uint32_t stores[LOGGED_STORES];

	struct bytes allocators; /* struct allocator */
	struct bytes blocks;	 /* struct block: the latest for each family and address */
	uint64_t births;
	struct range arena;		    /* of the last block */
	bool has_unseen_blocks;		    /* so an unknown pointer may be a good one */
	struct intern_table variables;	    /* symbols that the allocators refer to */
	struct intern_table strangers, kin; /* functions, by whether they refer to any of those */
};

struct checker;
struct executed;
struct report;

static inline void heap_see_store(struct heap *heap, uint32_t address)
{
	heap->stores[heap->store_count++ % LOGGED_STORES] = address;
}

/* Whether a tap can be passed over, since it lies within the call that is being followed. */
bool heap_is_inner_tap(const struct checker *checker, uint32_t pc, uint32_t sp);

/* Before a block at a tapped address. */
void heap_see_tap(struct checker *checker, uint32_t pc);

/* After a change of stack or handler: works out whether an allocator is running. */
void heap_refresh(struct checker *checker);

void heap_forget_blocks(struct heap *heap);
void heap_free(struct heap *heap);
void allocator_calls_clear(struct allocator_calls *calls);

/* heap_blocks.c */

struct block {
	uint32_t address, size;
	uint32_t family; /* a pool that is carved out of a block may start at its address */
	uint32_t next; /* 1 more than the index of another that shares its note in the shadow, or 0
			*/
	uint64_t born; /* by heap.births */
	bool is_live, holds_stack;
	struct call_site allocated, freed;
};

/* The latest of this kind of allocator to start there, or NULL. It lasts until one is added. */
struct block *heap_block_at(const struct checker *checker, const struct allocator *allocator,
			    uint32_t address);

/* Its bytes have no value yet. NULL without memory, or if it is not in RAM. */
struct block *heap_add_block(struct checker *checker, const struct allocator_call *call,
			     uint32_t address, uint32_t size);
void heap_release_block(struct checker *checker, struct block *block, const struct call_site *site);

/* The live block with this address, if any, is the home of a stack. */
bool heap_hold_stack(struct checker *checker, uint32_t address, struct range *home,
		     struct address_name *name);

/* The end of the highest live block between the two, or else `floor`. */
uint32_t heap_end_below(const struct heap *heap, uint32_t floor, uint32_t address);

/* Names the live block that has the address, with its site. False if there is none. */
bool heap_describe(struct checker *checker, struct report *report, uint32_t address);

/* Its byte number `index` is in no live block. */
void heap_report_access(struct checker *checker, const struct executed *access, uint32_t index);

/* `block` is the dead one at that address, or NULL. */
void heap_report_bad_free(struct checker *checker, const struct allocator_call *call,
			  uint32_t address, const struct block *block);

/* allocators.c */

/* Finds and taps the allocators. */
bool heap_find_allocators(struct checker *checker, struct error *err);

/*
 * Whether the function at `pc` shares a variable with them and calls none, as one that counts free
 * memory does.
 */
bool heap_is_kin(struct checker *checker, uint32_t pc);

#endif
