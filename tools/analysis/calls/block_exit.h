/* How control leaves a recorded block, as far as its instructions tell. */
#ifndef TOOLS_ANALYSIS_CALLS_BLOCK_EXIT_H
#define TOOLS_ANALYSIS_CALLS_BLOCK_EXIT_H

#include <stdbool.h>
#include <stdint.h>

#include "tools/analysis/calls/names.h"
#include "tools/guest/effect.h"

struct control_transfer {
	enum transfer kind;
	uint32_t return_address; /* of a call; where a branch goes on if it is not taken */
	struct code_origin site;
};

struct block_exit {
	struct control_transfer transfer;
	uint32_t pc, index; /* of the instruction that transfers control */
	bool jumps, branches;
	bool awaits_slot; /* the delay slot is the next block, and the transfer follows that */
};

struct block_exit block_exit_of(const struct trace_block *block, struct code_origin origin);

/* Whether an exception with this EPCR has undone the exit, which will then run again. */
static inline bool block_exit_repeats(const struct block_exit *leaving, uint32_t epcr)
{
	return leaving->awaits_slot || leaving->pc == epcr;
}

#endif
