/* Packs the engine's rows into a heat map of bounded size, with the objects at its addresses. */
#ifndef TOOLS_ANALYSIS_HTML_HEAT_H
#define TOOLS_ANALYSIS_HTML_HEAT_H

#include "tools/analysis/html/findings.h"

struct heat_rows {
	struct table by_time;	/* by "interval,address", or by "address" if `interval` is 0 */
	struct table by_object; /* by "address,object", or empty */
	uint64_t interval;
	uint32_t group_bits; /* of the coarser table */
};

/* Merges neighbouring addresses until the cells are few enough. False without memory. */
bool heat_pack(struct findings *findings, const struct heat_rows *rows);

#endif
