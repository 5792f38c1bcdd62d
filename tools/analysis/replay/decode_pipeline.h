/*
 * Takes a chunk through the decoder to several readers, on two threads. Each thread decodes a
 * buffer and shows it to every reader, following behind the other thread's buffer. So the two have
 * the same work however unlike the readers are, and no buffer has to cross from one core's cache to
 * the other's, which can cost more than decoding it again.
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
 * The decoder must have been started. Each of `selves` is shown every buffer, in order and by one
 * thread at a time, while the others may be shown other buffers.
 */
void decode_pipeline_run(struct decode_pipeline *pipeline, buffer_reader *read, void *const *selves,
			 uint32_t count);

#endif
