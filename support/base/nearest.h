/* Finds the valid names that are nearest to a misspelt one. */
#ifndef SUPPORT_BASE_NEAREST_H
#define SUPPORT_BASE_NEAREST_H

#include <stdint.h>

#include "support/base/error.h"

enum { NEAREST_NAMES = 3 };

/* Set `wanted` and leave the rest zero. The names are not copied. */
struct nearest {
	const char *wanted;
	const char *names[NEAREST_NAMES]; /* the nearest first; NULL where there were too few */
	uint64_t distances[NEAREST_NAMES];
};

void nearest_consider(struct nearest *nearest, const char *name);

/* Fails with "unknown WHAT 'wanted'; the nearest are 'a', 'b' and 'c'". */
bool nearest_fail(const struct nearest *nearest, const char *what, struct error *err);

#endif
