/* What an instruction cost, and the totals of a run. Shared by the simulator and the tools. */
#ifndef SUPPORT_TRACE_COST_H
#define SUPPORT_TRACE_COST_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Every cycle has one cause. */
enum cause {
#define CAUSE(id, name) CAUSE_##id,
#define COUNTER(id, name)
#include "support/trace/costs.def"
	CAUSE_COUNT
};

enum event_counter {
#define CAUSE(id, name)
#define COUNTER(id, name) EVENT_COUNTER_##id,
#include "support/trace/costs.def"
	EVENT_COUNTER_COUNT
};

/* What a charge (trace.h) can be for: a cause, or CAUSE_COUNT + an event counter. */
enum { CHARGE_KINDS = CAUSE_COUNT + EVENT_COUNTER_COUNT };

struct cost {
	uint32_t cycles[CAUSE_COUNT];
	uint32_t event_counts[EVENT_COUNTER_COUNT];
};

/* One cycle of CAUSE_ISSUE. Clearing the struct as a whole takes a slow `rep stos`. */
static inline void cost_start(struct cost *cost)
{
	memset(cost->cycles, 0, sizeof(cost->cycles));
	memset(cost->event_counts, 0, sizeof(cost->event_counts));
	cost->cycles[CAUSE_ISSUE] = 1;
}

static inline uint32_t cost_cycles(const struct cost *cost)
{
	uint32_t cycles = 0;

	for (uint32_t cause = 0; cause < CAUSE_COUNT; cause++)
		cycles += cost->cycles[cause];
	return cycles;
}

/* An instruction counts once for each attempt, also when its fetch or its access faults. */
struct totals {
	uint64_t instructions, reads, writes;
	uint64_t cycles[CAUSE_COUNT];
	uint64_t event_counts[EVENT_COUNTER_COUNT];
	uint64_t data_bytes; /* read and written; known from a recording's blocks only */
};

/* The part of struct totals that the simulator counts. */
#define SIMULATED_TOTALS_SIZE offsetof(struct totals, data_bytes)

/* The names of JSON keys and table columns. */
const char *cause_name(enum cause cause);
const char *event_counter_name(enum event_counter counter);

uint64_t totals_cycles(const struct totals *totals);
void totals_add_cost(struct totals *totals, const struct cost *cost);
void totals_add(struct totals *totals, const struct totals *more, uint64_t times);

#endif
