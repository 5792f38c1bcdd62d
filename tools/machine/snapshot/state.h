/* All of a machine's state but the contents of its memories and disks. */
#ifndef TOOLS_MACHINE_SNAPSHOT_STATE_H
#define TOOLS_MACHINE_SNAPSHOT_STATE_H

#include "tools/machine/machine.h"

/* Appends the state. False without memory. */
bool state_save(struct machine *machine, struct bytes *to);

/* After a failure the machine must not run until another state has been loaded. */
bool state_load(struct machine *machine, struct cursor from, struct error *err);

/*
 * A seek takes the machine to another point in its history, or to another state. Between its begin
 * and its end nothing is recorded, and the host gets no output.
 */
struct seek {
	struct totals totals; /* when the seek began */
};

struct seek machine_begin_seek(struct machine *machine);

/* `in_place` says that the machine has come back to where the seek began. */
void machine_end_seek(struct machine *machine, const struct seek *seek, bool in_place);

#endif
