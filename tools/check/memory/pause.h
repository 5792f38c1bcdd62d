/*
 * Stops a debugged guest just after a finding's instruction, though translated code has run on.
 * The processor asks the checker before it does anything that cannot be taken back (cpu_guard), so
 * all that follows the finding is computation. The checker "pauses": it only counts that
 * "overshoot", which the debugger then undoes with its history.
 */
#ifndef TOOLS_CHECK_MEMORY_PAUSE_H
#define TOOLS_CHECK_MEMORY_PAUSE_H

#include <stdbool.h>
#include <stdint.h>

enum pause_state {
	PAUSE_NONE,
	PAUSE_WANTED, /* after the instruction that is being checked, or else the next */
	PAUSE_REACHED,
};

struct pause {
	enum pause_state state;
	uint32_t pc;	    /* the finding's, which may come later in the block */
	uint64_t overshoot; /* in instructions, without those of the open block */
	bool is_in_open_block;
	bool follows_switch; /* observers are being told of a switch of stacks, between blocks */
};

#endif
