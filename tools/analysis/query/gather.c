#include "tools/analysis/query/gather.h"

#include <stdlib.h>

#include "support/trace/block.h"
#include "tools/analysis/query/tallies.h"

enum { MAX_CODE_KEYS = 3 /* function, line and block */ };
enum { FOLLOWED = BY_STATE | BY_TIME | BY_OBJECTS }; /* traits for which each block matters */

struct code_note {
	const int64_t *values;
	uint32_t variant; /* any of its own */
};

/* The last instruction that ran, which may have put the processor to sleep. */
struct sleeper {
	struct trace_block block;
	int64_t code_values[MAX_CODE_KEYS];
};

struct gather {
	struct sorter *sorter;
	struct result *result;
	const struct replay *replay;
	const struct guest_state *guest; /* or NULL */
	const uint32_t *contexts;	 /* of the steps, or NULL */
	bool follows_blocks;		 /* otherwise the replay's counts of runs do */
	bool uses_bins;
	struct sleeper sleeper;
	struct code_note *codes;
	struct bytes variant_storage, code_storage, value_storage;
	struct tallies tallies;
};

static void take_state(struct gather *gather)
{
	if (gather->sorter->traits & BY_TASK)
		gather->tallies.state.task = gather->guest->task;
	if (gather->sorter->traits & BY_PHASE)
		gather->tallies.state.phase = gather->guest->phase;
}

/* The steps' tallies must be the latest of their variants, and fresh. */
static void count_at_sites(struct tallies *tallies, const struct stretch *stretch,
			   struct step_range range)
{
	const struct variant_note *variants = tallies->variants;
	const struct stretch_access *end = stretch_accesses(stretch, range.end);

	for (const struct stretch_access *at = stretch_accesses(stretch, range.first); at < end;
	     at++) {
		struct tally *tally = variants[access_variant(stretch, at)].latest;
		struct site *site = &tally->sites[access_number(at)];

		if (UNLIKELY(!site_holds(site, at->address))) {
			tallies->cycle = stretch->cycles[access_step(at)];
			tallies_move_site(tallies, tally, site, at->address);
		}
		site->count++;
	}
}

/* The same, for bins that hold up to the end of the steps. */
static void count_in_bins(struct tallies *tallies, const struct stretch *stretch,
			  struct step_range range)
{
	const struct variant_note *variants = tallies->variants;
	const struct stretch_access *end = stretch_accesses(stretch, range.end);
	uint32_t grain = tallies->bins.grain;

	for (const struct stretch_access *at = stretch_accesses(stretch, range.first); at < end;
	     at++) {
		struct tally *tally = variants[access_variant(stretch, at)].latest;
		struct site *site = &tally->sites[access_number(at)];
		uint32_t piece = at->address >> grain;
		struct bin *bin = bins_find(&tallies->bins, piece, site->manner);

		if (UNLIKELY(bin->piece != piece || bin->manner != site->manner)) {
			tallies->cycle = stretch->cycles[access_step(at)];
			tallies_miss_bin(tallies, tally, site, at->address,
					 stretch->cycles[range.end]);
			continue;
		}
		bin->count++;
		if (!site->is_charged)
			bin->dmisses += site->misses;
		else if (bins_row(&tallies->bins, bin) != NO_ROW)
			tallies_charge(tallies, tally, site, bins_row(&tallies->bins, bin), 1);
	}
}

static void count_addresses(struct gather *gather, const struct stretch *stretch,
			    struct step_range range)
{
	struct tallies *tallies = &gather->tallies;
	struct bins *bins = &tallies->bins;

	if (!(gather->sorter->traits & BY_ADDRESS))
		return;
	if (!gather->uses_bins) {
		count_at_sites(tallies, stretch, range);
		return;
	}
	if (!bins_hold(bins, tallies->era, tallies->state.task, stretch->cycles[range.end])) {
		bins_pay(bins, &gather->sorter->rows);
		bins->era = tallies->era;
		bins->task = tallies->state.task;
		bins->grain = bins_grain(gather->sorter);
	}
	count_in_bins(tallies, stretch, range);
}

/* Serves any query. */
static uint32_t count_each_step(void *self, const struct stretch *stretch, struct step_range range)
{
	struct gather *gather = self;
	struct tallies *tallies = &gather->tallies;
	const uint32_t *contexts = gather->contexts;
	bool by_address = gather->sorter->traits & BY_ADDRESS;

	take_state(gather);
	for (uint32_t i = range.first; i < range.end; i++) {
		if (contexts)
			tallies->state.context = contexts[i];
		tallies->cycle = stretch->cycles[i];
		tallies_current(tallies, stretch->variants[i])->runs++;
		if (by_address)
			count_at_sites(tallies, stretch, (struct step_range){ i, i + 1 });
	}
	return range.end;
}

