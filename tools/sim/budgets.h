/* sim --budget: records the run, and then has mprofiler hold the recording to the budgets. */
#ifndef TOOLS_SIM_BUDGETS_H
#define TOOLS_SIM_BUDGETS_H

#include <limits.h>

#include "tools/sim/results.h"

/* Zero it first. */
struct budgets {
	const struct budget_request *request; /* NULL if there are none */
	const char *recording;
	char scratch[PATH_MAX]; /* the recording, unless the user asked for one */
};

/* After results_plan, to whose recordings it may add one. */
bool budgets_plan(struct budgets *budgets, const struct budget_request *request,
		  struct results *results, struct error *err);

/*
 * After the run. The table goes to standard error. Changes the status if a budget is not met, but
 * a run that was cut short keeps the status that says why, unless one is exceeded.
 */
void budgets_enforce(const struct budgets *budgets, struct outcome *outcome);

void budgets_release(struct budgets *budgets);

#endif
