/*
 * Unwinds the guest's stack: the calls and exceptions that led to the PC. Safe on a damaged stack.
 */
#ifndef TOOLS_MACHINE_INSPECT_BACKTRACE_H
#define TOOLS_MACHINE_INSPECT_BACKTRACE_H

#include <stdio.h>

#include "cpu/isa/abi.h"
#include "tools/machine/inspect/images.h"
#include "tools/machine/machine.h"

struct frame_registers {
	uint32_t pc;
	uint32_t gpr[GPR_COUNT];
	uint32_t known; /* bit n is set if gpr[n] is valid */
	uint32_t epcr;	/* where l.rfe would go, if `epcr_known` */
	bool epcr_known;
	bool in_delay_slot; /* after `pc`, execution goes on at `jump_target` */
	uint32_t jump_target;
};

struct frame_registers inspect_registers(const struct machine *machine);

/* What `registers.pc` is. */
enum frame_kind {
	FRAME_INNERMOST,   /* the next instruction */
	FRAME_CALLER,	   /* the return address of a call */
	FRAME_INTERRUPTED, /* where an exception's handler, the frame before, will return */
};

struct frame {
	enum frame_kind kind;
	uint32_t vector; /* of the exception that interrupted the frame, or 0 if unknown */
	struct frame_registers registers;
	struct placed_image placed; /* that has its code */
	uint32_t site;		    /* address in that file; for a caller, that of the call */
	uint32_t cfa;		 /* the stack pointer on entry to the function, or 0 if not known */
	const char *function;	 /* or NULL */
	struct source_line line; /* `file` is NULL if it is not known */
	bool inlined;		 /* into the next frame, whose registers it shares */
	uint32_t inline_depth;	 /* inlined calls between the frame and a real function */
};

/* Fills in the frames, innermost first, and returns their number: at least 1, given room. */
size_t inspect_backtrace(const struct machine *machine, struct frame *frames, size_t room);

/* Unwinds from other registers, such as those of an earlier moment. */
size_t inspect_backtrace_from(const struct machine *machine, const struct frame_registers *start,
			      struct frame *frames, size_t room);

/* Unwinds a task that is not running, from its saved frame (saved_registers.h). */
size_t inspect_task_backtrace(const struct machine *machine, const struct frame *saved,
			      struct frame *frames, size_t room);

/*
 * From `frame.site` and its image, fills in a frame for each inlined call there, and one for the
 * function that holds them. Returns their number.
 */
size_t inspect_expand_frame(struct frame frame, struct frame *frames, size_t room);

/* Prints the line that marks an exception between this frame and the one before, if any. */
void inspect_print_crossing(FILE *out, const struct frame *frames, size_t index);

#endif
