/* The observer's counts of data accesses, by address, place and object. */
#include "tools/analysis/html/observer.h"

#define TALLY_TOP_BITS UINT64_C(0x8000800080008000)

enum { COUNTERS_IN_WORD = 64 / TALLY_BITS, MOST_TALLIED = (1 << (TALLY_BITS - 1)) - 1 };

static const uint8_t tallied_counters[TALLY_WORDS * COUNTERS_IN_WORD] = {
	COUNTER_READS,
	COUNTER_WRITES,
	COUNTER_BYTES,
	COUNTER_CHARGES + CAUSE_DMISS,
	COUNTER_CHARGES + CAUSE_STORE_BUFFER,
	COUNTER_CHARGES + CAUSE_DBUS,
	COUNTER_EVENTS + EVENT_COUNTER_DMISS,
	COUNTER_EVENTS + EVENT_COUNTER_DL2_MISS,
};

/* False if the counter is not tallied, or the amount too large. */
static bool add_to_tally(struct tally *tally, uint32_t counter, uint64_t amount)
{
	const uint8_t *found = memchr(tallied_counters, (int)counter, sizeof(tallied_counters));
	const size_t number = found ? (size_t)(found - tallied_counters) : 0;
	uint64_t *word = &tally->words[number / COUNTERS_IN_WORD];

	if (!found || amount > MOST_TALLIED)
		return false;
	*word += amount << number % COUNTERS_IN_WORD * TALLY_BITS;
	return !(*word & TALLY_TOP_BITS);
}

void observer_tally_site(struct data_site *site, const struct charge *charges)
{
	struct tally all;

	add_to_tally(&site->tally, site->bits & ACCESS_WRITE ? COUNTER_WRITES : COUNTER_READS, 1);
	add_to_tally(&site->tally, COUNTER_BYTES, site->bits / ACCESS_8);
	all = site->tally;
	for (uint32_t i = site->first_charge; i < site->end_charge; i++) {
		uint32_t counter = COUNTER_CHARGES + charges[i].what;

		if (DATA_SIDE_COUNTERS >> counter & 1 &&
		    !add_to_tally(&all, counter, charges[i].amount))
			return;
	}
	site->tally = all;
	site->end_charge = site->first_charge;
}

static void flush_tally(struct observer *self, struct address_lookup *lookup)
{
	uint64_t *counters;

	if (!lookup->tally.words[0] && !lookup->tally.words[1])
		return;
	counters = rows_counters(&self->breakdown.address_rows, lookup->row);
#pragma GCC unroll 8
	for (uint32_t i = 0; i < ARRAY_LENGTH(tallied_counters); i++)
		counters[tallied_counters[i]] +=
			(uint16_t)(lookup->tally.words[i / COUNTERS_IN_WORD] >>
				   i % COUNTERS_IN_WORD * TALLY_BITS);
	lookup->tally = (struct tally){ { 0 } };
}

void observer_flush_data(struct observer *self)
{
	for (size_t i = 0; i < LOOKUP_COUNT; i++) {
		flush_tally(self, &self->by_address[i]);
		flush_tally(self, &self->by_site[i]);
	}
}

void observer_locate(struct observer *self, struct access *access, int64_t *place, int64_t *object)
{
	access->validity[AXIS_ADDRESS] =
		(struct validity){ access->address, UINT32_MAX - access->address };
	*place = key_value(self, KEY_REGION, access) << 32;
	*place |= key_value(self, KEY_SECTION, access);
	*object = key_value(self, KEY_OBJECT, access);
}