/* Counts the runs of a stretch by variant. False if some tally does not hold to its end. */
static bool count_whole_stretch(struct gather *gather, const struct stretch *stretch)
{
	struct tallies *tallies = &gather->tallies;

	tallies->cycle = stretch->cycles[stretch->count - 1];
	for (uint32_t i = 0; i < stretch->distinct_count; i++)
		if (!tally_is_current(tallies->variants[stretch->distinct[i].variant].latest,
				      tallies))
			return false;
	for (uint32_t i = 0; gather->follows_blocks && i < stretch->distinct_count; i++)
		tallies->variants[stretch->distinct[i].variant].latest->runs +=
			stretch->distinct[i].runs;
	return true;
}

/* The usual case: blocks first, and their addresses only when a tally has to be renewed. */
static uint32_t count_steps(void *self, const struct stretch *stretch, struct step_range range)
{
	struct gather *gather = self;
	struct tallies *tallies = &gather->tallies;
	bool counted;

	take_state(gather);
	counted = stretch_is_whole(stretch, range) && count_whole_stretch(gather, stretch);
	for (uint32_t i = range.first; !counted && i < range.end; i++) {
		struct tally *tally = tallies->variants[stretch->variants[i]].latest;

		tallies->cycle = stretch->cycles[i];
		if (UNLIKELY(!tally_is_current(tally, tallies))) {
			count_addresses(gather, stretch, (struct step_range){ range.first, i });
			range.first = i;
			tallies->cycle = stretch->cycles[i];
			tally = tallies_renew(tallies, stretch->variants[i]);
		}
		tally->runs += gather->follows_blocks;
	}
	count_addresses(gather, stretch, range);
	return range.end;
}

