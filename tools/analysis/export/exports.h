/* Writes a profile in the formats of other tools. The caller checks the stream for errors. */
#ifndef TOOLS_ANALYSIS_EXPORT_EXPORTS_H
#define TOOLS_ANALYSIS_EXPORT_EXPORTS_H

#include "tools/analysis/calls/profile.h"
#include "tools/analysis/common/measure.h"

struct export_request {
	struct measure measure;	   /* what export_folded counts */
	const char *source_folder; /* or NULL */
};

typedef bool profile_export(struct profile *profile, const struct export_request *request,
			    FILE *out, struct error *err);

/* The profile must have NEEDS_INSTRUCTIONS and NEEDS_SITES. */
profile_export export_callgrind;
profile_export export_folded;

/* The profile must have NEEDS_INSTRUCTIONS. */
profile_export export_lcov;

/* The profile must have NEEDS_TIMELINE. */
profile_export export_perfetto;

#endif
