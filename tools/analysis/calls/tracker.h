/*
 * Follows a replay through calls, returns, exceptions and task switches, with a shadow stack for
 * each task and exception level, and charges every block to its calling context.
 *
 * For each chunk: names_see_chunk, calls_begin_chunk, its blocks and events in order, and
 * calls_end_chunk. After the last one, calls_finish.
 */
#ifndef TOOLS_ANALYSIS_CALLS_TRACKER_H
#define TOOLS_ANALYSIS_CALLS_TRACKER_H

#include <stdbool.h>
#include <stdint.h>

#include "tools/analysis/calls/tree.h"

struct call_tracker;
struct timeline;

/* Zero-initialised is the cheapest. */
struct call_options {
	bool inlines;		   /* inlined functions get contexts of their own */
	bool sites;		   /* so do calls from different instructions of one caller */
	struct timeline *timeline; /* is told of every call, or NULL */
};

/* NULL without memory. The names must outlive it. */
struct call_tracker *calls_create(struct names *names, struct call_options options);
void calls_destroy(struct call_tracker *tracker);

/* Both are false without memory. */
bool calls_begin_chunk(struct call_tracker *tracker, const struct chunk *chunk);
bool calls_end_chunk(struct call_tracker *tracker);

/* Returns the context in which the block ends: its number in the tree. */
uint32_t calls_see_block(struct call_tracker *tracker, uint32_t variant);
void calls_see_event(struct call_tracker *tracker, const struct trace_event *event);

/*
 * Says that the task tracker has found another task running, numbered from 1. Without this,
 * stacks are known again by their return addresses alone.
 */
void calls_see_task(struct call_tracker *tracker, uint32_t task);

/* Ends the calls that have not returned. */
void calls_finish(struct call_tracker *tracker);

/* Contexts can be named at any time. Their costs are up to date between chunks. */
const struct call_tree *calls_tree(const struct call_tracker *tracker);

#endif