/* Without order, an address cannot be matched with the stalls or the mapping that it met. */
static bool needs_order(void *self, const struct chunk *chunk)
{
	const struct gather *gather = self;
	uint32_t traits = gather->sorter->traits;
	uint32_t wanted = gather->sorter->plan->counters & DATA_SIDE_COUNTERS;

	if (gather->follows_blocks)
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

static void count_batch(void *self, const struct chunk_code *code, uint32_t rows)
{
	struct gather *gather = self;
	struct tally *tally;

	if (!(gather->sorter->traits & BY_ADDRESS) || !code->access_count)
		return;
	tally = tallies_current(&gather->tallies,
				gather->codes[code - gather->replay->chunk->codes].variant);
	for (uint32_t i = 0; i < tally->site_count; i++) {
		const uint32_t *addresses = chunk_addresses(code, i);

		for (uint32_t row = 0; row < rows; row++)
			tallies_count_address(&gather->tallies, tally, &tally->sites[i],
					      addresses[row]);
	}
}

static void note_sleeper(struct gather *gather)
{
	uint32_t variant = gather->replay->previous;
	struct sleeper *sleeper = &gather->sleeper;
	size_t count = gather->tallies.code_key_count;

	if (variant == NO_VARIANT)
		return;
	sleeper->block = chunk_block(gather->replay->chunk, variant);
	memcpy(sleeper->code_values,
	       gather->tallies.variants[variant].code_values +
		       (sleeper->block.insn_count - 1) * count,
	       count * sizeof(int64_t));
}

/* A sleep that spans several intervals is shared among them. */
static void count_sleep(struct gather *gather, uint64_t cycles)
{
	const struct trace_block *block = &gather->sleeper.block;
	struct access access = { .bits = ACCESS_INSN,
				 .insn = block->insn_count - 1,
				 .block = block,
				 .state = gather->tallies.state };

	access.address = access.pc = block->pc + 4 * access.insn;
	for (uint64_t part; cycles && block->insn_count; cycles -= part) {
		uint32_t row;

		access.cycle = gather->replay->cycle - cycles;
		row = sorter_row(gather->sorter, &access, gather->sleeper.code_values);
		part = min_u64(cycles - 1, access.reach[AXIS_TIME].up) + 1;
		if (row != NO_ROW)
			rows_counters(&gather->sorter->rows, row)[COUNTER_IDLE] += part;
	}
}

static void take_event(void *self, const struct trace_event *event)
{
	struct gather *gather = self;

	if (event->kind == TRACE_MAP && gather->sorter->traits & BY_MAPPING)
		gather->tallies.era++;
	if (event->kind == TRACE_IDLE) {
		note_sleeper(gather);
		count_sleep(gather, trace_idle_cycles(event));
	}
}

static bool name_codes(struct gather *gather, const struct chunk *chunk)
{
	struct sorter *sorter = gather->sorter;
	size_t count = 0;
	int64_t *values;

	for (uint32_t i = 0; i < chunk->code_count; i++)
		count += (size_t)chunk->codes[i].block.insn_count * gather->tallies.code_key_count;
	values = (void *)bytes_reserve(&gather->value_storage, count * sizeof(*values));
	for (uint32_t i = 0; values && i < chunk->code_count; i++) {
		struct access access = { .block = &chunk->codes[i].block };

		gather->codes[i] = (struct code_note){ .values = values };
		if (!count)
			continue;
		access.origin = names_origin(sorter->scene.names, access.block);
		for (; access.insn < access.block->insn_count; access.insn++) {
			values = sorter_name_code(sorter, &access, values);
			access.origin = origin_plus(access.origin, 1);
		}
	}
	return values != NULL;
}

static bool begin_chunk(void *self, const struct chunk *chunk, struct error *err)
{
	struct gather *gather = self;

	gather->codes = (void *)bytes_reserve(&gather->code_storage,
					      chunk->code_count * sizeof(*gather->codes));
	gather->tallies.variants = (void *)bytes_reserve(
		&gather->variant_storage, chunk->variant_count * sizeof(*gather->tallies.variants));
	if (!gather->codes || !gather->tallies.variants || !name_codes(gather, chunk))
		return fail_no_memory(err);
	gather->tallies.era++;
	for (uint32_t i = 0; i < chunk->variant_count; i++) {
		struct code_note *code = &gather->codes[chunk->variants[i].code - chunk->codes];

		code->variant = i;
		gather->tallies.variants[i] = (struct variant_note){ .code_values = code->values };
	}
	return true;
}

static bool end_chunk(void *self, const struct chunk *chunk, struct error *err)
{
	struct gather *gather = self;

	for (uint32_t i = 0; !gather->follows_blocks && i < chunk->variant_count; i++)
		if (gather->replay->variants[i].runs)
			tallies_current(&gather->tallies, i)->runs =
				gather->replay->variants[i].runs;
	tallies_pay(&gather->tallies);
	note_sleeper(gather);
	return sorter_tidy(gather->sorter, err);
}

static bool finish(void *self, struct error *err)
{
	struct gather *gather = self;

	gather->result->incomplete |= !reader_totals(gather->replay->source->reader);
	return sorter_publish(gather->sorter, &gather->result->rows, err);
}

/* Not if an address can shorten the time for which its tally holds. */
static bool can_put_off_addresses(const struct sorter *sorter)
{
	return !(sorter->traits & BY_CONTEXT) && !(sorter->plan->keys & KEY_BIT(KEY_CYCLE)) &&
	       !(sorter->traits & BY_TIME && sorter->scene.request->range);
}

static void adapt_to_sorter(struct gather *gather, struct sorter *sorter)
{
	uint32_t traits = sorter->traits;

	gather->sorter = gather->tallies.sorter = sorter;
	gather->replay = gather->tallies.replay = sorter->scene.replay;
	gather->guest = sorter->scene.guest ? guest_state(sorter->scene.guest) : NULL;
	gather->follows_blocks = traits & FOLLOWED;
	gather->contexts = traits & BY_CONTEXT ? calls_contexts(sorter->scene.calls) : NULL;
	gather->tallies.code_key_count = (uint32_t)__builtin_popcount(sorter->code_keys);
	gather->tallies.shares_lookups = traits & BY_ADDRESS &&
					 !(traits & (BY_CODE | BY_CONTEXT | BY_PHASE)) &&
					 !(sorter->plan->keys & KEY_BIT(KEY_PC));
	gather->uses_bins = gather->tallies.shares_lookups && bins_grain(sorter) != NO_GRAIN;
}

struct gather *gather_create(struct sorter *sorter, struct result *result, struct error *err)
{
	struct gather *gather = calloc(1, sizeof(*gather));
	uint32_t traits = sorter->traits;
	struct replay_observer observer = {
		.self = gather,
		.needs_addresses = traits & BY_ADDRESS,
		.begin_chunk = begin_chunk,
		.event = take_event,
		.needs_order = needs_order,
		.batch = count_batch,
		.end_chunk = end_chunk,
		.finish = finish,
	};

	if (traits & (FOLLOWED | BY_ADDRESS))
		observer.steps = can_put_off_addresses(sorter) ? count_steps : count_each_step;
	if (gather)
		gather->tallies.memory = malloc(TALLY_BYTES);
	if (!gather || !gather->tallies.memory) {
		error_set(err, "out of memory");
	} else if (replay_observe(sorter->scene.replay, &observer, err)) {
		adapt_to_sorter(gather, sorter);
		gather->result = result;
		return gather;
	}
	gather_destroy(gather);
	return NULL;
}

void gather_destroy(struct gather *gather)
{
	if (!gather)
		return;
	bytes_free(&gather->variant_storage);
	bytes_free(&gather->code_storage);
	bytes_free(&gather->value_storage);
	free(gather->tallies.memory);
	free(gather);
}
