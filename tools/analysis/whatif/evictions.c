#include "tools/analysis/whatif/evictions.h"

#include <stdlib.h>

#include "tools/analysis/common/list.h"

bool evictions_init(struct evictions *evictions, const struct cache_shape *shape, struct error *err)
{
	if (!cache_init(&evictions->cache, shape, err))
		return false;
	evictions->residents = calloc((size_t)shape->sets * shape->ways, sizeof(struct resident));
	if (!evictions->residents)
		return fail_no_memory(err);
	evictions->weight = 1;
	evictions_invalidate(evictions, INVALIDATE_ALL, 0);
	return true;
}

void evictions_free(struct evictions *evictions)
{
	cache_free(&evictions->cache);
	free(evictions->residents);
	keyed_list_clear(&evictions->pairs);
}

void evictions_invalidate(struct evictions *evictions, enum invalidation what, uint32_t address)
{
	struct cache *cache = &evictions->cache;
	uint32_t line = address >> cache->line_bits;
	uint32_t first = what == INVALIDATE_ALL ? 0 : (line & (cache->sets - 1)) * cache->ways;
	uint32_t count = what == INVALIDATE_ALL ? cache->sets * cache->ways : cache->ways;

	cache_invalidate(cache, what, address);
	for (uint32_t i = first; i < first + count; i++)
		if (what != INVALIDATE_LINE || evictions->residents[i].line == line)
			evictions->residents[i].line = CACHE_NO_LINE;
}

static struct eviction_pair *pair_numbered(struct evictions *evictions, uint32_t number)
{
	return &LIST_ITEMS(struct eviction_pair, evictions->pairs.items)[number];
}

/* NULL without memory. */
static struct eviction_pair *find_pair(struct evictions *evictions, uint32_t victim,
				       uint32_t evictor)
{
	uint32_t *recent =
		&evictions->recent_pairs[(victim * 37 + evictor) % EVICTIONS_RECENT_PAIRS];
	struct eviction_pair *pair = *recent ? pair_numbered(evictions, *recent - 1) : NULL;
	uint32_t key[] = { victim, evictor };

	if (pair && pair->victim == victim && pair->evictor == evictor)
		return pair;
	pair = keyed_item(&evictions->pairs, key, sizeof(key), sizeof(*pair));
	if (!pair)
		return NULL;
	pair->victim = victim;
	pair->evictor = evictor;
	*recent = (uint32_t)(pair - pair_numbered(evictions, 0)) + 1;
	return pair;
}

/* The residents of a set stand in the order of its ways. */
static struct resident *find_place(struct evictions *evictions, uint32_t line)
{
	const struct cache *cache = &evictions->cache;
	uint32_t first = (line & (cache->sets - 1)) * cache->ways, place = first;

	for (uint32_t way = 1; way < cache->ways; way++)
		place += cache->lines[first + way] == line ? way : 0;
	return &evictions->residents[place];
}

void evictions_fill(struct evictions *evictions, uint32_t address, uint32_t owner)
{
	uint32_t line = address >> evictions->cache.line_bits;
	struct resident *place = find_place(evictions, line);

	if (place->line != CACHE_NO_LINE) {
		struct eviction_pair *pair = find_pair(evictions, place->owner, owner);

		if (pair)
			pair->count += evictions->weight;
		else
			evictions->out_of_memory = true;
	}
	*place = (struct resident){ line, owner };
}
