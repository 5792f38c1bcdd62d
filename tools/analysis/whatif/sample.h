/*
 * Keeps a run in memory, so that it can be timed again: all of a short one, and evenly spaced
 * windows of a long one.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_SAMPLE_H
#define TOOLS_ANALYSIS_WHATIF_SAMPLE_H

#include "cpu/timing/pipeline.h"
#include "cpu/timing/timed_memory.h"
#include "support/base/intern.h"
#include "tools/analysis/whatif/board.h"

enum { SAMPLE_MAX_WINDOWS = 96, SAMPLE_WINDOW_INSTRUCTIONS = 1 << 16 };

struct sampled_code {
	uint32_t pc, physical_pc, flags;
	uint32_t insn_count, access_count;
	uint32_t invalidated; /* enum side */
	struct sampled_insn {
		struct timed_insn timed; /* where it was, with `taken` for any branch */
		uint32_t access;	 /* enum access_bits */
	} insns[];
};

/* Zero-initialised is empty. */
struct sample {
	struct intern_table codes;
	/*
	 * For each block a uint32_t with the number of its code, and then one with the paddr
	 * (see cpu/timing/timed_memory.h) of each data access.
	 */
	struct bytes windows[SAMPLE_MAX_WINDOWS];
	uint32_t window_count;
	uint32_t doublings; /* one window in 2 to this power is kept */

	const struct replay *replay;
	const struct board *board;
	struct bytes code_numbers; /* of the chunk's codes, plus 1 */
	struct bytes *open;	   /* the window that is being filled, or NULL between windows */
	uint64_t windows_passed;
	int64_t instructions_left;
	bool out_of_memory;
};

bool sample_attach(struct sample *sample, struct replay *replay, const struct board *board,
		   struct error *err);
void sample_free(struct sample *sample);

static inline const struct sampled_code *sample_code(const struct sample *sample, uint32_t number)
{
	return intern_data(&sample->codes, number);
}

#endif
