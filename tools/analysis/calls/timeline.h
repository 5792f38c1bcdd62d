/*
 * When each task, handler and call ran. A track is the line of one shadow stack in a viewer. A
 * slice is a call on a track, or a run: a time in which one stack had the processor. To bound its
 * size the timeline keeps only the longest slices.
 */
#ifndef TOOLS_ANALYSIS_CALLS_TIMELINE_H
#define TOOLS_ANALYSIS_CALLS_TIMELINE_H

#include <stdio.h>

#include "support/base/intern.h"
#include "tools/analysis/calls/names.h"

/* The limit applies to calls and to runs separately. */
enum { TIMELINE_MAX_SLICES = 100000 };

struct slice_heap {
	VECTOR(struct timeline_slice) slices; /* a binary heap, the shortest first */
	uint64_t seen;
};

/* Zero-initialised is empty. */
struct timeline {
	struct intern_table tracks;
	struct slice_heap calls, runs;
};

void timeline_free(struct timeline *timeline);

/* The track for one of the stacks that start in this function. */
uint32_t timeline_track(struct timeline *timeline, const struct function *function,
			uint32_t instance);

/* Callees must be added before their callers. */
void timeline_add_call(struct timeline *timeline, uint32_t track, const struct function *function,
		       uint64_t start, uint64_t end);

void timeline_add_run(struct timeline *timeline, uint32_t track, uint64_t start, uint64_t end);

/* Writes Chrome's trace events, which Perfetto opens. Returns how many slices were left out. */
uint64_t timeline_write(struct timeline *timeline, const struct recording_context *context,
			FILE *out);

#endif
