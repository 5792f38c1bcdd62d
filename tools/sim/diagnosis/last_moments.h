/* The report on a run that was cut short. */
#ifndef TOOLS_SIM_DIAGNOSIS_LAST_MOMENTS_H
#define TOOLS_SIM_DIAGNOSIS_LAST_MOMENTS_H

#include "tools/sim/diagnosis/devices.h"
#include "tools/sim/diagnosis/explanation.h"
#include "tools/sim/diagnosis/recent_accesses.h"

void print_place(FILE *out, struct machine *machine);

/* These print nothing if there were none. */
void print_recent_exceptions(FILE *out, const struct machine *machine,
			     const struct exceptions *exceptions);
void print_recent_accesses(FILE *out, const struct machine *machine,
			   const struct recent_accesses *accesses);

#endif
