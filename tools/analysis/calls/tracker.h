/*
 * Charges every block of a replay to its calling context, following the calls, returns, exceptions
 * and task switches that the guest model finds.
 */
#ifndef TOOLS_ANALYSIS_CALLS_TRACKER_H
#define TOOLS_ANALYSIS_CALLS_TRACKER_H

#include "tools/analysis/calls/timeline.h"
#include "tools/analysis/calls/tree.h"

struct call_tracker;

/* For replay_tracker (replay/replay.h): gives a struct call_tracker. */
extern const struct tracker_type calls_tracker;

struct call_options {
	bool inlines;		   /* inlined functions get contexts of their own */
	bool sites;		   /* each call site in a caller gets its own context */
	bool times_calls;	   /* measure the longest call of each context */
	struct timeline *timeline; /* to fill, which implies times_calls; or NULL */
};

/* Call before the replay runs. Without this call, the tracker finds contexts but no costs. */
void calls_configure(struct call_tracker *tracker, struct call_options options);

void calls_listen(struct call_tracker *tracker, struct call_listener listener);

/* After the replay: the tree without its costs and calls, for others to be put in. */
struct call_tree *calls_clear_costs(struct call_tracker *tracker);

/* The context (tree.h) in which each step of the current batch (replay/block_batch.h) ends. */
const uint32_t *calls_contexts(const struct call_tracker *tracker);

/* Contexts can be named at any time. Their costs are up to date between chunks. */
const struct call_tree *calls_tree(const struct call_tracker *tracker);

#endif
