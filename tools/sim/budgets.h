/*
 * sim --budget: limits on measures of the run, such as its cycles. An extra recording is piped to a
 * thread that measures it as it is written, so a run of any length needs no file.
 */
#ifndef TOOLS_SIM_BUDGETS_H
#define TOOLS_SIM_BUDGETS_H

#include "support/base/worker_pool.h"
#include "tools/analysis/budgets/budgets.h"
#include "tools/sim/results.h"

/* Zero it first, and do not move it. */
struct run_budgets {
	const struct budget_request *request; /* NULL unless the thread was started */
	int pipe_ends[2];
	struct worker worker;

	/* Only the thread may touch the members below, until it has ended. */
	struct recording recording;
	struct measured_run run;
	bool is_measured;
	struct error failure;
	VECTOR(struct error) warnings;
};

/* Refuses budgets that could not be judged after the run. */
bool run_budgets_check(const struct budget_request *request, struct error *err);

/* If there are budgets: starts the thread, and adds its recording to the results. */
bool run_budgets_start(struct run_budgets *budgets, const struct budget_request *request,
		       struct results *results, struct error *err);

/*
 * Call once the recordings are closed. Prints the budgets' table to `messages`. An exceeded budget
 * sets STATUS_FINDING. Budgets that cannot be judged set STATUS_ERROR, unless the run was cut short
 * and its status already says why.
 */
void run_budgets_enforce(struct run_budgets *budgets, const struct reporter *reporter,
			 struct output *messages, struct outcome *outcome);

/* After machine_destroy, which closes the recordings at the latest. */
void run_budgets_release(struct run_budgets *budgets);

#endif
