/*
 * A step is one execution of a block (replay/block_batch.h); chunks, codes and variants are defined
 * in support/trace/chunk.h. Counts first gather in an accumulator for each variant, which has a
 * site for each load or store (accumulators.h), or by granule of memory (granules.h). They are
 * added to the rows at the end of each chunk.
 */
#include "tools/analysis/query/aggregator.h"

#include "support/trace/block.h"
#include "tools/analysis/query/accumulators.h"

enum { NEEDS_EACH_STEP = BY_STATE | BY_TIME | BY_OBJECTS }; /* keys that totals cannot serve */

struct code_cache {
	const int64_t *values;
	uint32_t variant; /* any variant of the code */
};

/* The last instruction that ran, which may have put the processor to sleep. */
struct last_insn {
	struct trace_block block;
	int64_t code_values[KEY_COUNT];
	struct run_state state; /* while another core runs */
};

struct aggregator {
	struct grouper *grouper;
	struct query_result *result;
	const struct replay *replay;
	const struct guest_state *guest; /* or NULL */
	const uint32_t *contexts;	 /* of the steps, or NULL */
	bool counts_each_step; /* otherwise the replay's totals are used, at a chunk's end */
	bool uses_granules;
	struct last_insn last_insns[MAX_CORES];
	VECTOR(struct code_cache) codes;
	VECTOR(struct variant_cache) variants;
	VECTOR(int64_t) code_values;
	struct accumulator_pool pool;
};

static void take_state(struct aggregator *aggregator)
{
	aggregator->pool.state.task = aggregator->grouper->traits & BY_CORE
					      ? aggregator->replay->core << STATE_CORE_SHIFT
					      : 0;
	if (aggregator->grouper->traits & BY_TASK)
		aggregator->pool.state.task += aggregator->guest->task * VECTOR_SLOTS;
	if (aggregator->grouper->env.keys & KEY_BIT(KEY_HANDLER))
		aggregator->pool.state.task += aggregator->guest->handler;
	if (aggregator->grouper->traits & BY_PHASE)
		aggregator->pool.state.phase = aggregator->guest->phase;
}

/* Counts each data access at its site. Each step's variant must have a current accumulator. */
static void count_at_sites(struct accumulator_pool *pool, const struct block_batch *batch,
			   struct step_range range)
{
	const struct variant_cache *variants = pool->variants;
	const struct batch_access *end = batch_accesses(batch, range.end);

	for (const struct batch_access *at = batch_accesses(batch, range.first); at < end; at++) {
		struct accumulator *acc = variants[access_variant(batch, at)].latest;
		struct access_site *site = &acc->sites[access_number(at)];

		if (UNLIKELY(!site_holds(site, at->address))) {
			pool->cycle = batch->cycles[access_step(at)];
			accumulators_move_site(pool, acc, site, at->address);
		}
		site->count++;
	}
}

/* As count_at_sites, with a granule cache that is valid up to the end of the steps. */
static void count_in_granules(struct accumulator_pool *pool, const struct block_batch *batch,
			      struct step_range range)
{
	const struct variant_cache *variants = pool->variants;
	const struct batch_access *end = batch_accesses(batch, range.end);
	uint32_t granule_bits = pool->granules.granule_bits;

	for (const struct batch_access *at = batch_accesses(batch, range.first); at < end; at++) {
		struct accumulator *acc = variants[access_variant(batch, at)].latest;
		struct access_site *site = &acc->sites[access_number(at)];
		uint32_t number = at->address >> granule_bits;
		struct granule *granule =
			granules_find(&pool->granules, number, site->access_class);

		if (UNLIKELY(granule->number != number ||
			     granule->access_class != site->access_class)) {
			pool->cycle = batch->cycles[access_step(at)];
			accumulators_miss_granule(pool, acc, site, at->address,
						  batch->cycles[range.end]);
			continue;
		}
		granule->sums += site->sums;
		if (UNLIKELY(granule->sums & SUMS_TOP_BITS))
			granules_flush_one(&pool->granules, granule, &pool->grouper->rows);
		if (UNLIKELY(site->is_charged) && granules_row(&pool->granules, granule) != NO_ROW)
			accumulators_charge(pool, acc, site, granules_row(&pool->granules, granule),
					    1);
	}
}

static void count_addresses(struct aggregator *aggregator, const struct block_batch *batch,
			    struct step_range range)
{
	struct accumulator_pool *pool = &aggregator->pool;
	struct granule_cache *granules = &pool->granules;

