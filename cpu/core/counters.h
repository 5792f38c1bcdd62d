/* The guest's performance counters unit: the count (PCCR) and mode (PCMR) registers. */
#ifndef CPU_CORE_COUNTERS_H
#define CPU_CORE_COUNTERS_H

#include <stdbool.h>
#include <stdint.h>

#include "support/trace/cost.h"

enum { COUNTER_COUNT = 8 };

struct counters {
	bool present;
	bool counting; /* some counter is on, so each instruction needs counters_observe */
	uint32_t count[COUNTER_COUNT], mode[COUNTER_COUNT];
};

uint32_t counters_read(const struct counters *counters, uint32_t number);
void counters_write(struct counters *counters, uint32_t number, uint32_t value);

/* Counts the events of one instruction. `access` is enum access_bits. */
void counters_observe(struct counters *counters, bool supervisor, uint8_t access,
		      const struct cost *cost);

#endif
