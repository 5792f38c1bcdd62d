/*
 * Finding a row is slow, so it is done once for a tally: a variant in one state of the trackers,
 * over a stretch of time. An execution only counts itself there, and checks that each data address
 * is within reach of the one before. The counts are expanded when the tally is paid into the rows.
 */
#include "tools/analysis/query/gather.h"

#include <stdlib.h>

#include "support/recording/block.h"

enum {
	TALLY_BYTES = 32 << 20, /* when these are used up, all tallies are paid and forgotten */
	BUCKET_BITS = 17,
	MAX_CODE_KEYS = 3,
};

/* A data access of a tally. */
struct site {
	uint32_t first, span; /* the addresses that lead to `row` */
	uint32_t row, count;
	struct watch watch;
	uint64_t offset; /* of its instruction, in cycles */
	uint16_t insn, first_charge, end_charge;
	uint8_t bits;
};

/* The rows of its fetches follow the sites. */
struct tally {
	struct run_state state;
	uint32_t runs;
	uint64_t last_start; /* the last cycle at which the block may start with these rows */
	uint32_t mappings;   /* as gather's when the sites were found */
	uint32_t variant, site_count, size;
	struct tally *next; /* in its bucket */
	const int64_t *code_values;
	const struct charge *charges;
	struct site sites[];
};

struct variant_note {
	struct tally *latest;
	const int64_t *code_values; /* of its first instruction */
};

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
	const struct chunk *chunk;
	const struct guest_state *guest; /* or NULL */
	bool follows_blocks;		 /* otherwise the replay's counts of runs do */
	uint32_t code_key_count;

	struct run_state state;
	uint32_t mappings; /* goes up when a page is mapped, if that matters */
	struct sleeper sleeper;

	struct variant_note *variants;
	struct code_note *codes;
	struct bytes variant_storage, code_storage, value_storage;
	uint8_t *tallies;
	size_t used;
	struct tally *buckets[1 << BUCKET_BITS];
};

static uint32_t *fetch_rows(struct tally *tally)
{
	return (void *)&tally->sites[tally->site_count];
}

static const struct trace_block *block_of(const struct gather *gather, uint32_t variant)
{
	return &gather->chunk->variants[variant].code->block;
}

static ALWAYS_INLINE void pay_site(const struct gather *gather, const struct tally *tally,
				   struct site *site)
{
	uint64_t count = site->count;
	uint64_t *counters;

	site->count = 0;
	if (site->row == NO_ROW)
		return;
	counters = rows_counters(&gather->sorter->rows, site->row);
	count_accesses(counters, site->bits, count);
	for (uint32_t i = site->first_charge; i < site->end_charge; i++) {
		uint32_t counter = COUNTER_CHARGES + tally->charges[i].what;

		if (DATA_SIDE_COUNTERS >> counter & 1)
			counters[counter] += count * tally->charges[i].amount;
	}
}

static void pay_tally(const struct gather *gather, struct tally *tally)
{
	const struct rows *rows = &gather->sorter->rows;
	const struct trace_block *block = block_of(gather, tally->variant);
	const uint32_t *fetches = fetch_rows(tally);
	uint64_t runs = tally->runs;

	for (uint32_t i = 0; i < tally->site_count; i++) {
		if (!(gather->sorter->traits & BY_ADDRESS))
			tally->sites[i].count = tally->runs;
		pay_site(gather, tally, &tally->sites[i]);
	}
	tally->runs = 0;
	for (uint32_t i = 0; runs && i < block->insn_count; i++)
		if (fetches[i] != NO_ROW)
			count_accesses(rows_counters(rows, fetches[i]), ACCESS_INSN, runs);
	for (uint32_t i = 0; runs && i < gather->chunk->variants[tally->variant].charge_count;
	     i++) {
		const struct charge *charge = &tally->charges[i];

		if (fetches[charge->insn] != NO_ROW && !charge_is_for_data(charge, block))
			rows_counters(rows,
				      fetches[charge->insn])[COUNTER_CHARGES + charge->what] +=
				runs * charge->amount;
	}
}

static struct tally **bucket_of(struct gather *gather, uint32_t variant, struct run_state state)
{
	uint32_t hash = variant * 0x9e3779b1U + state.context * 0x85ebca6bU +
			state.task * 0xc2b2ae35U + state.phase * 0x27d4eb2fU;

	return &gather->buckets[hash >> (32 - BUCKET_BITS)];
}

static void pay_all(struct gather *gather)
{
	for (size_t at = 0; at < gather->used;) {
		struct tally *tally = (void *)(gather->tallies + at);

		pay_tally(gather, tally);
		gather->variants[tally->variant].latest = NULL;
		*bucket_of(gather, tally->variant, tally->state) = NULL;
		at += tally->size;
	}
	gather->used = 0;
}

/* For an instruction that starts `offset` cycles into the block that is being shown. */
static ALWAYS_INLINE uint32_t find_row(struct gather *gather, struct tally *tally,
				       struct access *access, uint64_t offset)
{
	uint64_t start = gather->replay->cycle;
	uint32_t row;

