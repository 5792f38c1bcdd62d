#include "tools/analysis/whatif/board.h"

#include "cpu/isa/decode.h"
#include "cpu/isa/spr.h"
#include "cpu/timing/model.h"
#include "mem/cache.h"

static bool is_power_within(uint32_t value, uint32_t least, uint32_t most)
{
	return is_power_of_two(value) && value >= least && value <= most;
}

static bool is_known_cache(const struct cache_config *cache)
{
	return is_power_within(cache->sets, 1, CACHE_MAX_SETS) &&
	       is_power_within(cache->ways, 1, CACHE_MAX_WAYS) &&
	       is_power_within(cache->line_bytes, LEAST_LINE_BYTES, MOST_LINE_BYTES) &&
	       cache->ages >= LEAST_AGES && cache->ages <= MOST_AGES;
}

static bool is_known_timing(const struct timing_config *timing)
{
	return timing->model < MODEL_COUNT && timing->predictor <= PREDICTOR_GSHARE &&
	       timing->store_buffer_entries <= MOST_STORE_BUFFER_ENTRIES &&
	       is_known_cache(&timing->icache) && is_known_cache(&timing->dcache);
}

bool board_read(struct board *board, const struct recording_context *context, struct error *err)
{
	*board = (struct board){ context, context->timing, .first_device = UINT64_MAX };
	if (!is_known_timing(&board->timing))
		return fail(err, "the recording does not describe caches and timing that this "
				 "version knows; record it again");
	for (size_t i = 0; i < context->region_count; i++)
		if (context->regions[i].kind == RECORDED_DEVICE)
			board->first_device =
				min_u64(board->first_device, context->regions[i].base);
	return true;
}

const struct recorded_region *board_region_at(const struct board *board, uint32_t physical)
{
	for (size_t i = 0; i < board->context->region_count; i++) {
		const struct recorded_region *region = &board->context->regions[i];

		if (physical >= region->base && physical - region->base < region->size)
			return region;
	}
	return NULL;
}

/* Without line operations, or while the cache is off, an invalidation drops the whole set. */
enum side board_invalidated_by(const struct board *board, const struct trace_block *block)
{
	struct insn last = decode(block->words[block->insn_count - 1]);
	uint32_t spared = timing_model(&board->timing)->caches.line_operations ? block->flags : 0;

	if (last.opcode != OP_mtspr || last.a != 0 || !(block->flags & BLOCK_SUPERVISOR))
		return SIDE_COUNT;
	if (last.immediate == SPR_ICBIR && !(spared & BLOCK_ICACHE))
		return SIDE_CODE;
	if ((last.immediate == SPR_DCBIR || last.immediate == SPR_DCBFR) &&
	    !(spared & BLOCK_DCACHE))
		return SIDE_DATA;
	return SIDE_COUNT;
}

bool board_invalidate(struct board *board, enum side side)
{
	return ++board->invalidations[side] % board_cache(board, side)->sets == 0;
}
