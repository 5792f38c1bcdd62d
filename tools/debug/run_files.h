/* Opens and writes the snapshots and input logs that the command line names. */
#ifndef TOOLS_DEBUG_RUN_FILES_H
#define TOOLS_DEBUG_RUN_FILES_H

#include "tools/machine/snapshot/file.h"
#include "tools/run/run.h"

/* Each may be NULL. */
struct run_paths {
	const char *save, *restore;
	const char *record_input, *replay_input;
};

/* Set `paths` and zero the rest. */
struct run_files {
	struct run_paths paths;
	struct snapshot_file snapshot;
	struct identified_file input;
};

/* Before the machine is started: reads the inputs and tries the outputs, but changes no file. */
bool run_files_check(struct run_files *files, struct machine *machine, struct error *err);

/* After the machine has been started: restores the snapshot and opens the input logs. */
bool run_files_begin(struct run_files *files, struct run *run, struct error *err);

/* Before run_end: ends the input log and saves the snapshot. */
bool run_files_end(const struct run_files *files, struct machine *machine, enum ending ending,
		   struct error *err);

void run_files_free(struct run_files *files);

/* After loading a snapshot or the power-on state: brings channels and tracing in line with it. */
void resume_host(struct machine *machine);

#endif
