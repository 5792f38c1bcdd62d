#include "tools/analysis/query/accumulators.h"

#include <limits.h>

#include "support/trace/block.h"
#include "tools/analysis/common/alloc.h"

static uint32_t *fetch_rows(struct accumulator *acc)
{
	return (void *)&acc->sites[acc->site_count];
}

static const struct trace_block *block_of(const struct accumulator_pool *pool, uint32_t variant)
{
	return &pool->replay->chunk->variants[variant].code->block;
}

static ALWAYS_INLINE void flush_site(const struct accumulator_pool *pool,
				     const struct accumulator *acc, struct access_site *site)
{
	uint64_t count = site->count;

	site->count = 0;
	if (site->row == NO_ROW)
		return;
	count_sums(rows_counters(&pool->grouper->rows, site->row), site->bits, site->sums, count);
	if (site->is_charged)
		accumulators_charge(pool, acc, site, site->row, count);
}

static void flush_accumulator(const struct accumulator_pool *pool, struct accumulator *acc)
{
	const struct row_table *rows = &pool->grouper->rows;
	const struct trace_block *block = block_of(pool, acc->variant);
	const uint32_t *fetches = fetch_rows(acc);
	uint64_t runs = acc->runs;

	for (uint32_t i = 0; i < acc->site_count; i++) {
		if (!(pool->grouper->traits & BY_ADDRESS))
			acc->sites[i].count = acc->runs;
		flush_site(pool, acc, &acc->sites[i]);
	}
	acc->runs = 0;
	for (uint32_t i = 0; runs && i < block->insn_count; i++)
		if (fetches[i] != NO_ROW)
			count_accesses(rows_counters(rows, fetches[i]), ACCESS_INSN, runs);
	for (uint32_t i = 0; runs && i < pool->replay->chunk->variants[acc->variant].charge_count;
	     i++) {
		const struct charge *charge = &acc->charges[i];

		if (fetches[charge->insn] != NO_ROW && !charge_is_for_data(charge, block))
			rows_counters(rows,
				      fetches[charge->insn])[COUNTER_CHARGES + charge->what] +=
				runs * charge->amount;
	}
}

static struct accumulator **bucket_of(struct accumulator_pool *pool, uint32_t variant,
				      struct run_state state)
{
	uint32_t hash = variant * 0x9e3779b1U + state.context * 0x85ebca6bU +
			state.task * 0xc2b2ae35U + state.phase * 0x27d4eb2fU;

	return &pool->buckets[hash >> (32 - ACCUMULATOR_BUCKET_BITS)];
}

void accumulators_flush(struct accumulator_pool *pool)
{
	for (size_t at = 0; at < pool->used;) {
		struct accumulator *acc = (void *)(pool->memory + at);

		flush_accumulator(pool, acc);
		pool->variants[acc->variant].latest = NULL;
		*bucket_of(pool, acc->variant, acc->state) = NULL;
		at += acc->size;
	}
	pool->used = 0;
	granules_flush(&pool->granules, &pool->grouper->rows);
	intern_clear(&pool->classes);
	pool->generation++;
}

/* Finds the row of an access that starts `offset` cycles into the current block. */
static ALWAYS_INLINE uint32_t find_row(struct accumulator_pool *pool, struct accumulator *acc,
				       struct access *access, uint64_t offset)
{
	uint64_t start = pool->cycle;
	uint32_t row;

	access->block = block_of(pool, acc->variant);
	access->pc = access->block->pc + 4 * access->insn;
	access->cycle = start + offset;
	access->state = acc->state;
	row = grouper_row(pool->grouper, access,
			  acc->code_values + (size_t)access->insn * pool->code_key_count);
	if (access->validity[AXIS_TIME].up < acc->last_start - start)
		acc->last_start = start + access->validity[AXIS_TIME].up;
	return row;
}

