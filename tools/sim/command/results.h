/* The files that a run is asked to leave: its recordings and its statistics. */
#ifndef TOOLS_SIM_COMMAND_RESULTS_H
#define TOOLS_SIM_COMMAND_RESULTS_H

#include "tools/sim/command/options.h"

struct results {
	struct recording_target recordings[2];
	size_t recording_count;
	const char *stats_path; /* or NULL */
	bool take_stdout;
	bool stats_opened, stats_created;
	struct output stats;
};

/* Decides on the files, and refuses any that would replace an input or one another. */
bool results_plan(struct results *results, const struct options *options,
		  const struct config *config, struct error *err);

/* Refuses a channel or a log that would overwrite an input, or shares a file with a result. */
bool results_check_machine(const struct results *results, const struct options *options,
			   const struct machine *machine, struct error *err);

/* Refuses a snapshot or an input log that shares its file with anything else. */
bool results_check_run_paths(const struct results *results, const struct options *options,
			     const struct machine *machine, struct error *err);

/* The same for a script and the log of devices. */
bool results_check_scripts_and_log(const struct results *results, const struct options *options,
				   const struct machine *machine, struct error *err);

/* Makes sure before a long run that the statistics can be written. Their old file is kept. */
bool results_reserve(struct results *results, struct error *err);
bool results_write_stats(struct results *results, const struct machine *machine,
			 const struct outcome *outcome, struct error *err);

/* Removes a file that was created for statistics that never came. */
void results_release(struct results *results);

#endif
