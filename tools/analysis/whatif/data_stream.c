/* The access streams of loads and stores. Evictions get a separate one, for another thread. */
#include "tools/analysis/whatif/access_stream.h"

enum { MOST_ACCESSES = BATCH_ACCESSES + BLOCK_MAX_INSNS };

/* The accesses that the cache sees. */
struct uses {
	uint32_t count;
	uint32_t physical[MOST_ACCESSES];
	const struct batch_access *accesses[MOST_ACCESSES];
};

/* Sets `physical`. False if the access did not take place, or went to a device. */
static ALWAYS_INLINE bool reaches_memory(const struct access_stream *stream,
					 const struct code_info *info,
					 const struct batch_access *access, uint32_t *physical)
{
	return access_number(access) < info->count &&
	       replay_physical(stream->replay, info->flags, access->address, physical) &&
	       !memsys_is_device(stream->memsys, *physical);
}

/* Below this, an access needs no look at its block. */
static uint64_t plain_end_of(const struct access_stream *stream)
{
	return stream->has_mmu_or_faults ? 0
					 : min_u64(stream->memsys->first_device, FIRST_UNCACHED);
}

static ALWAYS_INLINE const struct code_info *info_of(const struct access_stream *stream,
						     const struct block_batch *batch,
						     const struct batch_access *access)
{
	return &stream->codes.items[stream->replay->variants[access_variant(batch, access)].code];
}

static void find_uses(struct access_stream *stream, const struct block_batch *batch,
		      struct step_range range, struct uses *restrict uses)
{
	const struct batch_access *end = batch_accesses(batch, range.end);
	const uint64_t plain_end = plain_end_of(stream);
	size_t count = 0;

	for (const struct batch_access *at = batch_accesses(batch, range.first); at < end; at++) {
		const struct code_info *info = info_of(stream, batch, at);
		bool cached = info->cached >> access_number(at) & 1;
		uint32_t physical = at->address;

		if (UNLIKELY(physical >= plain_end)) {
			if (!reaches_memory(stream, info, at, &physical))
				continue;
			cached &= replay_may_cache(stream->replay, info->flags, at->address);
		}
		uses->accesses[count] = at;
		uses->physical[count] = physical;
		count += cached ? 1 : 0;
	}
	uses->count = (uint32_t)count;
}

static void touch_lines(struct access_stream *stream, const struct block_batch *batch,
			struct step_range range)
{
	const struct batch_access *end = batch_accesses(batch, range.end);
	const uint64_t plain_end = plain_end_of(stream);
	struct working_set *set = stream->working_set;

	for (const struct batch_access *at = batch_accesses(batch, range.first); set && at < end;
	     at++) {
		uint32_t physical = at->address;

		if (LIKELY(physical < plain_end) ||
		    reaches_memory(stream, info_of(stream, batch, at), at, &physical))
			working_set_touch(set, physical);
	}
}

const struct stream_kind data_stream_kind = { SIDE_DATA, touch_lines, NULL };

static uint32_t owner_of(struct eviction_stream *self, const struct trace_block *block,
			 const struct batch_access *access)
{
	struct cached_lookup *known =
		&self->lookups[(block->pc / 4 + access_number(access)) % CACHED_LOOKUPS];

	if (known->flags != block->flags || !data_lookup_is_valid(&known->lookup, access->address))
		*known = (struct cached_lookup){
			guest_object_at(self->guest, access->address, block->flags), block->flags
		};
	return known->lookup.number;
}

static void snoop_stores(struct access_stream *stream, const struct block_batch *batch,
			 struct step_range range)
{
	const struct batch_access *end = batch_accesses(batch, range.end);

	for (const struct batch_access *at = batch_accesses(batch, range.first); at < end; at++) {
		const struct code_info *info = info_of(stream, batch, at);
		uint32_t physical;

		if (info->writes >> access_number(at) & 1 &&
		    reaches_memory(stream, info, at, &physical))
			evictions_snoop(stream->evictions, physical);
	}
}

static void consume_evictions(struct access_stream *stream, const struct block_batch *batch,
			      struct step_range range)
{
	struct uses uses;

	if (memsys_has_cores(stream->memsys))
		snoop_stores(stream, batch, range);
	find_uses(stream, batch, range, &uses);
	for (uint32_t i = 0; i < uses.count; i++) {
		const struct batch_access *access = uses.accesses[i];
		const struct chunk_code *code;

		if (!evictions_misses(stream->evictions, uses.physical[i]))
			continue;
		code = stream->replay->chunk->variants[access_variant(batch, access)].code;
		evictions_fill(stream->evictions, uses.physical[i],
			       owner_of((void *)stream, &code->block, access));
	}
}

static void evict_by_prefetch(struct access_stream *stream, uint32_t physical)
{
	const struct eviction_stream *self = (void *)stream;

	if (evictions_misses(stream->evictions, physical))
		evictions_fill(stream->evictions, physical,
			       guest_object_at(self->guest, physical, 0).number);
}

const struct stream_kind eviction_stream_kind = { SIDE_DATA, consume_evictions, evict_by_prefetch };
