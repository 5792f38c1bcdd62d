/* mprofiler --place: what to move to faster memory, and the saving (doc/reference/caches.md). */
#ifndef TOOLS_ANALYSIS_WHATIF_PLACE_H
#define TOOLS_ANALYSIS_WHATIF_PLACE_H

#include "tools/analysis/whatif/rebuild.h"

enum { PLACE_NEEDS = NEEDS_LAYOUT | NEEDS_FREE_SPACE };

/* Why a linker script cannot move a unit (layout.h) to the region. */
enum obstacle {
	OBSTACLE_NONE,
	OBSTACLE_IRRELEVANT, /* there already, or writable while the region is not */
	OBSTACLE_NO_SECTION,
	OBSTACLE_OUT_OF_REACH,
	OBSTACLE_STARTUP,
};

struct candidate {
	uint32_t unit;
	enum obstacle obstacle;
	int64_t saving; /* cycles: an estimate, or once it is chosen, its share of the whole */
	bool chosen;
	bool had_room; /* it was tried */
};

/* Zero-initialised is empty. */
struct placement {
	const struct recorded_region *region;
	struct range free_range;
	uint64_t saving;
	VECTOR(struct candidate) candidates; /* the largest estimate first */
	struct unit_list order;		     /* the chosen units, as they are to be linked */
	struct notes notes;
};

/* Chooses at most `top` units, or any number if that is 0. */
void place_choose(const struct rebuild *rebuild, const struct recorded_region *region, uint64_t top,
		  struct placement *placement);
void placement_free(struct placement *placement);

/* The request's argument is the region. FORMAT_TABLE is the linker script fragment. */
bool place_report(struct recording *recording, const struct rebuild_request *request, FILE *out,
		  struct error *err);

#endif
