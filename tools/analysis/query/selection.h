/*
 * profiler --where: narrows a profile to the accesses that pass a filter. Some keys are known only
 * after the replay, so the profile is made whole, and its costs and calls are then replaced with
 * those that queries have added up meanwhile. So they equal mprofiler's under the same filter.
 */
#ifndef TOOLS_ANALYSIS_QUERY_SELECTION_H
#define TOOLS_ANALYSIS_QUERY_SELECTION_H

#include "tools/analysis/calls/profile.h"
#include "tools/analysis/query/query.h"

/* In place of profile_run. `filter` gives `where` and `phases`. No branch's outcomes are kept. */
bool profile_run_selected(struct profile *profile, const struct query_request *filter,
			  struct error *err);

#endif
