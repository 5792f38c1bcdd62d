/* Motions of the machine, from plain ones to steps by source lines. None prints anything. */
#ifndef TOOLS_DEBUG_CONSOLE_RESUME_H
#define TOOLS_DEBUG_CONSOLE_RESUME_H

#include "tools/debug/console/breakpoints.h"

struct console_stop {
	struct stop_event event;
	struct breakpoint *bp; /* that stopped it, or NULL */
};

/* Passes over the hits that are to be ignored, and leaves the session at the new place. */
struct console_stop session_resume(struct session *session, struct resume_request request);

/* To the address, with this stack pointer. */
struct console_stop session_resume_to(struct session *session, uint32_t address,
				      uint32_t stack_pointer, bool backwards);

/* The same two for a part of a longer journey, which must end with travel_settle. */
struct console_stop resume_past_ignored(struct session *session, struct resume_request request);
struct console_stop resume_to(struct session *session, uint32_t address, uint32_t stack_pointer,
			      bool backwards);
struct console_stop session_note_stop(struct session *session, struct console_stop stop);

/* Counts a hit, and tells whether it is one to ignore. */
bool breakpoint_ignores_hit(struct breakpoint *bp);

static inline uint64_t distance(uint64_t a, uint64_t b)
{
	return a < b ? b - a : a - b;
}

enum step_mode {
	STEP_INTO, /* to another line, also of a function that is called */
	STEP_OVER,
	STEP_UNTIL,	  /* as STRIDE_OVER, but not back to the top of a loop */
	STEP_OUT,	  /* of the selected frame, which is an inlined call */
	STEP_INSTRUCTION, /* one, with all of a call that it makes */
};

/* Interrupts and TLB misses that come in between are run through. */
struct console_stop session_step(struct session *session, enum step_mode mode, bool backwards);

/* Prints where the machine is, after a stop that no console command led to. */
void report_stop(struct session *session, struct stop_event event);

#endif
