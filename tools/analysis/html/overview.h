/* The findings about the run as a whole: the machine, the image and the totals. */
#ifndef TOOLS_ANALYSIS_HTML_OVERVIEW_H
#define TOOLS_ANALYSIS_HTML_OVERVIEW_H

#include "tools/analysis/html/findings.h"
#include "tools/analysis/replay/recording.h"

/* After the source has been read. Notes what it lacks. False without memory. */
bool overview_describe(struct findings *findings, const struct recording *recording);

/* From the totals of a query that kept every access. */
void overview_add_totals(struct findings *findings, const struct table *counted);

#endif
