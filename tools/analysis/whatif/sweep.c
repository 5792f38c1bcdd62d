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

typedef int32_t quad __attribute__((vector_size(16)));

/* Picks lanes from `a`, where 4 stands for a zero. */
#ifdef __clang__
#define SHUFFLE(a, ...) __builtin_shufflevector(a, (quad){ 0 }, __VA_ARGS__)
#else
#define SHUFFLE(a, ...) __builtin_shuffle(a, (quad){ 0 }, (quad){ __VA_ARGS__ })
#endif

/* The same for eight ways, without a branch: the depth is too irregular to predict. */
static ALWAYS_INLINE uint32_t move_to_top_of_eight(uint32_t *stack, uint32_t line)
{
	const quad upper_depths = { 0, 1, 2, 3 }, lower_depths = { 4, 5, 6, 7 };
	int32_t top = (int32_t)line;
	quad upper, lower, depth, keep_upper, keep_lower;

	memcpy(&upper, stack, sizeof(upper));
	memcpy(&lower, stack + 4, sizeof(lower));
	depth = ((upper == top) & (upper_depths - 8)) + ((lower == top) & (lower_depths - 8));
	depth += SHUFFLE(depth, 2, 3, 0, 1);
	depth += SHUFFLE(depth, 1, 0, 3, 2) + 8;
	keep_upper = upper_depths > depth;
	keep_lower = lower_depths > depth;
	lower = (lower & keep_lower) |
		((SHUFFLE(upper, 3, 4, 4, 4) | SHUFFLE(lower, 4, 0, 1, 2)) & ~keep_lower);
	upper = (upper & keep_upper) | (((quad){ top } | SHUFFLE(upper, 4, 0, 1, 2)) & ~keep_upper);
	memcpy(stack, &upper, sizeof(upper));
	memcpy(stack + 4, &lower, sizeof(lower));
	return (uint32_t)depth[0];
}

/* Counting comes last: a store whose address is not known yet can hold up the loads after it. */
static ALWAYS_INLINE void use_line(struct sweep_stacks *stacks, uint32_t least_sets, uint32_t ways,
				   uint32_t line)
{
	uint32_t *lines = stacks->lines;
	uint32_t depths[SWEEP_MAX_LEVELS];
	size_t level = 0;

	for (size_t sets = least_sets; sets <= CACHE_MAX_SETS; lines += sets * ways, sets *= 2) {
		uint32_t *stack = lines + (line & (sets - 1)) * ways;

		if (*stack == line)
			break;
		depths[level++] = ways == 8 ? move_to_top_of_eight(stack, line)
					    : move_to_top(stack, ways, line);
	}
	while (level--)
		stacks->found_at[level][depths[level]]++;
}

void sweep_use(struct sweep *sweep, uint32_t address)
{
	for (uint32_t i = 0; i < SWEEP_LINE_SIZES; i++) {
		uint32_t line = address >> (SWEEP_LEAST_LINE_BITS + i);

		if (sweep->most_ways == USUAL_MOST_WAYS)
			use_line(&sweep->stacks[i], sweep->least_sets, USUAL_MOST_WAYS, line);
		else
			use_line(&sweep->stacks[i], sweep->least_sets, sweep->most_ways, line);
	}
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
