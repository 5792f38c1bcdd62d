#include "tools/analysis/query/bins.h"

uint32_t bins_grain(const struct sorter *sorter)
{
	uint32_t keys = sorter->plan->keys, grain = NO_GRAIN;
	uint32_t line_bytes = sorter->scene.replay->context->dcache.line_bytes;

	if (keys & KEY_BIT(KEY_PAGE))
		grain = PAGE_BITS;
	if (keys & (KEY_BIT(KEY_CACHELINE) | KEY_BIT(KEY_SET)) && line_bytes)
		grain = (uint32_t)min_u64(grain, log2_u64(line_bytes));
	if (keys & KEY_BIT(KEY_ADDRESS))
		grain = (uint32_t)min_u64(grain, sorter->scene.group_bits);
	return grain;
}

bool bins_hold(const struct bins *bins, uint64_t era, uint32_t task, uint64_t cycle)
{
	for (uint32_t i = 0; i < bins->watch_count; i++)
		if (*bins->watches[i].counter != bins->watches[i].seen)
			return false;
	return bins->era == era && bins->task == task && cycle <= bins->last_cycle;
}

static void pay_bin(const struct bins *bins, const struct bin *bin, const struct rows *rows)
{
	uint64_t *counters;

	if (!bin->count || bins_row(bins, bin) == NO_ROW)
		return;
	counters = rows_counters(rows, bins_row(bins, bin));
	count_accesses(counters, (uint8_t)bin->manner, bin->count);
	counters[COUNTER_INCIDENTS + INCIDENT_DMISS] += bin->dmisses;
}

/* False if there are too many. */
static bool add_watch(struct bins *bins, struct watch watch)
{
	for (uint32_t i = 0; i < bins->watch_count; i++)
		if (bins->watches[i].counter == watch.counter)
			return true;
	if (bins->watch_count == BIN_WATCHES)
		return false;
	bins->watches[bins->watch_count++] = watch;
	return true;
}

void bins_add(struct bins *bins, const struct rows *rows, struct bin bin, uint32_t row,
	      struct watch watch, uint64_t last_cycle)
{
	struct bin *place = bins_find(bins, bin.piece, bin.manner);

	if (!add_watch(bins, watch))
		return;
	if (place->manner)
		pay_bin(bins, place, rows);
	else
		bins->used[bins->used_count++] = (uint16_t)(place - bins->table);
	*place = bin;
	bins->rows[place - bins->table] = row;
	bins->last_cycle = min_u64(bins->last_cycle, last_cycle);
}

void bins_pay(struct bins *bins, const struct rows *rows)
{
	for (uint32_t i = 0; i < bins->used_count; i++) {
		struct bin *bin = &bins->table[bins->used[i]];

		pay_bin(bins, bin, rows);
		bin->manner = 0;
	}
	bins->used_count = bins->watch_count = 0;
	bins->last_cycle = UINT64_MAX;
}