	if (!(aggregator->grouper->traits & BY_ADDRESS))
		return;
	if (!aggregator->uses_granules) {
		count_at_sites(pool, batch, range);
		return;
	}
	if (!granules_hold(granules, pool->generation, pool->state.task,
			   batch->cycles[range.end])) {
		granules_flush(granules, &aggregator->grouper->rows);
		granules->generation = pool->generation;
		granules->task = pool->state.task;
		granules->granule_bits = granule_bits_of(aggregator->grouper);
	}
	count_in_granules(pool, batch, range);
}

/* Counts each step's addresses at once. This is slow, but right for any query. */
static uint32_t count_steps_singly(void *self, const struct block_batch *batch,
				   struct step_range range)
{
	struct aggregator *aggregator = self;
	struct accumulator_pool *pool = &aggregator->pool;
	const uint32_t *contexts = aggregator->contexts;
	bool by_address = aggregator->grouper->traits & BY_ADDRESS;

	take_state(aggregator);
	for (uint32_t i = range.first; i < range.end; i++) {
		if (contexts)
			pool->state.context = contexts[i];
		pool->cycle = batch->cycles[i];
		accumulators_current(pool, batch->variants[i])->runs++;
		if (by_address)
			count_at_sites(pool, batch, (struct step_range){ i, i + 1 });
	}
	return range.end;
}

/* Counts a batch's runs by variant. False if some accumulator is not valid up to its end. */
static bool count_whole_batch(struct aggregator *aggregator, const struct block_batch *batch)
{
	struct accumulator_pool *pool = &aggregator->pool;

	pool->cycle = batch->cycles[batch->count - 1];
	for (uint32_t i = 0; i < batch->distinct_count; i++)
		if (!accumulator_is_current(pool->variants[batch->distinct[i].variant].latest,
					    pool))
			return false;
	for (uint32_t i = 0; aggregator->counts_each_step && i < batch->distinct_count; i++)
		pool->variants[batch->distinct[i].variant].latest->runs += batch->distinct[i].runs;
	return true;
}

/* The usual way: counts blocks first, and their addresses only before an accumulator is renewed. */
static uint32_t count_steps(void *self, const struct block_batch *batch, struct step_range range)
{
	struct aggregator *aggregator = self;
	struct accumulator_pool *pool = &aggregator->pool;
	bool counted;

	take_state(aggregator);
	counted = batch_is_whole(batch, range) && count_whole_batch(aggregator, batch);
	for (uint32_t i = range.first; !counted && i < range.end; i++) {
		struct accumulator *acc = pool->variants[batch->variants[i]].latest;

		pool->cycle = batch->cycles[i];
		if (UNLIKELY(!accumulator_is_current(acc, pool))) {
			count_addresses(aggregator, batch, (struct step_range){ range.first, i });
			range.first = i;
			pool->cycle = batch->cycles[i];
			acc = accumulators_renew(pool, batch->variants[i]);
		}
		acc->runs += aggregator->counts_each_step;
	}
	count_addresses(aggregator, batch, range);
	return range.end;
}

/* Whether the chunk must be read in order, to match addresses with stalls or page mappings. */
static bool needs_order(void *self, const struct chunk *chunk)
{
	const struct aggregator *aggregator = self;
	uint32_t traits = aggregator->grouper->traits;
	uint32_t wanted = aggregator->grouper->plan->counters & DATA_SIDE_COUNTERS;

	if (aggregator->counts_each_step)
		return true;
	for (uint32_t i = 0; traits & BY_ADDRESS && i < chunk->variant_count; i++) {
		struct trace_block block = chunk_block(chunk, i);

		if (traits & BY_MAPPING && block.flags & BLOCK_DMMU)
			return true;
		for (uint32_t j = 0; j < block.charge_count; j++)
			if (wanted >> (COUNTER_CHARGES + block.charges[j].what) & 1)
				return true;
	}
	return false;
}

static void count_by_code(void *self, const struct chunk_code *code, uint32_t rows)
{
	struct aggregator *aggregator = self;
	struct accumulator *acc;

	if (!(aggregator->grouper->traits & BY_ADDRESS) || !code->access_count)
		return;
	acc = accumulators_current(
		&aggregator->pool,
		aggregator->codes.items[code - aggregator->replay->chunk->codes].variant);
	for (uint32_t i = 0; i < acc->site_count; i++) {
		const uint32_t *addresses = chunk_addresses(code, i);

		for (uint32_t row = 0; row < rows; row++)
			accumulators_count_address(&aggregator->pool, acc, &acc->sites[i],
						   addresses[row]);
	}
}

