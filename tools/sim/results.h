/* The output files of a run: its recordings and its statistics. */
#ifndef TOOLS_SIM_RESULTS_H
#define TOOLS_SIM_RESULTS_H

#include "tools/sim/options.h"

struct results {
	struct recording_target recordings[3]; /* of accesses, of control flow, and for budgets */
	size_t recording_count;
	const char *stats_path; /* or NULL */
	bool take_stdout;
	bool stats_opened;
	struct output stats;
};

/* Decides from the options and the configuration which files there are to be. */
bool results_plan(struct results *results, const struct options *options,
		  const struct config *config, struct error *err);

/* Adds those files, and the inputs that only the command line knows of, to the machine's set. */
bool results_add_files(const struct results *results, const struct options *options,
		       struct file_set *files, struct error *err);

/* Checks before the run that the statistics can be written, leaving any old file intact. */
bool results_reserve(struct results *results, struct error *err);
bool results_write_stats(struct results *results, const struct machine *machine,
			 const struct outcome *outcome, struct error *err);
void results_release(struct results *results);

#endif
