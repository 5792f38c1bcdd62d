/* Counts the blocks of a replay into the rows of a sorter. */
#ifndef TOOLS_ANALYSIS_QUERY_GATHER_H
#define TOOLS_ANALYSIS_QUERY_GATHER_H

#include "tools/analysis/query/result.h"
#include "tools/analysis/query/sorter.h"

struct gather;

/* Observes the sorter's replay, and at its end publishes the rows. NULL on failure. */
struct gather *gather_create(struct sorter *sorter, struct result *result, struct error *err);
void gather_destroy(struct gather *gather);

#endif
