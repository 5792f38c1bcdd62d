/* Feeds a replay's accesses to the sweep, the working set and the eviction counts. */
#include <stdlib.h>

#include "support/recording/block.h"
#include "tools/analysis/whatif/caches_internal.h"

#define UNKNOWN_OWNER UINT32_MAX

struct code_plan {
	uint64_t fetched_in; /* the fetch_epoch at which fetching it last changed nothing */
	uint64_t bypassing;  /* a bit for each data access that no cache sees */
	uint32_t owner;
	uint8_t fetch_count, access_count; /* without one that faulted */
	uint8_t invalidated;		   /* enum side */
	bool fetches_cached;
};

static struct code_plan *plans_of(const struct caches *self)
{
	return (void *)self->plans.data;
}

/* On a machine without the cache, the question is what one would do if it were always on. */
static bool is_on(struct caches *self, enum side side, uint32_t flags)
{
	bool on = flags & (side == SIDE_CODE ? BLOCK_ICACHE : BLOCK_DCACHE) ||
		  !board_cache(&self->board, side)->enabled;

	self->sides[side].was_enabled |= on;
	return on;
}

static struct code_plan plan_code(struct caches *self, const struct chunk_code *code)
{
	const struct trace_block *block = &code->block;
	bool stores_allocate = self->board.timing.model == MODEL_FLAT;
	bool data_cached = is_on(self, SIDE_DATA, block->flags);
	struct code_plan plan = {
		.owner = UNKNOWN_OWNER,
		.fetch_count = (uint8_t)(block->insn_count - !!(block->flags & BLOCK_FETCH_FAULT)),
		.invalidated = board_invalidated_by(&self->board, block),
		.fetches_cached = is_on(self, SIDE_CODE, block->flags),
	};

	for (uint32_t i = 0; i < block->insn_count; i++) {
		uint8_t access = block->accesses[i];

		if (!access || (i + 1 == block->insn_count && block->flags & BLOCK_DATA_FAULT))
			continue;
		if (!data_cached || (access & ACCESS_WRITE && !stores_allocate))
			plan.bypassing |= UINT64_C(1) << plan.access_count;
		plan.access_count++;
	}
	return plan;
}

static bool begin_chunk(void *observer, const struct chunk *chunk, struct error *err)
{
	struct caches *self = observer;

	if (!bytes_reserve(&self->plans, chunk->code_count * sizeof(struct code_plan)))
		return fail_no_memory(err);
	for (uint32_t i = 0; i < chunk->code_count; i++) {
		const struct chunk_code *code = &chunk->codes[i];

		plans_of(self)[i] = plan_code(self, code);
		self->sides[SIDE_CODE].accesses += (uint64_t)code->runs * code->block.insn_count;
		self->sides[SIDE_DATA].accesses += (uint64_t)code->runs * code->access_count;
	}
	return true;
}

static uint32_t code_owner(struct caches *self, struct code_plan *plan,
			   const struct trace_block *block)
{
	if (plan->owner == UNKNOWN_OWNER) {
		const struct function *function =
			names_function(self->names, names_origin(self->names, block));

		plan->owner = function ? function->number : 0;
	}
	return plan->owner;
}

static void fetch_block(struct caches *self, struct code_plan *plan,
			const struct trace_block *block)
{
	struct cache_side *side = &self->sides[SIDE_CODE];
	uint64_t end = (uint64_t)block->physical_pc + 4 * plan->fetch_count;

	plan->fetched_in = self->fetch_epoch;
	for (uint64_t at = block->physical_pc; at < end; at = (at | (self->fetch_stride - 1)) + 1) {
		uint32_t address = (uint32_t)at;

		working_set_touch(&self->working_set, SIDE_CODE, address);
		if (!plan->fetches_cached || sweep_is_recent(&side->sweep, address))
			continue;
		self->fetch_epoch++;
		sweep_use(&side->sweep, address);
		if (side->tracks_evictions && evictions_misses(&side->evictions, address))
			evictions_fill(&side->evictions, address, code_owner(self, plan, block));
	}
}

static uint32_t data_owner(struct caches *self, const struct chunk_step *step, uint32_t access)
{
	const struct trace_block *block = &step->code->block;
	struct remembered_place *known =
		&self->places[(block->pc / 4 + access) % REMEMBERED_PLACES];
	uint32_t address = step_address(step, access);

	if (known->flags != block->flags || !place_holds(&known->place, address))
		*known = (struct remembered_place){
			guest_object_at(self->guest, address, block->flags), block->flags
		};
	return known->place.number;
}

