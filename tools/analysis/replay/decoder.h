/* Decodes a chunk's blocks and events in order, a buffer at a time, for any number of readers. */
#ifndef TOOLS_ANALYSIS_REPLAY_DECODER_H
#define TOOLS_ANALYSIS_REPLAY_DECODER_H

#include "support/base/core_kind.h"
#include "support/base/vector.h"
#include "tools/analysis/replay/block_batch.h"
#include "tools/analysis/replay/code_source.h"

enum {
	BUFFER_ITEMS = 1 << 13,
	BUFFER_STEPS = 1 << 16,
	BUFFER_ACCESSES = 1 << 17,
	BUFFER_VALUES = 1 << 16
};

struct decode_buffer {
	bool is_first, is_last; /* among the chunk's buffers */
	uint32_t item_count;
	struct buffer_item {
		struct block_batch batch; /* may have no steps */
		bool has_event;
		struct trace_event event; /* after the steps */
	} items[BUFFER_ITEMS];

	/* The arrays that the batches point into: */
	uint32_t step_count, distinct_count, access_count, value_count;
	uint32_t variants[BUFFER_STEPS];
	uint16_t first_access[BUFFER_STEPS];
	uint64_t cycles[BUFFER_STEPS];
	struct variant_runs distinct[BUFFER_STEPS];
	struct batch_access accesses[BUFFER_ACCESSES];
	uint32_t first_value[BUFFER_STEPS];
	uint32_t values[BUFFER_VALUES];
};

struct replay_variant {
	uint64_t cycles; /* of one execution */
	uint32_t runs;	 /* in the chunk; known at its end */
	uint32_t code;	 /* the number of its code */
};

/* Zero-initialised is ready for decoder_start. */
struct decoder {
	struct chunk *chunk;
	struct replay_variant *variants;
	uint64_t cycle; /* of the current core */
	uint64_t paused_at[MAX_CORES];
	uint32_t core;
	bool has_begun;
	const struct variant_aliases *aliases;
	uint32_t steps_taken, aliases_applied;
	VECTOR(struct table_cursor) tables;	/* by code */
	VECTOR(struct decoded_variant) decoded; /* by variant */
	VECTOR(uint32_t) shown_as;		/* by variant, if there are aliases */
};

static inline bool event_takes_time(const struct trace_event *event)
{
	return event->kind == TRACE_IDLE || event->kind == TRACE_LATE_START;
}

/* Begins a chunk that starts at this cycle. */
void decoder_start(struct decoder *decoder, struct chunk *chunk, struct replay_variant *variants,
		   const struct variant_aliases *aliases, uint64_t cycle);

/* Decodes the next buffer. The last, which damage brings early, also sets the variants' `runs`. */
void decoder_fill(struct decoder *decoder, struct decode_buffer *buffer);
void decoder_free(struct decoder *decoder);

#endif
