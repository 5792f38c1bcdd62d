/* Builds one chunk of a recording: its definitions and events, and its tables (tables.h). */
#ifndef SUPPORT_TRACE_BUILDER_H
#define SUPPORT_TRACE_BUILDER_H

#include <stdbool.h>
#include <stdint.h>

#include "support/base/intern.h"
#include "support/base/vector.h"
#include "support/trace/tables.h"

struct chunk_length {
	uint64_t instructions, cycles; /* of blocks */
};

/* Set `tables.with_addresses`, zero the rest, and call builder_clear. */
struct chunk_builder {
	struct tables tables;
	struct intern_table codes, variants; /* as they will be stored */
	VECTOR(struct chunk_length) lengths; /* of one run of each variant */
	struct bytes events, scratch;
	uint32_t blocks_before_event;
	size_t definition_bytes;
};

/* Defines the block if it is new to the chunk, and tells the tables what its tag stands for. */
void builder_define(struct chunk_builder *builder, const struct trace_block *block, uint32_t tag);

void builder_add_event(struct chunk_builder *builder, const struct trace_event *event);

/* `blocks_before` counts from the previous event. */
void event_encode(struct bytes *events, uint32_t blocks_before, const struct trace_event *event);

/* Whether the chunk should end. One more block or event still fits the format's limits. */
bool builder_is_full(const struct chunk_builder *builder);

/* Whether memory has run out. */
static inline bool builder_failed(const struct chunk_builder *builder)
{
	return builder->tables.failed;
}

/* Fills every part but the head. They must be empty. */
struct chunk_length builder_finish(struct chunk_builder *builder, struct bytes parts[PART_COUNT]);

/* Readies the builder for a chunk. */
void builder_clear(struct chunk_builder *builder);
void builder_free(struct chunk_builder *builder);

#endif
