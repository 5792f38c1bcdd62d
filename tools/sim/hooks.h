/* What the guest asks of the simulator with l.nop K. The texts are or1ksim's. */
#ifndef TOOLS_SIM_HOOKS_H
#define TOOLS_SIM_HOOKS_H

#include "cpu/cpu.h"
#include "support/output.h"
#include "support/random.h"

struct hooks {
	struct output *output;
	const struct clock *clock;
	uint64_t clock_period_ps;
	bool quiet;
	struct random_sequence random;
	uint64_t marked_cycles, marked_instructions;
	bool guest_traces;
	bool exited;
	int32_t exit_value;
};

void hooks_run(struct hooks *hooks, struct cpu *cpu, uint32_t k);

#endif
