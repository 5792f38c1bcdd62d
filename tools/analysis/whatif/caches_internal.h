/* What caches.c gathers and caches_report.c tabulates. */
#ifndef TOOLS_ANALYSIS_WHATIF_CACHES_INTERNAL_H
#define TOOLS_ANALYSIS_WHATIF_CACHES_INTERNAL_H

#include "tools/analysis/whatif/access_stream.h"
#include "tools/analysis/whatif/caches.h"
#include "tools/analysis/whatif/leeway.h"
#include "tools/analysis/whatif/rates.h"

/* Owners (evictions.h) are numbers of functions on the code side, and of objects on the other. */
struct cache_side {
	struct evictions evictions; /* in the recorded geometry */
	bool tracks_evictions;
};

struct caches {
	struct memsys memsys;
	struct rates rates;
	struct error refusal; /* why there is nothing to show; or empty */
	struct cache_side sides[SIDE_COUNT];
	struct working_set working_sets[SIDE_COUNT];
	struct access_stream data;
	struct fetch_stream code;
	struct eviction_stream data_evictions;
};

static inline bool caches_is_paced(const struct caches *caches)
{
	return !*caches->refusal.message && path_builder_is_paced(&caches->rates.builder);
}

struct caches *caches_attach_request(struct replay *replay, const struct caches_request *request,
				     struct error *err);

#endif
