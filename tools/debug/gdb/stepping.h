/* Steps through a source line, which GDB would lose track of in an exception's handler. */
#ifndef TOOLS_DEBUG_GDB_STEPPING_H
#define TOOLS_DEBUG_GDB_STEPPING_H

#include "tools/debug/debugger.h"

/*
 * Runs the instruction at the PC, and then on while the PC lies from `start` up to before `end`.
 * The handlers of interrupts and TLB misses run until they return, unless a point stops them.
 */
struct stop_event step_past_handlers(struct debugger *debugger, uint32_t start, uint32_t end);

#endif
