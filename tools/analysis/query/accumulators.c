#include "tools/analysis/query/accumulators.h"

#include <limits.h>

#include "support/trace/block.h"

static uint32_t *fetch_rows(struct accumulator *accumulator)
{
	return (void *)&accumulator->sites[accumulator->site_count];
}

static const struct trace_block *block_of(const struct accumulators *accumulators, uint32_t variant)
{
	return &accumulators->replay->chunk->variants[variant].code->block;
}

static ALWAYS_INLINE void flush_site(const struct accumulators *accumulators,
				     const struct accumulator *accumulator,
				     struct access_site *site)
{
	uint64_t count = site->count;
	uint64_t *counters;

	site->count = 0;
	if (site->row == NO_ROW)
		return;
	counters = rows_counters(&accumulators->grouper->rows, site->row);
	count_accesses(counters, site->bits, count);
	if (site->is_charged)
		accumulators_charge(accumulators, accumulator, site, site->row, count);
	else
		counters[COUNTER_INCIDENTS + INCIDENT_DMISS] += count * site->misses;
}

static void flush_accumulator(const struct accumulators *accumulators,
			      struct accumulator *accumulator)
{
	const struct row_table *rows = &accumulators->grouper->rows;
	const struct trace_block *block = block_of(accumulators, accumulator->variant);
	const uint32_t *fetches = fetch_rows(accumulator);
	uint64_t runs = accumulator->runs;

	for (uint32_t i = 0; i < accumulator->site_count; i++) {
		if (!(accumulators->grouper->traits & BY_ADDRESS))
			accumulator->sites[i].count = accumulator->runs;
		flush_site(accumulators, accumulator, &accumulator->sites[i]);
	}
	accumulator->runs = 0;
	for (uint32_t i = 0; runs && i < block->insn_count; i++)
		if (fetches[i] != NO_ROW)
			count_accesses(rows_counters(rows, fetches[i]), ACCESS_INSN, runs);
	for (uint32_t i = 0;
	     runs && i < accumulators->replay->chunk->variants[accumulator->variant].charge_count;
	     i++) {
		const struct charge *charge = &accumulator->charges[i];

		if (fetches[charge->insn] != NO_ROW && !charge_is_for_data(charge, block))
			rows_counters(rows,
				      fetches[charge->insn])[COUNTER_CHARGES + charge->what] +=
				runs * charge->amount;
	}
}

static struct accumulator **bucket_of(struct accumulators *accumulators, uint32_t variant,
				      struct run_state state)
{
	uint32_t hash = variant * 0x9e3779b1U + state.context * 0x85ebca6bU +
			state.task * 0xc2b2ae35U + state.phase * 0x27d4eb2fU;

	return &accumulators->buckets[hash >> (32 - ACCUMULATOR_BUCKET_BITS)];
}

void accumulators_flush(struct accumulators *accumulators)
{
	for (size_t at = 0; at < accumulators->used;) {
		struct accumulator *accumulator = (void *)(accumulators->memory + at);

		flush_accumulator(accumulators, accumulator);
		accumulators->variants[accumulator->variant].latest = NULL;
		*bucket_of(accumulators, accumulator->variant, accumulator->state) = NULL;
		at += accumulator->size;
	}
	accumulators->used = 0;
	granules_flush(&accumulators->granules, &accumulators->grouper->rows);
}

/* For an instruction that starts `offset` cycles into the block that is being shown. */
static ALWAYS_INLINE uint32_t find_row(struct accumulators *accumulators,
				       struct accumulator *accumulator, struct access *access,
				       uint64_t offset)
{
	uint64_t start = accumulators->cycle;
	uint32_t row;

	access->block = block_of(accumulators, accumulator->variant);
	access->pc = access->block->pc + 4 * access->insn;
	access->cycle = start + offset;
	access->state = accumulator->state;
	row = grouper_row(accumulators->grouper, access,
			  accumulator->code_values +
				  (size_t)access->insn * accumulators->code_key_count);
	if (access->validity[AXIS_TIME].up < accumulator->last_start - start)
		accumulator->last_start = start + access->validity[AXIS_TIME].up;
	return row;
}

