/*
 * Estimates a total over a whole run from excerpts that are spread over it. The recording has the
 * true totals of some figures, such as misses. So the estimate is corrected by how far the excerpts
 * are off in those: it is a regression estimator.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_EXTRAPOLATION_H
#define TOOLS_ANALYSIS_WHATIF_EXTRAPOLATION_H

#include "tools/analysis/whatif/sample.h"

/* `margin` is twice the standard error. */
struct estimate {
	double value, margin;
	const char *doubt; /* NULL, or what else than sampling the margin is for */
};

/* A figure of each excerpt, and of the whole run. */
struct series {
	double values[MOST_EXCERPTS];
	double total;
};

/*
 * Estimates the total of `wanted`. The first of `known` is the instructions. All are changed, and
 * have `count` values.
 */
struct estimate extrapolate(struct series *wanted, struct series *known, uint32_t known_count,
			    uint32_t count);

#endif
