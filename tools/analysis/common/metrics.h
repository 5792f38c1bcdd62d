/*
 * Counters are what a query adds up for each row. A metric is a named sum of counters, which users
 * see as a column. The table in metrics.c is the only list of metrics.
 */
#ifndef TOOLS_ANALYSIS_COMMON_METRICS_H
#define TOOLS_ANALYSIS_COMMON_METRICS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/base/nearest.h"
#include "support/trace/cost.h"
#include "support/trace/trace.h"

enum counter {
	COUNTER_READS,
	COUNTER_WRITES,
	COUNTER_BYTES,
	COUNTER_CHARGES, /* plus the `what` of a struct charge (support/trace/trace.h) */
	COUNTER_FETCHES = COUNTER_CHARGES + CAUSE_ISSUE,
	COUNTER_IDLE = COUNTER_CHARGES + CAUSE_IDLE,
	COUNTER_EVENTS = COUNTER_CHARGES + CAUSE_COUNT,
	COUNTER_COUNT = COUNTER_EVENTS + EVENT_COUNTER_COUNT,
};

#define CAUSE_BIT(cause) (1U << (COUNTER_CHARGES + (cause)))
#define EVENT_COUNTER_BIT(counter) (1U << (COUNTER_EVENTS + (counter)))

/* The counters charged to an instruction's data access, if it has one. Its fetch gets the rest. */
enum {
	DATA_SIDE_COUNTERS = CAUSE_BIT(CAUSE_DMISS) | CAUSE_BIT(CAUSE_STORE_BUFFER) |
			     CAUSE_BIT(CAUSE_DEVICE) | EVENT_COUNTER_BIT(EVENT_COUNTER_DMISS) |
			     EVENT_COUNTER_BIT(EVENT_COUNTER_DTLB_MISS) | CAUSE_BIT(CAUSE_DBUS) |
			     EVENT_COUNTER_BIT(EVENT_COUNTER_DL2_MISS) |
			     EVENT_COUNTER_BIT(EVENT_COUNTER_DL2_WRITE_BACK) |
			     EVENT_COUNTER_BIT(EVENT_COUNTER_DROW_MISS) |
			     EVENT_COUNTER_BIT(EVENT_COUNTER_COHERENCE_MISS)
};

static inline bool charge_is_for_data(const struct charge *charge, const struct trace_block *block)
{
	return block->accesses[charge->insn] &&
	       DATA_SIDE_COUNTERS >> (COUNTER_CHARGES + charge->what) & 1;
}

/* Counts an access `times` times. `bits` is enum access_bits (cpu/isa/memory.h). */
static inline void count_accesses(uint64_t *counters, uint32_t bits, uint64_t times)
{
	counters[bits & ACCESS_FETCH ? COUNTER_FETCHES : bits / ACCESS_WRITE % 2] += times;
	counters[COUNTER_BYTES] += bits / ACCESS_8 * times;
}

enum metric_flags {
	METRIC_TIMED = 1, /* or1ksim's records cannot give the metric */
	METRIC_USUAL = 2, /* the table format shows the metric by default */
	METRIC_OF_CORES =
		4, /* unless asked for, it is shown only for several cores, and then usual */
};

struct metric {
	const char *name;
	uint32_t counters; /* a bit for each enum counter in the sum */
	uint32_t flags;	   /* enum metric_flags */
};

enum { MAX_METRICS = 64 };

extern const struct metric all_metrics[];
extern const size_t metric_count;

#define FETCHES_ALIAS "instructions"

/* NULL if there is none. */
const struct metric *metric_named(const char *name);
uint64_t metric_value(const struct metric *metric, const uint64_t *counters);

/* Fails, suggesting the most similar of the metrics and of the names already in `nearest`. */
bool metric_fail_unknown(struct nearest *nearest, struct error *err);

#endif
