/* What the mains of mprofiler and profiler share. */
#ifndef TOOLS_ANALYSIS_COMMAND_H
#define TOOLS_ANALYSIS_COMMAND_H

#include <stdbool.h>

#include "support/error.h"

enum { STATUS_BAD_INPUT = 125 };

/* Prints warnings on standard error, after the program's name. */
struct reporter command_reporter(const char *program);

/* Explains getopt_long's '?' or ':'. The option string must start with a colon. */
bool command_reject_option(const char *program, int result, char *const *argv, struct error *err);

/* The status for main to return, after printing the error if there is one. */
int command_status(const char *program, bool succeeded, const struct error *err);

#endif
