#include "tools/analysis/whatif/access_stream.h"

#include "cpu/timing/model.h"

static uint32_t enabling_flag(const struct access_stream *stream)
{
	return stream->kind->side == SIDE_CODE ? BLOCK_ICACHE : BLOCK_DCACHE;
}

static void describe_data(const struct access_stream *stream, const struct trace_block *block,
			  struct code_info *info)
{
	bool stores_allocate = timing_model(&stream->memsys->timing)->caches.write_allocate;

	for (uint32_t i = 0; i < block->insn_count; i++) {
		uint8_t access = block->accesses[i];

		if (!access || (i + 1 == block->insn_count && block->flags & BLOCK_DATA_FAULT))
			continue;
		if (info->cache_is_on && (access & ACCESS_READ || stores_allocate))
			info->cached |= UINT64_C(1) << info->count;
		info->writes |= (uint64_t)((access & ACCESS_WRITE) != 0) << info->count;
		info->count++;
	}
}

static struct code_info describe_code(const struct access_stream *stream,
				      const struct trace_block *block)
{
	struct code_info info = {
		.flags = block->flags,
		.cache_is_on = block->flags & enabling_flag(stream),
		.physical_pc = block->physical_pc,
		.owner = UNKNOWN_OWNER,
	};

	if (stream->kind->side == SIDE_CODE)
		info.count = (uint8_t)(block->insn_count - !!(block->flags & BLOCK_FETCH_FAULT));
	else
		describe_data(stream, block, &info);
	return info;
}

static void begin_chunk(void *self, const struct chunk *chunk)
{
	struct access_stream *stream = self;

	must_reserve(&stream->codes, chunk->code_count);
	stream->has_mmu_or_faults = false;
	for (uint32_t i = 0; i < chunk->code_count; i++) {
		struct code_info info = describe_code(stream, &chunk->codes[i].block);

		stream->codes.items[i] = info;
		stream->has_mmu_or_faults |= info.flags & (BLOCK_DMMU | BLOCK_DATA_FAULT);
	}
}

/* Splits the steps where an interval of the working set ends. */
static uint32_t see_steps(void *self, const struct block_batch *batch, struct step_range range)
{
	struct access_stream *stream = self;
	struct working_set *set = stream->working_set;

	for (struct step_range part = range; part.first < range.end; part.first = part.end) {
		if (set && !range_contains(set->interval, batch->cycles[part.first])) {
			stream->epochs.working_set++;
			working_set_advance(set, batch->cycles[part.first]);
		}
		part.end = range.end;
		while (set && part.end > part.first + 1 &&
		       batch->cycles[part.end - 1] >= set->interval.end)
			part.end--;
		stream->kind->consume(stream, batch, part);
	}
	stream->flags = batch_step(batch, stream->replay->chunk, range.end - 1).code->block.flags;
	return range.end;
}

/*
 * Applies a TRACE_CACHE event. Without line operations, or with the cache off, a whole set is
 * dropped and nothing is prefetched.
 */
static void see_event(void *self, const struct trace_event *event)
{
	struct access_stream *stream = self;
	const uint32_t control = event->values[0], address = event->values[1];
	bool acts_on_lines = timing_model(&stream->memsys->timing)->caches.line_operations &&
			     stream->flags & enabling_flag(stream);

	if (event->kind == TRACE_CORE && stream->evictions) {
		evictions_change_core(stream->evictions, stream->replay->core);
		stream->epochs.evictions++;
	}
	if (event->kind != TRACE_CACHE || !stream->evictions ||
	    !(control & CONTROL_DATA) != (stream->kind->side == SIDE_CODE))
		return;
	stream->epochs.evictions++;
	if (!(control & CONTROL_PREFETCH))
		evictions_invalidate(stream->evictions, address, !acts_on_lines);
	else if (acts_on_lines)
		stream->kind->prefetch(stream, address);
}

bool stream_attach(struct access_stream *stream, struct error *err)
{
	struct replay_observer observer = { .self = stream,
					    .needs_addresses = stream->kind->side == SIDE_DATA,
					    .begin_chunk = begin_chunk,
					    .steps = see_steps,
					    .event = see_event };

	stream->epochs = (struct epochs){ 1, 1 };
	return replay_observe(stream->replay, &observer, err);
}
