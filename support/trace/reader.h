/* Reads a compact recording (format.h) from front to back, so the stream may be a pipe. */
#ifndef SUPPORT_TRACE_READER_H
#define SUPPORT_TRACE_READER_H

#include <stdbool.h>
#include <stdio.h>

#include "support/base/error.h"
#include "support/trace/chunk.h"
#include "support/trace/context.h"

struct reader;

/*
 * The caller has read the magic number from the stream, and closes that after the reader.
 * A recording that was cut short gets one warning, and reads as if it ended there.
 */
struct reader *reader_open(FILE *stream, const char *name, const struct reporter *reporter,
			   struct error *err);
void reader_close(struct reader *reader);

bool reader_has_addresses(const struct reader *reader);

/* The context's image is NULL until reader_unpack_image, or if the recording has none. */
const struct recording_context *reader_context(const struct reader *reader);
bool reader_unpack_image(struct reader *reader, struct error *err);

/* Frees the unpacked image, once it has been copied. */
void reader_forget_image(struct reader *reader);

/* Returns false, with the error set, to end the reading. The reader checks chunk->damaged. */
typedef bool chunk_visitor(void *self, struct chunk *chunk, struct error *err);

/* The listener is called after each chunk, and with `finished` after the last. */
typedef void progress_listener(void *self, bool finished);
void reader_tell_progress(struct reader *reader, progress_listener *listener, void *self);

/* Passes every chunk (chunk.h) to the visitor, in order. A reader can be visited only once. */
bool reader_visit(struct reader *reader, bool with_addresses, chunk_visitor *visit, void *self,
		  struct error *err);

enum { READER_THREADS = 2 };

/*
 * In place of reader_visit: each of `selves` is shown a share of the chunks, with their addresses,
 * on a thread of its own. The chunks of format 2 are not migrated, so they have no values.
 */
bool reader_visit_parallel(struct reader *reader, chunk_visitor *visit,
			   void *const selves[READER_THREADS], struct error *err);

/* After reader_visit: whether stacks may have been deeper than the recording shows. */
bool reader_missed_alloca(const struct reader *reader);

/* What the simulator counted, after reader_visit. NULL if the recording was cut short. */
const struct totals *reader_totals(const struct reader *reader);

#endif
