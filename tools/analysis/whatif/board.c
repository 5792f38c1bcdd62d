#include "tools/analysis/whatif/board.h"

#include "cpu/core/spr.h" /* only for the numbers of the registers */
#include "cpu/isa/decode.h"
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
	return timing->model <= MODEL_MOR1KX && timing->predictor <= PREDICTOR_GSHARE &&
	       timing->store_buffer_entries <= MOST_STORE_BUFFER_ENTRIES &&
	       is_known_cache(&timing->icache) && is_known_cache(&timing->dcache);
}

static struct cache_config usual_cache(const struct recorded_cache *cache)
{
	if (!cache->sets)
		return (struct cache_config){ false, 1, 1, LEAST_LINE_BYTES, .ages = LEAST_AGES };
	return (struct cache_config){ true, cache->sets, cache->ways, cache->line_bytes,
				      .ages = LEAST_AGES };
}

/* A context may end before the parameters. The defaults serve then, but for the flat model. */
static struct timing_config timing_of(const struct recording_context *context)
{
	if (context->timing.icache.sets || strcmp(context->timing_model, "flat") == 0)
		return context->timing;
	return (struct timing_config){
		.model = strcmp(context->timing_model, "mor1kx") == 0 ? MODEL_MOR1KX : MODEL_OFF,
		.icache = usual_cache(&context->icache),
		.dcache = usual_cache(&context->dcache),
		.store_buffer_entries = MOR1KX_STORE_BUFFER_ENTRIES,
	};
}

bool board_read(struct board *board, const struct recording_context *context, struct error *err)
{
	*board = (struct board){ context, timing_of(context), .first_device = UINT64_MAX };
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

/* mor1kx drops the whole set. The flat model does so only while the cache is off. */
enum side board_invalidated_by(const struct board *board, const struct trace_block *block)
{
	struct insn last = decode(block->words[block->insn_count - 1]);
	uint32_t spared = board->timing.model == MODEL_FLAT ? block->flags : 0;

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
