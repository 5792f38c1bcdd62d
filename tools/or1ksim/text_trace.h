/* The text trace: a line for each instruction, in or1ksim's format. */
#ifndef TOOLS_OR1KSIM_TEXT_TRACE_H
#define TOOLS_OR1KSIM_TEXT_TRACE_H

#include "tools/machine/machine.h"

struct trace_style {
	bool physical_pc, virtual_pc; /* with neither, the virtual address is shown */
};

/* The lines go to the machine's console while machine_set_tracing is on. */
bool text_trace_attach(struct machine *machine, struct trace_style style, struct error *err);

#endif
