/* What the reports of profiler share. Each is made from a profile (calls/profile.h). */
#ifndef TOOLS_ANALYSIS_REPORTS_PROFILE_TABLES_H
#define TOOLS_ANALYSIS_REPORTS_PROFILE_TABLES_H

#include "tools/analysis/calls/profile.h"
#include "tools/analysis/reports/report.h"

/* Fills an empty table, with the request's --top applied. */
typedef bool profile_table_filler(const struct profile *profile,
				  const struct report_request *request, struct table *table,
				  struct error *err);

/* Gathers a profile with these enum profile_needs and --inlines. Call profile_free in any case. */
bool profile_for_report(struct profile *profile, const struct report_request *request,
			struct recording *recording, uint32_t needs, struct error *err);

/* A whole report: gathers such a profile, has a table filled from it, and prints that. */
bool profile_print_table(const struct report_request *request, struct recording *recording,
			 uint32_t needs, profile_table_filler *fill, struct error *err);

/* Fails, with the nearest names, if a function is asked for and none that ran has its name. */
bool request_check_function(const struct profile *profile, const struct report_request *request,
			    struct error *err);

bool request_selects(const struct report_request *request, const struct function *function);

/* Adds the columns METRIC and inclusive_METRIC, and for people the latter's share of the run. */
void add_cost_columns(struct table *table, const struct report_request *request);

static inline bool is_for_people(const struct report_request *request)
{
	return request->format == FORMAT_TABLE;
}

#endif
