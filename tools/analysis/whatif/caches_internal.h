/* What caches.c gathers and caches_report.c tabulates. */
#ifndef TOOLS_ANALYSIS_WHATIF_CACHES_INTERNAL_H
#define TOOLS_ANALYSIS_WHATIF_CACHES_INTERNAL_H

#include "tools/analysis/whatif/caches.h"
#include "tools/analysis/whatif/feed.h"

/* Owners are numbers of functions on the code side, and of the guest's objects on the other. */
struct cache_side {
	struct sweep sweep;
	struct evictions evictions; /* in the recorded geometry */
	bool tracks_evictions;
};

struct caches {
	struct board board;
	struct cache_side sides[SIDE_COUNT];
	struct working_set working_sets[SIDE_COUNT];
	struct feed data;
	struct code_feed code;
	struct eviction_feed data_evictions;
};

#endif
