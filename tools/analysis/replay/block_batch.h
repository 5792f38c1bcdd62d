/*
 * A step is one execution of a block. A batch is consecutive steps with no event between them, laid
 * out in flat arrays. An observer goes through a batch in one tight loop, whose branches need not
 * follow those of the guest. support/trace/chunk.h defines codes and variants.
 */
#ifndef TOOLS_ANALYSIS_REPLAY_BLOCK_BATCH_H
#define TOOLS_ANALYSIS_REPLAY_BLOCK_BATCH_H

#include "support/trace/chunk.h"

enum { BATCH_STEPS = 256, BATCH_ACCESSES = 512 };

#define NO_VARIANT UINT32_MAX

struct batch_access {
	uint32_t address;
	uint32_t index; /* see access_step and access_number */
};

struct variant_runs {
	uint32_t variant, runs;
};

struct block_batch {
	uint32_t count, distinct_count;
	uint32_t blocks_to_event; /* after the batch; the chunk's end counts as an event */
	const uint32_t *variants; /* of each step, then of the next block or NO_VARIANT */
	const struct variant_runs *distinct; /* each variant of the batch, once */

	/* Where each step starts, and where the last one ends: */
	const uint64_t *cycles;
	const uint16_t *first_access;

	const struct batch_access *accesses; /* none unless addresses were asked for */

	/* See batch_values. `first_value` is set only for the steps that have a value. */
	const uint32_t *first_value, *values;
};

/* The steps from `first` up to, and without, `end`. */
struct step_range {
	uint32_t first, end;
};

struct replay_step {
	uint32_t number; /* in its batch */
	uint32_t variant;
	const struct chunk_code *code;
	const struct batch_access *accesses;
	const uint32_t *values; /* NULL if the block has none */
};

static inline bool batch_is_whole(const struct block_batch *batch, struct step_range range)
{
	return range.end - range.first == batch->count;
}

static inline const struct batch_access *batch_accesses(const struct block_batch *batch,
							uint32_t step)
{
	return &batch->accesses[batch->first_access[step]];
}

/* The register values (support/trace/values.h) of a step that has some. */
static inline const uint32_t *batch_values(const struct block_batch *batch, uint32_t step)
{
	return &batch->values[batch->first_value[step]];
}

static inline struct replay_step batch_step(const struct block_batch *batch,
					    const struct chunk *chunk, uint32_t step)
{
	uint32_t variant = batch->variants[step];
	const struct chunk_code *code = chunk->variants[variant].code;

	return (struct replay_step){ step, variant, code, batch_accesses(batch, step),
				     code->value_count ? batch_values(batch, step) : NULL };
}

static inline uint32_t access_step(const struct batch_access *access)
{
	return access->index / BLOCK_MAX_INSNS;
}

/* The access's number among the data accesses of its block. */
static inline uint32_t access_number(const struct batch_access *access)
{
	return access->index % BLOCK_MAX_INSNS;
}

static inline uint32_t access_variant(const struct block_batch *batch,
				      const struct batch_access *access)
{
	return batch->variants[access_step(access)];
}

#endif
