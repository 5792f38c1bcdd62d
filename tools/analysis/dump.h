/* Lists every access of a recording in order, one a line. */
#ifndef TOOLS_ANALYSIS_DUMP_H
#define TOOLS_ANALYSIS_DUMP_H

#include <stdbool.h>
#include <stdio.h>

#include "tools/analysis/histogram.h"
#include "tools/analysis/source.h"

bool dump_report(struct source *source, struct address_range range, FILE *out, struct error *err);

#endif
