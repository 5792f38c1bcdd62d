/* or1ksim's four views of the accesses to each group of addresses. */
#ifndef TOOLS_ANALYSIS_VIEWS_H
#define TOOLS_ANALYSIS_VIEWS_H

#include <stdbool.h>
#include <stdio.h>

#include "tools/analysis/histogram.h"
#include "tools/analysis/source.h"

enum view_kind { VIEW_DETAIL, VIEW_PRETTY, VIEW_ACCESS, VIEW_WIDTH };

struct view {
	enum view_kind kind;
	struct address_range range;
	uint32_t group_bits;
	bool empty_rows;  /* are listed too */
	bool header;	  /* or1ksim's first line */
	bool on_terminal; /* runs of empty rows fold, and rows name their symbols */
};

bool view_report(struct source *source, const struct view *view, FILE *out, struct error *err);

#endif
