/* A trial times a sample of the run (sample.h) again, as if the program were built another way. */
#ifndef TOOLS_ANALYSIS_WHATIF_TRIAL_H
#define TOOLS_ANALYSIS_WHATIF_TRIAL_H

#include "tools/analysis/whatif/extrapolation.h"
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

	struct retimed results[MOST_EXCERPTS]; /* of each excerpt, without its warming up */
};

/* Runs them on all of the host's processors. */
void trials_run(struct trial *trials, size_t count);

/* What a change saves in the whole run. The margin is 0 if all was timed. */
struct gain {
	struct estimate cycles;
	double imisses;
};

/* The two have one sample and one stride. */
struct gain trial_gain(const struct trial *before, const struct trial *after);

/* The same, from the totals of two runs over all of the builder's windows. */
struct gain whole_gain(const struct path_builder *builder, const struct retimed *before,
		       const struct retimed *after);

/* What a figure of the trial is multiplied by, on average, to hold for the whole run. */
double trial_scale(const struct trial *trial);

/* A trial under way, on excerpts with these codes, to which more may be added between calls. */
struct trial_run *trial_run_create(const struct trial *trial, const struct path_codes *codes);
void trial_run_destroy(struct trial_run *run);

/* Times an excerpt. Returns its totals, without those of its first `warming` words. */
struct retimed trial_run_excerpt(struct trial_run *run, const struct excerpt *excerpt,
				 size_t warming);

#endif
