/* or1ksim's four views of the accesses to each group of addresses, as presets of the engine. */
#ifndef TOOLS_ANALYSIS_REPORTS_CLASSIC_VIEWS_H
#define TOOLS_ANALYSIS_REPORTS_CLASSIC_VIEWS_H

#include <stdbool.h>
#include <stdio.h>

#include "tools/analysis/query/query.h"

enum view_kind { VIEW_DETAIL, VIEW_PRETTY, VIEW_ACCESS, VIEW_WIDTH };

struct view {
	enum view_kind kind;
	struct range range;
	uint32_t group_bits;
	bool empty_rows;  /* are listed too */
	bool header;	  /* or1ksim's first line */
	bool on_terminal; /* runs of empty rows fold, and rows name their symbols */
};

/* The base gives the filter, and the same range and group as the view has. */
struct query_request view_as_histogram(const struct view *view, const struct query_request *base);
struct query_request view_as_table(const struct view *view, const struct query_request *base);

/* In or1ksim's layout, from a query made with view_as_histogram. The source gives the symbols. */
bool view_print(const struct view *view, struct query *query, struct recording *recording,
		FILE *out, struct error *err);

#endif
