/* In place of fmax and llround, for which every start would have to load libm. */
#ifndef SUPPORT_BASE_REAL_H
#define SUPPORT_BASE_REAL_H

#include <stdint.h>

static inline double max_real(double a, double b)
{
	return a > b ? a : b;
}

static inline int64_t round_real(double value)
{
	return (int64_t)(value < 0 ? value - 0.5 : value + 0.5);
}

#endif
