/*
 * A summary (summary.h) of a whole call that an allocator makes, from the calling block to the
 * return. Taking a lock or finding the thread's state goes the same way each time, and such calls
 * are most of the blocks of malloc and free.
 */
#ifndef TOOLS_CHECK_MEMORY_SUBCALL_H
#define TOOLS_CHECK_MEMORY_SUBCALL_H

#include "support/trace/raw.h"
#include "tools/check/memory/summary.h"

enum { SUBCALL_BLOCKS = 32, SUBCALL_STORES = 16 };

/* Offsets count words of raw trace, from the calling block's tag. */
struct subcall {
	struct block_effect effect; /* has no transfer */
	uint64_t slow_mask, kept_flags;
	uint32_t words;
	uint32_t block_count, store_count;
	struct block_summary *last; /* the block that returns */
	struct {
		uint32_t offset, needs;
	} stores[SUBCALL_STORES];

	/* Those after the calling block, and then the one that the call returns to. */
	struct {
		const struct block_summary *summary;
		uint32_t offset;
	} blocks[SUBCALL_BLOCKS];
};

/*
 * Makes the call that starts at `raw` the `subcall` of its first block's summary, or leaves none if
 * it is long, leaves the trace or needs the slow path.
 */
void subcall_learn(struct block_summary *const *by_tag, const uint32_t *raw, const uint32_t *end);

/* Whether the call at `raw` has gone the same way. A block's match proves where the next tag is. */
static ALWAYS_INLINE bool subcall_matches(const struct subcall *subcall,
					  struct block_summary *const *by_tag, const uint32_t *raw,
					  const uint32_t *end)
{
	if (subcall->words >= (size_t)(end - raw))
		return false;
	for (uint32_t i = 0; i < subcall->block_count; i++)
		if (by_tag[tag_index(raw[subcall->blocks[i].offset])] != subcall->blocks[i].summary)
			return false;
	return true;
}

#endif
