/* The files in page/, which the assembler builds into the program. */
#ifndef TOOLS_ANALYSIS_HTML_ASSETS_H
#define TOOLS_ANALYSIS_HTML_ASSETS_H

/* The skeleton has a comment where each of the styles, the data and the scripts go. */
extern const char page_skeleton[], page_styles[], page_scripts[];

#endif
