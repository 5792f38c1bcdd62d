/* Goes through a chunk's blocks and events in order, and leaves the chunk unread. */
#ifndef TOOLS_ANALYSIS_REPLAY_FLOW_WALK_H
#define TOOLS_ANALYSIS_REPLAY_FLOW_WALK_H

#include "support/trace/chunk.h"

/* Zero-initialised is empty. Visit `chunk` with chunk_next_block and chunk_next_event. */
struct flow_walk {
	struct chunk chunk; /* a copy without values and addresses */
	VECTOR(struct chunk_code) codes;
	VECTOR(struct chunk_variant) variants;
	VECTOR(struct column_reader) columns;
	VECTOR(uint32_t) cells;
};

void flow_walk_start(struct flow_walk *walk, const struct chunk *chunk);
void flow_walk_free(struct flow_walk *walk);

#endif
