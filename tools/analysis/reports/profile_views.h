/* The reports of profiler that are tables. */
#ifndef TOOLS_ANALYSIS_REPORTS_PROFILE_VIEWS_H
#define TOOLS_ANALYSIS_REPORTS_PROFILE_VIEWS_H

#include "tools/analysis/calls/profile.h"
#include "tools/analysis/common/measure.h"
#include "tools/analysis/common/table.h"

struct view_request {
	struct measure measure;
	const char *function;	   /* NULL is all */
	const char *source_folder; /* or NULL */
	uint32_t top;		   /* 0 is all */
	uint32_t depth, recursion; /* the callers and the levels that tell contexts apart */
	bool for_people;
};

/* Fills an empty table. Free it even on failure. */
typedef bool profile_view(const struct profile *profile, const struct view_request *request,
			  struct table *table, struct error *err);

/* With NEEDS_INLINES it also lists what was inlined in each function. */
profile_view graph_view;
profile_view contexts_view;

/* These need NEEDS_INSTRUCTIONS. */
profile_view blocks_view, annotation_view, coverage_view;

/* Fails, with the nearest names, if a function is asked for and none that ran has its name. */
bool view_check_function(const struct profile *profile, const struct view_request *request,
			 struct error *err);

bool view_selects(const struct view_request *request, const struct function *function);

/* Adds the columns METRIC, inclusive_METRIC and the latter's share of the run, for people. */
void view_add_cost_columns(struct table *table, const struct view_request *request);

#endif
