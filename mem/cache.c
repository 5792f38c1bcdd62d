#include "mem/cache.h"

#include <stdlib.h>
#include <string.h>

#include "support/base/bits.h"

bool cache_init(struct cache *cache, const struct cache_shape *shape, struct error *err)
{
	size_t count = (size_t)shape->sets * shape->ways;
	bool few = count <= ARRAY_LENGTH(cache->few_lines);

	*cache = (struct cache){
		.sets = shape->sets,
		.ways = shape->ways,
		.line_bits = log2_u64(shape->line_bytes),
		.lines = few ? cache->few_lines : calloc(count, sizeof(*cache->lines)),
		.ages = few ? cache->few_ages : calloc(count, sizeof(*cache->ages)),
		.top_age = (shape->ages ? shape->ages : shape->ways) - 1,
		.exact = !shape->ages,
		.promoted.set = CACHE_NO_SET,
	};
	if (!cache->lines || !cache->ages) {
		cache_free(cache);
		return fail_no_memory(err);
	}
	for (size_t i = 0; i < CACHE_MAX_SETS; i++)
		cache->recent[i] = CACHE_NO_LINE;
	for (uint32_t set = 0; set < cache->sets; set++)
		cache_invalidate_set(cache, set << cache->line_bits);
	return true;
}

