/* The pages that were touched, the holes between them, and which tasks touched them. */
#ifndef TOOLS_ANALYSIS_REPORTS_PAGES_H
#define TOOLS_ANALYSIS_REPORTS_PAGES_H

#include "tools/analysis/query/query.h"

/* Zero-initialised is empty. */
struct pages_report {
	struct table pages;
	struct table tasks; /* a row for each task of each page; `pages` has them as text */
};

/* The request's keys, metrics and order are ignored. Free both tables even on failure. */
bool pages_report(struct recording *recording, const struct query_request *request,
		  struct pages_report *report, struct error *err);

#endif
