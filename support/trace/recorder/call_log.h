/* Turns the raw trace into or1ksim's text call log. */
#ifndef SUPPORT_TRACE_RECORDER_CALL_LOG_H
#define SUPPORT_TRACE_RECORDER_CALL_LOG_H

#include "support/trace/raw.h"
#include "support/trace/writer.h"

struct call_logger;

/* NULL without memory. */
struct call_logger *call_logger_create(const struct byte_sink *sink,
				       const struct recording_context *context);
void call_logger_destroy(struct call_logger *logger);

/* Returns the place of the first event, or the end. */
const uint32_t *call_logger_add_blocks(struct call_logger *logger, const struct raw_trace *trace);
void call_logger_add_event(struct call_logger *logger, const struct trace_event *event);

/* Only a complete run gets the last record. */
void call_logger_finish(struct call_logger *logger, bool complete);

#endif
