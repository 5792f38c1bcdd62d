/* Finds a file that would have two uses in one run. results.h declares the whole checks. */
#ifndef TOOLS_SIM_COMMAND_CLASHES_H
#define TOOLS_SIM_COMMAND_CLASHES_H

#include "tools/sim/command/results.h"

bool names_stdout(const char *path);

/* One regular file, or one name for a file that is not there yet. `b` may be NULL. */
bool paths_clash(const char *a, const char *b);
bool refuse_to_replace(const char *path, struct error *err);

#endif