	access->block = block_of(gather, tally->variant);
	access->pc = access->block->pc + 4 * access->insn;
	access->cycle = start + offset;
	access->state = tally->state;
	row = sorter_row(gather->sorter, access,
			 tally->code_values + (size_t)access->insn * gather->code_key_count);
	if (access->reach[AXIS_TIME].up < tally->last_start - start)
		tally->last_start = start + access->reach[AXIS_TIME].up;
	return row;
}

static void move_site(struct gather *gather, struct tally *tally, struct site *site,
		      uint32_t address)
{
	struct access access;
	const struct reach *reach = &access.reach[AXIS_ADDRESS];

	access.address = address;
	access.bits = site->bits;
	access.insn = site->insn;
	pay_site(gather, tally, site);
	site->row = find_row(gather, tally, &access, site->offset);
	site->first = address - (uint32_t)reach->down;
	site->span = (uint32_t)(reach->down + reach->up);
	site->watch = access.watch;
}

static ALWAYS_INLINE void count_address(struct gather *gather, struct tally *tally,
					struct site *site, uint32_t address)
{
	if (UNLIKELY(address - site->first > site->span ||
		     *site->watch.counter != site->watch.seen))
		move_site(gather, tally, site, address);
	site->count++;
}

/* Makes each look for its row again, whatever its next address. */
static void forget_sites(const struct gather *gather, struct tally *tally)
{
	static const uint64_t zero = 0;

	for (uint32_t i = 0; i < tally->site_count; i++)
		tally->sites[i].watch = (struct watch){ &zero, 1 };
	tally->mappings = gather->mappings;
}

/* Finds the rows for an execution that starts now. The tally must have nothing left to pay. */
static void find_rows(struct gather *gather, struct tally *tally)
{
	struct trace_block block = chunk_block(gather->chunk, tally->variant);
	struct site *site = tally->sites;
	uint64_t offset = 0;
	uint16_t charge = 0;

	tally->last_start = UINT64_MAX;
	for (uint16_t insn = 0; insn < block.insn_count; insn++) {
		struct access fetch = { .address = block.pc + 4 * insn,
					.bits = ACCESS_INSN,
					.insn = insn };
		struct site data = { .row = NO_ROW,
				     .offset = offset,
				     .insn = insn,
				     .first_charge = charge,
				     .bits = block.accesses[insn] };

		fetch_rows(tally)[insn] = find_row(gather, tally, &fetch, offset++);
		for (; charge < block.charge_count && block.charges[charge].insn <= insn; charge++)
			if (block.charges[charge].what < CAUSE_COUNT)
				offset += block.charges[charge].amount;
		data.end_charge = charge;
		if (data.bits && !(gather->sorter->traits & BY_ADDRESS))
			move_site(gather, tally, &data, 0);
		if (data.bits)
			*site++ = data;
	}
	forget_sites(gather, tally);
}

static struct tally *add_tally(struct gather *gather, uint32_t variant)
{
	const struct trace_block *block = block_of(gather, variant);
	struct tally **bucket = bucket_of(gather, variant, gather->state);
	uint32_t site_count = trace_block_access_count(block);
	size_t size = sizeof(struct tally) + site_count * sizeof(struct site) +
		      (block->insn_count + 1) / 2 * 2 * sizeof(uint32_t);
	struct tally *tally;

	if (gather->used + size > TALLY_BYTES)
		pay_all(gather);
	tally = (void *)(gather->tallies + gather->used);
	gather->used += size;
	*tally = (struct tally){ .state = gather->state,
				 .variant = variant,
				 .site_count = site_count,
				 .size = (uint32_t)size,
				 .next = *bucket,
				 .code_values = gather->variants[variant].code_values,
				 .charges = gather->chunk->variants[variant].charges };
	*bucket = tally;
	find_rows(gather, tally);
	return tally;
}

static bool same_state(struct run_state a, struct run_state b)
{
	return !((a.context ^ b.context) | (a.task ^ b.task) | (a.phase ^ b.phase));
}

static struct tally *renew_tally(struct gather *gather, uint32_t variant)
{
	struct tally *tally = *bucket_of(gather, variant, gather->state);

	while (tally && !(tally->variant == variant && same_state(tally->state, gather->state)))
		tally = tally->next;
	if (!tally) {
		tally = add_tally(gather, variant);
	} else if (gather->replay->cycle > tally->last_start) {
		pay_tally(gather, tally);
		find_rows(gather, tally);
	} else if (tally->mappings != gather->mappings) {
		forget_sites(gather, tally);
	}
	gather->variants[variant].latest = tally;
	return tally;
}

static ALWAYS_INLINE struct tally *tally_of(struct gather *gather, uint32_t variant)
{
	struct tally *tally = gather->variants[variant].latest;

	if (LIKELY(tally && same_state(tally->state, gather->state) &&
		   gather->replay->cycle <= tally->last_start &&
		   tally->mappings == gather->mappings))
		return tally;
	return renew_tally(gather, variant);
}

