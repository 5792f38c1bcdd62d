/* The option --budget, which mprofiler and profiler share. It has a command line of its own. */
#ifndef TOOLS_ANALYSIS_BUDGETS_COMMAND_H
#define TOOLS_ANALYSIS_BUDGETS_COMMAND_H

#include <stdbool.h>

bool budgets_are_asked_for(int argc, char *const *argv);

/* Returns the status for main. `usual_path` is the recording unless -f names another. */
int budgets_command(const char *program, const char *usual_path, int argc, char **argv);

#endif
