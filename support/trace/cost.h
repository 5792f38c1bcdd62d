/* What an instruction cost, and the totals of a run. Shared by the simulator and the tools. */
#ifndef SUPPORT_TRACE_COST_H
#define SUPPORT_TRACE_COST_H

#include <stddef.h>
#include <stdint.h>

/* Every cycle has one cause. The numbers are part of the recording format. */
enum cause {
	CAUSE_ISSUE, /* exactly one for each instruction */
	CAUSE_HAZARD,
	CAUSE_BRANCH, /* mispredictions, and the pipeline flush of an exception or l.rfe */
	CAUSE_MULDIV, /* multiplier, divider and floating-point unit */
	CAUSE_IMISS,  /* waiting for an instruction, cached or not */
	CAUSE_DMISS,  /* waiting for data from memory, cached or not */
	CAUSE_STORE_BUFFER,
	CAUSE_DEVICE,
	CAUSE_IDLE, /* doze or sleep */
	CAUSE_COUNT
};

/* Performance events, counted for each instruction. The numbers are in the recording format. */
enum event_counter {
	EVENT_COUNTER_IMISS, /* instruction cache refills, those on a wrong path included */
	EVENT_COUNTER_DMISS,
	EVENT_COUNTER_ITLB_MISS,
	EVENT_COUNTER_DTLB_MISS,
	EVENT_COUNTER_MISPREDICTION,
	EVENT_COUNTER_COUNT
};

struct cost {
	uint32_t cycles[CAUSE_COUNT];
	uint32_t event_counts[EVENT_COUNTER_COUNT];
};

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
