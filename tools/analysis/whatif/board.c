#include "tools/analysis/whatif/board.h"

#include "cpu/spr.h"
#include "tools/sim/processor.h"
#include "tools/sim/sections.h"

/* sim gave the warnings when it recorded, and the sections of devices are unknown here. */
static void ignore_warning(void *context, const char *message)
{
	(void)context;
	(void)message;
}

bool board_read(struct board *board, const struct recording_context *context, struct error *err)
{
	struct config config = { .reporter = { ignore_warning, NULL } };
	struct cpu_config cpu;
	bool read = define_sections(&config, err) &&
		    config_parse(&config, context->configuration, "recorded configuration", err) &&
		    configure_processor(&config, &cpu, err);

	config_free(&config);
	if (!read)
		return false;
	*board = (struct board){ context, cpu.timing, .first_device = UINT64_MAX };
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
