/* Turns the raw trace into a compact recording. */
#ifndef SUPPORT_TRACE_WRITER_H
#define SUPPORT_TRACE_WRITER_H

#include <stdbool.h>
#include <stddef.h>

#include "support/trace/context.h"
#include "support/trace/raw.h"

/* Takes the file's bytes. A failure to store them is the sink's to remember. */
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

/* From now on tags stand for other definitions. This does not show in the file. */
void writer_forget_tags(struct writer *writer);

/* Writes the last chunk, and unless the totals are NULL, the end. */
void writer_finish(struct writer *writer, const struct totals *totals);

/* Memory ran out. The writer has discarded everything since. */
bool writer_failed(const struct writer *writer);

#endif
