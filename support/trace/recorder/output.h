/* The files of a recorder, in any format. One thread at a time uses them. */
#ifndef SUPPORT_TRACE_RECORDER_OUTPUT_H
#define SUPPORT_TRACE_RECORDER_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>

#include "support/trace/raw.h"
#include "support/trace/recorder/setup.h"

struct outputs;

/* Opens and empties the files, as recorder_open promises. */
struct outputs *outputs_open(const struct recording_target *targets, size_t count,
			     struct error *err);

void outputs_start(struct outputs *outputs, const struct recording_context *context);
void outputs_write(struct outputs *outputs, const struct raw_trace *trace);
void outputs_write_event(struct outputs *outputs, const struct trace_event *event);
void outputs_forget_tags(struct outputs *outputs);

/* Writes what is pending, and then the end record unless the totals are NULL. */
void outputs_finish(struct outputs *outputs, const struct totals *totals);

/* These two functions implement recorder_lend and recorder_take_back (setup.h). */
const char *outputs_lend(struct outputs *outputs, const struct totals *totals,
			 bool needs_addresses);
void outputs_take_back(struct outputs *outputs);

bool outputs_failed(const struct outputs *outputs);

/* Closes and frees the outputs. False, with the first error, if anything was lost. */
bool outputs_close(struct outputs *outputs, struct error *err);

#endif
