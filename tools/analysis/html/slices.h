/*
 * When each actor (cube.h) ran or slept, for the timeline. While slices are few, each is one
 * unbroken run. When they are too many, those of an actor that start close together become one.
 */
#ifndef TOOLS_ANALYSIS_HTML_SLICES_H
#define TOOLS_ANALYSIS_HTML_SLICES_H

#include <stdbool.h>
#include <stdint.h>

#include "support/base/vector.h"

struct slice {
	uint64_t start, end;
	uint64_t cycles; /* fewer than end - start if it stands for several runs */
	uint32_t actor;
	bool is_sleep;
};

/* Zero-initialised is empty. */
struct slices {
	VECTOR(struct slice) all;
	VECTOR(uint32_t) latest; /* by actor and `is_sleep`: an index plus 1, or 0 */
	uint32_t merge_bits;	 /* slices merge if their starts differ only in so many low bits */
};

/* An actor's slices must come in order of time. */
void slices_add(struct slices *slices, struct slice slice);
void slices_free(struct slices *slices);

#endif
