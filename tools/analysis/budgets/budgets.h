/* Holds a recording to its budgets. */
#ifndef TOOLS_ANALYSIS_BUDGETS_BUDGETS_H
#define TOOLS_ANALYSIS_BUDGETS_BUDGETS_H

#include "support/budget.h"
#include "tools/analysis/table.h"

/* Fills an empty table with a row for each budget, and counts those that are exceeded. */
bool budgets_check(const struct budget_request *request, const char *path,
		   const struct reporter *reporter, struct table *table, size_t *exceeded,
		   struct error *err);

#endif
