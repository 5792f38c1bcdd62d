/* Loads and stores. Evictions have a feed of their own, so that another thread can count them. */
#include "tools/analysis/whatif/feed.h"

enum { MOST_ACCESSES = BATCH_ACCESSES + BLOCK_MAX_INSNS };

/* The accesses that the cache sees. */
struct uses {
	uint32_t count;
	uint32_t physical[MOST_ACCESSES];
	const struct batch_access *accesses[MOST_ACCESSES];
};

/* Unless the access did not take place, or went to a device. */
static ALWAYS_INLINE bool reaches_memory(struct feed *feed, const struct code_plan *plan,
					 const struct batch_access *access, uint32_t *physical)
{
	if (access_number(access) >= plan->count ||
	    !replay_physical(feed->replay, plan->flags, access->address, physical))
		return false;
	if (!board_is_device(&feed->board, *physical))
		return true;
	feed->reads_devices |= plan->reads >> access_number(access) & 1;
	return false;
}

/* Tells the working set or, without one, lists the `accesses`. */
static ALWAYS_INLINE void find_uses(struct feed *feed, const struct block_batch *batch,
				    struct step_range range, struct working_set *working_set,
				    struct uses *uses)
{
	const struct batch_access *end = batch_accesses(batch, range.end);
	const struct replay_variant *variants = feed->replay->variants;
	const struct code_plan *plans = feed_plans(feed);
	uint64_t plain_end =
		feed->has_mmu_or_faults ? 0 : min_u64(feed->board.first_device, FIRST_UNCACHED);
	size_t count = 0;

	for (const struct batch_access *at = batch_accesses(batch, range.first); at < end; at++) {
		const struct code_plan *plan = &plans[variants[access_variant(batch, at)].code];
		bool cached = plan->cached >> access_number(at) & 1;
		uint32_t physical = at->address;

		if (UNLIKELY(physical >= plain_end)) {
			if (!reaches_memory(feed, plan, at, &physical))
				continue;
			cached &= replay_may_cache(feed->replay, plan->flags, at->address);
		}
		if (working_set)
			working_set_touch(working_set, physical);
		else
			uses->accesses[count] = at;
		uses->physical[count] = physical;
		count += cached ? 1 : 0;
	}
	uses->count = (uint32_t)count;
}

static void take_uses(struct feed *feed, const struct block_batch *batch, struct step_range range)
{
	_Static_assert((int)MOST_ACCESSES <= SWEEP_MOST_USES, "the sweep takes them at once");
	struct uses uses;

	find_uses(feed, batch, range, feed->working_set, &uses);
	sweep_use(feed->sweep, uses.physical, uses.count);
}

static void prefetch(struct feed *feed, uint32_t physical)
{
	sweep_use(feed->sweep, &physical, 1);
}

const struct feed_kind data_feed_kind = { SIDE_DATA, take_uses, NULL, prefetch };

static uint32_t owner_of(struct eviction_feed *self, const struct trace_block *block,
			 const struct batch_access *access)
{
	struct remembered_place *known =
		&self->places[(block->pc / 4 + access_number(access)) % REMEMBERED_PLACES];

	if (known->flags != block->flags || !data_lookup_is_valid(&known->place, access->address))
		*known = (struct remembered_place){
			guest_object_at(self->guest, access->address, block->flags), block->flags
		};
	return known->place.number;
}

static void take_evictions(struct feed *feed, const struct block_batch *batch,
			   struct step_range range)
{
	struct uses uses;

	find_uses(feed, batch, range, NULL, &uses);
	for (uint32_t i = 0; i < uses.count; i++) {
		const struct batch_access *access = uses.accesses[i];
		const struct chunk_code *code;

		if (!evictions_misses(feed->evictions, uses.physical[i]))
			continue;
		code = feed->replay->chunk->variants[access_variant(batch, access)].code;
		evictions_fill(feed->evictions, uses.physical[i],
			       owner_of((void *)feed, &code->block, access));
	}
}

static void evict_by_prefetch(struct feed *feed, uint32_t physical)
{
	const struct eviction_feed *self = (void *)feed;

	if (evictions_misses(feed->evictions, physical))
		evictions_fill(feed->evictions, physical,
			       guest_object_at(self->guest, physical, 0).number);
}

const struct feed_kind eviction_feed_kind = { SIDE_DATA, take_evictions, NULL, evict_by_prefetch };
