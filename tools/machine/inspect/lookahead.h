/*
 * Unwinding without call frame information, by following the code to see what it will do. This
 * needs no convention for saving registers, so it serves any handler that is written in assembly.
 */
#ifndef TOOLS_MACHINE_INSPECT_LOOKAHEAD_H
#define TOOLS_MACHINE_INSPECT_LOOKAHEAD_H

#include "tools/machine/inspect/backtrace.h"

/*
 * Finds a way to a return or an l.rfe, and gives the registers after it. The result is
 * FRAME_CALLER or FRAME_INTERRUPTED, or FRAME_INNERMOST if there is no such way.
 */
enum frame_kind lookahead_to_exit(const struct machine *machine,
				  const struct frame_registers *start,
				  struct frame_registers *after);

/* Whether the code can come to `goal` other than inside a call. */
bool lookahead_reaches(const struct machine *machine, const struct frame_registers *start,
		       uint32_t goal);

/* How far a return address lies after its call. */
uint32_t call_distance(const struct machine *machine);
bool follows_call(const struct machine *machine, uint32_t address);

#endif