static void look_up(struct accumulators *accumulators, struct accumulator *accumulator,
		    const struct access_site *site, uint32_t address, struct row_lookup *lookup)
{
	struct access access;
	const struct validity *validity = &access.validity[AXIS_ADDRESS];

	access.address = address;
	access.bits = site->bits;
	access.insn = site->insn;
	lookup->row = find_row(accumulators, accumulator, &access, site->offset);
	lookup->first = address - (uint32_t)validity->down;
	lookup->span = (uint32_t)(validity->down + validity->up);
	lookup->generation = accumulators->generation;
	lookup->last_cycle =
		access.cycle + min_u64(access.validity[AXIS_TIME].up, UINT64_MAX - access.cycle);
	lookup->guard = access.guard;
}

/* The row that the site leaves is the best guess at how many addresses share the next. */
static const struct row_lookup *look_up_shared(struct accumulators *accumulators,
					       struct accumulator *accumulator,
					       const struct access_site *site, uint32_t address)
{
	uint32_t access_class = site->access_class;
	uint32_t granule_bits = 31 - (uint32_t)__builtin_clz(site->span / 2 + 1);
	uint32_t index = (address >> granule_bits >> 1) +
			 ((access_class + (granule_bits << 16)) * 0x9e3779b1U >> 16);
	struct row_lookup *lookup =
		&accumulators->lookups[index % ARRAY_LENGTH(accumulators->lookups)];

	if (address - lookup->first > lookup->span || lookup->access_class != access_class ||
	    lookup->task != accumulator->state.task ||
	    lookup->generation != accumulators->generation ||
	    *lookup->guard.counter != lookup->guard.seen ||
	    accumulators->cycle + site->offset > lookup->last_cycle) {
		look_up(accumulators, accumulator, site, address, lookup);
		lookup->access_class = access_class;
		lookup->task = accumulator->state.task;
	}
	accumulator->last_start =
		min_u64(accumulator->last_start, lookup->last_cycle - site->offset);
	return lookup;
}

void accumulators_move_site(struct accumulators *accumulators, struct accumulator *accumulator,
			    struct access_site *site, uint32_t address)
{
	struct row_lookup own;
	const struct row_lookup *lookup = &own;

	flush_site(accumulators, accumulator, site);
	if (accumulators->shares_lookups && !(accumulator->flags & BLOCK_DATA_FAULT))
		lookup = look_up_shared(accumulators, accumulator, site, address);
	else
		look_up(accumulators, accumulator, site, address, &own);
	site->row = lookup->row;
	site->first = lookup->first;
	site->span = lookup->span;
	site->guard = lookup->guard;
}

void accumulators_miss_granule(struct accumulators *accumulators, struct accumulator *accumulator,
			       struct access_site *site, uint32_t address, uint64_t until)
{
	uint32_t granule_bits = accumulators->granules.granule_bits,
		 last_offset = (1U << granule_bits) - 1;

	accumulators_count_address(accumulators, accumulator, site, address);
	if (site->first & last_offset || site->span != last_offset ||
	    accumulator->last_start < until || accumulator->flags & BLOCK_DATA_FAULT)
		return;
	granules_add(&accumulators->granules, &accumulators->grouper->rows,
		     (struct granule){ address >> granule_bits, site->access_class, 0, 0 },
		     site->row, site->guard, accumulator->last_start);
}

/* Makes each look for its row again, whatever its next address. */
static void forget_sites(const struct accumulators *accumulators, struct accumulator *accumulator)
{
	static const uint64_t zero = 0;

	for (uint32_t i = 0; i < accumulator->site_count; i++)
		accumulator->sites[i].guard = (struct version_guard){ &zero, 1 };
	accumulator->generation = accumulators->generation;
}

