/*
 * Consecutive executions of blocks with no event between them, laid out flat. An observer goes
 * through a stretch in one tight loop, whose branches need not follow those of the guest.
 */
#ifndef TOOLS_ANALYSIS_STRETCH_H
#define TOOLS_ANALYSIS_STRETCH_H

#include "support/recording/chunk.h"

enum { STRETCH_STEPS = 256, STRETCH_ACCESSES = 512 };

struct replay_variant {
	uint64_t cycles;       /* of one execution */
	uint32_t runs;	       /* in this chunk, up to the end of the stretch */
	uint32_t stretch_runs; /* in the stretch alone */
	uint32_t code;	       /* the number of its code */
};

struct stretch_access {
	uint32_t address;
	uint32_t place; /* see access_step and access_number */
};

struct stretch {
	uint32_t count;
	uint32_t variants[STRETCH_STEPS];
	const uint32_t *rows[STRETCH_STEPS];

	uint32_t distinct_count, distinct[STRETCH_STEPS + 1]; /* each of those variants once */

	/* Where each step starts, and where the last one ends: */
	uint64_t cycles[STRETCH_STEPS + 1];
	uint32_t first_access[STRETCH_STEPS + 1]; /* only if addresses were asked for */

	struct stretch_access accesses[STRETCH_ACCESSES + BLOCK_MAX_INSNS];
};

/* The steps from `first` up to, and without, `end`. */
struct step_range {
	uint32_t first, end;
};

/*
 * Takes the chunk's next blocks, and counts their runs. False at an event or the chunk's end. For a
 * new chunk, `distinct_count` must be 0.
 */
bool stretch_fill(struct stretch *stretch, struct chunk *chunk, struct replay_variant *variants,
		  uint64_t cycle);

static inline bool stretch_is_whole(const struct stretch *stretch, struct step_range range)
{
	return range.end - range.first == stretch->count;
}

static inline const struct stretch_access *stretch_accesses(const struct stretch *stretch,
							    uint32_t step)
{
	return &stretch->accesses[stretch->first_access[step]];
}

static inline struct chunk_step stretch_step(const struct stretch *stretch,
					     const struct chunk *chunk, uint32_t step)
{
	uint32_t variant = stretch->variants[step];

	return (struct chunk_step){ variant, chunk->variants[variant].code, stretch->rows[step] };
}

static inline uint32_t access_step(const struct stretch_access *access)
{
	return access->place / BLOCK_MAX_INSNS;
}

/* Among its block's data accesses. */
static inline uint32_t access_number(const struct stretch_access *access)
{
	return access->place % BLOCK_MAX_INSNS;
}

static inline uint32_t access_variant(const struct stretch *stretch,
				      const struct stretch_access *access)
{
	return stretch->variants[access_step(access)];
}

#endif
