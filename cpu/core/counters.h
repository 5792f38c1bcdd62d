/*
 * The guest's performance counters unit: the count (PCCR) and mode (PCMR) registers. Every event is
 * in the processor's totals, so a count is worked out from those when it is needed, and the engines
 * need not know of it.
 */
#ifndef CPU_CORE_COUNTERS_H
#define CPU_CORE_COUNTERS_H

#include <stdbool.h>
#include <stdint.h>

#include "support/trace/cost.h"

enum { COUNTER_COUNT = 8 };

struct cpu;

struct counters {
	bool present;
	bool counting; /* some counter is on */
	uint32_t count[COUNTER_COUNT], mode[COUNTER_COUNT];
	struct totals settled; /* the totals up to which `count` has counted */
};

uint32_t counters_read(const struct cpu *cpu, uint32_t number);
void counters_write(struct cpu *cpu, uint32_t number, uint32_t value);

/* Brings the counts up to date, which makes counters_read quick. */
void counters_settle(struct cpu *cpu);

/* Call before SR[SM] changes, if a counter is on. */
void counters_leave_mode(struct cpu *cpu);

/* Call after the totals have been replaced. */
void counters_rebase(struct cpu *cpu);

/* Whether stepping is quicker for now, since the counts may soon be needed again. */
bool counters_want_steps(const struct cpu *cpu);

#endif
