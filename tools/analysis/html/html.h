/* The report --html: one self-contained page about a run. See doc/reference/report.md. */
#ifndef TOOLS_ANALYSIS_HTML_HTML_H
#define TOOLS_ANALYSIS_HTML_HTML_H

#include <stdio.h>

#include "tools/analysis/replay/recording.h"

/* The caller checks `out` for write errors. */
bool html_write(struct recording *recording, FILE *out, struct error *err);

#endif
