/* The recorded machine, as far as it decides what is cached and how long things take. */
#ifndef TOOLS_ANALYSIS_WHATIF_BOARD_H
#define TOOLS_ANALYSIS_WHATIF_BOARD_H

#include "support/base/bits.h"
#include "support/trace/timing_config.h"
#include "tools/analysis/replay/replay.h"

enum side { SIDE_CODE, SIDE_DATA, SIDE_COUNT };

struct board {
	const struct recording_context *context;
	struct timing_config timing;
	uint64_t first_device;		    /* the lowest address of any */
	uint64_t invalidations[SIDE_COUNT]; /* so far */
};

bool board_read(struct board *board, const struct recording_context *context, struct error *err);

static inline const struct cache_config *board_cache(const struct board *board, enum side side)
{
	return side == SIDE_CODE ? &board->timing.icache : &board->timing.dcache;
}

/* NULL if nothing is there. */
const struct recorded_region *board_region_at(const struct board *board, uint32_t physical);

static inline bool board_is_device(const struct board *board, uint32_t physical)
{
	const struct recorded_region *region =
		physical < board->first_device ? NULL : board_region_at(board, physical);

	return region && region->kind == RECORDED_DEVICE;
}

/* As far as the physical address tells. */
static inline bool board_caches_data(const struct board *board, uint32_t flags, uint32_t physical)
{
	return flags & BLOCK_DMMU ? !board_is_device(board, physical) : physical < FIRST_UNCACHED;
}

/* The cache of which the block's last instruction invalidates a line, or SIDE_COUNT. */
enum side board_invalidated_by(const struct board *board, const struct trace_block *block);

/*
 * Counts an invalidation, and tells whether to empty the cache now. Addresses of invalidations
 * are not recorded, so as many as there are sets are taken to be a loop over all of them.
 */
bool board_invalidate(struct board *board, enum side side);

#endif
