/*
 * Tells which overlay a block ran in, where several have its words at its address. Such a block
 * belongs to a "visit": the run of a function that was entered from outside the overlays' area,
 * without its calls out of that area. The visit's other blocks rule out the other overlays. If they
 * do not, the overlay that ran last is taken to be in memory still.
 */
#ifndef TOOLS_ANALYSIS_REPLAY_OVERLAYS_H
#define TOOLS_ANALYSIS_REPLAY_OVERLAYS_H

#include "tools/analysis/common/keyed_vector.h"
#include "tools/analysis/replay/code_source.h"
#include "tools/analysis/replay/flow_walk.h"
#include "tools/guest/files.h"

enum { MAX_OPEN_VISITS = 64 };

/* Zero-initialised is empty. */
struct overlay_tracker {
	struct flow_walk walk;
	KEYED_VECTOR(struct overlay_area) areas;
	VECTOR(struct overlay_code) codes; /* by the chunk's code */
	VECTOR(struct overlay_visit) visits;
	VECTOR(uint32_t) variant_visits; /* 1 more than the visit in which each last ran, or 0 */

	/* These hold 1 more than a visit's index, or 0. */
	uint32_t latest;
	struct open_visit {
		uint32_t visit, return_address;
	} open[MAX_OPEN_VISITS]; /* the visits that have called out, oldest first */
	uint32_t open_count;
	bool is_inside; /* the last block was in an overlay */
};

void overlay_tracker_free(struct overlay_tracker *tracker);

/*
 * Call for every chunk, with the source that the words alone give to each code. Lists in order the
 * sources of the variants that several overlays share.
 */
void overlays_find(struct overlay_tracker *tracker, const struct guest_files *files,
		   const struct chunk *chunk, const struct code_source *matched,
		   struct source_changes *changes);

#endif
