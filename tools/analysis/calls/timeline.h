/*
 * When each task, handler and call ran. A track is the line of one shadow stack in a viewer. A
 * slice is a call on a track, or a run: a time in which one stack had a core. To bound its
 * size the timeline keeps only the longest slices.
 */
#ifndef TOOLS_ANALYSIS_CALLS_TIMELINE_H
#define TOOLS_ANALYSIS_CALLS_TIMELINE_H

#include <stdio.h>

#include "tools/analysis/calls/names.h"

/* The limit applies to calls and to runs separately. */
enum { TIMELINE_MAX_SLICES = 100000 };

/* A cycle by one core's clock. */
struct core_time {
	uint64_t cycle;
	uint32_t core;
};

struct slice_heap {
	VECTOR(struct timeline_slice) slices; /* a binary heap, the shortest first */
	uint64_t seen;
};

/* Zero-initialised is empty. */
struct timeline {
	VECTOR(struct timeline_track) tracks;
	VECTOR(uint32_t) first_spares; /* by function: a track that was given back, plus 1; or 0 */
	struct slice_heap calls, runs;
};

void timeline_free(struct timeline *timeline);

/* A new track, which is named after the function unless it is given a name. The name is copied. */
uint32_t timeline_add_track(struct timeline *timeline, const struct function *function);
void timeline_name_track(struct timeline *timeline, uint32_t track, const char *name);

/* A track of the function that has been given back, or else a new one. */
uint32_t timeline_borrow_track(struct timeline *timeline, const struct function *function);
void timeline_return_track(struct timeline *timeline, uint32_t track);

/* Callees must be added before their callers. */
void timeline_add_call(struct timeline *timeline, uint32_t track, const struct function *function,
		       struct core_time start, uint64_t end);

void timeline_add_run(struct timeline *timeline, uint32_t track, struct core_time start,
		      uint64_t end);

/* Once all slices are added: keeps those for whose first cycle `passes` returns true. */
void timeline_keep(struct timeline *timeline, bool (*passes)(void *self, struct core_time start),
		   void *self);

/* Writes Chrome's trace events, which Perfetto opens. Returns how many slices were left out. */
uint64_t timeline_write(struct timeline *timeline, const struct recording_context *context,
			FILE *out);

#endif
