/* Holds a recording to its budgets. */
#ifndef TOOLS_ANALYSIS_BUDGETS_BUDGETS_H
#define TOOLS_ANALYSIS_BUDGETS_BUDGETS_H

#include "support/base/budget.h"
#include "tools/analysis/common/table.h"

struct budget_verdict {
	size_t exceeded;
	const char *shortfall; /* see ending.h; unless it is NULL, no budget has been kept */
};

/* Fills an empty table with a row for each budget. */
bool budgets_check(const struct budget_request *request, const char *path,
		   const struct reporter *reporter, struct table *table,
		   struct budget_verdict *verdict, struct error *err);

#endif
