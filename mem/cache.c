#include "mem/cache.h"

#include <stdlib.h>
#include <string.h>

#include "support/bits.h"

bool cache_init(struct cache *cache, const struct cache_shape *shape, struct error *err)
{
	size_t count = (size_t)shape->sets * shape->ways;

	*cache = (struct cache){
		.sets = shape->sets,
		.ways = shape->ways,
		.line_bits = log2_u64(shape->line_bytes),
		.lines = calloc(count, sizeof(*cache->lines)),
		.ages = shape->ages ? calloc(count, sizeof(*cache->ages)) : NULL,
		.top_age = shape->ages ? shape->ages - 1 : 0,
	};
	if (!cache->lines || (shape->ages && !cache->ages)) {
		cache_free(cache);
		return fail_no_memory(err);
	}
	for (size_t i = 0; i < count; i++)
		cache->lines[i] = CACHE_NO_LINE;
	for (size_t i = 0; i < CACHE_MAX_SETS; i++)
		cache->recent[i] = CACHE_NO_LINE;
	return true;
}

void cache_free(struct cache *cache)
{
	free(cache->lines);
	free(cache->ages);
	cache->lines = NULL;
	cache->ages = NULL;
}

static uint32_t set_of(const struct cache *cache, uint32_t address)
{
	return address >> cache->line_bits & (cache->sets - 1);
}

static uint32_t *lines_of(const struct cache *cache, uint32_t set)
{
	return cache->lines + (size_t)set * cache->ways;
}

static uint8_t *ages_of(const struct cache *cache, uint32_t set)
{
	return cache->ages + (size_t)set * cache->ways;
}

/* Gives cache->ways if the line is absent. */
static uint32_t find_way(const struct cache *cache, uint32_t address)
{
	const uint32_t *lines = lines_of(cache, set_of(cache, address));
	uint32_t line = address >> cache->line_bits;
	uint32_t way = 0;

	while (way < cache->ways && lines[way] != line)
		way++;
	return way;
}

bool cache_holds(const struct cache *cache, uint32_t address)
{
	return find_way(cache, address) < cache->ways;
}

/* One pass both searches and shifts: each line that is passed moves one place back. */
static enum cache_result access_in_order(struct cache *cache, uint32_t set, uint32_t line)
{
	uint32_t *lines = lines_of(cache, set);
	uint32_t carried = line;

	cache->recent[set] = line;
	for (uint32_t way = 0; way < cache->ways; way++) {
		uint32_t found = lines[way];

		lines[way] = carried;
		carried = found;
		if (found == line) {
			cache->promoted_set = set;
			cache->promoted_from = way;
			return way ? CACHE_PROMOTED : CACHE_HIT;
		}
	}
	cache->promoted_from = 0;
	return CACHE_MISS;
}

static uint32_t first_of_lowest_age(const uint8_t *ages, uint32_t ways)
{
	uint32_t lowest = 0;

	for (uint32_t way = 1; way < ways; way++)
		if (ages[way] < ages[lowest])
			lowest = way;
	return lowest;
}

static enum cache_result access_by_age(struct cache *cache, uint32_t set, uint32_t address)
{
	uint8_t *ages = ages_of(cache, set);
	uint32_t line = address >> cache->line_bits;
	uint32_t found = find_way(cache, address);
	uint32_t used = found < cache->ways ? found : first_of_lowest_age(ages, cache->ways);
	bool others_ageing = false;

	ages[used] = 0;
	for (uint32_t way = 0; way < cache->ways; way++)
		if (ages[way] && --ages[way])
			others_ageing = true;
	ages[used] = (uint8_t)cache->top_age;
	lines_of(cache, set)[used] = line;
	cache->recent[set] = others_ageing ? CACHE_NO_LINE : line;
	return found < cache->ways ? CACHE_HIT : CACHE_MISS;
}

enum cache_result cache_access(struct cache *cache, uint32_t address)
{
	uint32_t set = set_of(cache, address);

	if (cache_is_recent(cache, address))
		return CACHE_HIT;
	if (cache->ages)
		return access_by_age(cache, set, address);
	return access_in_order(cache, set, address >> cache->line_bits);
}

/* Moves a line back in its set's order. */
static void demote(struct cache *cache, uint32_t set, uint32_t from, uint32_t to)
{
	uint32_t *lines = lines_of(cache, set);
	uint32_t line = lines[from];

	memmove(lines + from, lines + from + 1, (to - from) * sizeof(*lines));
	lines[to] = line;
	cache->recent[set] = lines[0];
	cache->promoted_from = 0;
}

void cache_undo_promotion(struct cache *cache, uint32_t address)
{
	if (cache->promoted_from && cache->promoted_set == set_of(cache, address))
		demote(cache, cache->promoted_set, 0, cache->promoted_from);
}

static void invalidate_way(struct cache *cache, uint32_t set, uint32_t way)
{
	lines_of(cache, set)[way] = CACHE_NO_LINE;
	cache->recent[set] = CACHE_NO_LINE;
	if (cache->ages)
		ages_of(cache, set)[way] = 0;
	else
		demote(cache, set, way, cache->ways - 1);
}

void cache_invalidate_line(struct cache *cache, uint32_t address)
{
	uint32_t way = find_way(cache, address);

	if (way < cache->ways)
		invalidate_way(cache, set_of(cache, address), way);
}

void cache_invalidate_set(struct cache *cache, uint32_t address)
{
	for (uint32_t way = cache->ways; way-- > 0;)
		invalidate_way(cache, set_of(cache, address), way);
}
