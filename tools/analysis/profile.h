/* What each function of a recorded run cost. */
#ifndef TOOLS_ANALYSIS_PROFILE_H
#define TOOLS_ANALYSIS_PROFILE_H

#include <stdbool.h>
#include <stddef.h>

#include "tools/analysis/functions.h"
#include "tools/analysis/source.h"

struct profile {
	struct functions functions;
	const struct function **rows; /* those that ran, most self cycles first */
	size_t row_count;
	struct totals totals; /* of the rows */
	const char *timing_model;
	bool complete; /* the recording was not cut short */
};

/* The source must outlive it. Call profile_free even if this fails. */
bool profile_gather(struct profile *profile, struct source *source, struct error *err);
void profile_free(struct profile *profile);

#endif
