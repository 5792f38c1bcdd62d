/*
 * sim --budget. The run gets one more recording, which goes through a pipe to a thread that
 * measures it while it is made. So a run of any length needs no file, and no more memory.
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
	char pipe_path[32]; /* the recorder's name for the writing end */
	struct worker worker;

	/* The thread's, until it has ended: */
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
 * Once the recordings are closed. The table goes to standard error. Changes the status if a budget
 * is not met, but a run that was cut short keeps the status that says why, unless one is exceeded.
 */
void run_budgets_enforce(struct run_budgets *budgets, const struct reporter *reporter,
			 struct output *messages, struct outcome *outcome);

/* After machine_destroy, which closes the recordings at the latest. */
void run_budgets_release(struct run_budgets *budgets);

#endif
