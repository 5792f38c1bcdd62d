/*
 * The checks of heap blocks, which listen to the guest's heap (tools/guest/heap.h). The program is
 * not changed, so there is no quarantine, and a block's margin (its red zone) is only the header
 * and padding that the allocator leaves.
 */
#ifndef TOOLS_CHECK_MEMORY_HEAP_H
#define TOOLS_CHECK_MEMORY_HEAP_H

#include "tools/check/memory/shadow.h"
#include "tools/guest/allocator_code.h"
#include "tools/guest/heap.h"
#include "tools/machine/inspect/names.h"

enum { SITE_DEPTH = 5, LOGGED_STORES = 32 };
enum { MARGIN_BEFORE = 8, MARGIN_AFTER = 16 };

struct call_site {
	uint32_t depth, pcs[SITE_DEPTH];
};

struct checked_block {
	uint32_t address, physical_address;
	uint32_t size;	 /* as asked for, or as the allocator has since measured it */
	bool is_live;	 /* and has shadow states; not while it is being reallocated */
	uint64_t serial; /* counts allocations */
	struct call_site allocated;
	uint8_t *states; /* while it is being reallocated, what they were; otherwise NULL */
};

/* The last block that has gone from a bucket (shadow.h). */
struct freed_block {
	struct checked_block block;
	struct call_site freed; /* empty if a new block took its place without a call of free */
};

/* An allocator's stores show whether it clears its blocks. */
struct store_log {
	bool is_on;
	uint32_t count; /* since an allocator was entered */
	uint32_t stores[LOGGED_STORES];
};

struct heap_checker {
	struct store_log log;
	const struct heap_call *call; /* that was running when the model last arrived, or NULL */
	struct heap tracker;
	VECTOR(struct checked_block) blocks; /* by handle */
	VECTOR(struct freed_block) freed;
	struct checked_block moved; /* the block whose reallocation is returning */
	uint64_t allocations;
	struct range arena;	 /* the memory that the last block came from */
	bool has_unseen_blocks;	 /* some blocks are untracked, so unknown pointers pass */
	bool has_earlier_blocks; /* the run began midway, so untracked blocks may lie anywhere */
	bool has_unseen_calls;	 /* an allocator runs without a call, so nothing can be proved */

	struct allocator_code code;
	struct intern_table judged;		/* the pcs that walkers.c has looked up */
	VECTOR(struct code_judgement) verdicts; /* for each of those */
};

struct checker;
struct executed;
struct check_report;

static inline void heap_see_store(struct heap_checker *heap, uint32_t address)
{
	heap->log.stores[heap->log.count++ % LOGGED_STORES] = address;
}

/* Finds and hooks the allocators, and advises of functions that look like others. */
bool heap_checks_open(struct checker *checker, struct error *err);
void heap_checks_forget(struct heap_checker *heap);
void heap_checks_close(struct heap_checker *heap);

/* heap_report.c */

/* Names the live block that has the physical address, with its site. False if there is none. */
bool heap_describe(struct checker *checker, struct check_report *report, uint32_t address);

/* Reports an access whose byte number `index` is in no live block. */
void heap_report_access(struct checker *checker, const struct executed *access, uint32_t index);

/* `freed` is the last block at the call's pointer, or NULL. */
void heap_report_bad_free(struct checker *checker, const struct heap_call *call,
			  const struct freed_block *freed);

/* walkers.c */

/* Whether the running code is the allocator's own, and so may touch a byte that has this state. */
bool heap_excuses(struct checker *checker, uint32_t pc, uint8_t state);

/* Whether a function that gives out blocks has been inlined, so that some may not have been seen.
 */
bool heap_has_inlined_allocator(const struct checker *checker);

#endif
