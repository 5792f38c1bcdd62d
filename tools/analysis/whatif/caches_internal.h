/* What caches.c gathers and caches_report.c tabulates. */
#ifndef TOOLS_ANALYSIS_WHATIF_CACHES_INTERNAL_H
#define TOOLS_ANALYSIS_WHATIF_CACHES_INTERNAL_H

#include "tools/analysis/calls/names.h"
#include "tools/analysis/guest/places.h"
#include "tools/analysis/whatif/board.h"
#include "tools/analysis/whatif/caches.h"
#include "tools/analysis/whatif/evictions.h"
#include "tools/analysis/whatif/sweep.h"
#include "tools/analysis/whatif/working_set.h"

/* Owners are numbers of functions on the code side, and of the guest's objects on the other. */
struct cache_side {
	struct sweep sweep;
	struct evictions evictions; /* in the recorded geometry */
	bool tracks_evictions;
	bool was_enabled;
	uint64_t accesses;
};

enum { REMEMBERED_PLACES = 256 };

struct caches {
	struct replay *replay;
	struct board board;
	struct cache_side sides[SIDE_COUNT];
	struct working_set working_set;

	struct names *names; /* these two only for evictions */
	struct guest *guest;
	struct remembered_place {
		struct place place;
		uint32_t flags;
	} places[REMEMBERED_PLACES]; /* by the instruction that asked */

	struct bytes plans;   /* a struct code_plan for each code of the chunk */
	uint64_t fetch_epoch; /* goes up when fetching a code again might change something */
	uint32_t fetch_stride;
};

#endif
