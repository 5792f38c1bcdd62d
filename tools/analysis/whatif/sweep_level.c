#include "tools/analysis/whatif/sweep_level.h"

#include "support/base/bits.h"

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

uint32_t level_use(const struct sweep_level *level, uint32_t *queue, uint32_t count)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < count; i++) {
		uint32_t line = queue[i];
		size_t set = line & (level->sets - 1);
		uint32_t depth = move_to_top(level->lines + set * level->ways, level->ways, line);

		(*level->found_at)[depth] += level->weight;
		queue[kept] = line;
		kept += depth != 0;
	}
	return kept;
}

#ifdef __x86_64__
#include <immintrin.h>

#define WITH_AVX2 __attribute__((target("avx2")))

enum { VECTOR_BYTES = VECTOR_WAYS * sizeof(uint32_t) };

bool level_has_vectors(void)
{
	return __builtin_cpu_supports("avx2");
}

/* For each depth, the lane from which each lane of the stack comes. The top is replaced. */
static const _Alignas(VECTOR_BYTES) uint32_t moves[VECTOR_WAYS][VECTOR_WAYS] = {
	{ 0, 1, 2, 3, 4, 5, 6, 7 }, { 0, 0, 2, 3, 4, 5, 6, 7 }, { 0, 0, 1, 3, 4, 5, 6, 7 },
	{ 0, 0, 1, 2, 4, 5, 6, 7 }, { 0, 0, 1, 2, 3, 5, 6, 7 }, { 0, 0, 1, 2, 3, 4, 6, 7 },
	{ 0, 0, 1, 2, 3, 4, 5, 7 }, { 0, 0, 1, 2, 3, 4, 5, 6 },
};

WITH_AVX2 static void add_hits(const struct sweep_level *level, __m256i lanes, uint32_t uses)
{
	uint32_t hits[VECTOR_WAYS];

	_mm256_storeu_si256((void *)hits, lanes);
	for (uint32_t depth = 0; depth < VECTOR_WAYS; depth++) {
		(*level->found_at)[depth] += level->weight * hits[depth];
		uses -= hits[depth];
	}
	(*level->found_at)[VECTOR_WAYS] += level->weight * uses;
}

/* Counts a hit in the lane of its depth. Returns 0 if the line was on top, otherwise 1. */
WITH_AVX2 static ALWAYS_INLINE uint32_t use_stack(__m256i *stack, uint32_t line, __m256i *hits)
{
	__m256i wanted = _mm256_set1_epi32((int32_t)line);
	__m256i equal = _mm256_cmpeq_epi32(*stack, wanted);
	uint32_t found = (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(equal));
	const __m256i *move = (const void *)moves[__builtin_ctz(found | 1U << (VECTOR_WAYS - 1))];

	*stack = _mm256_blend_epi32(_mm256_permutevar8x32_epi32(*stack, *move), wanted, 1);
	*hits = _mm256_sub_epi32(*hits, equal);
	return ~found & 1;
}

WITH_AVX2 static ALWAYS_INLINE uint32_t use_levels(const struct sweep_level *level, uint32_t *queue,
						   uint32_t count, bool with_next)
{
	struct sweep_level next = level_next(*level);
	__m256i *stacks = (void *)level->lines, *next_stacks = (void *)next.lines;
	__m256i hits = _mm256_setzero_si256(), next_hits = hits;
	uint32_t mask = level->sets - 1, next_mask = next.sets - 1, kept = 0;

	for (uint32_t i = 0; i < count; i++) {
		uint32_t line = queue[i];
		uint32_t goes_on = use_stack(&stacks[line & mask], line, &hits);

		if (with_next)
			goes_on = use_stack(&next_stacks[line & next_mask], line, &next_hits);
		queue[kept] = line;
		kept += goes_on;
	}
	add_hits(level, hits, count);
	if (with_next)
		add_hits(&next, next_hits, count);
	return kept;
}

WITH_AVX2 uint32_t level_use_vectors(const struct sweep_level *level, uint32_t *queue,
				     uint32_t count)
{
	return use_levels(level, queue, count, false);
}

WITH_AVX2 uint32_t level_use_with_next(const struct sweep_level *level, uint32_t *queue,
				       uint32_t count)
{
	return use_levels(level, queue, count, true);
}
#else
bool level_has_vectors(void)
{
	return false;
}

uint32_t level_use_vectors(const struct sweep_level *level, uint32_t *queue, uint32_t count)
{
	return level_use(level, queue, count);
}

uint32_t level_use_with_next(const struct sweep_level *level, uint32_t *queue, uint32_t count)
{
	struct sweep_level next = level_next(*level);

	return level_use(&next, queue, level_use(level, queue, count));
}
#endif
