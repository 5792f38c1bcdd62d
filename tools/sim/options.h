/* The command line of sim, which libsim takes too. options.c has the table of options. */
#ifndef TOOLS_SIM_OPTIONS_H
#define TOOLS_SIM_OPTIONS_H

#include "support/base/command_line.h"
#include "support/base/vector.h"
#include "tools/analysis/common/budget.h"
#include "tools/check/script/script.h"
#include "tools/debug/run_files.h"
#include "tools/or1ksim/text_trace.h"
#include "tools/run/run.h"

/* The `group` of a row in the table of options (support/base/command_line.h). */
enum sim_option_group {
	STEERS_RUN = 1 << 0, /* controls the run, not the machine, so libsim refuses it */
	SETS_KEY = 1 << 1,   /* short for --set: the row's `data` is a struct option_key */
};

/* A key of the first enabled section that has this name. */
struct option_key {
	const char *section, *key;
};

/* A file whose name is optional. */
struct optional_file {
	bool wanted;
	const char *path; /* or NULL */
};

/* Strings point into the arguments, and are NULL if they were not given. */
struct options {
	struct command_line line;
	const char *program;
	struct semihosting_setup semihosting;
	enum image_format image_format;
	uint32_t load_address;
	const char *shared_folder, *sysroot;

	const char *board, *svd_path, *config_path;
	bool dumps_config;
	uint64_t memory_size; /* or 0 */
	VECTOR(const char *) overrides, disks;
	const char *timing;
	enum engine engine;

	struct optional_file mprofile, profile, device_log;
	bool classic_mprofile, compact_mprofile, call_log;
	const char *stats_path;
	struct limits limits;
	struct run_paths run_paths;
	struct budget_request budgets;

	finding_set checks;
	VECTOR(const char *) suppressions;
	VECTOR(struct script_part) script_parts;

	bool interactive, no_server, has_history_bytes;
	const char *commands_path;
	const char *server; /* the value of --srv, which may be empty */
	uint64_t history_bytes;

	bool quiet, verbose, trace, report_memory_errors, strict_npc;
	struct trace_style trace_style;
};

/* Call options_free afterwards, even if parsing fails. */
bool options_parse(struct options *options, int argc, char **argv, struct error *err);

/* Refuses options that would have no effect, given whether a program and a debugger will run. */
bool options_check_use(const struct options *options, bool runs, bool has_debugger,
		       struct error *err);

void options_free(struct options *options);

#endif
