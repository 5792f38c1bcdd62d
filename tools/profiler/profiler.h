/* profiler: where the cycles of a recorded run went. */
#ifndef TOOLS_PROFILER_PROFILER_H
#define TOOLS_PROFILER_PROFILER_H

#include "tools/analysis/reports/report.h"

/* The whole program, for its main and for sim's console. Returns the exit status. */
int profiler_run(const struct report_host *host, int argc, char **argv);

#endif
