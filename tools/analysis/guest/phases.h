/* A phase is a named part of a run. It starts at l.nop 0x1000 + N, or at a chosen function. */
#ifndef TOOLS_ANALYSIS_GUEST_PHASES_H
#define TOOLS_ANALYSIS_GUEST_PHASES_H

#include "support/trace/block.h"
#include "tools/analysis/guest/guest.h"

struct phases {
	VECTOR(struct phase_function) functions; /* that were chosen */
	VECTOR(struct phase_entry) entries;
	uint32_t programs_searched; /* a sysroot adds more during the replay */
	uint32_t of_nop[PHASE_NOPS];
};

void phases_free(struct phases *phases);

/* Warns of the chosen functions that no file turned out to have. */
void phases_finish(struct guest *guest);

/* The phase that the mark with this number starts. */
uint32_t phases_of_mark(struct guest *guest, uint32_t number);

/* The phase that the block starts, plus 1; or 0. */
uint32_t phases_started_by(struct guest *guest, const struct trace_block *block);

#endif
