/* What mprofiler and profiler share: common options, and running a report to an exit status. */
#ifndef TOOLS_ANALYSIS_COMMAND_H
#define TOOLS_ANALYSIS_COMMAND_H

#include "tools/analysis/reports/report.h"

/* Makes a row of reports/reports.def into a row of a table of options. */
#define REPORT_OPTION(option, value, option_flags, function, takes, help) \
	{ option,                                                         \
	  0,                                                              \
	  value,                                                          \
	  help,                                                           \
	  read_report,                                                    \
	  .flags = (option_flags),                                        \
	  .data = &(const struct report){ "--" option, function, takes } },

#define REQUEST_TEXT(member) OPTION_TEXT(struct report_request, member)
#define REQUEST_FLAG(member) OPTION_FLAG(struct report_request, member)

option_reader read_report, read_format, read_top, read_image;

/* The name of the format or metric with this index, or NULL past the last. */
const char *format_choice(size_t index);
const char *metric_choice(size_t index);

/* Helpers for the option_reader functions. */
bool choose_report(struct report_request *request, const struct report *report, struct error *err);
bool read_count(const struct argument *argument, uint32_t least, uint32_t most, uint32_t *count);

/* Selects the budget report if --budget or --baseline is given; refuses conflicting options. */
bool choose_budgets(struct report_request *request, struct error *err);

/* Settles what the options have left open, and makes the report. */
typedef bool command_body(struct report_request *request, struct error *err);

/* Parses the arguments, and answers --help or runs `body`. Prints any error; returns the status. */
int command_run(const struct program_spec *program, command_body *body,
		const struct report_host *host, int argc, char **argv);

#endif
