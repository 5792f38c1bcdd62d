#include "tools/analysis/query/granules.h"

uint32_t granule_bits_of(const struct grouper *grouper)
{
	key_set keys = grouper->plan->keys;
	uint32_t granule_bits = NO_GRANULES;
	uint32_t line_bytes = grouper->env.replay->context->dcache.line_bytes;

	if (keys & KEY_BIT(KEY_PAGE))
		granule_bits = PAGE_BITS;
	if (keys & (KEY_BIT(KEY_CACHELINE) | KEY_BIT(KEY_SET)) && line_bytes)
		granule_bits = (uint32_t)min_u64(granule_bits, log2_u64(line_bytes));
	if (keys & KEY_BIT(KEY_ADDRESS))
		granule_bits = (uint32_t)min_u64(granule_bits, grouper->env.group_bits);
	/* In an expression these keys have wider spans. */
	if (plan_slot_of(grouper->plan, KEY_ADDR) != MAX_SLOTS ||
	    plan_slot_of(grouper->plan, KEY_PADDR) != MAX_SLOTS)
		granule_bits = 0;
	return granule_bits;
}

bool granules_hold(const struct granule_cache *granules, uint64_t generation, uint32_t task,
		   uint64_t cycle)
{
	for (uint32_t i = 0; i < granules->guard_count; i++)
		if (*granules->guards[i].counter != granules->guards[i].seen)
			return false;
	return granules->generation == generation && granules->task == task &&
	       cycle <= granules->last_cycle;
}

enum sum_field sum_field_of(uint32_t counter)
{
	switch (counter) {
	case COUNTER_EVENTS + EVENT_COUNTER_DMISS:
		return SUM_DMISSES;
	case COUNTER_CHARGES + CAUSE_DMISS:
		return SUM_DMISS_CYCLES;
	case COUNTER_CHARGES + CAUSE_STORE_BUFFER:
		return SUM_STORE_BUFFER;
	default:
		return SUM_FIELDS;
	}
}

void granules_flush_one(const struct granule_cache *granules, struct granule *granule,
			const struct row_table *rows)
{
	if (granule->sums && granules_row(granules, granule) != NO_ROW)
		count_sums(rows_counters(rows, granules_row(granules, granule)),
			   (uint8_t)granule->access_class, granule->sums, 1);
	granule->sums = 0;
}

/* False if the cache has no room for another guard. */
static bool add_guard(struct granule_cache *granules, struct version_guard guard)
{
	for (uint32_t i = 0; i < granules->guard_count; i++)
		if (granules->guards[i].counter == guard.counter)
			return true;
	if (granules->guard_count == GRANULE_GUARDS)
		return false;
	granules->guards[granules->guard_count++] = guard;
	return true;
}

void granules_add(struct granule_cache *granules, const struct row_table *rows,
		  struct granule granule, uint32_t row, struct version_guard guard,
		  uint64_t last_cycle)
{
	struct granule *slot = granules_find(granules, granule.number, granule.access_class);

	if (!add_guard(granules, guard))
		return;
	if (slot->access_class)
		granules_flush_one(granules, slot, rows);
	else
		granules->used[granules->used_count++] = (uint32_t)(slot - granules->table);
	*slot = granule;
	granules->rows[slot - granules->table] = row;
	granules->last_cycle = min_u64(granules->last_cycle, last_cycle);
}

void granules_flush(struct granule_cache *granules, const struct row_table *rows)
{
	for (uint32_t i = 0; i < granules->used_count; i++) {
		struct granule *granule = &granules->table[granules->used[i]];

		granules_flush_one(granules, granule, rows);
		granule->access_class = 0;
	}
	granules->used_count = granules->guard_count = 0;
	granules->last_cycle = UINT64_MAX;
}
