/* The report on a run that was cut short. */
#ifndef TOOLS_CHECK_HANGS_LAST_MOMENTS_H
#define TOOLS_CHECK_HANGS_LAST_MOMENTS_H

#include "tools/check/hangs/devices.h"
#include "tools/check/hangs/explanation.h"
#include "tools/check/hangs/recent_accesses.h"

void print_place(FILE *out, struct machine *machine);

/* These print nothing if there were none. */
void print_recent_exceptions(FILE *out, const struct machine *machine,
			     const struct exceptions *exceptions);
void print_recent_accesses(FILE *out, const struct machine *machine,
			   const struct recent_accesses *accesses);

#endif
