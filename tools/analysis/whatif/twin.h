/*
 * With other caches a run takes its interrupts in other places, and another number of ticks. The
 * twin of a path, a copy that lacks their handlers, tells how much that matters.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_TWIN_H
#define TOOLS_ANALYSIS_WHATIF_TWIN_H

#include "tools/analysis/whatif/retime.h"

struct twin_cut {
	size_t in_original, in_twin;
};

/* Zero-initialised is empty, as is the twin of a path without interrupts. */
struct twin {
	struct path path;

	/* Both paths are cut into segments, each of which begins at an interrupt, but the first. */
	VECTOR(struct twin_cut) ends;
};

void twin_make(struct twin *twin, const struct path *original, const struct path_codes *codes);
void twin_free(struct twin *twin);

/* Both are in proportion to the original's misses. */
struct interrupt_effect {
	double share;	 /* of the misses that interrupts cause; negative if they prevent some */
	double variance; /* of the misses, were the interrupts to come in other places */
};

/* Runs the original on `retimer`, and the twin on `second`, which must be set up alike. */
struct interrupt_effect twin_compare(const struct twin *twin, const struct path *original,
				     struct retimer *retimer, struct retimer *second,
				     enum cache_level level);

#endif
