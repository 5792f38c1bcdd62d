/*
 * How far an access could move, in address or in time, without changing what was worked out for
 * it. Keys and expressions narrow it as they go, and their result is reused within what is left.
 */
#ifndef TOOLS_ANALYSIS_QUERY_REACH_H
#define TOOLS_ANALYSIS_QUERY_REACH_H

#include <stdint.h>

#include "support/base/bits.h"

/* Of a key that does not apply to an access, and of a division by zero. */
#define NO_VALUE INT64_MIN

enum axis { AXIS_NONE, AXIS_ADDRESS, AXIS_TIME, AXIS_COUNT };

struct reach {
	uint64_t down, up;
};

#define UNLIMITED ((struct reach){ UINT64_MAX, UINT64_MAX })

static inline void reach_limit(struct reach *reach, uint64_t down, uint64_t up)
{
	reach->down = min_u64(reach->down, down);
	reach->up = min_u64(reach->up, up);
}

/* To the aligned 2^bits values around this one, the first of which it returns. */
static inline uint64_t reach_align(struct reach *reach, uint64_t value, uint32_t bits)
{
	uint64_t mask = (UINT64_C(1) << bits) - 1;

	reach_limit(reach, value & mask, ~value & mask);
	return value & ~mask;
}

/* To the multiple of `step` at or below the value, which it returns, and up to the next. */
static inline uint64_t reach_round(struct reach *reach, uint64_t value, uint64_t step)
{
	reach_limit(reach, value % step, step - 1 - value % step);
	return value - value % step;
}

/* To the side of the boundary that the value is on. The boundary belongs to the upper side. */
static inline void reach_cut(struct reach *reach, uint64_t value, uint64_t boundary)
{
	if (value < boundary)
		reach_limit(reach, UINT64_MAX, boundary - 1 - value);
	else
		reach_limit(reach, value - boundary, UINT64_MAX);
}

#endif
