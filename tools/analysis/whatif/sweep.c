#include "tools/analysis/whatif/sweep.h"

#include <stdlib.h>
#include <string.h>

enum { USUAL_LEAST_SETS = 16, USUAL_MOST_WAYS = 8 };

/* With two ages a line replaces the first that is not the latest, so only two ways are used. */
enum { AGES_WITH_A_STACK = 2, WAYS_THAT_KEEP_ORDER = 2 };

static size_t stack_bytes(const struct sweep *sweep)
{
	return (size_t)(2 * CACHE_MAX_SETS - sweep->least_sets) * sweep->most_ways *
	       sizeof(uint32_t);
}

static bool add_aged_caches(struct sweep *sweep, uint32_t line_bytes, struct error *err)
{
	for (uint32_t sets = sweep->least_sets; sets <= CACHE_MAX_SETS; sets *= 2) {
		for (uint32_t ways = 2 * WAYS_THAT_KEEP_ORDER; ways <= sweep->most_ways;
		     ways *= 2) {
			struct cache_shape shape = { sets, ways, line_bytes, sweep->ages };

			if (!cache_init(&sweep->aged[sweep->aged_count++].cache, &shape, err))
				return false;
		}
	}
	return true;
}

bool sweep_init(struct sweep *sweep, const struct cache_shape *shape, struct error *err)
{
	*sweep = (struct sweep){
		.least_sets = (uint32_t)min_u64(USUAL_LEAST_SETS, shape->sets),
		.most_ways = (uint32_t)max_u64(USUAL_MOST_WAYS, shape->ways),
		.ages = shape->ages,
	};
	if (sweep->ages > AGES_WITH_A_STACK) {
		sweep->aged = calloc(SWEEP_MAX_AGED, sizeof(*sweep->aged));
		if (!sweep->aged)
			return fail_no_memory(err);
	}
	for (uint32_t i = 0; i < SWEEP_LINE_SIZES; i++) {
		sweep->stacks[i].lines = malloc(stack_bytes(sweep));
		if (!sweep->stacks[i].lines)
			return fail_no_memory(err);
		if (sweep->aged && !add_aged_caches(sweep, SWEEP_LEAST_LINE << i, err))
			return false;
	}
	sweep_empty(sweep);
	return true;
}

void sweep_free(struct sweep *sweep)
{
	for (uint32_t i = 0; i < SWEEP_LINE_SIZES; i++)
		free(sweep->stacks[i].lines);
	for (uint32_t i = 0; i < sweep->aged_count; i++)
		cache_free(&sweep->aged[i].cache);
	free(sweep->aged);
}

/* Returns the depth at which the line was, which is `ways` if it was absent. */
static uint32_t move_to_top(uint32_t *stack, uint32_t ways, uint32_t line)
{
	uint32_t carried = line, depth = 0;

	for (; depth < ways; depth++) {
		uint32_t found = stack[depth];

		stack[depth] = carried;
		if (found == line)
			break;
		carried = found;
	}
	return depth;
}

static void use_line(const struct sweep *sweep, struct sweep_stacks *stacks, uint32_t line)
{
	uint32_t ways = sweep->most_ways;
	uint32_t *lines = stacks->lines;

	for (uint32_t level = 0, sets = sweep->least_sets; sets <= CACHE_MAX_SETS;
	     level++, lines += sets * ways, sets *= 2) {
		uint32_t *stack = lines + (line & (sets - 1)) * ways;

		if (*stack == line)
			return;
		stacks->found_at[level][move_to_top(stack, ways, line)]++;
	}
}

void sweep_use(struct sweep *sweep, uint32_t address)
{
	for (uint32_t i = 0; i < SWEEP_LINE_SIZES; i++)
		use_line(sweep, &sweep->stacks[i], address >> (SWEEP_LEAST_LINE_BITS + i));
	for (uint32_t i = 0; i < sweep->aged_count; i++) {
		struct aged_cache *aged = &sweep->aged[i];

		if (!cache_is_recent(&aged->cache, address))
			aged->misses += cache_access(&aged->cache, address) == CACHE_MISS;
	}
}

void cache_empty(struct cache *cache)
{
	for (uint32_t set = 0; set < cache->sets; set++)
		cache_invalidate_set(cache, set << cache->line_bits);
}

void sweep_empty(struct sweep *sweep)
{
	_Static_assert(CACHE_NO_LINE == UINT32_MAX, "memset must be able to write it");

	for (uint32_t i = 0; i < SWEEP_LINE_SIZES; i++)
		memset(sweep->stacks[i].lines, UINT8_MAX, stack_bytes(sweep));
	for (uint32_t i = 0; sweep->aged && i < sweep->aged_count; i++)
		cache_empty(&sweep->aged[i].cache);
}

uint64_t sweep_misses(const struct sweep *sweep, const struct cache_shape *shape)
{
	uint32_t line_bits = log2_u64(shape->line_bytes);
	const uint64_t *found_at = sweep->stacks[line_bits - SWEEP_LEAST_LINE_BITS]
					   .found_at[log2_u64(shape->sets / sweep->least_sets)];
	uint64_t ways = sweep->ages ? min_u64(shape->ways, WAYS_THAT_KEEP_ORDER) : shape->ways;
	uint64_t misses = 0;

	for (uint32_t i = 0; i < sweep->aged_count; i++) {
		const struct cache *cache = &sweep->aged[i].cache;

		if (cache->sets == shape->sets && cache->ways == shape->ways &&
		    cache->line_bits == line_bits)
			return sweep->aged[i].misses;
	}
	for (uint64_t depth = ways; depth <= sweep->most_ways; depth++)
		misses += found_at[depth];
	return misses;
}
