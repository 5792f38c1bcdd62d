/*
 * Explains why a guest makes no progress. The diagnosis is always on: it notes exceptions and
 * device accesses as they take the slow path, and ever more rarely attempts to prove an endless
 * loop (prover.h). What it finds depends on the cycle count alone, not on the engine or on a
 * recording.
 */
#ifndef TOOLS_CHECK_HANGS_DIAGNOSIS_H
#define TOOLS_CHECK_HANGS_DIAGNOSIS_H

#include "tools/check/findings.h"
#include "tools/machine/machine.h"

struct checker;
struct device_log;
struct script;

/* The diagnosis observes the machine's processor. `script` and `device_log` may be NULL. */
struct diagnosis *diagnosis_create(struct machine *machine, struct findings *findings,
				   const struct script *script, struct device_log *device_log,
				   struct error *err);
void diagnosis_destroy(struct diagnosis *diagnosis);

/* For --check: takes the names of tasks from the model that has followed the run. */
void diagnosis_use_checker(struct diagnosis *diagnosis, struct checker *checker);

/* For --check: makes each deadlock an error, as soon as a recorder's probes see it. */
void diagnosis_check_deadlocks(struct diagnosis *diagnosis);

enum verdict {
	VERDICT_NONE,
	VERDICT_UNDECIDED, /* the guest is idle, and one more slice will tell why */
	VERDICT_STUCK,	   /* the cause has been reported */
	VERDICT_DONE,	   /* the guest waits for input, and the script has finished */
};

/*
 * Call at the end of a slice, after devices have been offered input, or at a limit of cycles or
 * instructions. `waiting` is whether the guest is idle with no event pending.
 */
enum verdict diagnosis_judge(struct diagnosis *diagnosis, bool waiting);

/* Call when the run pauses. Abandons any proof, since the user may now change the machine. */
void diagnosis_pause(struct diagnosis *diagnosis);

/* Whether Linux has panicked, has printed its message, and only waits. */
bool diagnosis_sees_panic(struct diagnosis *diagnosis);

/* For a guest that exits with a failure: prints what was suspected, and any unfinished fault. */
void diagnosis_note_open_fault(struct diagnosis *diagnosis);

/* For a run that was cut short: prints where the guest was and why, and what it did last. */
void diagnosis_print_last_moments(struct diagnosis *diagnosis, bool with_place);

/* Prints the lines of configuration that would get past what was last explained, if any would. */
void diagnosis_print_remedy(const struct diagnosis *diagnosis);

#endif
