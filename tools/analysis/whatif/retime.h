/* Runs a sample through the simulator's own timing model, with its addresses moved. */
#ifndef TOOLS_ANALYSIS_WHATIF_RETIME_H
#define TOOLS_ANALYSIS_WHATIF_RETIME_H

#include "tools/analysis/whatif/layout.h"
#include "tools/analysis/whatif/sample.h"

struct retiming {
	const struct sample *sample;
	const struct layout *layout; /* with the shifts to apply */

	/* All code or all objects act as if they were in this region. SIDE_COUNT: none do. */
	enum side pretending;
	const struct recorded_region *region;

	/*
	 * Or NULL. For each piece, adds the cycles during which it was the function that ran or the
	 * object that was last used.
	 */
	int64_t *cycles_of;
};

struct retimed {
	uint64_t cycles; /* without those spent polling a device, which no move shortens */
	uint64_t memory_stalls;
};

/* Of a struct cost or a struct totals. */
#define MEMORY_STALLS(of)                                                \
	((uint64_t)(of).cycles[CAUSE_IMISS] + (of).cycles[CAUSE_DMISS] + \
	 (of).cycles[CAUSE_STORE_BUFFER])

bool retime(const struct retiming *retiming, struct retimed *result, struct error *err);

enum { RETIMINGS_TOGETHER = 3 };

/* Each on a thread of its own, so no two may have the same `cycles_of`. */
bool retime_together(const struct retiming retimings[RETIMINGS_TOGETHER],
		     struct retimed results[RETIMINGS_TOGETHER], struct error *err);

#endif
