/* When each task, handler and call ran. To bound its size it keeps only the longest slices. */
#ifndef TOOLS_ANALYSIS_CALLS_TIMELINE_H
#define TOOLS_ANALYSIS_CALLS_TIMELINE_H

#include <stdio.h>

#include "support/base/intern.h"
#include "tools/analysis/calls/names.h"

/* Of calls, and as many of turns. */
enum { TIMELINE_MAX_SLICES = 100000 };

struct slice_heap {
	struct bytes slices; /* the shortest first */
	uint64_t seen;
};

/* Zero-initialised is empty. */
struct timeline {
	struct intern_table tracks;
	struct slice_heap calls, runs;
	bool failed; /* for lack of memory */
};

void timeline_free(struct timeline *timeline);

/* For one of the stacks that start in this function. */
uint32_t timeline_track(struct timeline *timeline, const struct function *function,
			uint32_t instance);

/* Callees come before their callers. */
void timeline_add_call(struct timeline *timeline, uint32_t track, const struct function *function,
		       uint64_t start, uint64_t end);

/* A stretch in which the track's stack had the processor. */
void timeline_add_run(struct timeline *timeline, uint32_t track, uint64_t start, uint64_t end);

/* As Chrome's trace events, which Perfetto opens. Returns how many slices were left out. */
uint64_t timeline_write(struct timeline *timeline, const struct recording_context *context,
			FILE *out);

#endif
