#include "tools/analysis/whatif/evictions.h"

#include <stdlib.h>

#include "tools/analysis/whatif/sweep.h"

bool evictions_init(struct evictions *evictions, const struct cache_shape *shape, struct error *err)
{
	if (!cache_init(&evictions->cache, shape, err))
		return false;
	evictions->residents = calloc((size_t)shape->sets * shape->ways, sizeof(struct resident));
	if (!evictions->residents)
		return fail_no_memory(err);
	evictions_empty(evictions);
	return true;
}

void evictions_free(struct evictions *evictions)
{
	cache_free(&evictions->cache);
	free(evictions->residents);
	intern_clear(&evictions->numbers);
	bytes_free(&evictions->pairs);
}

void evictions_empty(struct evictions *evictions)
{
	cache_empty(&evictions->cache);
	for (uint32_t i = 0; i < evictions->cache.sets * evictions->cache.ways; i++)
		evictions->residents[i].line = CACHE_NO_LINE;
}

static struct eviction_pair *pair_numbered(struct evictions *evictions, uint32_t number)
{
	return (struct eviction_pair *)(void *)evictions->pairs.data + number;
}

/* NULL without memory. */
static struct eviction_pair *find_pair(struct evictions *evictions, uint32_t victim,
				       uint32_t evictor)
{
	uint32_t *recent =
		&evictions->recent_pairs[(victim * 37 + evictor) % EVICTIONS_RECENT_PAIRS];
	struct eviction_pair *pair = *recent ? pair_numbered(evictions, *recent - 1) : NULL;
	struct eviction_pair fresh = { victim, evictor, 0 };
	uint32_t known = evictions->numbers.count, number;

	if (pair && pair->victim == victim && pair->evictor == evictor)
		return pair;
	number = intern(&evictions->numbers, &fresh, sizeof(fresh));
	if (number == known)
		bytes_append(&evictions->pairs, &fresh, sizeof(fresh));
	if (number == INTERN_FAILED || evictions->pairs.failed)
		return NULL;
	*recent = number + 1;
	return pair_numbered(evictions, number);
}

/* The resident that the cache has just dropped or, if it dropped none, a vacancy. */
static struct resident *find_place(struct evictions *evictions, uint32_t line)
{
	const struct cache *cache = &evictions->cache;
	struct resident *set = &evictions->residents[(line & (cache->sets - 1)) * cache->ways];
	struct resident *vacancy = set;

	for (struct resident *resident = set; resident < set + cache->ways; resident++) {
		if (resident->line == CACHE_NO_LINE)
			vacancy = resident;
		else if (!cache_holds(cache, resident->line << cache->line_bits))
			return resident;
	}
	return vacancy;
}

void evictions_fill(struct evictions *evictions, uint32_t address, uint32_t owner)
{
	uint32_t line = address >> evictions->cache.line_bits;
	struct resident *place = find_place(evictions, line);

	if (place->line != CACHE_NO_LINE) {
		struct eviction_pair *pair = find_pair(evictions, place->owner, owner);

		if (pair)
			pair->count++;
		else
			evictions->out_of_memory = true;
	}
	*place = (struct resident){ line, owner };
}