static void look_up(struct observer *self, uint32_t variant, const struct data_site *site,
		    uint32_t address, struct address_lookup *lookup)
{
	struct breakdown *breakdown = &self->breakdown;
	struct access access;
	const struct validity *validity = &access.validity[AXIS_ADDRESS];
	int64_t tuple[ADDRESS_WIDTH] = { self->core->slot };

	flush_tally(self, lookup);
	access.address = address;
	access.bits = site->bits;
	access.insn = site->insn;
	access.block = &self->replay->chunk->variants[variant].code->block;
	observer_locate(self, &access, &tuple[ADDRESS_PLACE], &tuple[ADDRESS_OBJECT]);
	tuple[ADDRESS_GROUP] = (int64_t)validity_align(&access.validity[AXIS_ADDRESS], address,
						       breakdown->cubes[CUBE_HEAT].group_bits);
	*lookup = (struct address_lookup){
		/* An access that faults has no region, unlike others at its address. */
		.stamp = access.block->flags & BLOCK_DATA_FAULT ? 0
								: stamp_of(self, self->core->slot),
		.first = address - (uint32_t)validity->down,
		.span = (uint32_t)(validity->down + validity->up),
		.flags = access.block->flags,
		.row = rows_find(&breakdown->address_rows, tuple),
		.guard = access.guard,
	};
}

static ALWAYS_INLINE bool lookup_holds(const struct address_lookup *lookup, row_stamp stamp,
				       uint32_t flags, uint32_t address)
{
	return lookup->stamp == stamp && address - lookup->first <= lookup->span &&
	       lookup->flags == flags && *lookup->guard.counter == lookup->guard.seen;
}

/*
 * The cache by address serves an instruction that walks over memory. Where several objects share a
 * group of addresses, the cache by instruction serves all but one.
 */
static struct address_lookup *look_up_by_site(struct observer *self, uint32_t variant,
					      const struct data_site *site, uint32_t address,
					      struct address_lookup *by_address)
{
	const struct variant_entry *summary = &self->variants.items[variant];
	const row_stamp stamp = stamp_of(self, self->core->slot);
	const uint32_t offset = self->core->actor_number * 0x9e3779b1U >> 16;
	struct address_lookup *own =
		&self->by_site[(summary->code * 5 + site->insn + offset) % LOOKUP_COUNT];

	if (lookup_holds(own, stamp, summary->flags, address))
		return own;
	look_up(self, variant, site, address, own);
	flush_tally(self, by_address);
	*by_address = *own;
	return own;
}

static void count_other_charges(struct observer *self, const struct variant_entry *summary,
				const struct data_site *site, uint32_t row)
{
	uint64_t *counters = rows_counters(&self->breakdown.address_rows, row);

	for (uint32_t i = site->first_charge; i < site->end_charge; i++) {
		uint32_t counter = COUNTER_CHARGES + summary->charges[i].what;

		if (DATA_SIDE_COUNTERS >> counter & 1)
			counters[counter] += summary->charges[i].amount;
	}
}

void observer_count_data(struct observer *self, const struct block_batch *batch,
			 const struct batch_access *at, const struct batch_access *end)
{
	const uint32_t group_bits = self->breakdown.cubes[CUBE_HEAT].group_bits;
	const row_stamp stamp = stamp_of(self, self->core->slot);
	const uint32_t offset = self->core->actor_number * 0x9e3779b1U >> 16;
	const struct variant_entry *const summaries = self->variants.items;
	const struct data_site *const sites = self->sites.items;
	const uint32_t *const variants = batch->variants;

	for (; at < end; at++) {
		const uint32_t variant = variants[access_step(at)], address = at->address;
		const struct variant_entry *summary = &summaries[variant];
		const struct data_site *site = &sites[summary->first_site + access_number(at)];
		struct address_lookup *lookup =
			&self->by_address[(((uint64_t)address >> group_bits) + offset) %
					  LOOKUP_COUNT];
		uint64_t low, high;

		if (UNLIKELY(!lookup_holds(lookup, stamp, summary->flags, address)))
			lookup = look_up_by_site(self, variant, site, address, lookup);
		low = lookup->tally.words[0] + site->tally.words[0];
		high = lookup->tally.words[1] + site->tally.words[1];
		lookup->tally = (struct tally){ { low, high } };
		if (UNLIKELY((low | high) & TALLY_TOP_BITS))
			flush_tally(self, lookup);
		if (UNLIKELY(site->first_charge != site->end_charge))
			count_other_charges(self, summary, site, lookup->row);
	}
}
