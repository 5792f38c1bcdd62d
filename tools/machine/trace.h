/* The text trace: a line for each instruction, in or1ksim's format. */
#ifndef TOOLS_MACHINE_TRACE_H
#define TOOLS_MACHINE_TRACE_H

#include "cpu/core/cpu.h"
#include "support/host/output.h"

struct trace_line {
	char text[160];
};

struct trace_style {
	bool physical_pc, virtual_pc; /* with neither, the virtual address is shown */
	struct trace_line *diversion; /* NULL, or where a debugger wants the line instead */
};

void trace_step(struct output *output, struct trace_style style, const struct cpu *cpu,
		const struct step_report *step);

#endif
