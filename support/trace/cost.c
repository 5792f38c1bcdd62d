#include "support/trace/cost.h"

static const char *const names[CHARGE_KINDS] = {
#define CAUSE(id, name) [CAUSE_##id] = (name),
#define COUNTER(id, name) [CAUSE_COUNT + EVENT_COUNTER_##id] = (name),
#include "support/trace/costs.def"
};

const char *cause_name(enum cause cause)
{
	return names[cause];
}

const char *event_counter_name(enum event_counter counter)
{
	return names[CAUSE_COUNT + counter];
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
#pragma GCC unroll CAUSE_COUNT
	for (uint32_t i = 0; i < CAUSE_COUNT; i++)
		totals->cycles[i] += cost->cycles[i];
#pragma GCC unroll EVENT_COUNTER_COUNT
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
