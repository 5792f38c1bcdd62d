#include "tools/analysis/query/tallies.h"

#include <limits.h>

#include "support/trace/block.h"

static uint32_t *fetch_rows(struct tally *tally)
{
	return (void *)&tally->sites[tally->site_count];
}

static const struct trace_block *block_of(const struct tallies *tallies, uint32_t variant)
{
	return &tallies->replay->chunk->variants[variant].code->block;
}

static ALWAYS_INLINE void pay_site(const struct tallies *tallies, const struct tally *tally,
				   struct site *site)
{
	uint64_t count = site->count;
	uint64_t *counters;

	site->count = 0;
	if (site->row == NO_ROW)
		return;
	counters = rows_counters(&tallies->sorter->rows, site->row);
	count_accesses(counters, site->bits, count);
	if (site->is_charged)
		tallies_charge(tallies, tally, site, site->row, count);
	else
		counters[COUNTER_INCIDENTS + INCIDENT_DMISS] += count * site->misses;
}

static void pay_tally(const struct tallies *tallies, struct tally *tally)
{
	const struct rows *rows = &tallies->sorter->rows;
	const struct trace_block *block = block_of(tallies, tally->variant);
	const uint32_t *fetches = fetch_rows(tally);
	uint64_t runs = tally->runs;

	for (uint32_t i = 0; i < tally->site_count; i++) {
		if (!(tallies->sorter->traits & BY_ADDRESS))
			tally->sites[i].count = tally->runs;
		pay_site(tallies, tally, &tally->sites[i]);
	}
	tally->runs = 0;
	for (uint32_t i = 0; runs && i < block->insn_count; i++)
		if (fetches[i] != NO_ROW)
			count_accesses(rows_counters(rows, fetches[i]), ACCESS_INSN, runs);
	for (uint32_t i = 0;
	     runs && i < tallies->replay->chunk->variants[tally->variant].charge_count; i++) {
		const struct charge *charge = &tally->charges[i];

		if (fetches[charge->insn] != NO_ROW && !charge_is_for_data(charge, block))
			rows_counters(rows,
				      fetches[charge->insn])[COUNTER_CHARGES + charge->what] +=
				runs * charge->amount;
	}
}

static struct tally **bucket_of(struct tallies *tallies, uint32_t variant, struct run_state state)
{
	uint32_t hash = variant * 0x9e3779b1U + state.context * 0x85ebca6bU +
			state.task * 0xc2b2ae35U + state.phase * 0x27d4eb2fU;

	return &tallies->buckets[hash >> (32 - TALLY_BUCKET_BITS)];
}

void tallies_pay(struct tallies *tallies)
{
	for (size_t at = 0; at < tallies->used;) {
		struct tally *tally = (void *)(tallies->memory + at);

		pay_tally(tallies, tally);
		tallies->variants[tally->variant].latest = NULL;
		*bucket_of(tallies, tally->variant, tally->state) = NULL;
		at += tally->size;
	}
	tallies->used = 0;
	bins_pay(&tallies->bins, &tallies->sorter->rows);
}

/* For an instruction that starts `offset` cycles into the block that is being shown. */
static ALWAYS_INLINE uint32_t find_row(struct tallies *tallies, struct tally *tally,
				       struct access *access, uint64_t offset)
{
	uint64_t start = tallies->cycle;
	uint32_t row;

	access->block = block_of(tallies, tally->variant);
	access->pc = access->block->pc + 4 * access->insn;
	access->cycle = start + offset;
	access->state = tally->state;
	row = sorter_row(tallies->sorter, access,
			 tally->code_values + (size_t)access->insn * tallies->code_key_count);
	if (access->reach[AXIS_TIME].up < tally->last_start - start)
		tally->last_start = start + access->reach[AXIS_TIME].up;
	return row;
}

static void look_up(struct tallies *tallies, struct tally *tally, const struct site *site,
		    uint32_t address, struct lookup *lookup)
{
	struct access access;
	const struct reach *reach = &access.reach[AXIS_ADDRESS];

	access.address = address;
	access.bits = site->bits;
	access.insn = site->insn;
	lookup->row = find_row(tallies, tally, &access, site->offset);
	lookup->first = address - (uint32_t)reach->down;
	lookup->span = (uint32_t)(reach->down + reach->up);
	lookup->era = tallies->era;
	lookup->last_cycle =
		access.cycle + min_u64(access.reach[AXIS_TIME].up, UINT64_MAX - access.cycle);
	lookup->watch = access.watch;
}

/* The row that the site leaves is the best guess at how many addresses share the next. */
static const struct lookup *recall(struct tallies *tallies, struct tally *tally,
				   const struct site *site, uint32_t address)
{
	uint32_t manner = site->manner;
	uint32_t grain = 31 - (uint32_t)__builtin_clz(site->span / 2 + 1);
	uint32_t index = (address >> grain >> 1) + ((manner + (grain << 16)) * 0x9e3779b1U >> 16);
	struct lookup *lookup = &tallies->lookups[index % ARRAY_LENGTH(tallies->lookups)];

	if (address - lookup->first > lookup->span || lookup->manner != manner ||
	    lookup->task != tally->state.task || lookup->era != tallies->era ||
	    *lookup->watch.counter != lookup->watch.seen ||
	    tallies->cycle + site->offset > lookup->last_cycle) {
		look_up(tallies, tally, site, address, lookup);
		lookup->manner = manner;
		lookup->task = tally->state.task;
	}
	tally->last_start = min_u64(tally->last_start, lookup->last_cycle - site->offset);
	return lookup;
}