static bool count_block(void *self, const struct chunk_step *step)
{
	struct gather *gather = self;
	uint32_t traits = gather->sorter->traits;
	struct tally *tally;

	if (traits & BY_CONTEXT)
		gather->state.context = calls_context(gather->sorter->scene.calls);
	if (traits & BY_TASK)
		gather->state.task = gather->guest->task;
	if (traits & BY_PHASE)
		gather->state.phase = gather->guest->phase;
	tally = tally_of(gather, step->variant);
	tally->runs += gather->follows_blocks;
	if (traits & BY_ADDRESS)
		for (uint32_t i = 0; i < tally->site_count; i++)
			count_address(gather, tally, &tally->sites[i], step_address(step, i));
	return false;
}

static bool watches(void *self, uint32_t variant)
{
	const struct gather *gather = self;

	return gather->follows_blocks || gather->chunk->variants[variant].code->access_count;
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
	tally = tally_of(gather, gather->codes[code - gather->chunk->codes].variant);
	for (uint32_t i = 0; i < tally->site_count; i++) {
		const uint32_t *addresses = chunk_addresses(code, i);

		for (uint32_t row = 0; row < rows; row++)
			count_address(gather, tally, &tally->sites[i], addresses[row]);
	}
}

static void note_sleeper(struct gather *gather)
{
	uint32_t variant = gather->replay->previous;
	struct sleeper *sleeper = &gather->sleeper;
	size_t count = gather->code_key_count;

	if (variant == NO_VARIANT)
		return;
	sleeper->block = *block_of(gather, variant);
	memcpy(sleeper->code_values,
	       gather->variants[variant].code_values + (sleeper->block.insn_count - 1) * count,
	       count * sizeof(int64_t));
}

/* A sleep that spans several intervals is shared among them. */
static void count_sleep(struct gather *gather, uint64_t cycles)
{
	const struct trace_block *block = &gather->sleeper.block;
	struct access access = { .bits = ACCESS_INSN,
				 .insn = block->insn_count - 1,
				 .block = block,
				 .state = gather->state };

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
		gather->mappings++;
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
		count += (size_t)chunk->codes[i].block.insn_count * gather->code_key_count;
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

	gather->chunk = chunk;
	gather->codes = (void *)bytes_reserve(&gather->code_storage,
					      chunk->code_count * sizeof(*gather->codes));
	gather->variants = (void *)bytes_reserve(&gather->variant_storage,
						 chunk->variant_count * sizeof(*gather->variants));
	if (!gather->codes || !gather->variants || !name_codes(gather, chunk))
		return fail_no_memory(err);
	for (uint32_t i = 0; i < chunk->variant_count; i++) {
		struct code_note *code = &gather->codes[chunk->variants[i].code - chunk->codes];

		code->variant = i;
		gather->variants[i] = (struct variant_note){ .code_values = code->values };
	}
	return true;
}

static bool end_chunk(void *self, const struct chunk *chunk, struct error *err)
{
	struct gather *gather = self;

	for (uint32_t i = 0; !gather->follows_blocks && i < chunk->variant_count; i++)
		if (gather->replay->variants[i].runs)
			tally_of(gather, i)->runs = gather->replay->variants[i].runs;
	pay_all(gather);
	note_sleeper(gather);
	return sorter_tidy(gather->sorter, err);
}

static bool finish(void *self, struct error *err)
{
	struct gather *gather = self;

	gather->result->incomplete |= !reader_totals(gather->replay->source->reader);
	return sorter_publish(gather->sorter, &gather->result->rows, err);
}

struct gather *gather_create(struct sorter *sorter, struct result *result, struct error *err)
{
	struct gather *gather = calloc(1, sizeof(*gather));
	uint32_t traits = sorter->traits;
	struct replay_observer observer = {
		.self = gather,
		.needs_addresses = traits & BY_ADDRESS,
		.begin_chunk = begin_chunk,
		.watches = watches,
		.block = traits & (BY_ADDRESS | BY_STATE | BY_TIME) ? count_block : NULL,
		.event = take_event,
		.needs_order = needs_order,
		.batch = count_batch,
		.end_chunk = end_chunk,
		.finish = finish,
	};

	if (gather)
		gather->tallies = malloc(TALLY_BYTES);
	if (!gather || !gather->tallies) {
		error_set(err, "out of memory");
	} else if (replay_observe(sorter->scene.replay, &observer, err)) {
		gather->sorter = sorter;
		gather->result = result;
		gather->replay = sorter->scene.replay;
		gather->guest = sorter->scene.guest ? guest_state(sorter->scene.guest) : NULL;
		gather->follows_blocks = traits & (BY_STATE | BY_TIME | BY_OBJECTS);
		gather->code_key_count = (uint32_t)__builtin_popcount(sorter->code_keys);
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
	free(gather->tallies);
	free(gather);
}
