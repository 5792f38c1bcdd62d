/* What caches.c gathers and caches_report.c tabulates. */
#ifndef TOOLS_ANALYSIS_WHATIF_CACHES_INTERNAL_H
#define TOOLS_ANALYSIS_WHATIF_CACHES_INTERNAL_H

#include "tools/analysis/whatif/access_stream.h"
#include "tools/analysis/whatif/caches.h"

/* Owners (evictions.h) are numbers of functions on the code side, and of objects on the other. */
struct cache_side {
	struct sweep sweep;
	struct evictions evictions; /* in the recorded geometry */
	bool tracks_evictions;
};

struct caches {
	struct memsys memsys;
	struct cache_side sides[SIDE_COUNT];
	struct working_set working_sets[SIDE_COUNT];
	struct access_stream data;
	struct fetch_stream code;
	struct eviction_stream data_evictions;
};

#endif