void tallies_move_site(struct tallies *tallies, struct tally *tally, struct site *site,
		       uint32_t address)
{
	struct lookup own;
	const struct lookup *lookup = &own;

	pay_site(tallies, tally, site);
	if (tallies->shares_lookups && !(tally->flags & BLOCK_DATA_FAULT))
		lookup = recall(tallies, tally, site, address);
	else
		look_up(tallies, tally, site, address, &own);
	site->row = lookup->row;
	site->first = lookup->first;
	site->span = lookup->span;
	site->watch = lookup->watch;
}

void tallies_miss_bin(struct tallies *tallies, struct tally *tally, struct site *site,
		      uint32_t address, uint64_t until)
{
	uint32_t grain = tallies->bins.grain, last_offset = (1U << grain) - 1;

	tallies_count_address(tallies, tally, site, address);
	if (site->first & last_offset || site->span != last_offset || tally->last_start < until ||
	    tally->flags & BLOCK_DATA_FAULT)
		return;
	bins_add(&tallies->bins, &tallies->sorter->rows,
		 (struct bin){ address >> grain, site->manner, 0, 0 }, site->row, site->watch,
		 tally->last_start);
}

/* Makes each look for its row again, whatever its next address. */
static void forget_sites(const struct tallies *tallies, struct tally *tally)
{
	static const uint64_t zero = 0;

	for (uint32_t i = 0; i < tally->site_count; i++)
		tally->sites[i].watch = (struct watch){ &zero, 1 };
	tally->era = tallies->era;
}

/* Returns its cycles. */
static uint32_t note_charge(const struct tallies *tallies, struct site *site,
			    const struct charge *charge)
{
	uint32_t wanted = tallies->sorter->plan->counters & DATA_SIDE_COUNTERS;

	if (charge->what == CAUSE_COUNT + INCIDENT_DMISS && charge->amount == 1 && !site->misses)
		site->misses = true;
	else
		site->is_charged |= wanted >> (COUNTER_CHARGES + charge->what) & 1;
	return charge->what < CAUSE_COUNT ? charge->amount : 0;
}

/* Finds the rows for an execution that starts now. The tally must have nothing left to pay. */
static void find_rows(struct tallies *tallies, struct tally *tally)
{
	struct trace_block block = chunk_block(tallies->replay->chunk, tally->variant);
	struct site *site = tally->sites;
	uint64_t offset = 0;
	uint16_t charge = 0;

	tally->last_start = UINT64_MAX;
	for (uint32_t insn = 0; insn < block.insn_count; insn++) {
		struct access fetch = { .address = block.pc + 4 * insn,
					.bits = ACCESS_INSN,
					.insn = insn };
		struct site data = { .row = NO_ROW,
				     .offset = offset,
				     .insn = (uint16_t)insn,
				     .first_charge = charge,
				     .bits = block.accesses[insn],
				     .manner = block.flags << CHAR_BIT | block.accesses[insn] };

		fetch_rows(tally)[insn] = find_row(tallies, tally, &fetch, offset++);
		for (; charge < block.charge_count && block.charges[charge].insn <= insn; charge++)
			offset += note_charge(tallies, &data, &block.charges[charge]);
		data.end_charge = charge;
		if (data.bits && !(tallies->sorter->traits & BY_ADDRESS))
			tallies_move_site(tallies, tally, &data, 0);
		if (data.bits)
			*site++ = data;
	}
	forget_sites(tallies, tally);
}

static struct tally *add_tally(struct tallies *tallies, uint32_t variant)
{
	const struct trace_block *block = block_of(tallies, variant);
	struct tally **bucket = bucket_of(tallies, variant, tallies->state);
	uint32_t site_count = trace_block_access_count(block);
	size_t size = sizeof(struct tally) + site_count * sizeof(struct site) +
		      (block->insn_count + 1) / 2 * 2 * sizeof(uint32_t);
	struct tally *tally;

	if (tallies->used + size > TALLY_BYTES)
		tallies_pay(tallies);
	tally = (void *)(tallies->memory + tallies->used);
	tallies->used += size;
	*tally = (struct tally){ .state = tallies->state,
				 .variant = variant,
				 .flags = block->flags,
				 .site_count = site_count,
				 .size = (uint32_t)size,
				 .next = *bucket,
				 .code_values = tallies->variants[variant].code_values,
				 .charges = tallies->replay->chunk->variants[variant].charges };
	*bucket = tally;
	find_rows(tallies, tally);
	return tally;
}

struct tally *tallies_renew(struct tallies *tallies, uint32_t variant)
{
	struct tally *tally;

	if (UNLIKELY(sorter_is_crowded(tallies->sorter))) {
		tallies_pay(tallies);
		sorter_thin(tallies->sorter);
		tallies->era++;
	}
	tally = *bucket_of(tallies, variant, tallies->state);
	while (tally && !(tally->variant == variant && same_state(tally->state, tallies->state)))
		tally = tally->next;
	if (!tally) {
		tally = add_tally(tallies, variant);
	} else if (tallies->cycle > tally->last_start) {
		pay_tally(tallies, tally);
		find_rows(tallies, tally);
	} else if (tally->era != tallies->era) {
		forget_sites(tallies, tally);
	}
	tallies->variants[variant].latest = tally;
	return tally;
}
