/* or1ksim's four views of the accesses to each group of addresses: mprofiler -d, -p, -a and -w. */
#ifndef TOOLS_ANALYSIS_REPORTS_CLASSIC_VIEWS_H
#define TOOLS_ANALYSIS_REPORTS_CLASSIC_VIEWS_H

#include "tools/analysis/query/query.h"

enum view_kind { VIEW_DETAIL, VIEW_PRETTY, VIEW_ACCESS, VIEW_WIDTH };

struct classic_view {
	enum view_kind kind;
	struct range range;
	uint32_t group_bits;
	bool is_chosen;	  /* by an option, and not by default */
	bool empty_rows;  /* groups without accesses are listed too */
	bool header;	  /* or1ksim's first line is printed */
	bool on_terminal; /* runs of empty rows fold, and rows name their symbols */
};

/* The queries for a view. `base` gives the filter, and has the view's range and group. */
struct query_request view_as_histogram(const struct classic_view *view,
				       const struct query_request *base);
struct query_request view_as_table(const struct classic_view *view,
				   const struct query_request *base);

/* Prints a query made by view_as_histogram, with the recording's symbols on a terminal. */
bool view_print(const struct classic_view *view, struct query *query, struct recording *recording,
		FILE *out, struct error *err);

#endif
