/*
 * The inner loop of a query: a replay observer that adds each executed block and each data access
 * to the counters of its row in the result. The grouper (grouper.h) says which row that is.
 */
#ifndef TOOLS_ANALYSIS_QUERY_AGGREGATOR_H
#define TOOLS_ANALYSIS_QUERY_AGGREGATOR_H

#include "tools/analysis/query/grouper.h"
#include "tools/analysis/query/result.h"

struct aggregator;

/* Observes the grouper's replay, and at its end moves the rows to `result`. NULL on failure. */
struct aggregator *aggregator_create(struct grouper *grouper, struct query_result *result,
				     struct error *err);
/* The row of a fetch, or NO_ROW, in the present task and phase. */
uint32_t aggregator_row(struct aggregator *aggregator, struct access *fetch);

void aggregator_destroy(struct aggregator *aggregator);

#endif
