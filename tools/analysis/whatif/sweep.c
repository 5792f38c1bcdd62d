#include "tools/analysis/whatif/sweep.h"

#include <stdlib.h>
#include <string.h>

#include "support/trace/column.h"
#include "support/trace/trace.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/whatif/sweep_level.h"

enum { USUAL_MOST_WAYS = VECTOR_WAYS, HOST_LINE_BYTES = 64 };
enum { LINES_AT_ONCE = 8, MOST_BLOCK_LINES = 4 * BLOCK_MAX_INSNS / SWEEP_LEAST_LINE + 1 };

/* With two ages, a miss evicts the first way but the latest used, so only two ways are filled. */
enum { AGES_WITH_A_STACK = 2, WAYS_THAT_KEEP_ORDER = 2 };

static size_t stack_bytes(const struct sweep *sweep)
{
	return (size_t)2 * CACHE_MAX_SETS * sweep->most_ways * sizeof(uint32_t);
}

static void add_aged_caches(struct sweep *sweep, uint32_t line_bytes)
{
	for (uint32_t sets = sweep->least_sets; sets <= CACHE_MAX_SETS; sets *= 2) {
		for (uint32_t ways = 2 * WAYS_THAT_KEEP_ORDER; ways <= sweep->most_ways;
		     ways *= 2) {
			struct cache_shape shape = { sets, ways, line_bytes, sweep->ages };

			check_allocation(cache_init(&sweep->aged[sweep->aged_count++].cache, &shape,
						    &(struct error){ 0 }));
		}
	}
}

void sweep_init(struct sweep *sweep, const struct cache_shape *shape)
{
	*sweep = (struct sweep){
		.least_sets = (uint32_t)min_u64(SWEEP_USUAL_LEAST_SETS, shape->sets),
		.most_ways = (uint32_t)max_u64(USUAL_MOST_WAYS, shape->ways),
		.ages = shape->ages,
		.weight = 1,
	};
	sweep->has_vectors = sweep->most_ways == VECTOR_WAYS && level_has_vectors();
	if (sweep->ages > AGES_WITH_A_STACK)
		sweep->aged = must_calloc(SWEEP_MAX_AGED, sizeof(*sweep->aged));
	for (uint32_t i = 0; i < SWEEP_LINE_SIZES; i++) {
		sweep->stacks[i].lines =
			allocated(aligned_alloc(HOST_LINE_BYTES, stack_bytes(sweep)));
		if (sweep->aged)
			add_aged_caches(sweep, SWEEP_LEAST_LINE << i);
	}
	sweep_invalidate(sweep, INVALIDATE_ALL, 0);
}

void sweep_free(struct sweep *sweep)
{
	for (uint32_t i = 0; i < SWEEP_LINE_SIZES; i++)
		free(sweep->stacks[i].lines);
	for (uint32_t i = 0; i < sweep->aged_count; i++)
		cache_free(&sweep->aged[i].cache);
	free(sweep->aged);
}

static void drain_stacks(const struct sweep *sweep, struct sweep_stacks *stacks)
{
	struct sweep_level level = { stacks->lines, sweep->least_sets, sweep->most_ways,
				     sweep->weight, stacks->found_at };

	while (stacks->queued && level.sets <= CACHE_MAX_SETS) {
		bool two = sweep->has_vectors && level.sets < CACHE_MAX_SETS;

		stacks->queued =
			(two		      ? level_use_with_next
			 : sweep->has_vectors ? level_use_vectors
					      : level_use)(&level, stacks->queue, stacks->queued);
		level = two ? level_next(level_next(level)) : level_next(level);
	}
	stacks->queued = 0;
}

void sweep_drain(struct sweep *sweep)
{
	for (uint32_t i = 0; i < SWEEP_LINE_SIZES; i++)
		drain_stacks(sweep, &sweep->stacks[i]);
}

static void use_aged(struct sweep *sweep, uint32_t address)
{
	for (uint32_t i = 0; i < sweep->aged_count; i++) {
		struct aged_cache *aged = &sweep->aged[i];

		if (!cache_is_recent(&aged->cache, address))
			aged->misses += cache_access(&aged->cache, address) == CACHE_MISS;
	}
}

/*
 * Queues the lines that do not top their stack in the first level, and returns whether there were
 * any. In a single loop, each load of a top would wait for the previous line's place in the queue.
 */
static bool enqueue(struct sweep_stacks *stacks, uint32_t set_mask, const uint32_t *lines,
		    size_t count)
{
	uint32_t tops[SWEEP_MOST_USES];
	size_t before = stacks->queued, queued = before;

#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++) {
		uint32_t line = lines[i];

		tops[i] = stacks->tops[line & set_mask];
		stacks->tops[line & set_mask] = line;
	}
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++) {
		uint32_t line = lines[i];

		stacks->queue[queued] = line;
		queued += tops[i] != line;
	}
	stacks->queued = (uint32_t)queued;
	return queued != before;
}

