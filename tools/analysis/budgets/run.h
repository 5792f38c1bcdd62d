/* Measures a run for its budgets, in a single pass, so the recording may come from a pipe. */
#ifndef TOOLS_ANALYSIS_BUDGETS_RUN_H
#define TOOLS_ANALYSIS_BUDGETS_RUN_H

#include "tools/analysis/calls/masks.h"
#include "tools/analysis/calls/profile.h"
#include "tools/analysis/common/table.h"

/* Zero-initialised is empty. Only the parts that the measures need are filled. */
struct measured_run {
	struct replay *replay;
	struct profile profile;
	struct table stacks, interrupts; /* as --stacks and --interrupts print them */
	const struct schedule *schedule;
	struct masked_stretch stretches[MAX_STRETCHES];
	size_t stretch_count;
	uint32_t enabled_kinds; /* as from masks_enabled */

	/* NULL if the run finished. Otherwise the reason, printed after the recording's name. */
	const char *why_partial;
};

/* `measures` has a bit for each enum budget_measure. The recording must outlive the run. */
bool measured_run_read(struct measured_run *run, struct recording *recording, uint32_t measures,
		       struct error *err);

/* Call this even if measured_run_read has failed. */
void measured_run_free(struct measured_run *run);

#endif