void cache_free(struct cache *cache)
{
	if (cache->lines != cache->few_lines) {
		free(cache->lines);
		free(cache->ages);
	}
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

/* Returns the way that holds the address, or cache->ways if the line is absent. */
static uint32_t find_way(const struct cache *cache, uint32_t address)
{
	const uint32_t *lines = lines_of(cache, set_of(cache, address));
	uint32_t line = address >> cache->line_bits;
	uint32_t way = 0;

	while (way < cache->ways && lines[way] != line)
		way++;
	return way;
}

bool cache_search(const struct cache *cache, uint32_t address)
{
	return find_way(cache, address) < cache->ways;
}

uint32_t cache_slot(const struct cache *cache, uint32_t address)
{
	return set_of(cache, address) * cache->ways + find_way(cache, address);
}

static uint32_t first_of_lowest_age(const uint8_t *ages, uint32_t ways)
{
	uint32_t lowest = 0;

	for (uint32_t way = 1; way < ways; way++)
		if (ages[way] < ages[lowest])
			lowest = way;
	return lowest;
}

/* Under exact LRU, promote and demote move a way in the ranking, and shift those in between. */
static void promote(struct cache *cache, uint32_t set, uint32_t promoted)
{
	uint8_t *ages = ages_of(cache, set);
	uint32_t ways = cache->ways;
	uint8_t from = ages[promoted];

	cache->recent[set] = lines_of(cache, set)[promoted];
	for (uint32_t way = 0; way < ways; way++)
		ages[way] -= ages[way] > from;
	ages[promoted] = (uint8_t)(ways - 1);
}

static void demote(struct cache *cache, uint32_t set, uint32_t demoted, uint32_t to)
{
	uint8_t *ages = ages_of(cache, set);
	uint8_t from = ages[demoted];

	for (uint32_t way = 0; way < cache->ways; way++) {
		ages[way] = way == demoted ? (uint8_t)to
					   : ages[way] + (ages[way] >= to && ages[way] < from);
		if (ages[way] == cache->top_age)
			cache->recent[set] = lines_of(cache, set)[way];
	}
}

static void count_down_others(struct cache *cache, uint32_t set, uint32_t used)
{
	uint8_t *ages = ages_of(cache, set);
	bool others_ageing = false;

	ages[used] = 0;
	for (uint32_t way = 0; way < cache->ways; way++)
		if (ages[way] && --ages[way])
			others_ageing = true;
	ages[used] = (uint8_t)cache->top_age;
	cache->recent[set] = others_ageing ? CACHE_NO_LINE : lines_of(cache, set)[used];
}

static void prepare_undo(const struct cache *cache, uint32_t set, uint32_t way,
			 struct cache_undo *undo)
{
	*undo = (struct cache_undo){ .place = set * cache->ways + way,
				     .line = lines_of(cache, set)[way],
				     .recent = cache->recent[set],
				     .promoted = cache->promoted,
				     .has_own_order = cache->has_own_order };
	for (uint32_t i = 0; i < cache->ways; i++)
		undo->ages[i] = ages_of(cache, set)[i];
}

void cache_undo(struct cache *cache, const struct cache_undo *undo)
{
	uint32_t set = undo->place / cache->ways;
	uint8_t *ages = ages_of(cache, set);

	cache->lines[undo->place] = undo->line;
	if (cache_is_simple(cache)) {
		cache->ages[undo->place ^ cache->top_age] = (uint8_t)cache->top_age;
		cache->ages[undo->place] = 0;
		cache->recent[set] = cache->lines[undo->place ^ cache->top_age];
		if (cache->ways > 1)
			cache->promoted =
				(struct promotion){ undo->promoted.set, undo->promoted.way, 0 };
		return;
	}
	cache->recent[set] = undo->recent;
	for (uint32_t way = 0; way < cache->ways; way++) {
		ages[way] = undo->ages[way];
		if (cache->exact && ages[way] == cache->top_age)
			cache->recent[set] = lines_of(cache, set)[way];
	}
	cache->promoted = undo->promoted;
	cache->has_own_order = undo->has_own_order;
}

enum cache_result cache_search_and_use(struct cache *cache, uint32_t address,
				       struct cache_undo *undo)
{
	uint32_t set = set_of(cache, address);
	uint32_t way = find_way(cache, address);
	bool present = way < cache->ways;

	if (!present)
		way = first_of_lowest_age(ages_of(cache, set), cache->ways);
	if (undo)
		prepare_undo(cache, set, way, undo);
	lines_of(cache, set)[way] = address >> cache->line_bits;
	cache->has_own_order |= !present;
	if (!cache->exact) {
		count_down_others(cache, set, way);
		return present ? CACHE_HIT : CACHE_MISS;
	}
	cache->promoted =
		(struct promotion){ present ? set : CACHE_NO_SET, way, ages_of(cache, set)[way] };
	promote(cache, set, way);
	return present ? CACHE_PROMOTED : CACHE_MISS;
}

void cache_undo_promotion(struct cache *cache, uint32_t address)
{
	if (cache->promoted.set != set_of(cache, address))
		return;
	demote(cache, cache->promoted.set, cache->promoted.way, cache->promoted.age);
	cache->promoted.set = CACHE_NO_SET;
}

/*
 * With two ways a hit leaves the same order whether or not the promotion is taken back. It leaves
 * the same `promoted` too, so that the engines need not know which it was.
 */
enum cache_result cache_hit_after_promotion(struct cache *cache, uint32_t address)
{
	bool undoes = cache->promoted.set == set_of(cache, address);
	bool promotes = cache_access(cache, address) == CACHE_PROMOTED;

	return promotes != undoes ? CACHE_PROMOTED : CACHE_HIT;
}

void cache_borrow_order(struct cache *cache, uint32_t filled, uint32_t lender)
{
	uint32_t set = set_of(cache, filled);
	uint32_t way = find_way(cache, filled);
	uint8_t *ages = ages_of(cache, set);

	if (way == cache->ways || (cache->has_own_order && set_of(cache, lender) == set))
		return;
	if (cache->has_own_order)
		memcpy(cache->own_order, ages, cache->ways);
	cache->has_own_order = false;
	memcpy(ages,
	       set_of(cache, lender) == set ? cache->own_order
					    : ages_of(cache, set_of(cache, lender)),
	       cache->ways);
	promote(cache, set, way);
}

void cache_invalidate_line(struct cache *cache, uint32_t address)
{
	uint32_t set = set_of(cache, address);
	uint32_t way = find_way(cache, address);

	if (way == cache->ways)
		return;
	lines_of(cache, set)[way] = CACHE_NO_LINE;
	cache->recent[set] = CACHE_NO_LINE;
	if (cache->exact)
		demote(cache, set, way, 0);
	else
		ages_of(cache, set)[way] = 0;
}

void cache_invalidate_set(struct cache *cache, uint32_t address)
{
	uint32_t set = set_of(cache, address);

	for (uint32_t way = 0; way < cache->ways; way++) {
		lines_of(cache, set)[way] = CACHE_NO_LINE;
		ages_of(cache, set)[way] = cache->exact ? (uint8_t)way : 0;
	}
	cache->recent[set] = CACHE_NO_LINE;
}
