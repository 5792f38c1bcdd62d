/* All of a machine's state but the contents of its memories and disks. */
#ifndef TOOLS_MACHINE_SNAPSHOT_STATE_H
#define TOOLS_MACHINE_SNAPSHOT_STATE_H

#include "tools/machine/machine.h"

/* Appends it. False without memory. */
bool state_save(struct machine *machine, struct bytes *to);

/* After a failure the machine must not run until another state has been loaded. */
bool state_load(struct machine *machine, struct cursor from, struct error *err);

/*
 * Brackets a jump to another time or course. In between nothing is recorded, and the host gets no
 * output. `in_place` if the machine has come back to where it left.
 */
struct seek {
	struct totals totals;
};

struct seek machine_begin_seek(struct machine *machine);
void machine_end_seek(struct machine *machine, const struct seek *seek, bool in_place);

#endif
