/*
 * A validity interval: how far an access could move down or up, in address or in time, without
 * changing its row. Keys and expressions narrow it as they are evaluated, and the row is reused for
 * later accesses within what is left.
 */
#ifndef TOOLS_ANALYSIS_QUERY_VALIDITY_H
#define TOOLS_ANALYSIS_QUERY_VALIDITY_H

#include <stdint.h>

#include "support/base/bits.h"

/* The value of a key that does not apply to an access, and of a division by zero. */
#define NO_VALUE INT64_MIN

enum axis { AXIS_NONE, AXIS_ADDRESS, AXIS_TIME, AXIS_COUNT };

struct validity {
	uint64_t down, up;
};

#define UNLIMITED ((struct validity){ UINT64_MAX, UINT64_MAX })

static inline void validity_limit(struct validity *validity, uint64_t down, uint64_t up)
{
	validity->down = min_u64(validity->down, down);
	validity->up = min_u64(validity->up, up);
}

/* Narrows to the aligned 2^bits values around this one, and returns the first of them. */
static inline uint64_t validity_align(struct validity *validity, uint64_t value, uint32_t bits)
{
	uint64_t mask = (UINT64_C(1) << bits) - 1;

	validity_limit(validity, value & mask, ~value & mask);
	return value & ~mask;
}

/* Narrows to the multiples of `step` on either side of the value, and returns the lower one. */
static inline uint64_t validity_round(struct validity *validity, uint64_t value, uint64_t step)
{
	validity_limit(validity, value % step, step - 1 - value % step);
	return value - value % step;
}

/* Narrows to the value's side of the boundary. The boundary belongs to the upper side. */
static inline void validity_cut(struct validity *validity, uint64_t value, uint64_t boundary)
{
	if (value < boundary)
		validity_limit(validity, UINT64_MAX, boundary - 1 - value);
	else
		validity_limit(validity, value - boundary, UINT64_MAX);
}

#endif
