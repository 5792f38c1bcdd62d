/* A phase is a named part of a run. It starts at l.nop 0x1000 + N, or at a chosen function. */
#ifndef TOOLS_ANALYSIS_GUEST_PHASES_H
#define TOOLS_ANALYSIS_GUEST_PHASES_H

#include "tools/analysis/guest/guest.h"

enum { FIRST_PHASE_NOP = 0x1000, PHASE_NOPS = 0x100 };

struct phases {
	VECTOR(struct phase_entry) entries; /* the chosen functions */
	uint32_t of_nop[PHASE_NOPS];
};

/* The phase that the block starts, plus 1; or 0. */
uint32_t phases_started_by(struct guest *guest, const struct trace_block *block);

#endif
