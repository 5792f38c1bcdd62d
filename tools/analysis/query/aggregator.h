/* Counts the blocks of a replay into the rows of a sorter. */
#ifndef TOOLS_ANALYSIS_QUERY_AGGREGATOR_H
#define TOOLS_ANALYSIS_QUERY_AGGREGATOR_H

#include "tools/analysis/query/grouper.h"
#include "tools/analysis/query/result.h"

struct aggregator;

/* Observes the sorter's replay, and at its end publishes the rows. NULL on failure. */
struct aggregator *aggregator_create(struct grouper *grouper, struct query_result *result,
				     struct error *err);
void aggregator_destroy(struct aggregator *aggregator);

#endif
