/* Tells the recorder about the machine, so that a recording needs no other file. */
#ifndef TOOLS_MACHINE_RECORDING_H
#define TOOLS_MACHINE_RECORDING_H

#include "tools/machine/machine.h"

bool machine_describe_for_recording(struct machine *machine, const struct recording_target *targets,
				    size_t target_count, struct error *err);

/* Before machine_finish. Does nothing in a run that is not recorded. */
void machine_record_ending(struct machine *machine, enum recorded_ending ending);

#endif
