/* The flat profile, for people and for programs. */
#ifndef TOOLS_ANALYSIS_PROFILE_REPORT_H
#define TOOLS_ANALYSIS_PROFILE_REPORT_H

#include <stdbool.h>
#include <stdio.h>

#include "tools/analysis/profile.h"

enum report_format { REPORT_TABLE, REPORT_CSV, REPORT_JSON };

bool profile_report(const struct profile *profile, enum report_format format, FILE *out,
		    struct error *err);

#endif
