/* The command line of sim. */
#ifndef TOOLS_SIM_OPTIONS_H
#define TOOLS_SIM_OPTIONS_H

#include "support/base/budget.h"
#include "support/base/command_line.h"
#include "tools/check/script/script.h"
#include "tools/debug/run_files.h"
#include "tools/or1ksim/text_trace.h"
#include "tools/run/run.h"
#include "tools/sim/shorthands.h"

enum action { ACTION_RUN, ACTION_HELP, ACTION_VERSION };

struct recording_option {
	bool wanted;
	const char *path; /* or NULL for the configured one */
};

/* Strings point into the arguments, and are NULL if they were not given. */
struct options {
	struct command_line given;
	enum action action;
	const char *program;
	enum image_format image_format;
	uint32_t load_address;
	bool has_load_address;

	const char *config_path;
	uint64_t memory_size; /* or 0 */
	const char **overrides;
	size_t override_count;
	const char *shorthands[SHORTHAND_COUNT];
	const char *timing;
	enum engine engine;

	struct recording_option mprofile, profile;
	bool classic_mprofile, compact_mprofile, call_log;
	bool interactive, no_server, has_history_bytes;
	const char *commands_path;
	const char *stats_path;
	struct run_paths run_paths;
	uint64_t history_bytes;
	const char *server;	/* the value of --srv, which may be empty */
	const char *run_option; /* the name of one that steers the run, not the machine */
	struct limits limits;
	finding_set checks;
	const char **suppressions;
	size_t suppression_count;
	struct script_part *script_parts;
	size_t script_part_count;
	struct budget_request budgets;
	struct recording_option device_log; /* without a path, to standard error */
	bool quiet, verbose, trace, report_memory_errors, strict_npc;
	struct trace_style trace_style;
};

extern const char sim_usage[];

/* Uses getopt_long. Call options_free afterwards, even if it fails. */
bool options_parse(struct options *options, int argc, char **argv, struct error *err);

/* Refuses options that, as the configuration and the terminal show, have nothing to act on. */
bool options_check_use(const struct options *options, bool runs, bool has_debugger,
		       struct error *err);

void options_free(struct options *options);

#endif
