/*
 * l.nop calls: what the guest asks of the simulator with l.nop K. The argument is in r3 and a
 * result in r11. The numbers and the printed texts are or1ksim's.
 */
#ifndef TOOLS_MACHINE_NOP_CALLS_H
#define TOOLS_MACHINE_NOP_CALLS_H

#include "cpu/core/cpu.h"
#include "support/base/random.h"
#include "support/host/output.h"
#include "tools/machine/inspect/linux_view.h"

enum nop_call {
	NOP_EXIT = 1,
	NOP_REPORT = 2,
	NOP_PUTC = 4,
	NOP_MARK = 5,
	NOP_CYCLES = 6,
	NOP_CLOCK_PERIOD = 7,
	NOP_TRACE_ON = 8,
	NOP_TRACE_OFF = 9,
	NOP_RANDOM = 10,
	NOP_DETECT = 11,
	NOP_SILENT_EXIT = 12,
	NOP_REBOOT = 13,

	/* Orrery's own, which only semihosting/ puts into a program and serves. */
	NOP_ARGUMENTS = 0x4f00,
	NOP_FIRST_SYSTEM_CALL = 0x4f01,
};

/* Powering off counts as EXIT_BY_NOP. Snapshots hold these numbers. */
enum exit_cause { EXIT_BY_NOP, EXIT_BY_REBOOT, EXIT_BY_PANIC, EXIT_BY_REBOOT_LIMIT };

struct nop_calls {
	struct output *output;
	const struct bus *bus;
	const struct clock *clock;
	uint64_t clock_period_ps;
	bool quiet;
	struct random_sequence random;
	uint64_t marked_cycles, marked_instructions; /* at the last NOP_MARK */
	struct linux_panic panic;
	bool guest_traces; /* the guest has switched the text trace on */
	bool exited;
	int32_t exit_value; /* 0 for a reboot, and 1 for a panic or the limit of reboots */
	enum exit_cause exit_cause;
};

void nop_calls_run(struct nop_calls *calls, struct cpu *cpu, uint32_t k);

/* Ends the run after the current instruction. */
void nop_calls_stop(struct nop_calls *calls, struct cpu *cpu, enum exit_cause cause,
		    uint32_t value);
bool nop_calls_see_panic(struct nop_calls *calls, const struct cpu *cpu);

#endif