static void note_last_insn(struct aggregator *aggregator, uint32_t core)
{
	uint32_t variant = replay_previous_of(aggregator->replay, core);
	struct last_insn *last_insn = &aggregator->last_insns[core];
	size_t count = aggregator->pool.code_key_count;

	if (variant == NO_VARIANT)
		return;
	last_insn->block = chunk_block(aggregator->replay->chunk, variant);
	memcpy(last_insn->code_values,
	       aggregator->pool.variants[variant].code_values +
		       (last_insn->block.insn_count - 1) * count,
	       count * sizeof(int64_t));
}

/* A core that is restored asleep has no last instruction, so it gets one that no program has. */
static void make_up_last_insn(struct aggregator *aggregator, struct last_insn *last_insn)
{
	static const uint32_t word;
	static const uint8_t no_access;
	struct access access = { .block = &last_insn->block };

	last_insn->block = (struct trace_block){ .pc = UINT32_MAX - 3,
						 .physical_pc = UINT32_MAX - 3,
						 .flags = BLOCK_SUPERVISOR,
						 .insn_count = 1,
						 .words = &word,
						 .accesses = &no_access };
	if (aggregator->pool.code_key_count)
		access.origin = names_origin(aggregator->grouper->env.names, access.block);
	grouper_code_values(aggregator->grouper, &access, last_insn->code_values);
	take_state(aggregator);
}

/* A sleep that spans several intervals is shared among them. */
static void count_sleep(struct aggregator *aggregator, uint64_t cycles)
{
	const struct last_insn *last_insn = &aggregator->last_insns[aggregator->replay->core];
	const struct trace_block *block = &last_insn->block;
	struct access access = { .bits = ACCESS_INSN,
				 .insn = block->insn_count - 1,
				 .block = block,
				 .state = aggregator->pool.state };

	access.address = access.pc = block->pc + 4 * access.insn;
	for (uint64_t part; cycles; cycles -= part) {
		uint32_t row;

		access.cycle = aggregator->replay->cycle - cycles;
		row = grouper_row(aggregator->grouper, &access, last_insn->code_values);
		part = min_u64(cycles - 1, access.validity[AXIS_TIME].up) + 1;
		if (row != NO_ROW)
			rows_counters(&aggregator->grouper->rows, row)[COUNTER_IDLE] += part;
	}
}

static void take_event(void *self, const struct trace_event *event)
{
	struct aggregator *aggregator = self;

	if (event->kind == TRACE_MAP && aggregator->grouper->traits & BY_MAPPING)
		aggregator->pool.generation++;
	if (event->kind == TRACE_CORE) {
		aggregator->last_insns[aggregator->replay->last_core].state =
			aggregator->pool.state;
		aggregator->pool.state = aggregator->last_insns[aggregator->replay->core].state;
	}
	if (event->kind == TRACE_IDLE) {
		struct last_insn *last_insn = &aggregator->last_insns[aggregator->replay->core];

		note_last_insn(aggregator, aggregator->replay->core);
		if (!last_insn->block.insn_count)
			make_up_last_insn(aggregator, last_insn);
		count_sleep(aggregator, trace_idle_cycles(event));
	}
}

static void evaluate_code_keys(struct aggregator *aggregator, const struct chunk *chunk)
{
	struct grouper *grouper = aggregator->grouper;
	size_t count = 0;
	int64_t *values;

	for (uint32_t i = 0; i < chunk->code_count; i++)
		count += (size_t)chunk->codes[i].block.insn_count * aggregator->pool.code_key_count;
	must_reserve(&aggregator->code_values, count + 1);
	values = aggregator->code_values.items;
	for (uint32_t i = 0; i < chunk->code_count; i++) {
		struct access access = { .block = &chunk->codes[i].block };

		aggregator->codes.items[i] = (struct code_cache){ .values = values };
		if (!count)
			continue;
		access.origin = names_origin(grouper->env.names, access.block);
		for (; access.insn < access.block->insn_count; access.insn++) {
			values = grouper_code_values(grouper, &access, values);
			access.origin = origin_plus(access.origin, 1);
		}
	}
}

