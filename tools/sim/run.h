/* Runs a machine to its end against the wall clock: limits, signals, idling and progress. */
#ifndef TOOLS_SIM_RUN_H
#define TOOLS_SIM_RUN_H

#include <signal.h>

#include "tools/sim/machine.h"

enum exit_status {
	STATUS_STUCK = 121,
	STATUS_LIMIT = 123,
	STATUS_ERROR = 125,
	STATUS_SIGNAL = 128, /* plus its number */
};

enum ending {
	END_NONE,
	END_EXIT,
	END_SUSPEND,
	END_STUCK,
	END_CYCLE_LIMIT,
	END_INSTRUCTION_LIMIT,
	END_TIMEOUT,
	END_SIGNAL,
	END_ERROR,
	END_QUIT, /* the user of a debugger ended it */
};

struct limits {
	uint64_t cycles, instructions; /* or NEVER */
	double seconds;		       /* or 0 */
};

/* Written by signal handlers. */
struct requests {
	volatile sig_atomic_t stop; /* the signal; SIGALRM once the time is up */
	volatile sig_atomic_t trace_toggles;
	volatile sig_atomic_t interrupts; /* counts the requests to stop in the debugger */
};

struct progress;

struct run_control {
	struct limits limits;
	const struct requests *requests;
	struct progress *progress;
};

struct outcome {
	enum ending ending;
	int status;
	double seconds;
	struct error explanation; /* empty if the guest ended the run */
};

/* The machine has been started, and is finished on return. */
struct outcome run_machine(struct machine *machine, const struct run_control *control);

const char *ending_name(enum ending ending);

#endif
