/* Every access of a recording, in no particular order, for reports that only count. */
#ifndef TOOLS_ANALYSIS_SCAN_H
#define TOOLS_ANALYSIS_SCAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tools/analysis/source.h"

/* Accesses of one kind and width. Each address stands for `times` of them. */
struct access_run {
	const uint32_t *addresses;
	size_t count;
	uint64_t times;
	uint8_t bits; /* enum access_bits */
};

struct access_counter {
	bool (*count)(void *self, const struct access_run *run); /* false without memory */
	void *self;
};

enum { SCAN_COUNTERS = READER_SHARES };

/* Each access goes to one of the counters, which work at the same time. */
bool scan_accesses(struct source *source, struct access_counter counters[SCAN_COUNTERS],
		   struct error *err);

#endif
