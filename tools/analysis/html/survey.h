/* Puts all the page's questions to one pass over a recording. */
#ifndef TOOLS_ANALYSIS_HTML_SURVEY_H
#define TOOLS_ANALYSIS_HTML_SURVEY_H

#include "tools/analysis/html/findings.h"
#include "tools/analysis/replay/recording.h"

/* Fills empty findings. Free them even on failure. */
bool survey(struct recording *recording, struct findings *findings, struct error *err);

#endif
