/* A timing model's times: cycles since the last instruction completed, negative for the past. */
#ifndef CPU_TIMING_TIMES_H
#define CPU_TIMING_TIMES_H

#include <stdint.h>

#include "support/trace/timing_config.h"

/* Stands for any time that no longer matters. */
enum { LONG_AGO = -(1 << 30) };

/* Bounds on a snapshot's values: far beyond what delays can add up to, and far from overflow. */
enum { MOST_WAIT = 1 << 24, MOST_LATENCY = 4 * MAX_DELAY };

static inline int32_t later(int32_t a, int32_t b)
{
	return a > b ? a : b;
}

static inline int32_t earlier(int32_t a, int32_t b)
{
	return a < b ? a : b;
}

#endif
