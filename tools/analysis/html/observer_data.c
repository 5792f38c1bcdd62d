/* The observer's counts of data accesses, by address, place and object. */
#include "tools/analysis/html/observer.h"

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
 * group of addresses, the cache by instruction serves.
 */
void observer_count_data(struct observer *self, const struct block_batch *batch,
			 const struct batch_access *at, const struct batch_access *end)
{
	const uint32_t group_bits = self->breakdown.cubes[CUBE_HEAT].group_bits;
	const row_stamp stamp = stamp_of(self, self->core->slot);
	const uint32_t offset = self->core->actor_number * 0x9e3779b1U >> 16;

	for (; at < end; at++) {
		uint32_t variant = access_variant(batch, at), address = at->address;
		const struct variant_entry *summary = &self->variants.items[variant];
		const struct data_site *site =
			&self->sites.items[summary->first_site + access_number(at)];
		struct address_lookup *lookup =
			&self->by_address[(((uint64_t)address >> group_bits) + offset) %
					  LOOKUP_COUNT];
		uint64_t *counters;

		if (UNLIKELY(!lookup_holds(lookup, stamp, summary->flags, address))) {
			struct address_lookup *own =
				&self->by_site[(summary->code * 5 + site->insn + offset) %
					       LOOKUP_COUNT];

			if (!lookup_holds(own, stamp, summary->flags, address))
				look_up(self, variant, site, address, own);
			*lookup = *own;
		}
		counters = rows_counters(&self->breakdown.address_rows, lookup->row);
		count_accesses(counters, site->bits, 1);
		for (uint32_t i = site->first_charge; i < site->end_charge; i++) {
			uint32_t counter = COUNTER_CHARGES + summary->charges[i].what;

			if (DATA_SIDE_COUNTERS >> counter & 1)
				counters[counter] += summary->charges[i].amount;
		}
	}
}
