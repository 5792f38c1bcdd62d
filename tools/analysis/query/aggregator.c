#include "tools/analysis/query/aggregator.h"

#include <stdlib.h>

#include "support/trace/block.h"
#include "tools/analysis/query/accumulators.h"

enum { MAX_CODE_KEYS = 3 /* function, line and block */ };
enum { FOLLOWED = BY_STATE | BY_TIME | BY_OBJECTS }; /* traits for which each block matters */

struct code_cache {
	const int64_t *values;
	uint32_t variant; /* any of its own */
};

/* The last instruction that ran, which may have put the processor to sleep. */
struct last_insn {
	struct trace_block block;
	int64_t code_values[MAX_CODE_KEYS];
};

struct aggregator {
	struct grouper *grouper;
	struct query_result *result;
	const struct replay *replay;
	const struct guest_state *guest; /* or NULL */
	const uint32_t *contexts;	 /* of the steps, or NULL */
	bool follows_blocks;		 /* otherwise the replay's counts of runs do */
	bool uses_granules;
	struct last_insn last_insn;
	struct code_cache *codes;
	struct bytes variant_storage, code_storage, value_storage;
	struct accumulators accumulators;
};

static void take_state(struct aggregator *aggregator)
{
	if (aggregator->grouper->traits & BY_TASK)
		aggregator->accumulators.state.task = aggregator->guest->task;
	if (aggregator->grouper->traits & BY_PHASE)
		aggregator->accumulators.state.phase = aggregator->guest->phase;
}

/* The steps' tallies must be the latest of their variants, and fresh. */
static void count_at_sites(struct accumulators *accumulators, const struct block_batch *batch,
			   struct step_range range)
{
	const struct variant_cache *variants = accumulators->variants;
	const struct batch_access *end = batch_accesses(batch, range.end);

	for (const struct batch_access *at = batch_accesses(batch, range.first); at < end; at++) {
		struct accumulator *accumulator = variants[access_variant(batch, at)].latest;
		struct access_site *site = &accumulator->sites[access_number(at)];

		if (UNLIKELY(!site_holds(site, at->address))) {
			accumulators->cycle = batch->cycles[access_step(at)];
			accumulators_move_site(accumulators, accumulator, site, at->address);
		}
		site->count++;
	}
}

/* The same, for bins that hold up to the end of the steps. */
static void count_in_granules(struct accumulators *accumulators, const struct block_batch *batch,
			      struct step_range range)
{
	const struct variant_cache *variants = accumulators->variants;
	const struct batch_access *end = batch_accesses(batch, range.end);
	uint32_t granule_bits = accumulators->granules.granule_bits;

	for (const struct batch_access *at = batch_accesses(batch, range.first); at < end; at++) {
		struct accumulator *accumulator = variants[access_variant(batch, at)].latest;
		struct access_site *site = &accumulator->sites[access_number(at)];
		uint32_t number = at->address >> granule_bits;
		struct granule *granule =
			granules_find(&accumulators->granules, number, site->access_class);

		if (UNLIKELY(granule->number != number ||
			     granule->access_class != site->access_class)) {
			accumulators->cycle = batch->cycles[access_step(at)];
			accumulators_miss_granule(accumulators, accumulator, site, at->address,
						  batch->cycles[range.end]);
			continue;
		}
		granule->count++;
		if (!site->is_charged)
			granule->dmisses += site->misses;
		else if (granules_row(&accumulators->granules, granule) != NO_ROW)
			accumulators_charge(accumulators, accumulator, site,
					    granules_row(&accumulators->granules, granule), 1);
	}
}

static void count_addresses(struct aggregator *aggregator, const struct block_batch *batch,
			    struct step_range range)
{
	struct accumulators *accumulators = &aggregator->accumulators;
	struct granule_cache *granules = &accumulators->granules;

	if (!(aggregator->grouper->traits & BY_ADDRESS))
		return;
	if (!aggregator->uses_granules) {
		count_at_sites(accumulators, batch, range);
		return;
	}
	if (!granules_hold(granules, accumulators->generation, accumulators->state.task,
			   batch->cycles[range.end])) {
		granules_flush(granules, &aggregator->grouper->rows);
		granules->generation = accumulators->generation;
		granules->task = accumulators->state.task;
		granules->granule_bits = granule_bits_of(aggregator->grouper);
	}
	count_in_granules(accumulators, batch, range);
}

/* Serves any query. */
static uint32_t count_each_step(void *self, const struct block_batch *batch,
				struct step_range range)
{
	struct aggregator *aggregator = self;
	struct accumulators *accumulators = &aggregator->accumulators;
	const uint32_t *contexts = aggregator->contexts;
	bool by_address = aggregator->grouper->traits & BY_ADDRESS;

	take_state(aggregator);
	for (uint32_t i = range.first; i < range.end; i++) {
		if (contexts)
			accumulators->state.context = contexts[i];
		accumulators->cycle = batch->cycles[i];
		accumulators_current(accumulators, batch->variants[i])->runs++;
		if (by_address)
			count_at_sites(accumulators, batch, (struct step_range){ i, i + 1 });
	}
	return range.end;
}