static void look_up(struct accumulator_pool *pool, struct accumulator *acc,
		    const struct access_site *site, uint32_t address, struct row_lookup *lookup)
{
	struct access access;
	const struct validity *validity = &access.validity[AXIS_ADDRESS];

	access.address = address;
	access.bits = site->bits;
	access.insn = site->insn;
	lookup->row = find_row(pool, acc, &access, site->offset);
	lookup->first = address - (uint32_t)validity->down;
	lookup->span = (uint32_t)(validity->down + validity->up);
	lookup->generation = pool->generation;
	lookup->last_cycle =
		access.cycle + min_u64(access.validity[AXIS_TIME].up, UINT64_MAX - access.cycle);
	lookup->guard = access.guard;
}

/* Finds a row through the cache that sites share. The site's previous span picks the slot. */
static const struct row_lookup *look_up_shared(struct accumulator_pool *pool,
					       struct accumulator *acc,
					       const struct access_site *site, uint32_t address)
{
	uint32_t access_class = site->access_class;
	uint32_t granule_bits = 31 - (uint32_t)__builtin_clz(site->span / 2 + 1);
	uint32_t index = (address >> granule_bits >> 1) +
			 ((access_class + (granule_bits << 16)) * 0x9e3779b1U >> 16);
	struct row_lookup *lookup = &pool->lookups[index % ARRAY_LENGTH(pool->lookups)];

	if (address - lookup->first > lookup->span || lookup->access_class != access_class ||
	    lookup->task != acc->state.task || lookup->generation != pool->generation ||
	    *lookup->guard.counter != lookup->guard.seen ||
	    pool->cycle + site->offset > lookup->last_cycle) {
		look_up(pool, acc, site, address, lookup);
		lookup->access_class = access_class;
		lookup->task = acc->state.task;
	}
	acc->last_start = min_u64(acc->last_start, lookup->last_cycle - site->offset);
	return lookup;
}

void accumulators_move_site(struct accumulator_pool *pool, struct accumulator *acc,
			    struct access_site *site, uint32_t address)
{
	struct row_lookup own;
	const struct row_lookup *lookup = &own;

	flush_site(pool, acc, site);
	if (pool->shares_lookups && !(acc->flags & BLOCK_DATA_FAULT))
		lookup = look_up_shared(pool, acc, site, address);
	else
		look_up(pool, acc, site, address, &own);
	site->row = lookup->row;
	site->first = lookup->first;
	site->span = lookup->span;
	site->guard = lookup->guard;
}

void accumulators_miss_granule(struct accumulator_pool *pool, struct accumulator *acc,
			       struct access_site *site, uint32_t address, uint64_t until)
{
	uint32_t granule_bits = pool->granules.granule_bits, last_offset = (1U << granule_bits) - 1;

	accumulators_count_address(pool, acc, site, address);
	if (site->first & last_offset || site->span != last_offset || acc->last_start < until ||
	    acc->flags & BLOCK_DATA_FAULT)
		return;
	granules_add(&pool->granules, &pool->grouper->rows,
		     (struct granule){ address >> granule_bits, site->access_class, 0 }, site->row,
		     site->guard, acc->last_start);
}

/* Makes each site look for its row again, whatever its next address. */
static void forget_sites(const struct accumulator_pool *pool, struct accumulator *acc)
{
	static const uint64_t zero = 0;

	for (uint32_t i = 0; i < acc->site_count; i++)
		acc->sites[i].guard = (struct version_guard){ &zero, 1 };
	acc->generation = pool->generation;
}

/* Returns the charge's cycles. */
static uint32_t note_charge(const struct accumulator_pool *pool, struct access_site *site,
			    const struct charge *charge)
{
	uint32_t wanted = pool->grouper->plan->counters & DATA_SIDE_COUNTERS;
	uint32_t counter = COUNTER_CHARGES + charge->what;
	uint32_t shift = SUM_BITS * sum_field_of(counter);

	if (wanted >> counter & 1) {
		site->is_charged |= sum_field_of(counter) == SUM_FIELDS ||
				    charge->amount > MAX_SUMMAND || (uint16_t)(site->sums >> shift);
		site->sums = site->is_charged ? 1 : site->sums | (uint64_t)charge->amount << shift;
	}
	return charge->what < CAUSE_COUNT ? charge->amount : 0;
}

