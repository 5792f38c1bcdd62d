/*
 * The registers of a task that is not running. No layout of saved registers is assumed: the
 * kernel's own code for switching to a task is followed (lookahead.h), as if it had chosen this
 * one.
 */
#ifndef TOOLS_MACHINE_INSPECT_SAVED_REGISTERS_H
#define TOOLS_MACHINE_INSPECT_SAVED_REGISTERS_H

#include "tools/machine/inspect/backtrace.h"

/* Gives the kind and the registers of the frame in which the task will go on, or says why not. */
bool inspect_saved_frame(const struct machine *machine, uint32_t control_block, struct frame *frame,
			 struct error *err);

#endif
