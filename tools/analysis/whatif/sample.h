/*
 * Keeps a run in memory, so that it can be timed again: all of a short one, and evenly spaced
 * windows of a long one.
 */
#ifndef TOOLS_ANALYSIS_WHATIF_SAMPLE_H
#define TOOLS_ANALYSIS_WHATIF_SAMPLE_H

#include "cpu/timing/pipeline.h"
#include "cpu/timing/timed_memory.h"
#include "support/base/intern.h"
#include "tools/analysis/whatif/memsys.h"

enum { SAMPLE_MAX_WINDOWS = 96, SAMPLE_WINDOW_INSTRUCTIONS = 1 << 16 };

struct sampled_code {
	uint32_t pc, physical_pc, flags;
	uint32_t insn_count, access_count;
	struct sampled_insn {
		struct timed_insn timed; /* as recorded, but `taken` is set for any branch */
		uint32_t access;	 /* enum access_bits */
	} insns[];
};

/*
 * For each block that ran, the number of its code, and then the paddr (see timed_memory.h) of each
 * data access. If the block ended by writing a cache block register, three more words follow:
 * SAMPLE_CACHE_CONTROL, the register's number and the address written.
 */
struct sample_window {
	VECTOR_MEMBERS(uint32_t);
};

#define SAMPLE_CACHE_CONTROL UINT32_MAX

/* Zero-initialised is empty. */
struct run_sample {
	struct intern_table codes; /* struct sampled_code */
	struct sample_window windows[SAMPLE_MAX_WINDOWS];
	uint32_t window_count;
	uint32_t doublings; /* one window in 2 to this power is kept */

	const struct replay *replay;
	const struct memsys *memsys;
	VECTOR(uint32_t) code_numbers; /* of the chunk's codes, plus 1 */
	struct sample_window *open; /* the window that is being filled, or NULL between windows */
	uint64_t windows_passed;
	int64_t instructions_left;
};

bool sample_attach(struct run_sample *sample, struct replay *replay, const struct memsys *memsys,
		   struct error *err);
void sample_free(struct run_sample *sample);

static inline const struct sampled_code *sample_code(const struct run_sample *sample,
						     uint32_t number)
{
	return intern_data(&sample->codes, number);
}

#endif
