/* The files that a run is asked to leave: its recordings and its statistics. */
#ifndef TOOLS_SIM_RESULTS_H
#define TOOLS_SIM_RESULTS_H

#include "tools/sim/options.h"

struct results {
	struct recording_target recordings[2];
	size_t recording_count;
	const char *stats_path; /* or NULL */
	bool take_stdout;
	bool stats_opened;
	struct output stats;
};

/* Decides on the files. */
bool results_plan(struct results *results, const struct options *options,
		  const struct config *config, struct error *err);

/* Adds them, and the inputs that only the command line knows of, to the machine's files. */
bool results_add_files(const struct results *results, const struct options *options,
		       struct file_set *files, struct error *err);

/* Makes sure before a long run that the statistics can be written. Their old file is kept. */
bool results_reserve(struct results *results, struct error *err);
bool results_write_stats(struct results *results, const struct machine *machine,
			 const struct outcome *outcome, struct error *err);
void results_release(struct results *results);

#endif