/* Counts the runs of a stretch by variant. False if some tally does not hold to its end. */
static bool count_whole_batch(struct aggregator *aggregator, const struct block_batch *batch)
{
	struct accumulators *accumulators = &aggregator->accumulators;

	accumulators->cycle = batch->cycles[batch->count - 1];
	for (uint32_t i = 0; i < batch->distinct_count; i++)
		if (!accumulator_is_current(
			    accumulators->variants[batch->distinct[i].variant].latest,
			    accumulators))
			return false;
	for (uint32_t i = 0; aggregator->follows_blocks && i < batch->distinct_count; i++)
		accumulators->variants[batch->distinct[i].variant].latest->runs +=
			batch->distinct[i].runs;
	return true;
}

/* The usual case: blocks first, and their addresses only when a tally has to be renewed. */
static uint32_t count_steps(void *self, const struct block_batch *batch, struct step_range range)
{
	struct aggregator *aggregator = self;
	struct accumulators *accumulators = &aggregator->accumulators;
	bool counted;

	take_state(aggregator);
	counted = batch_is_whole(batch, range) && count_whole_batch(aggregator, batch);
	for (uint32_t i = range.first; !counted && i < range.end; i++) {
		struct accumulator *accumulator = accumulators->variants[batch->variants[i]].latest;

		accumulators->cycle = batch->cycles[i];
		if (UNLIKELY(!accumulator_is_current(accumulator, accumulators))) {
			count_addresses(aggregator, batch, (struct step_range){ range.first, i });
			range.first = i;
			accumulators->cycle = batch->cycles[i];
			accumulator = accumulators_renew(accumulators, batch->variants[i]);
		}
		accumulator->runs += aggregator->follows_blocks;
	}
	count_addresses(aggregator, batch, range);
	return range.end;
}

/* Without order, an address cannot be matched with the stalls or the mapping that it met. */
static bool needs_order(void *self, const struct chunk *chunk)
{
	const struct aggregator *aggregator = self;
	uint32_t traits = aggregator->grouper->traits;
	uint32_t wanted = aggregator->grouper->plan->counters & DATA_SIDE_COUNTERS;

	if (aggregator->follows_blocks)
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
	struct accumulator *accumulator;

	if (!(aggregator->grouper->traits & BY_ADDRESS) || !code->access_count)
		return;
	accumulator = accumulators_current(
		&aggregator->accumulators,
		aggregator->codes[code - aggregator->replay->chunk->codes].variant);
	for (uint32_t i = 0; i < accumulator->site_count; i++) {
		const uint32_t *addresses = chunk_addresses(code, i);

		for (uint32_t row = 0; row < rows; row++)
			accumulators_count_address(&aggregator->accumulators, accumulator,
						   &accumulator->sites[i], addresses[row]);
	}
}

static void note_last_insn(struct aggregator *aggregator)
{
	uint32_t variant = aggregator->replay->previous;
	struct last_insn *last_insn = &aggregator->last_insn;
	size_t count = aggregator->accumulators.code_key_count;

	if (variant == NO_VARIANT)
		return;
	last_insn->block = chunk_block(aggregator->replay->chunk, variant);
	memcpy(last_insn->code_values,
	       aggregator->accumulators.variants[variant].code_values +
		       (last_insn->block.insn_count - 1) * count,
	       count * sizeof(int64_t));
}

/* A sleep that spans several intervals is shared among them. */
static void count_sleep(struct aggregator *aggregator, uint64_t cycles)
{
	const struct trace_block *block = &aggregator->last_insn.block;
	struct access access = { .bits = ACCESS_INSN,
				 .insn = block->insn_count - 1,
				 .block = block,
				 .state = aggregator->accumulators.state };

	access.address = access.pc = block->pc + 4 * access.insn;
	for (uint64_t part; cycles && block->insn_count; cycles -= part) {
		uint32_t row;

		access.cycle = aggregator->replay->cycle - cycles;
		row = grouper_row(aggregator->grouper, &access, aggregator->last_insn.code_values);
		part = min_u64(cycles - 1, access.validity[AXIS_TIME].up) + 1;
		if (row != NO_ROW)
			rows_counters(&aggregator->grouper->rows, row)[COUNTER_IDLE] += part;
	}
}

static void take_event(void *self, const struct trace_event *event)
{
	struct aggregator *aggregator = self;

	if (event->kind == TRACE_MAP && aggregator->grouper->traits & BY_MAPPING)
		aggregator->accumulators.generation++;
	if (event->kind == TRACE_IDLE) {
		note_last_insn(aggregator);
		count_sleep(aggregator, trace_idle_cycles(event));
	}
}

