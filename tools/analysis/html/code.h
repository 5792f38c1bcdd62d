/* The findings about code: the flame graph's contexts and the annotated source. */
#ifndef TOOLS_ANALYSIS_HTML_CODE_H
#define TOOLS_ANALYSIS_HTML_CODE_H

#include "tools/analysis/calls/instructions.h"
#include "tools/analysis/calls/tree.h"
#include "tools/analysis/html/findings.h"

/* Both keep the costliest, note what they leave out, and return false without memory. */
bool code_add_contexts(struct findings *findings, const struct call_tree *tree);
bool code_add_listings(struct findings *findings, const struct instructions *instructions,
		       const char *source_folder);

#endif
