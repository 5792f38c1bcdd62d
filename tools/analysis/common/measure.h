/* A measure is a metric under the name that the user typed, for reports that keep struct totals. */
#ifndef TOOLS_ANALYSIS_COMMON_MEASURE_H
#define TOOLS_ANALYSIS_COMMON_MEASURE_H

#include "support/base/error.h"
#include "tools/analysis/common/metrics.h"

struct measure {
	const char *name;
	const struct metric *metric;
};

/* The name must outlive the measure. For an unknown name, the error suggests similar ones. */
bool measure_named(const char *name, struct measure *measure, struct error *err);
uint64_t measure_of(struct measure measure, const struct totals *totals);

#endif
