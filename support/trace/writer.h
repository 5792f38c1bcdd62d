/* Turns the raw trace (raw.h) into a compact recording (format.h). */
#ifndef SUPPORT_TRACE_WRITER_H
#define SUPPORT_TRACE_WRITER_H

#include <stdbool.h>
#include <stddef.h>

#include "support/trace/context.h"
#include "support/trace/raw.h"

/* Receives the file's bytes. The sink itself must remember a failure to store them. */
struct byte_sink {
	void (*write)(void *self, const void *data, size_t size);
	void *self;
};

struct writer;

/* Writes the start of the file. NULL without memory. */
struct writer *writer_create(const struct byte_sink *sink, const struct recording_context *context,
			     bool with_addresses);
void writer_destroy(struct writer *writer);

/* Takes blocks up to the first event or the end, and returns that place. */
const uint32_t *writer_add_blocks(struct writer *writer, const struct raw_trace *trace);
void writer_add_event(struct writer *writer, const struct trace_event *event);

/* Call when the tags have been dropped and will be reused. The file is not affected. */
void writer_forget_tags(struct writer *writer);

/* Writes the last chunk, and then the end record unless the totals are NULL. */
void writer_finish(struct writer *writer, const struct totals *totals);

/* Whether memory has run out, after which the writer discards everything. */
bool writer_failed(const struct writer *writer);

#endif
