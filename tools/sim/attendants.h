/* What watches over a run of sim: the diagnosis of hangs, a script, and the log of devices. */
#ifndef TOOLS_SIM_ATTENDANTS_H
#define TOOLS_SIM_ATTENDANTS_H

#include "tools/check/hangs/device_log.h"
#include "tools/sim/results.h"

/* Zero it first. */
struct attendants {
	struct script *script;
	struct diagnosis *diagnosis;
	struct device_log device_log;
};

/* Before machine_start: reads the script and opens the log, but empties no file. */
bool attendants_open(struct attendants *attendants, struct machine *machine,
		     const struct options *options, struct error *err);
bool attendants_start(struct attendants *attendants, struct machine *machine, struct error *err);

/* After machine_destroy. */
void attendants_close(struct attendants *attendants);

#endif
