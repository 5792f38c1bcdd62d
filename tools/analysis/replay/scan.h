/* Counts every access of a recording into a histogram, in no particular order. */
#ifndef TOOLS_ANALYSIS_REPLAY_SCAN_H
#define TOOLS_ANALYSIS_REPLAY_SCAN_H

#include "tools/analysis/replay/histogram.h"
#include "tools/analysis/replay/recording.h"

/* The histogram's columns are reads, writes and fetches, or else the three widths. */
struct access_counter {
	struct histogram *histogram;
	bool by_width;
};

/* Counts each address as `times` accesses with these enum access_bits. */
void scan_count(const struct access_counter *counter, const uint32_t *addresses, size_t count,
		uint32_t bits, uint64_t times);

bool scan_accesses(struct recording *recording, struct access_counter counter, struct error *err);

#endif
