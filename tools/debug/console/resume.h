/* Run control for the console: resuming with ignore counts, and stepping by source lines. */
#ifndef TOOLS_DEBUG_CONSOLE_RESUME_H
#define TOOLS_DEBUG_CONSOLE_RESUME_H

#include "tools/debug/console/breakpoints.h"

struct console_stop {
	struct stop_event event;
	struct breakpoint *bp; /* the breakpoint that was hit, or NULL */
};

/* Runs past ignored hits, and sets the session's source position to where the machine stops. */
struct console_stop session_resume(struct session *session, struct resume_request request);

/*
 * For commands that resume several times: the two resume_ functions leave the session's source
 * position alone, so end with session_note_stop. resume_to runs until the PC and the stack pointer
 * have the given values.
 */
struct console_stop resume_past_ignored(struct session *session, struct resume_request request);
struct console_stop resume_to(struct session *session, uint32_t address, uint32_t stack_pointer,
			      bool backwards);
struct console_stop session_note_stop(struct session *session, struct console_stop stop);

/* Counts a hit, and tells whether the breakpoint's ignore count swallows it. */
bool breakpoint_ignores_hit(struct breakpoint *bp);

static inline uint64_t distance(uint64_t a, uint64_t b)
{
	return a < b ? b - a : a - b;
}

enum step_mode {
	STEP_INTO, /* `step`: to another line, also in a function that is called */
	STEP_OVER,
	STEP_UNTIL,	  /* as STEP_OVER, but not back to the top of a loop */
	STEP_OUT,	  /* of the selected frame, which is an inlined call */
	STEP_INSTRUCTION, /* `nexti`: one instruction, or a whole call */
};

/* One source step. The handlers of interrupts and TLB misses are run through. */
struct console_stop session_step(struct session *session, enum step_mode mode, bool backwards);

/* Prints where the machine is, after a stop that no console command led to. */
void report_stop(struct session *session, struct stop_event event);

#endif
