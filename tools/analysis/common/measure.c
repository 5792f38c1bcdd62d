#include "tools/analysis/common/measure.h"

#include <string.h>

bool measure_named(const char *name, struct measure *measure, struct error *err)
{
	struct nearest nearest = { .wanted = name };

	measure->name = name;
	measure->metric = metric_named(name);
	if (measure->metric)
		return true;
	if (strchr(name, ','))
		return fail(err,
			    "profiler shows one metric at a time; for '%s' use --format csv "
			    "or 'mprofiler --by function'",
			    name);
	nearest_consider(&nearest, FETCHES_ALIAS);
	return metric_fail_unknown(&nearest, err);
}

uint64_t measure_of(struct measure measure, const struct totals *totals)
{
	uint64_t counters[COUNTER_COUNT] = {
		[COUNTER_READS] = totals->reads,
		[COUNTER_WRITES] = totals->writes,
		[COUNTER_BYTES] = totals->data_bytes + totals->instructions * sizeof(uint32_t),
	};

	memcpy(counters + COUNTER_CHARGES, totals->cycles, sizeof(totals->cycles));
	memcpy(counters + COUNTER_EVENTS, totals->event_counts, sizeof(totals->event_counts));
	return metric_value(measure.metric, counters);
}
