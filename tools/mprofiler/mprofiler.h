/* mprofiler: what a recorded run read, wrote and fetched, and what that cost. */
#ifndef TOOLS_MPROFILER_MPROFILER_H
#define TOOLS_MPROFILER_MPROFILER_H

#include "tools/analysis/reports/report.h"

/* The whole program, for its main and for sim's console. Returns the exit status. */
int mprofiler_run(const struct report_host *host, int argc, char **argv);

#endif
