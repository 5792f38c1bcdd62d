/* The caches and the predictor in a snapshot. Contents that cannot arise are refused. */
#include "cpu/timing/timed_memory.h"

static bool ranks_each_way(const uint8_t *ages, uint32_t ways)
{
	uint64_t seen = 0;

	for (uint32_t way = 0; way < ways; way++)
		seen |= 1ULL << ages[way];
	return seen == (1ULL << ways) - 1;
}

static bool is_valid_order(const struct cache *cache)
{
	for (uint32_t set = 0; cache->exact && set < cache->sets; set++)
		if (!ranks_each_way(cache->ages + (size_t)set * cache->ways, cache->ways))
			return false;
	return cache->promoted.set >= cache->sets ||
	       (cache->promoted.way < cache->ways && cache->promoted.age <= cache->top_age);
}

static void visit_cache(struct cache *cache, struct snapshot *snapshot)
{
	static const struct field fields[] = {
		FIELD(struct cache, promoted.set),
		FIELD(struct cache, promoted.way),
		FIELD(struct cache, promoted.age),
		FLAG_FIELD(struct cache, has_own_order),
		{ 0 },
	};
	size_t lines = (size_t)cache->sets * cache->ways;

	snapshot_numbers(snapshot, "recent", cache->recent, 4, cache->sets, UINT32_MAX);
	snapshot_numbers(snapshot, "lines", cache->lines, 4, lines, UINT32_MAX);
	snapshot_numbers(snapshot, "ages", cache->ages, 1, lines, cache->top_age);
	snapshot_numbers(snapshot, "own_order", cache->own_order, 1, cache->ways, cache->top_age);
	snapshot_fields(snapshot, fields, cache);
	snapshot_require(snapshot, !snapshot_loaded(snapshot) || is_valid_order(cache), "ages");
}

static void visit_stale_line(struct stale_line *line, const struct cache *cache, const char *name,
			     uint32_t index, struct snapshot *snapshot)
{
	static const struct field fields[] = {
		FIELD(struct stale_line, address),
		FIELD(struct stale_line, master),
		FIELD(struct stale_line, cycle),
		{ 0 },
	};

	snapshot_part(snapshot, "%s.stale[%u]", name, index);
	snapshot_fields(snapshot, fields, line);
	snapshot_numbers(snapshot, "bytes", line->bytes, 1, 1U << cache->line_bits, UINT8_MAX);
}

static bool is_still_stale(const struct stale_lines *stale, uint32_t slot)
{
	return stale->lines[slot].used && cache_holds(stale->cache, stale->lines[slot].address);
}

static void save_stale_lines(struct stale_lines *stale, const char *name, struct snapshot *snapshot)
{
	uint32_t slots = stale->count ? stale->cache->sets * stale->cache->ways : 0;
	uint32_t count = 0;

	for (uint32_t slot = 0; slot < slots; slot++)
		count += is_still_stale(stale, slot);
	SNAPSHOT_NUMBER(snapshot, "stale_lines", count, slots);
	for (uint32_t slot = 0, index = 0; slot < slots; slot++)
		if (is_still_stale(stale, slot))
			visit_stale_line(&stale->lines[slot], stale->cache, name, index++,
					 snapshot);
}

static void load_stale_lines(struct stale_lines *stale, const char *name, struct snapshot *snapshot)
{
	const struct cache *cache = stale->cache;
	uint32_t count = 0;

	stale_clear(stale);
	SNAPSHOT_NUMBER(snapshot, "stale_lines", count, (uint64_t)cache->sets * cache->ways);
	for (uint32_t index = 0; index < count && !snapshot->failed; index++) {
		struct stale_line line = { 0 };

		visit_stale_line(&line, cache, name, index, snapshot);
		snapshot_require(snapshot,
				 line.address % (1U << cache->line_bits) == 0 &&
					 cache_holds(cache, line.address) &&
					 !stale_find(stale, line.address) &&
					 stale_add(stale, &line),
				 "address");
	}
}

static void visit_side(struct cache *cache, struct stale_lines *stale, const char *name,
		       struct snapshot *snapshot)
{
	snapshot_part(snapshot, "%s", name);
	visit_cache(cache, snapshot);
	if (snapshot->loading)
		load_stale_lines(stale, name, snapshot);
	else
		save_stale_lines(stale, name, snapshot);
}

void timed_memory_snapshot(struct timed_memory *memory, struct snapshot *snapshot)
{
	static const struct field fields[] = {
		FIELD(struct timed_memory, icache_missed),
		FIELD(struct timed_memory, dcache_missed),
		FIELD(struct timed_memory, beside_refill),
		BOUNDED_FIELD(struct timed_memory, branch_history, GSHARE_COUNTERS - 1),
		ARRAY_FIELD(struct timed_memory, counters),
		{ 0 },
	};

	snapshot_part(snapshot, "timing");
	snapshot_fields(snapshot, fields, memory);
	visit_side(&memory->icache, &memory->stale_code, "ic", snapshot);
	visit_side(&memory->dcache, &memory->stale_data, "dc", snapshot);
	if (memory->snooped_lines) {
		snapshot_part(snapshot, "dc");
		snapshot_numbers(snapshot, "snooped_lines", memory->snooped_lines, 4,
				 (size_t)memory->dcache.sets * memory->dcache.ways, UINT32_MAX);
	}
	hierarchy_snapshot(&memory->hierarchy, snapshot);
}
