/* Checks a run against its budgets: the user's limits on its cycles, stack use and the like. */
#ifndef TOOLS_ANALYSIS_BUDGETS_BUDGETS_H
#define TOOLS_ANALYSIS_BUDGETS_BUDGETS_H

#include "tools/analysis/budgets/run.h"
#include "tools/analysis/common/budget.h"

/*
 * Reads the baselines, if any, and prints a row for each budget. A partial run can exceed a
 * budget but cannot pass one: if it exceeds none, this fails after printing.
 */
bool budgets_judge(const struct budget_request *request, const struct measured_run *run,
		   enum table_format format, FILE *out, bool *exceeded, struct error *err);

#endif
