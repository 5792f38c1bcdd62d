/* The flat profile, for people and for programs. */
#ifndef TOOLS_ANALYSIS_REPORTS_PROFILE_REPORT_H
#define TOOLS_ANALYSIS_REPORTS_PROFILE_REPORT_H

#include <stdbool.h>
#include <stdio.h>

#include "tools/analysis/reports/profile_views.h"

/* Keeps the rows that the request asks for. The totals stay those of the run. */
bool profile_select(struct profile *profile, const struct view_request *request, bool by_inclusive,
		    struct error *err);

bool profile_report(const struct profile *profile, enum table_format format, FILE *out,
		    struct error *err);

#endif
