#include "tools/analysis/stretch.h"

/* Most blocks have few accesses, and copying some too many is cheaper than a wrong prediction. */
static ALWAYS_INLINE void copy_accesses(struct stretch_access *to, const struct chunk_code *code,
					const uint32_t *row, uint32_t step)
{
	size_t stride = code->stride;
	uint32_t count = code->access_count, i = 0;

#pragma GCC unroll 4
	for (; i < SPARE_COLUMNS; i++)
		to[i] = (struct stretch_access){ *(row += stride), step * BLOCK_MAX_INSNS + i };
	for (; i < count; i++)
		to[i] = (struct stretch_access){ *(row += stride), step * BLOCK_MAX_INSNS + i };
}

/* The code that follows the first unused row is looked up early, since the next step waits for it.
 */
static ALWAYS_INLINE void look_ahead(const struct chunk_variant *variants, struct chunk_code *code,
				     const uint32_t *row)
{
	code->next = variants[row[-(row == code->end)]].code;
}

/* Its next batch would overwrite rows that the steps so far may use. */
static bool refill(struct chunk *chunk, struct chunk_code *code, uint32_t steps)
{
	if (steps && code->row)
		return false;
	if (!chunk_next_batch(chunk, code)) {
		chunk->damaged = true;
		return false;
	}
	look_ahead(chunk->variants, code, code->row);
	return true;
}

static ALWAYS_INLINE void follow(struct stretch *restrict stretch, struct chunk *chunk,
				 bool with_addresses)
{
	const struct chunk_variant *variants = chunk->variants;
	size_t limit = min_u64(chunk->blocks_to_event, STRETCH_STEPS), count = 0;
	uint32_t variant = chunk->next_variant, accesses = 0;
	struct chunk_code *code = variants[variant].code;

	for (; count < limit && accesses <= STRETCH_ACCESSES; count++) {
		struct chunk_code *next;
		const uint32_t *row;

		if (UNLIKELY(code->row == code->end) && !refill(chunk, code, (uint32_t)count))
			break;
		next = code->next;
		row = code->row++;
		look_ahead(variants, code, row + 1);
		stretch->variants[count] = variant;
		stretch->rows[count] = row;
		if (with_addresses) {
			stretch->first_access[count] = accesses;
			copy_accesses(&stretch->accesses[accesses], code, row, (uint32_t)count);
			accesses += code->access_count;
		}
		variant = *row;
		code = next;
	}
	stretch->count = (uint32_t)count;
	stretch->first_access[count] = accesses;
	chunk->next_variant = variant;
	chunk->blocks_to_event -= (uint32_t)count;
}

static void count_runs(struct stretch *restrict stretch, struct replay_variant *restrict variants,
		       uint64_t cycle)
{
	size_t distinct = 0;

	for (uint32_t i = 0; i < stretch->distinct_count; i++)
		variants[stretch->distinct[i]].stretch_runs = 0;
	for (size_t i = 0, count = stretch->count; i < count; i++) {
		uint32_t number = stretch->variants[i];

		stretch->cycles[i] = cycle;
		cycle += variants[number].cycles;
		stretch->distinct[distinct] = number;
		distinct += !variants[number].stretch_runs++;
	}
	stretch->cycles[stretch->count] = cycle;
	stretch->distinct_count = (uint32_t)distinct;
	for (size_t i = 0; i < distinct; i++)
		variants[stretch->distinct[i]].runs += variants[stretch->distinct[i]].stretch_runs;
}

bool stretch_fill(struct stretch *stretch, struct chunk *chunk, struct replay_variant *variants,
		  uint64_t cycle)
{
	if (chunk->has_addresses)
		follow(stretch, chunk, true);
	else
		follow(stretch, chunk, false);
	count_runs(stretch, variants, cycle);
	return stretch->count;
}
