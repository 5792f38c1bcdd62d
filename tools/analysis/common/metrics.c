#include "tools/analysis/common/metrics.h"

#include <string.h>

#include "support/base/bits.h"

enum {
	READS = 1U << COUNTER_READS,
	WRITES = 1U << COUNTER_WRITES,
	FETCHES = 1U << COUNTER_FETCHES,
	CYCLES = CAUSE_BIT(CAUSE_COUNT) - CAUSE_BIT(0),
	TLB_MISSES = EVENT_COUNTER_BIT(EVENT_COUNTER_ITLB_MISS) |
		     EVENT_COUNTER_BIT(EVENT_COUNTER_DTLB_MISS),
};

const struct metric all_metrics[] = {
	{ "accesses", READS | WRITES | FETCHES, METRIC_USUAL },
	{ "reads", READS, METRIC_USUAL },
	{ "writes", WRITES, METRIC_USUAL },
	{ "fetches", FETCHES, METRIC_USUAL },
	{ "bytes", 1U << COUNTER_BYTES, 0 },
	{ "cycles", CYCLES, METRIC_TIMED | METRIC_USUAL },
	{ "issue", CAUSE_BIT(CAUSE_ISSUE), METRIC_TIMED },
	{ "hazard", CAUSE_BIT(CAUSE_HAZARD), METRIC_TIMED },
	{ "branch", CAUSE_BIT(CAUSE_BRANCH), METRIC_TIMED },
	{ "muldiv", CAUSE_BIT(CAUSE_MULDIV), METRIC_TIMED },
	{ "imiss", CAUSE_BIT(CAUSE_IMISS), METRIC_TIMED },
	{ "dmiss", CAUSE_BIT(CAUSE_DMISS), METRIC_TIMED },
	{ "store_buffer", CAUSE_BIT(CAUSE_STORE_BUFFER), METRIC_TIMED },
	{ "device", CAUSE_BIT(CAUSE_DEVICE), METRIC_TIMED },
	{ "idle", CAUSE_BIT(CAUSE_IDLE), METRIC_TIMED },
	{ "ibus", CAUSE_BIT(CAUSE_IBUS), METRIC_TIMED },
	{ "dbus", CAUSE_BIT(CAUSE_DBUS), METRIC_TIMED },
	{ "imisses", EVENT_COUNTER_BIT(EVENT_COUNTER_IMISS), METRIC_TIMED | METRIC_USUAL },
	{ "dmisses", EVENT_COUNTER_BIT(EVENT_COUNTER_DMISS), METRIC_TIMED | METRIC_USUAL },
	{ "tlbmisses", TLB_MISSES, METRIC_TIMED | METRIC_USUAL },
	{ "itlbmisses", EVENT_COUNTER_BIT(EVENT_COUNTER_ITLB_MISS), METRIC_TIMED },
	{ "dtlbmisses", EVENT_COUNTER_BIT(EVENT_COUNTER_DTLB_MISS), METRIC_TIMED },
	{ "mispredictions", EVENT_COUNTER_BIT(EVENT_COUNTER_MISPREDICTION), METRIC_TIMED },
	{ "l2misses",
	  EVENT_COUNTER_BIT(EVENT_COUNTER_IL2_MISS) | EVENT_COUNTER_BIT(EVENT_COUNTER_DL2_MISS),
	  METRIC_TIMED },
	{ "il2misses", EVENT_COUNTER_BIT(EVENT_COUNTER_IL2_MISS), METRIC_TIMED },
	{ "dl2misses", EVENT_COUNTER_BIT(EVENT_COUNTER_DL2_MISS), METRIC_TIMED },
	{ "l2writebacks",
	  EVENT_COUNTER_BIT(EVENT_COUNTER_IL2_WRITE_BACK) |
		  EVENT_COUNTER_BIT(EVENT_COUNTER_DL2_WRITE_BACK),
	  METRIC_TIMED },
	{ "il2writebacks", EVENT_COUNTER_BIT(EVENT_COUNTER_IL2_WRITE_BACK), METRIC_TIMED },
	{ "dl2writebacks", EVENT_COUNTER_BIT(EVENT_COUNTER_DL2_WRITE_BACK), METRIC_TIMED },
	{ "rowmisses",
	  EVENT_COUNTER_BIT(EVENT_COUNTER_IROW_MISS) | EVENT_COUNTER_BIT(EVENT_COUNTER_DROW_MISS),
	  METRIC_TIMED },
	{ "irowmisses", EVENT_COUNTER_BIT(EVENT_COUNTER_IROW_MISS), METRIC_TIMED },
	{ "drowmisses", EVENT_COUNTER_BIT(EVENT_COUNTER_DROW_MISS), METRIC_TIMED },
	{ "coherencemisses", EVENT_COUNTER_BIT(EVENT_COUNTER_COHERENCE_MISS),
	  METRIC_TIMED | METRIC_OF_CORES },
};

const size_t metric_count = ARRAY_LENGTH(all_metrics);
_Static_assert(ARRAY_LENGTH(all_metrics) <= MAX_METRICS, "raise MAX_METRICS");

const struct metric *metric_named(const char *name)
{
	if (strcmp(name, FETCHES_ALIAS) == 0)
		name = "fetches";
	for (size_t i = 0; i < metric_count; i++)
		if (strcmp(all_metrics[i].name, name) == 0)
			return &all_metrics[i];
	return NULL;
}

uint64_t metric_value(const struct metric *metric, const uint64_t *counters)
{
	uint64_t sum = 0;

	for (uint32_t left = metric->counters; left; left &= left - 1)
		sum += counters[__builtin_ctz(left)];
	return sum;
}

bool metric_fail_unknown(struct nearest *nearest, struct error *err)
{
	for (size_t i = 0; i < metric_count; i++)
		nearest_consider(nearest, all_metrics[i].name);
	return nearest_fail(nearest, "metric", err);
}
