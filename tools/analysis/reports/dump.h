/* Lists every access of a recording in order, one a line. */
#ifndef TOOLS_ANALYSIS_REPORTS_DUMP_H
#define TOOLS_ANALYSIS_REPORTS_DUMP_H

#include <stdbool.h>
#include <stdio.h>

#include "tools/analysis/replay/histogram.h"
#include "tools/analysis/replay/recording.h"

bool dump_report(struct recording *recording, struct range range, FILE *out, struct error *err);

#endif
