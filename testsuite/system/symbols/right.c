/* Every static name here is also one of the other side's. */
#include "shapes.h"

static struct tally {
	volatile short low, high;
} state = { 21, 22 };

static inline __attribute__((always_inline)) void mark(int i)
{
	state.high = (short)i; /* RIGHT_MARK */
}

static KEPT int helper(int times)
{
	static volatile int calls = 200;

	for (int i = 0; i < times; i++)
		mark(i);
	calls = calls + 1; /* RIGHT_CALLS */
	return times;
}

int right(int times)
{
	return helper(times) + state.low - 20;
}
