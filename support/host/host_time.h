/* The host's clocks, in seconds. Nothing that the guest can see may depend on them. */
#ifndef SUPPORT_HOST_HOST_TIME_H
#define SUPPORT_HOST_HOST_TIME_H

#include <time.h>

static inline double host_seconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline double wall_clock(void)
{
	return host_seconds(CLOCK_MONOTONIC);
}

static inline double thread_clock(void)
{
	return host_seconds(CLOCK_THREAD_CPUTIME_ID);
}

#endif
