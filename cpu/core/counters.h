/* The performance counters unit. */
#ifndef CPU_CORE_COUNTERS_H
#define CPU_CORE_COUNTERS_H

#include <stdbool.h>
#include <stdint.h>

#include "support/trace/cost.h"

enum { COUNTER_COUNT = 8 };

struct counters {
	bool present;
	bool counting; /* some counter is switched on, so each instruction must be shown to it */
	uint32_t count[COUNTER_COUNT], mode[COUNTER_COUNT];
};

uint32_t counters_read(const struct counters *counters, uint32_t number);
void counters_write(struct counters *counters, uint32_t number, uint32_t value);

/* `access` is enum access_bits. */
void counters_observe(struct counters *counters, bool supervisor, uint8_t access,
		      const struct cost *cost);

#endif
