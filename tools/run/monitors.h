/* Run monitors: what watches a run for the guest's mistakes, and the findings that result. */
#ifndef TOOLS_RUN_MONITORS_H
#define TOOLS_RUN_MONITORS_H

#include "tools/check/findings.h"
#include "tools/check/hangs/device_log.h"
#include "tools/check/sprs.h"
#include "tools/machine/machine.h"

/* If zeroed, monitors nothing. The owner may create `script` and open `device_log`. */
struct run_monitors {
	struct findings findings;
	finding_set checks;
	struct checker *checker;	       /* of --check, or NULL */
	struct handler_checks *handler_checks; /* the same */
	struct spr_check spr_check;
	struct diagnosis *diagnosis; /* of hangs, or NULL */
	struct script *script;	     /* or NULL */
	struct device_log device_log;
};

/* After machine_start: starts the diagnosis, and the checker if there are any checks. */
bool run_monitors_start(struct run_monitors *monitors, struct machine *machine, finding_set checks,
			struct error *err);

/*
 * The checks lag behind the processor: brings them up to date. If the run `goes_on` at once, they
 * may do that alongside it. False if out of memory.
 */
bool run_monitors_catch_up(struct run_monitors *monitors, bool goes_on);

/* Call just before machine_destroy. */
void run_monitors_close(struct run_monitors *monitors);

#endif
