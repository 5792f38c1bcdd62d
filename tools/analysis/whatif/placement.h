/*
 * The result of mprofiler --place: which functions and objects to move to a faster memory region,
 * and the cycles that this would save. The terms `room` and `obstacle` are those of layout.h.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_PLACEMENT_H
#define TOOLS_ANALYSIS_WHATIF_PLACEMENT_H

#include "tools/analysis/common/table.h"
#include "tools/analysis/whatif/layout.h"

enum { MOST_CANDIDATES = 1024 };

/* All symbols of one name and kind, which one pattern in a linker script moves together. */
struct candidate {
	const struct layout_entry *entry; /* the first */
	enum obstacle obstacle;
	uint64_t size, room;
	int64_t saving; /* cycles */
	bool chosen;
};

struct placement {
	const struct recorded_region *region;
	const char *caveat; /* a warning of what limits the advice, or NULL */
	uint64_t free_bytes;
	uint64_t cycles;		     /* of the recorded run, without idle ones */
	uint64_t saving;		     /* the sum over the chosen candidates */
	VECTOR(struct candidate) candidates; /* the largest saving first */
	const struct candidate *order[MOST_CANDIDATES + 1]; /* chosen, in link order, then NULL */
};

bool placement_print(const struct placement *placement, enum table_format format, FILE *out,
		     struct error *err);

#endif