/* Returns its cycles. */
static uint32_t note_charge(const struct accumulators *accumulators, struct access_site *site,
			    const struct charge *charge)
{
	uint32_t wanted = accumulators->grouper->plan->counters & DATA_SIDE_COUNTERS;

	if (charge->what == CAUSE_COUNT + INCIDENT_DMISS && charge->amount == 1 && !site->misses)
		site->misses = true;
	else
		site->is_charged |= wanted >> (COUNTER_CHARGES + charge->what) & 1;
	return charge->what < CAUSE_COUNT ? charge->amount : 0;
}

/* Finds the rows for an execution that starts now. The tally must have nothing left to pay. */
static void find_rows(struct accumulators *accumulators, struct accumulator *accumulator)
{
	struct trace_block block = chunk_block(accumulators->replay->chunk, accumulator->variant);
	struct access_site *site = accumulator->sites;
	uint64_t offset = 0;
	uint16_t charge = 0;

	accumulator->last_start = UINT64_MAX;
	for (uint32_t insn = 0; insn < block.insn_count; insn++) {
		struct access fetch = { .address = block.pc + 4 * insn,
					.bits = ACCESS_INSN,
					.insn = insn };
		struct access_site data = { .row = NO_ROW,
					    .offset = offset,
					    .insn = (uint16_t)insn,
					    .first_charge = charge,
					    .bits = block.accesses[insn],
					    .access_class = block.flags << CHAR_BIT |
							    block.accesses[insn] };

		fetch_rows(accumulator)[insn] =
			find_row(accumulators, accumulator, &fetch, offset++);
		for (; charge < block.charge_count && block.charges[charge].insn <= insn; charge++)
			offset += note_charge(accumulators, &data, &block.charges[charge]);
		data.end_charge = charge;
		if (data.bits && !(accumulators->grouper->traits & BY_ADDRESS))
			accumulators_move_site(accumulators, accumulator, &data, 0);
		if (data.bits)
			*site++ = data;
	}
	forget_sites(accumulators, accumulator);
}

static struct accumulator *add_accumulator(struct accumulators *accumulators, uint32_t variant)
{
	const struct trace_block *block = block_of(accumulators, variant);
	struct accumulator **bucket = bucket_of(accumulators, variant, accumulators->state);
	uint32_t site_count = trace_block_access_count(block);
	size_t size = sizeof(struct accumulator) + site_count * sizeof(struct access_site) +
		      (block->insn_count + 1) / 2 * 2 * sizeof(uint32_t);
	struct accumulator *accumulator;

	if (accumulators->used + size > ACCUMULATOR_BYTES)
		accumulators_flush(accumulators);
	accumulator = (void *)(accumulators->memory + accumulators->used);
	accumulators->used += size;
	*accumulator = (struct accumulator){
		.state = accumulators->state,
		.variant = variant,
		.flags = block->flags,
		.site_count = site_count,
		.size = (uint32_t)size,
		.next = *bucket,
		.code_values = accumulators->variants[variant].code_values,
		.charges = accumulators->replay->chunk->variants[variant].charges
	};
	*bucket = accumulator;
	find_rows(accumulators, accumulator);
	return accumulator;
}

struct accumulator *accumulators_renew(struct accumulators *accumulators, uint32_t variant)
{
	struct accumulator *accumulator;

	if (UNLIKELY(grouper_has_too_many_rows(accumulators->grouper))) {
		accumulators_flush(accumulators);
		grouper_coarsen(accumulators->grouper);
		accumulators->generation++;
	}
	accumulator = *bucket_of(accumulators, variant, accumulators->state);
	while (accumulator && !(accumulator->variant == variant &&
				same_state(accumulator->state, accumulators->state)))
		accumulator = accumulator->next;
	if (!accumulator) {
		accumulator = add_accumulator(accumulators, variant);
	} else if (accumulators->cycle > accumulator->last_start) {
		flush_accumulator(accumulators, accumulator);
		find_rows(accumulators, accumulator);
	} else if (accumulator->generation != accumulators->generation) {
		forget_sites(accumulators, accumulator);
	}
	accumulators->variants[variant].latest = accumulator;
	return accumulator;
}
