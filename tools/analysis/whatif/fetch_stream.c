/*
 * The access stream (access_stream.h) of instruction fetches. The eviction counts and the working
 * set each have an epoch that goes up when they change, so a block seen in this one is skipped.
 */
#include "tools/analysis/whatif/access_stream.h"

static uint32_t owner_of(struct access_stream *stream, struct code_info *info)
{
	struct names *names = ((struct fetch_stream *)stream)->names;

	if (info->owner == UNKNOWN_OWNER) {
		const struct chunk_code *code =
			&stream->replay->chunk->codes[info - stream->codes.items];
		const struct function *function =
			names_function(names, names_origin(names, &code->block));

		info->owner = function ? function->number : 0;
	}
	return info->owner;
}

static void touch_lines(struct access_stream *stream, struct code_info *info)
{
	info->fetched_in.working_set = stream->epochs.working_set;
	for (uint32_t i = 0; i < info->count; i++)
		working_set_touch(stream->working_set, info->physical_pc + 4 * i);
}

/* Uses each line once, or each word if the cache ages its lines with every access. */
static void evict_lines(struct access_stream *stream, struct code_info *info)
{
	struct evictions *evictions = stream->evictions;
	uint32_t stride = cache_use_makes_recent(&evictions->current->cache)
				  ? 1U << evictions->current->cache.line_bits
				  : 4;
	uint32_t pc = info->physical_pc;

	info->fetched_in.evictions = stream->epochs.evictions;
	for (uint32_t at = 0; at < 4U * info->count; at += stride - ((pc + at) & (stride - 1))) {
		if (cache_is_recent(&evictions->current->cache, pc + at))
			continue;
		stream->epochs.evictions++;
		if (evictions_misses(evictions, pc + at))
			evictions_fill(evictions, pc + at, owner_of(stream, info));
	}
}

static void consume(struct access_stream *stream, const struct block_batch *batch,
		    struct step_range range)
{
	const struct replay_variant *variants = stream->replay->variants;

	for (uint32_t i = range.first; i < range.end; i++) {
		struct code_info *info = &stream->codes.items[variants[batch->variants[i]].code];

		if (UNLIKELY(info->fetched_in.working_set != stream->epochs.working_set))
			touch_lines(stream, info);
		if (stream->evictions && info->cache_is_on &&
		    info->fetched_in.evictions != stream->epochs.evictions)
			evict_lines(stream, info);
	}
}

/* A prefetched line belongs to no function. */
static void prefetch(struct access_stream *stream, uint32_t physical)
{
	if (evictions_misses(stream->evictions, physical))
		evictions_fill(stream->evictions, physical, 0);
}

const struct stream_kind fetch_stream_kind = { SIDE_CODE, consume, prefetch };
