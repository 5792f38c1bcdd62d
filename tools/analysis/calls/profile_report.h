/* The flat profile, for people and for programs. */
#ifndef TOOLS_ANALYSIS_CALLS_PROFILE_REPORT_H
#define TOOLS_ANALYSIS_CALLS_PROFILE_REPORT_H

#include <stdbool.h>
#include <stdio.h>

#include "tools/analysis/calls/profile.h"
#include "tools/analysis/table.h"

bool profile_report(const struct profile *profile, enum table_format format, FILE *out,
		    struct error *err);

#endif
