/* Starting and ending a recording. The engines see only support/trace/recorder/recorder.h. */
#ifndef SUPPORT_TRACE_RECORDER_SETUP_H
#define SUPPORT_TRACE_RECORDER_SETUP_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

#include "support/base/error.h"
#include "support/trace/context.h"
#include "support/trace/cost.h"
#include "support/trace/recorder/recorder.h"
#include "support/trace/writer.h"

enum recording_kind {
	RECORDING_ACCESSES,	/* compact, with data addresses: --mprofile */
	RECORDING_CONTROL_FLOW, /* compact, without them: --profile */
	RECORDING_CLASSIC,	/* or1ksim's 8-byte records */
	RECORDING_CONVERTED,	/* whatever the target's converter writes */
};

/* Writes the raw trace in a format that the recorder does not know, such as or1ksim's call log. */
struct trace_converter {
	/* Returns the `self` that the other functions take, or NULL without memory. */
	void *(*create)(const struct byte_sink *sink, const struct recording_context *context);
	/* Takes blocks up to the first event or the end, and returns where it stopped. */
	const uint32_t *(*add_blocks)(void *self, const struct raw_trace *trace);
	void (*add_event)(void *self, const struct trace_event *event);
	/* Writes what is pending. `complete` says that the run has ended. */
	void (*finish)(void *self, bool complete);
	void (*destroy)(void *self);
};

struct recording_target {
	const char *path; /* "-" is standard output */
	enum recording_kind kind;
	int pipe_fd; /* if above 0, the output goes to a duplicate, and `path` is for messages */
	/* NULL, or a flag: once it is non-zero, a write to a stalled reader times out. */
	const volatile sig_atomic_t *stop;
	const struct trace_converter *converter; /* for RECORDING_CONVERTED */
};

/* Where a gate sends what is to be recorded. */
struct trace_sink {
	void (*write)(void *self, const struct raw_trace *trace);
	void (*write_event)(void *self, const struct trace_event *event);
	void *self;
};

/* Chooses which part of the raw trace reaches the files. One thread at a time calls it. */
struct recording_gate {
	void (*pass)(void *self, const struct raw_trace *trace, const struct trace_sink *sink);
	/* The tags are about to be reused. The last trace's definitions are still valid. */
	void (*forget_tags)(void *self);
	/* The totals of what has been let through, given those of the whole trace. */
	struct totals (*totals)(void *self, const struct totals *of_run);
	void *self;
};

/* Call before anything is recorded. The gate must outlive the recorder. */
void recorder_set_gate(struct recorder *recorder, const struct recording_gate *gate);

/*
 * Replaces the targets' files, so call it once all other inputs are known to be good. The paths and
 * everything that the context points to must outlive the recorder. With no targets the trace is
 * only for observers.
 */
struct recorder *recorder_open(const struct recording_target *targets, size_t target_count,
			       const struct recording_context *context, struct error *err);

/*
 * Gives one of the recordings a provisional end, so that it can be read in the middle of a run, and
 * returns its path. NULL if none is a regular file of a suitable kind. The totals may be NULL, as
 * for recorder_close. Nothing may be recorded until recorder_take_back has removed that end.
 */
const char *recorder_lend(struct recorder *recorder, const struct totals *totals,
			  bool needs_addresses);
void recorder_take_back(struct recorder *recorder);

/*
 * Writes what is left and the run's totals, and frees the recorder even if it fails. The error
 * is the first one, which may be what made recorder_failed true. With NULL for the totals the
 * recordings are left without an end, as those of a killed run are. A NULL recorder is fine.
 */
bool recorder_close(struct recorder *recorder, const struct totals *totals, struct error *err);

#endif
