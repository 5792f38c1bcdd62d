/* The command line of profiler. */
#ifndef TOOLS_PROFILER_OPTIONS_H
#define TOOLS_PROFILER_OPTIONS_H

#include "tools/analysis/export/exports.h"

/* With neither a view nor an export, it is the flat profile or the comparison. */
struct profiler_report {
	const char *name;
	uint32_t needs; /* enum profile_needs */
	uint32_t takes; /* a bit for each option that means something to it */
	profile_view *view;
	profile_export *export;
};

enum { MAX_IMAGES = 255 };

struct profiler_options {
	const char *text; /* to show instead of a report */
	const char *path, *baseline_path, *output_path;
	const struct profiler_report *report;
	struct view_request request;
	enum table_format format;
	const char *images[MAX_IMAGES];
	size_t image_count;
	bool inlines, cumulative, quiet;
	const char *needs_recording; /* an option that a call log cannot serve, or NULL */
};

bool profiler_options_parse(struct profiler_options *options, int argc, char **argv,
			    struct error *err);

#endif
