/* How control leaves a recorded block, as far as its instructions tell. */
#ifndef TOOLS_ANALYSIS_BLOCK_EXIT_H
#define TOOLS_ANALYSIS_BLOCK_EXIT_H

#include <stdbool.h>
#include <stdint.h>

#include "support/recording/trace.h"
#include "tools/analysis/call_stacks.h"

struct block_exit {
	struct transfer transfer;
	uint32_t pc;	  /* of the instruction that makes it */
	bool awaits_slot; /* the delay slot is the next block, and the transfer follows that */
};

struct block_exit block_exit_of(const struct trace_block *block);

#endif
