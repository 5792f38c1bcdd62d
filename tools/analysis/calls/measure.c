#include "tools/analysis/calls/measure.h"

#include <string.h>

#include "support/nearest.h"

bool measure_named(const char *name, struct measure *measure, struct error *err)
{
	static const char instructions[] = "instructions";
	struct nearest nearest = { .wanted = name };

	measure->name = name;
	measure->metric = metric_named(strcmp(name, instructions) == 0 ? "fetches" : name);
	if (measure->metric && measure->metric->counters & 1U << COUNTER_BYTES)
		return fail(err, "profiler does not count bytes; 'mprofiler --by function' does");
	if (measure->metric)
		return true;
	nearest_consider(&nearest, instructions);
	for (size_t i = 0; i < METRIC_COUNT; i++)
		nearest_consider(&nearest, all_metrics[i].name);
	return nearest_fail(&nearest, "metric", err);
}

uint64_t measure_of(struct measure measure, const struct totals *totals)
{
	uint64_t counters[COUNTER_COUNT] = {
		[COUNTER_READS] = totals->reads, [COUNTER_WRITES] = totals->writes
	};

	memcpy(counters + COUNTER_CHARGES, totals->cycles, sizeof(totals->cycles));
	memcpy(counters + COUNTER_INCIDENTS, totals->incidents, sizeof(totals->incidents));
	return metric_value(measure.metric, counters);
}
