/*
 * Runs a machine to its end against the wall clock: limits, signals, idling and progress. A run is
 * made of slices. A slice is one call of cpu_run, up to the next cycle at which the host is polled.
 */
#ifndef TOOLS_RUN_RUN_H
#define TOOLS_RUN_RUN_H

#include <signal.h>

#include "support/host/host_time.h"
#include "tools/run/monitors.h"

enum exit_status {
	STATUS_STUCK = 121,
	STATUS_FINDING = 122,
	STATUS_LIMIT = 123,
	STATUS_ERROR = 125,
	STATUS_SIGNAL = 128, /* plus its number */
};

enum ending {
	END_NONE,
	END_EXIT,
	END_SUSPEND,
	END_REBOOT,
	END_STUCK,
	END_PANIC, /* this and END_REBOOT occur only in an outcome, for END_EXIT or END_STUCK */
	END_CYCLE_LIMIT,
	END_INSTRUCTION_LIMIT,
	END_TIMEOUT,
	END_SIGNAL,
	END_ERROR,
	END_QUIT,	  /* the user of a debugger ended the run */
	END_OF_REPLAY,	  /* where the run that wrote the input log was stopped */
	END_REBOOT_LIMIT, /* like END_REBOOT, only in an outcome */
	END_SCRIPT,	  /* a script ended the run, failed, or left the guest with nothing to do */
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
struct run_files;

struct run_control {
	struct limits limits;
	const struct requests *requests;
	struct progress *progress;
	struct run_monitors *monitors;

	/* For debug_machine. Either may be NULL. */
	struct run_files *files;
	const uint64_t *history_bytes;
};

struct outcome {
	enum ending ending;
	int status;
	double seconds;
	const struct findings *findings;
	struct error explanation; /* empty if the guest ended the run */
};

/* A run of a started machine, taken slice by slice. */
struct run {
	struct machine *machine;
	const struct run_control *control;
	struct run_monitors *monitors; /* the control's */
	struct outcome outcome;
	double start;
	uint64_t slice_cycles;
	sig_atomic_t trace_toggles;

	/* The caller may set these between slices. */
	uint64_t pause_at;   /* an instruction count to stop at, or NEVER */
	uint64_t split_at;   /* a cycle to stop at without polling the host, or NEVER */
	uint64_t replay_end; /* the cycle of END_OF_REPLAY, or NEVER */
	/* Called now and then while the run sleeps; true ends the sleep. May be NULL. */
	bool (*wake)(void *context);
	void *context;

	enum cpu_stop stop; /* of the last slice */
};

struct run run_begin(struct machine *machine, const struct run_control *control);

/* Runs one slice, unless a limit has been reached. END_NONE if the run can go on. */
enum ending run_advance(struct run *run);

/* The outcome that run_end would give. The run can still go on, if the machine is changed. */
struct outcome run_predict_outcome(const struct run *run, enum ending ending);

/* Finishes the machine, and prints what the monitors still have to say. */
struct outcome run_end(struct run *run, enum ending ending);

/* The ending that a signal has asked for: END_TIMEOUT, END_SIGNAL or END_NONE. */
enum ending requested_ending(const struct requests *requests);

const char *ending_name(enum ending ending);

#endif
