/* How the values of keys read in a table. Each function adds one cell. */
#ifndef TOOLS_ANALYSIS_QUERY_LABELS_H
#define TOOLS_ANALYSIS_QUERY_LABELS_H

#include "tools/analysis/query/plan.h"

/* KEY_COUNT stands for an expression. */
void label_value(struct table *table, const struct query_plan *plan, enum key_id key,
		 int64_t value);

/* The simulated time of a cycle, in a unit that suits intervals of this length. */
void label_time(struct table *table, int64_t cycle, uint64_t interval, uint64_t clock_period_ps);

#endif
