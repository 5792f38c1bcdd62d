/*
 * Decodes a chunk of a recording for several readers, on two threads. The threads take turns: each
 * decodes a buffer, then passes it to every reader once that reader has had the previous one. So
 * the load is even however the readers differ, and no buffer moves between the host cores' caches,
 * which can cost more than decoding it.
 */
#ifndef TOOLS_ANALYSIS_REPLAY_DECODE_PIPELINE_H
#define TOOLS_ANALYSIS_REPLAY_DECODE_PIPELINE_H

#include "tools/analysis/replay/decoder.h"

enum { DECODE_MAX_READERS = 4, DECODE_THREADS = 2 };

typedef void buffer_reader(void *self, const struct decode_buffer *buffer);

struct decode_pipeline {
	struct decoder decoder;
	struct decode_buffer buffers[DECODE_THREADS];
};

/*
 * The decoder must have been started. `selves` has the `self` of each reader. A reader gets every
 * buffer, in order and from one thread at a time; different readers may run at once.
 */
void decode_pipeline_run(struct decode_pipeline *pipeline, buffer_reader *read, void *const *selves,
			 uint32_t count);

#endif