/* The class (granules.h) of an instruction's data access. */
static uint32_t class_of(struct accumulator_pool *pool, const struct accumulator *acc,
			 const struct trace_block *block, uint32_t insn)
{
	bool by_pc = pool->grouper->plan->keys & KEY_BIT(KEY_PC);
	uint32_t number = block->flags;

	if (pool->shares_lookups && block->accesses[insn] &&
	    (by_pc || pool->grouper->traits & (BY_CODE | BY_PHASE))) {
		int64_t values[2 + KEY_COUNT];
		size_t count = pool->code_key_count;

		values[0] = (int64_t)acc->state.phase << 32 | block->flags;
		values[1] = by_pc ? block->pc + 4 * insn : 0;
		memcpy(values + 2, acc->code_values + insn * count, count * sizeof(*values));
		number = must_intern(&pool->classes, values, (2 + count) * sizeof(*values));
	}
	return number << CHAR_BIT | block->accesses[insn];
}

/* Finds the rows for an execution that starts now. The accumulator must have been flushed. */
static void find_rows(struct accumulator_pool *pool, struct accumulator *acc)
{
	struct trace_block block = chunk_block(pool->replay->chunk, acc->variant);
	struct access_site *site = acc->sites;
	uint64_t offset = 0;
	uint16_t charge = 0;

	acc->last_start = UINT64_MAX;
	for (uint32_t insn = 0; insn < block.insn_count; insn++) {
		struct access fetch = { .address = block.pc + 4 * insn,
					.bits = ACCESS_INSN,
					.insn = insn };
		struct access_site data = { .row = NO_ROW,
					    .sums = 1,
					    .offset = offset,
					    .insn = (uint16_t)insn,
					    .first_charge = charge,
					    .bits = block.accesses[insn],
					    .access_class = class_of(pool, acc, &block, insn) };

		fetch_rows(acc)[insn] = find_row(pool, acc, &fetch, offset++);
		for (; charge < block.charge_count && block.charges[charge].insn <= insn; charge++)
			offset += note_charge(pool, &data, &block.charges[charge]);
		data.end_charge = charge;
		if (data.bits && !(pool->grouper->traits & BY_ADDRESS))
			accumulators_move_site(pool, acc, &data, 0);
		if (data.bits)
			*site++ = data;
	}
	forget_sites(pool, acc);
}

static struct accumulator *add_accumulator(struct accumulator_pool *pool, uint32_t variant)
{
	const struct trace_block *block = block_of(pool, variant);
	struct accumulator **bucket = bucket_of(pool, variant, pool->state);
	uint32_t site_count = trace_block_access_count(block);
	size_t size = sizeof(struct accumulator) + site_count * sizeof(struct access_site) +
		      (block->insn_count + 1) / 2 * 2 * sizeof(uint32_t);
	struct accumulator *acc;

	if (pool->used + size > ACCUMULATOR_BYTES)
		accumulators_flush(pool);
	acc = (void *)(pool->memory + pool->used);
	pool->used += size;
	*acc = (struct accumulator){ .state = pool->state,
				     .variant = variant,
				     .flags = block->flags,
				     .site_count = site_count,
				     .size = (uint32_t)size,
				     .next = *bucket,
				     .code_values = pool->variants[variant].code_values,
				     .charges = pool->replay->chunk->variants[variant].charges };
	*bucket = acc;
	find_rows(pool, acc);
	return acc;
}

struct accumulator *accumulators_renew(struct accumulator_pool *pool, uint32_t variant)
{
	struct accumulator *acc = *bucket_of(pool, variant, pool->state);

	while (acc && !(acc->variant == variant && same_state(acc->state, pool->state)))
		acc = acc->next;
	if (!acc) {
		acc = add_accumulator(pool, variant);
	} else if (pool->cycle > acc->last_start) {
		flush_accumulator(pool, acc);
		find_rows(pool, acc);
	} else if (acc->generation != pool->generation) {
		forget_sites(pool, acc);
	}
	pool->variants[variant].latest = acc;
	return acc;
}
