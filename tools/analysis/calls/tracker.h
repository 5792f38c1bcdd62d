/*
 * Follows a replay through calls, returns, exceptions and task switches, with a shadow stack for
 * each task and exception level, and charges every block to its calling context.
 */
#ifndef TOOLS_ANALYSIS_CALLS_TRACKER_H
#define TOOLS_ANALYSIS_CALLS_TRACKER_H

#include <stdbool.h>
#include <stdint.h>

#include "tools/analysis/calls/tree.h"

struct call_tracker;
struct timeline;

/* Gives a struct call_tracker. */
extern const struct tracker_type calls_tracker;

/* These four are for before the replay runs. */

/* Inlined functions get contexts of their own. */
void calls_separate_inlines(struct call_tracker *tracker);

/* So do calls from different instructions of one caller. */
void calls_separate_sites(struct call_tracker *tracker);

/* Contexts learn their longest call. A timeline implies it. */
void calls_time_each(struct call_tracker *tracker);
void calls_set_timeline(struct call_tracker *tracker, struct timeline *timeline);

/* For each step of the stretch that is being shown, the number of the context in which it ends. */
const uint32_t *calls_contexts(const struct call_tracker *tracker);

/* Contexts can be named at any time. Their costs are up to date between chunks. */
const struct call_tree *calls_tree(const struct call_tracker *tracker);

#endif
