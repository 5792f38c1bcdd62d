/* What the guest asks of the simulator with l.nop K. The texts are or1ksim's. */
#ifndef TOOLS_MACHINE_HOOKS_H
#define TOOLS_MACHINE_HOOKS_H

#include "cpu/core/cpu.h"
#include "support/base/random.h"
#include "support/host/output.h"
#include "tools/machine/linux_kernel.h"

enum hook {
	HOOK_EXIT = 1,
	HOOK_REPORT = 2,
	HOOK_PUTC = 4,
	HOOK_MARK = 5,
	HOOK_CYCLES = 6,
	HOOK_CLOCK_PERIOD = 7,
	HOOK_TRACE_ON = 8,
	HOOK_TRACE_OFF = 9,
	HOOK_RANDOM = 10,
	HOOK_DETECT = 11,
	HOOK_SILENT_EXIT = 12,
	HOOK_REBOOT = 13,
};

enum { HOOK_ARGUMENT_GPR = 3 };

enum exit_cause { EXIT_BY_HOOK, EXIT_BY_REBOOT, EXIT_BY_PANIC };

struct hooks {
	struct output *output;
	const struct clock *clock;
	uint64_t clock_period_ps;
	bool quiet;
	struct random_sequence random;
	uint64_t marked_cycles, marked_instructions;
	struct linux_kernel kernel;
	bool guest_traces;
	bool exited;
	int32_t exit_value;	    /* 0 for a reboot, and 1 for a panic */
	enum exit_cause exit_cause; /* not saved */
};

void hooks_run(struct hooks *hooks, struct cpu *cpu, uint32_t k);

#endif