static bool name_codes(struct aggregator *aggregator, const struct chunk *chunk)
{
	struct grouper *grouper = aggregator->grouper;
	size_t count = 0;
	int64_t *values;

	for (uint32_t i = 0; i < chunk->code_count; i++)
		count += (size_t)chunk->codes[i].block.insn_count *
			 aggregator->accumulators.code_key_count;
	values = (void *)bytes_reserve(&aggregator->value_storage, count * sizeof(*values));
	for (uint32_t i = 0; values && i < chunk->code_count; i++) {
		struct access access = { .block = &chunk->codes[i].block };

		aggregator->codes[i] = (struct code_cache){ .values = values };
		if (!count)
			continue;
		access.origin = names_origin(grouper->env.names, access.block);
		for (; access.insn < access.block->insn_count; access.insn++) {
			values = grouper_code_values(grouper, &access, values);
			access.origin = origin_plus(access.origin, 1);
		}
	}
	return values != NULL;
}

static bool begin_chunk(void *self, const struct chunk *chunk, struct error *err)
{
	struct aggregator *aggregator = self;

	aggregator->codes = (void *)bytes_reserve(&aggregator->code_storage,
						  chunk->code_count * sizeof(*aggregator->codes));
	aggregator->accumulators.variants = (void *)bytes_reserve(
		&aggregator->variant_storage,
		chunk->variant_count * sizeof(*aggregator->accumulators.variants));
	if (!aggregator->codes || !aggregator->accumulators.variants ||
	    !name_codes(aggregator, chunk))
		return fail_no_memory(err);
	aggregator->accumulators.generation++;
	for (uint32_t i = 0; i < chunk->variant_count; i++) {
		struct code_cache *code =
			&aggregator->codes[chunk->variants[i].code - chunk->codes];

		code->variant = i;
		aggregator->accumulators.variants[i] =
			(struct variant_cache){ .code_values = code->values };
	}
	return true;
}

static bool end_chunk(void *self, const struct chunk *chunk, struct error *err)
{
	struct aggregator *aggregator = self;

	for (uint32_t i = 0; !aggregator->follows_blocks && i < chunk->variant_count; i++)
		if (aggregator->replay->variants[i].runs)
			accumulators_current(&aggregator->accumulators, i)->runs =
				aggregator->replay->variants[i].runs;
	accumulators_flush(&aggregator->accumulators);
	note_last_insn(aggregator);
	return grouper_compact(aggregator->grouper, err);
}

static bool finish(void *self, struct error *err)
{
	struct aggregator *aggregator = self;

	aggregator->result->incomplete |= !reader_totals(aggregator->replay->recording->reader);
	return grouper_publish(aggregator->grouper, &aggregator->result->rows, err);
}

/* Not if an address can shorten the time for which its tally holds. */
static bool can_put_off_addresses(const struct grouper *grouper)
{
	return !(grouper->traits & BY_CONTEXT) && !(grouper->plan->keys & KEY_BIT(KEY_CYCLE)) &&
	       !(grouper->traits & BY_TIME && grouper->env.request->range);
}

static void adapt_to_grouper(struct aggregator *aggregator, struct grouper *grouper)
{
	uint32_t traits = grouper->traits;

	aggregator->grouper = aggregator->accumulators.grouper = grouper;
	aggregator->replay = aggregator->accumulators.replay = grouper->env.replay;
	aggregator->guest = grouper->env.guest ? guest_state(grouper->env.guest) : NULL;
	aggregator->follows_blocks = traits & FOLLOWED;
	aggregator->contexts = traits & BY_CONTEXT ? calls_contexts(grouper->env.calls) : NULL;
	aggregator->accumulators.code_key_count = (uint32_t)__builtin_popcount(grouper->code_keys);
	aggregator->accumulators.shares_lookups = traits & BY_ADDRESS &&
						  !(traits & (BY_CODE | BY_CONTEXT | BY_PHASE)) &&
						  !(grouper->plan->keys & KEY_BIT(KEY_PC));
	aggregator->uses_granules =
		aggregator->accumulators.shares_lookups && granule_bits_of(grouper) != NO_GRANULES;
}

struct aggregator *aggregator_create(struct grouper *grouper, struct query_result *result,
				     struct error *err)
{
	struct aggregator *aggregator = calloc(1, sizeof(*aggregator));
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

	if (traits & (FOLLOWED | BY_ADDRESS))
		observer.steps = can_put_off_addresses(grouper) ? count_steps : count_each_step;
	if (aggregator)
		aggregator->accumulators.memory = malloc(ACCUMULATOR_BYTES);
	if (!aggregator || !aggregator->accumulators.memory) {
		error_set(err, "out of memory");
	} else if (replay_observe(grouper->env.replay, &observer, err)) {
		adapt_to_grouper(aggregator, grouper);
		aggregator->result = result;
		return aggregator;
	}
	aggregator_destroy(aggregator);
	return NULL;
}

void aggregator_destroy(struct aggregator *aggregator)
{
	if (!aggregator)
		return;
	bytes_free(&aggregator->variant_storage);
	bytes_free(&aggregator->code_storage);
	bytes_free(&aggregator->value_storage);
	free(aggregator->accumulators.memory);
	free(aggregator);
}
