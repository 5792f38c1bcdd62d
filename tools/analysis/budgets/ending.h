/* Whether a recording holds a whole run. */
#ifndef TOOLS_ANALYSIS_BUDGETS_ENDING_H
#define TOOLS_ANALYSIS_BUDGETS_ENDING_H

#include <stdbool.h>

#include "support/base/error.h"

/*
 * Reads the recording's events. Sets `shortfall` to NULL if the run came to its own end, and
 * otherwise to why not, as a phrase that follows the file's name.
 */
bool ending_find_shortfall(const char *path, const char **shortfall, struct error *err);

#endif
