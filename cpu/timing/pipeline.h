/* The state of a timing model between two instructions. */
#ifndef CPU_TIMING_PIPELINE_H
#define CPU_TIMING_PIPELINE_H

#include <stdint.h>

/*
 * Compared and hashed as bytes: no padding, times relative to the last completion, and
 * whatever can no longer matter set to one fixed value.
 */
struct pipeline {
	uint32_t store_backlog;
};

#endif
