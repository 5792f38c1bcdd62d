#include "support/trace/cost.h"

const char *cause_name(enum cause cause)
{
	static const char *const names[CAUSE_COUNT] = {
		[CAUSE_ISSUE] = "issue",
		[CAUSE_HAZARD] = "hazard",
		[CAUSE_BRANCH] = "branch",
		[CAUSE_MULDIV] = "muldiv",
		[CAUSE_IMISS] = "imiss",
		[CAUSE_DMISS] = "dmiss",
		[CAUSE_STORE_BUFFER] = "store_buffer",
		[CAUSE_DEVICE] = "device",
		[CAUSE_IDLE] = "idle",
	};

	return names[cause];
}

const char *event_counter_name(enum event_counter counter)
{
	static const char *const names[EVENT_COUNTER_COUNT] = {
		[EVENT_COUNTER_IMISS] = "imisses",
		[EVENT_COUNTER_DMISS] = "dmisses",
		[EVENT_COUNTER_ITLB_MISS] = "itlbmisses",
		[EVENT_COUNTER_DTLB_MISS] = "dtlbmisses",
		[EVENT_COUNTER_MISPREDICTION] = "mispredictions",
	};

	return names[counter];
}

uint64_t totals_cycles(const struct totals *totals)
{
	uint64_t sum = 0;

	for (uint32_t i = 0; i < CAUSE_COUNT; i++)
		sum += totals->cycles[i];
	return sum;
}

void totals_add_cost(struct totals *totals, const struct cost *cost)
{
	for (uint32_t i = 0; i < CAUSE_COUNT; i++)
		totals->cycles[i] += cost->cycles[i];
	for (uint32_t i = 0; i < EVENT_COUNTER_COUNT; i++)
		totals->event_counts[i] += cost->event_counts[i];
}

void totals_add(struct totals *totals, const struct totals *more, uint64_t times)
{
	totals->instructions += more->instructions * times;
	totals->reads += more->reads * times;
	totals->writes += more->writes * times;
	totals->data_bytes += more->data_bytes * times;
	for (uint32_t i = 0; i < CAUSE_COUNT; i++)
		totals->cycles[i] += more->cycles[i] * times;
	for (uint32_t i = 0; i < EVENT_COUNTER_COUNT; i++)
		totals->event_counts[i] += more->event_counts[i] * times;
}
