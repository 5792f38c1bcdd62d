/* A trial times a sample of the run (sample.h) again, as if the program were built another way. */
#ifndef TOOLS_ANALYSIS_WHATIF_TRIAL_H
#define TOOLS_ANALYSIS_WHATIF_TRIAL_H

#include "tools/analysis/whatif/layout.h"
#include "tools/analysis/whatif/retime.h"
#include "tools/analysis/whatif/sample.h"

/* Set the members above `cycles`. With only `sample` and `stride`, nothing is changed. */
struct trial {
	const struct run_sample *sample;
	uint32_t stride; /* every excerpt whose number is a multiple of this is timed */

	const struct link_layout *layout;
	uint32_t *shifts; /* by piece, or NULL; trials_run frees it */
	const struct recorded_region *extra_region;

	/* NULL, or what changes the data addresses in a copy of the excerpt's path. */
	void (*edit)(const void *editor, const struct excerpt *excerpt, uint32_t *copy);
	const void *editor;

	/*
	 * NULL, or for each unit, and then for all else, the cycles during which it was running
	 * code (SIDE_CODE) or the data last used (SIDE_DATA). This is many times slower.
	 */
	int64_t *cycles_of[SIDE_COUNT];

	/* For each excerpt that was timed, without its warming up: */
	uint64_t cycles[MOST_EXCERPTS]; /* see working_cycles */
	uint64_t stalls[MOST_EXCERPTS];
	uint64_t imisses[MOST_EXCERPTS];
};

/* Runs them on all of the host's processors. */
void trials_run(struct trial *trials, size_t count);

/* A figure for the whole run. `margin` is twice its standard error; 0 if all was timed. */
struct estimate {
	double value, margin;
};

/* The cycles that `after` saves. The two have one sample and one stride. */
struct estimate trial_saving(const struct trial *before, const struct trial *after);

/* The I-cache misses that it saves. */
double trial_saved_imisses(const struct trial *before, const struct trial *after);

/* What a figure of the trial is multiplied by, on average, to hold for the whole run. */
double trial_scale(const struct trial *trial);

#endif
