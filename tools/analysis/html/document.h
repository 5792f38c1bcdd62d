/* Puts the page together: its skeleton, styles and scripts, and the findings as JSON. */
#ifndef TOOLS_ANALYSIS_HTML_DOCUMENT_H
#define TOOLS_ANALYSIS_HTML_DOCUMENT_H

#include <stdio.h>

#include "tools/analysis/html/findings.h"

/* Fails only for lack of memory; the caller checks the stream. */
bool document_write(const struct findings *findings, FILE *out, struct error *err);

#endif
