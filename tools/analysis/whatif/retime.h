/* Times a sample of the run (sample.h) again on the timing model, with its addresses moved. */
#ifndef TOOLS_ANALYSIS_WHATIF_RETIME_H
#define TOOLS_ANALYSIS_WHATIF_RETIME_H

#include "tools/analysis/whatif/layout.h"
#include "tools/analysis/whatif/sample.h"

struct retiming {
	const struct run_sample *sample;
	const struct link_layout *layout; /* with the shifts to apply */

	/* Times all code, or all data, as if it were in `region`. SIDE_COUNT: neither. */
	enum side idealised;
	const struct recorded_region *region;

	/*
	 * NULL, or a sum for each entry of the layout: the cycles during which it was the running
	 * function or the object last used.
	 */
	int64_t *cycles_of;

	/* Results: */
	uint64_t cycles; /* without those spent polling a device, which no move shortens */
	uint64_t memory_stalls;
};

/* The stall cycles that memory causes, in a struct cost or a struct totals. */
#define MEMORY_STALLS(of)                                                \
	((uint64_t)(of).cycles[CAUSE_IMISS] + (of).cycles[CAUSE_DMISS] + \
	 (of).cycles[CAUSE_STORE_BUFFER] + (of).cycles[CAUSE_IBUS] + (of).cycles[CAUSE_DBUS])

/* Takes a struct retiming, and so can be a job of the worker pool. */
void retime(void *retiming);

#endif
