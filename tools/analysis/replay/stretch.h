/*
 * Consecutive executions of blocks with no event between them, laid out flat. An observer goes
 * through a stretch in one tight loop, whose branches need not follow those of the guest.
 */
#ifndef TOOLS_ANALYSIS_REPLAY_STRETCH_H
#define TOOLS_ANALYSIS_REPLAY_STRETCH_H

#include "support/trace/chunk.h"

enum { STRETCH_STEPS = 256, STRETCH_ACCESSES = 512 };

#define NO_VARIANT UINT32_MAX

struct stretch_access {
	uint32_t address;
	uint32_t place; /* see access_step and access_number */
};

struct variant_runs {
	uint32_t variant, runs;
};

struct stretch {
	uint32_t count, distinct_count;
	uint32_t blocks_to_event;	     /* after it; the chunk's end counts as one */
	const uint32_t *variants;	     /* and then the next block's, or NO_VARIANT */
	const struct variant_runs *distinct; /* each of its variants once */

	/* Where each step starts, and where the last one ends: */
	const uint64_t *cycles;
	const uint16_t *first_access;

	const struct stretch_access *accesses; /* none unless addresses were asked for */
};

/* The steps from `first` up to, and without, `end`. */
struct step_range {
	uint32_t first, end;
};

/* One execution of a block. */
struct step {
	uint32_t variant;
	const struct chunk_code *code;
	const struct stretch_access *accesses;
};

static inline bool stretch_is_whole(const struct stretch *stretch, struct step_range range)
{
	return range.end - range.first == stretch->count;
}

static inline const struct stretch_access *stretch_accesses(const struct stretch *stretch,
							    uint32_t step)
{
	return &stretch->accesses[stretch->first_access[step]];
}

static inline struct step stretch_step(const struct stretch *stretch, const struct chunk *chunk,
				       uint32_t step)
{
	uint32_t variant = stretch->variants[step];

	return (struct step){ variant, chunk->variants[variant].code,
			      stretch_accesses(stretch, step) };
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