VECTORISED static void shift_all(uint32_t *restrict to, const uint32_t *from, size_t count,
				 uint32_t bits)
{
	for (size_t i = 0; i < count; i++)
		to[i] = from[i] >> bits;
}

/* Queues lines of the shortest size. False if they change no stack. */
static bool use_lines(struct sweep *sweep, const uint32_t *lines, size_t count)
{
	_Static_assert(SWEEP_LINE_SIZES == 2, "a queue of short lines and one of long ones");
	uint32_t long_lines[SWEEP_MOST_USES];
	bool changes = enqueue(&sweep->stacks[0], sweep->least_sets - 1, lines, count);

	shift_all(long_lines, lines, count, 1);
	changes |= enqueue(&sweep->stacks[1], sweep->least_sets - 1, long_lines, count);
	if (sweep->stacks[0].queued >= SWEEP_QUEUE || sweep->stacks[1].queued >= SWEEP_QUEUE)
		sweep_drain(sweep);
	return changes;
}

void sweep_use(struct sweep *sweep, const uint32_t *addresses, uint32_t count)
{
	uint32_t lines[SWEEP_MOST_USES];

	shift_all(lines, addresses, count, SWEEP_LEAST_LINE_BITS);
	use_lines(sweep, lines, count);
	for (uint32_t i = 0; sweep->aged_count && i < count; i++)
		use_aged(sweep, addresses[i]);
}

/*
 * Lists the blocks' lines, without a first line in which the previous block ended. Most blocks have
 * few lines, and writing some too many is cheaper than a mispredicted host branch.
 */
static size_t list_lines(uint32_t *lines, const struct fetch_span *blocks, uint32_t count)
{
	uint32_t *to = lines, last = CACHE_NO_LINE;

	for (uint32_t i = 0; i < count; i++) {
		uint32_t first = blocks[i].first >> SWEEP_LEAST_LINE_BITS, length, j = 0;

		first += first == last;
		last = blocks[i].last >> SWEEP_LEAST_LINE_BITS;
		length = last + 1 - first;
		for (; j < LINES_AT_ONCE; j++)
			to[j] = first + j;
		for (; UNLIKELY(j < length); j++)
			to[j] = first + j;
		to += length;
	}
	return (size_t)(to - lines);
}

bool sweep_fetch(struct sweep *sweep, const struct fetch_span *blocks, uint32_t count)
{
	_Static_assert(SWEEP_MOST_BLOCKS * MOST_BLOCK_LINES + LINES_AT_ONCE <= SWEEP_MOST_USES,
		       "the queues have room for their lines");
	uint32_t lines[SWEEP_MOST_USES];
	bool changes = count && use_lines(sweep, lines, list_lines(lines, blocks, count));

	for (uint32_t i = 0; sweep->aged_count && i < count; i++)
		for (uint64_t address = blocks[i].first; address <= blocks[i].last; address += 4)
			use_aged(sweep, (uint32_t)address);
	return changes || sweep->aged_count;
}

void sweep_weigh(struct sweep *sweep, uint64_t weight)
{
	sweep_drain(sweep);
	sweep->weight = weight;
}

/* A dropped line leaves a hole: a cache of fewer ways does not regain the line below it. */
static void drop_lines(const struct sweep *sweep, struct sweep_stacks *stacks, uint32_t line,
		       bool whole_set)
{
	uint32_t *lines = stacks->lines;
	size_t ways = sweep->most_ways;

	for (size_t sets = sweep->least_sets; sets <= CACHE_MAX_SETS;
	     lines += sets * ways, sets *= 2) {
		uint32_t *stack = lines + (line & (sets - 1)) * ways;

		for (size_t depth = 0; depth < ways; depth++)
			if (whole_set || stack[depth] == line)
				stack[depth] = CACHE_NO_LINE;
	}
}

void sweep_invalidate(struct sweep *sweep, enum invalidation what, uint32_t address)
{
	_Static_assert(CACHE_NO_LINE == UINT32_MAX, "memset must be able to write it");

	sweep_drain(sweep);
	for (uint32_t i = 0; i < SWEEP_LINE_SIZES; i++) {
		struct sweep_stacks *stacks = &sweep->stacks[i];

		if (what == INVALIDATE_ALL)
			memset(stacks->lines, UINT8_MAX, stack_bytes(sweep));
		else
			drop_lines(sweep, stacks, address >> (SWEEP_LEAST_LINE_BITS + i),
				   what == INVALIDATE_SET);
		for (size_t set = 0; set < sweep->least_sets; set++)
			stacks->tops[set] = stacks->lines[set * sweep->most_ways];
	}
	for (uint32_t i = 0; sweep->aged && i < sweep->aged_count; i++)
		cache_invalidate(&sweep->aged[i].cache, what, address);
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
