/* Motions of the machine, from plain ones to steps by source lines. None prints anything. */
#ifndef TOOLS_DEBUG_CONSOLE_TRAVEL_H
#define TOOLS_DEBUG_CONSOLE_TRAVEL_H

#include "tools/debug/console/traps.h"

struct arrival {
	struct stop stop;
	struct trap *trap; /* that stopped it, or NULL */
};

/* Passes over the hits that are to be ignored, and leaves the session at the new place. */
struct arrival travel(struct session *session, struct motion motion);

/* To the address, with this stack pointer. */
struct arrival travel_to(struct session *session, uint32_t address, uint32_t stack_pointer,
			 bool backwards);

/* The same two for a part of a longer journey, which must end with travel_settle. */
struct arrival travel_leg(struct session *session, struct motion motion);
struct arrival travel_leg_to(struct session *session, uint32_t address, uint32_t stack_pointer,
			     bool backwards);
struct arrival travel_settle(struct session *session, struct arrival arrival);

/* Counts a hit, and tells whether it is one to ignore. */
bool trap_passes_hit(struct trap *trap);

static inline uint64_t distance(uint64_t a, uint64_t b)
{
	return a < b ? b - a : a - b;
}

enum stride {
	STRIDE_INTO, /* to another line, also of a function that is called */
	STRIDE_OVER,
	STRIDE_ONWARDS,	    /* as STRIDE_OVER, but not back to the top of a loop */
	STRIDE_OUT,	    /* of the selected frame, which is an inlined call */
	STRIDE_INSTRUCTION, /* one, with all of a call that it makes */
};

/* Interrupts and TLB misses that come in between are run through. */
struct arrival travel_stride(struct session *session, enum stride stride, bool backwards);

#endif
