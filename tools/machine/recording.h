/* Tells the recorder about the machine, so that a recording needs no other file. */
#ifndef TOOLS_MACHINE_RECORDING_H
#define TOOLS_MACHINE_RECORDING_H

#include "tools/machine/machine.h"

/* Fills in machine->recording_context. */
bool machine_describe_for_recording(struct machine *machine, const struct recording_target *targets,
				    size_t target_count, struct error *err);

/* Records how the run ended, if it is recorded. Call before machine_finish. */
void machine_record_ending(struct machine *machine, enum recorded_ending ending);

#endif
