#include "tools/analysis/whatif/evictions.h"

static void init_cache(struct owned_cache *owned, const struct cache_shape *shape)
{
	check_allocation(cache_init(&owned->cache, shape, &(struct error){ 0 }));
	owned->residents = must_calloc((size_t)shape->sets * shape->ways, sizeof(struct resident));
	for (size_t i = 0; i < (size_t)shape->sets * shape->ways; i++)
		owned->residents[i].line = CACHE_NO_LINE;
}

void evictions_init(struct evictions *evictions, const struct cache_shape *shape,
		    uint32_t core_count)
{
	evictions->core_count = core_count;
	for (uint32_t i = 0; i < core_count; i++)
		init_cache(&evictions->each[i], shape);
	evictions->current = evictions->each;
}

void evictions_free(struct evictions *evictions)
{
	for (uint32_t i = 0; i < evictions->core_count; i++) {
		cache_free(&evictions->each[i].cache);
		free(evictions->each[i].residents);
	}
	keyed_free(&evictions->pairs);
}

void evictions_change_core(struct evictions *evictions, uint32_t core)
{
	evictions->current = &evictions->each[core];
}

static void invalidate(struct owned_cache *owned, uint32_t address, bool whole_set)
{
	struct cache *cache = &owned->cache;
	uint32_t line = address >> cache->line_bits;
	uint32_t first = (line & (cache->sets - 1)) * cache->ways;

	if (whole_set)
		cache_invalidate_set(cache, address);
	else
		cache_invalidate_line(cache, address);
	for (uint32_t i = first; i < first + cache->ways; i++)
		if (whole_set || owned->residents[i].line == line)
			owned->residents[i].line = CACHE_NO_LINE;
}

void evictions_invalidate(struct evictions *evictions, uint32_t address, bool whole_set)
{
	invalidate(evictions->current, address, whole_set);
}

void evictions_snoop(struct evictions *evictions, uint32_t address)
{
	for (uint32_t i = 0; i < evictions->core_count; i++)
		if (&evictions->each[i] != evictions->current &&
		    cache_holds(&evictions->each[i].cache, address))
			invalidate(&evictions->each[i], address, false);
}

static struct eviction_pair *find_pair(struct evictions *evictions, uint32_t victim,
				       uint32_t evictor)
{
	uint32_t *recent =
		&evictions->recent_pairs[(victim * 37 + evictor) % EVICTIONS_RECENT_PAIRS];
	struct eviction_pair *pair = *recent ? &evictions->pairs.items[*recent - 1] : NULL;
	uint32_t key[] = { victim, evictor };

	if (pair && pair->victim == victim && pair->evictor == evictor)
		return pair;
	pair = keyed_at(&evictions->pairs, key, sizeof(key));
	pair->victim = victim;
	pair->evictor = evictor;
	*recent = evictions->pairs.latest + 1;
	return pair;
}

/* The residents of a set stand in the order of its ways. */
static struct resident *find_resident(struct evictions *evictions, uint32_t line)
{
	const struct cache *cache = &evictions->current->cache;
	uint32_t first = (line & (cache->sets - 1)) * cache->ways, index = first;

	for (uint32_t way = 1; way < cache->ways; way++)
		index += cache->lines[first + way] == line ? way : 0;
	return &evictions->current->residents[index];
}

void evictions_fill(struct evictions *evictions, uint32_t address, uint32_t owner)
{
	uint32_t line = address >> evictions->current->cache.line_bits;
	struct resident *resident = find_resident(evictions, line);

	if (resident->line != CACHE_NO_LINE)
		find_pair(evictions, resident->owner, owner)->count++;
	*resident = (struct resident){ line, owner };
}
