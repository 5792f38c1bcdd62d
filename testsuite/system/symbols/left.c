/* Every static name here is also one of the other side's. */
#include "shapes.h"

static struct point state = { 11, 12 };

static inline __attribute__((always_inline)) void mark(int i)
{
	state.x = i; /* LEFT_MARK */
}

static KEPT int helper(int times)
{
	static volatile int calls = 100;

	for (int i = 0; i < times; i++)
		mark(i);
	calls = calls + 1; /* LEFT_CALLS */
	return times;
}

int left(int times)
{
	return helper(times) + state.y - 11;
}
