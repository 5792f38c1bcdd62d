/* mprofiler --place: what to move to faster memory, and the saving (doc/reference/caches.md). */
#ifndef TOOLS_ANALYSIS_WHATIF_PLACE_H
#define TOOLS_ANALYSIS_WHATIF_PLACE_H

#include "tools/analysis/common/table.h"
#include "tools/analysis/replay/recording.h"

struct place_request {
	const char *region;
	enum table_format format; /* FORMAT_TABLE is the linker script fragment */
	uint64_t top;		  /* the most functions and objects to move; 0 is any number */
};

bool place_report(struct recording *recording, const struct place_request *request, FILE *out,
		  struct error *err);

#endif