static void begin_chunk(void *self, const struct chunk *chunk)
{
	struct aggregator *aggregator = self;

	must_reserve(&aggregator->codes, chunk->code_count);
	must_reserve(&aggregator->variants, chunk->variant_count);
	aggregator->pool.variants = aggregator->variants.items;
	evaluate_code_keys(aggregator, chunk);
	aggregator->pool.generation++;
	for (uint32_t i = 0; i < chunk->variant_count; i++) {
		struct code_cache *code =
			&aggregator->codes.items[chunk->variants[i].code - chunk->codes];

		code->variant = i;
		aggregator->pool.variants[i] =
			(struct variant_cache){ .code_values = code->values };
	}
}

static void end_chunk(void *self, const struct chunk *chunk)
{
	struct aggregator *aggregator = self;

	for (uint32_t i = 0; !aggregator->counts_each_step && i < chunk->variant_count; i++)
		if (aggregator->replay->variants[i].runs)
			accumulators_current(&aggregator->pool, i)->runs =
				aggregator->replay->variants[i].runs;
	accumulators_flush(&aggregator->pool);
	for (uint32_t core = 0; core < MAX_CORES; core++)
		note_last_insn(aggregator, core);
	grouper_compact(aggregator->grouper);
}

static void finish(void *self)
{
	struct aggregator *aggregator = self;

	aggregator->result->incomplete |= !reader_totals(aggregator->replay->recording->reader);
	grouper_publish(aggregator->grouper, &aggregator->result->rows);
}

/* Whether count_steps may be used: not if an address can end its accumulator's validity early. */
static bool can_defer_addresses(const struct grouper *grouper)
{
	return !(grouper->traits & BY_CONTEXT) && !(grouper->plan->keys & KEY_BIT(KEY_CYCLE)) &&
	       !(grouper->traits & BY_TIME && grouper->env.request->range);
}

static void adapt_to_grouper(struct aggregator *aggregator, struct grouper *grouper)
{
	uint32_t traits = grouper->traits;

	aggregator->grouper = aggregator->pool.grouper = grouper;
	aggregator->replay = aggregator->pool.replay = grouper->env.replay;
	aggregator->guest = grouper->env.guest ? guest_state(grouper->env.guest) : NULL;
	aggregator->counts_each_step = traits & NEEDS_EACH_STEP;
	aggregator->contexts = traits & BY_CONTEXT ? calls_contexts(grouper->env.calls) : NULL;
	aggregator->pool.code_key_count = (uint32_t)__builtin_popcountll(grouper->code_keys);
	aggregator->pool.shares_lookups = traits & BY_ADDRESS && !(traits & BY_CONTEXT);
	aggregator->uses_granules =
		aggregator->pool.shares_lookups && granule_bits_of(grouper) != NO_GRANULES;
}

struct aggregator *aggregator_create(struct grouper *grouper, struct query_result *result,
				     struct error *err)
{
	struct aggregator *aggregator = must_calloc(1, sizeof(*aggregator));
	uint32_t traits = grouper->traits;
	struct replay_observer observer = {
		.self = aggregator,
		.needs_addresses = traits & BY_ADDRESS,
		.begin_chunk = begin_chunk,
		.event = take_event,
		.needs_order = needs_order,
		.by_code = count_by_code,
		.end_chunk = end_chunk,
		.finish = finish,
	};

	if (traits & (NEEDS_EACH_STEP | BY_ADDRESS))
		observer.steps = can_defer_addresses(grouper) ? count_steps : count_steps_singly;
	if (!replay_observe(grouper->env.replay, &observer, err)) {
		free(aggregator);
		return NULL;
	}
	aggregator->pool.memory = allocated(malloc(ACCUMULATOR_BYTES));
	aggregator->result = result;
	adapt_to_grouper(aggregator, grouper);
	return aggregator;
}

uint32_t aggregator_row(struct aggregator *aggregator, struct access *fetch)
{
	int64_t code_values[KEY_COUNT];
	uint32_t context = fetch->state.context;

	take_state(aggregator);
	fetch->state = aggregator->pool.state;
	fetch->state.context = context;
	grouper_code_values(aggregator->grouper, fetch, code_values);
	return grouper_row(aggregator->grouper, fetch, code_values);
}

void aggregator_destroy(struct aggregator *aggregator)
{
	if (!aggregator)
		return;
	vector_free(&aggregator->codes);
	vector_free(&aggregator->variants);
	vector_free(&aggregator->code_values);
	intern_clear(&aggregator->pool.classes);
	free(aggregator->pool.memory);
	free(aggregator);
}
