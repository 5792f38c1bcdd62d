/*
 * Suggests an order of functions with few I-cache conflicts. The sample is cut into slices of time,
 * and each line of code gets a bit for each slice in which it ran. A set has a conflict in a slice
 * if more of its lines ran than it has ways. Functions are placed one by one, the busiest first,
 * where they add fewest conflicts; functions that never ran fill the holes that this leaves.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_CODE_PACKING_H
#define TOOLS_ANALYSIS_WHATIF_CODE_PACKING_H

#include "tools/analysis/whatif/layout.h"
#include "tools/analysis/whatif/sample.h"

struct code_packing {
	const struct run_sample *sample;
	const struct link_layout *layout;
	const bool *may_move; /* by unit; each has one piece */
	uint32_t start;	      /* the address of the first function */
	uint32_t slice_instructions;
	bool leaves_holes;

	struct unit_list order; /* the result */
};

/* Takes a struct code_packing, and so can be a job. */
void pack_code(void *packing);

#endif