static void access_data_of(struct caches *self, const struct code_plan *plan,
			   const struct chunk_step *step)
{
	struct cache_side *side = &self->sides[SIDE_DATA];
	uint32_t flags = step->code->block.flags, physical;

	for (uint32_t i = 0; i < plan->access_count; i++) {
		if (!replay_physical(self->replay, flags, step_address(step, i), &physical))
			continue;
		if (!board_is_device(&self->board, physical))
			working_set_touch(&self->working_set, SIDE_DATA, physical);
		if (plan->bypassing >> i & 1 || sweep_is_recent(&side->sweep, physical) ||
		    !board_caches_data(&self->board, flags, physical))
			continue;
		sweep_use(&side->sweep, physical);
		if (side->tracks_evictions && evictions_misses(&side->evictions, physical))
			evictions_fill(&side->evictions, physical, data_owner(self, step, i));
	}
}

static void invalidate(struct caches *self, enum side which)
{
	struct cache_side *side = &self->sides[which];

	if (!board_invalidate(&self->board, which))
		return;
	self->fetch_epoch++;
	sweep_empty(&side->sweep);
	if (side->tracks_evictions)
		evictions_empty(&side->evictions);
}

static bool see_block(void *observer, const struct chunk_step *step)
{
	struct caches *self = observer;
	struct code_plan *plan = &plans_of(self)[step->code - self->replay->chunk->codes];

	if (UNLIKELY(self->replay->cycle >= self->working_set.interval_end)) {
		working_set_advance(&self->working_set, self->replay->cycle);
		self->fetch_epoch++;
	}
	if (plan->fetched_in != self->fetch_epoch)
		fetch_block(self, plan, &step->code->block);
	access_data_of(self, plan, step);
	if (UNLIKELY(plan->invalidated != SIDE_COUNT))
		invalidate(self, plan->invalidated);
	return false;
}

static bool end_chunk(void *observer, const struct chunk *chunk, struct error *err)
{
	const struct caches *self = observer;

	(void)chunk;
	if (self->working_set.out_of_memory || self->sides[SIDE_CODE].evictions.out_of_memory ||
	    self->sides[SIDE_DATA].evictions.out_of_memory ||
	    (self->names && names_failed(self->names)))
		return fail_no_memory(err);
	return true;
}

static bool prepare_side(struct caches *self, enum side which, uint32_t studies, struct error *err)
{
	const struct cache_config *config = board_cache(&self->board, which);
	struct cache_side *side = &self->sides[which];
	struct cache_shape shape = { CACHE_MAX_SETS, 1, SWEEP_LEAST_LINE, 0 };

	if (config->enabled)
		shape = (struct cache_shape){ config->sets, config->ways, config->line_bytes, 0 };
	if (self->board.timing.model == MODEL_FLAT)
		shape.ages = config->ages;
	side->tracks_evictions = config->enabled && studies & 1U << STUDY_EVICTIONS;
	return sweep_init(&side->sweep, &shape, err) &&
	       (!side->tracks_evictions || evictions_init(&side->evictions, &shape, err));
}

static bool prepare(struct caches *self, uint32_t studies, struct error *err)
{
	struct replay_observer observer = { .self = self,
					    .needs_addresses = true,
					    .begin_chunk = begin_chunk,
					    .block = see_block,
					    .end_chunk = end_chunk };

	if (!source_require_addresses(self->replay->source, err) ||
	    !board_read(&self->board, self->replay->context, err) ||
	    !prepare_side(self, SIDE_CODE, studies, err) ||
	    !prepare_side(self, SIDE_DATA, studies, err))
		return false;
	/* Every fetch ages the other lines of its set, so with several ages each one counts. */
	self->fetch_stride = self->sides[SIDE_CODE].sweep.aged_count ? 4 : SWEEP_LEAST_LINE;
	if (self->sides[SIDE_CODE].tracks_evictions) {
		self->names = replay_tracker(self->replay, &names_tracker, err);
		if (!self->names)
			return false;
	}
	if (self->sides[SIDE_DATA].tracks_evictions) {
		self->guest = guest_of(self->replay, GUEST_OBJECTS, err);
		if (!self->guest)
			return false;
	}
	return replay_observe(self->replay, &observer, err);
}

struct caches *caches_attach(struct replay *replay, uint32_t studies, struct error *err)
{
	struct caches *self = calloc(1, sizeof(*self));

	if (!self) {
		error_set(err, "out of memory");
		return NULL;
	}
	self->replay = replay;
	if (prepare(self, studies, err))
		return self;
	caches_destroy(self);
	return NULL;
}

void caches_destroy(struct caches *caches)
{
	if (!caches)
		return;
	for (uint32_t i = 0; i < SIDE_COUNT; i++) {
		sweep_free(&caches->sides[i].sweep);
		evictions_free(&caches->sides[i].evictions);
	}
	working_set_free(&caches->working_set);
	bytes_free(&caches->plans);
	free(caches);
}
