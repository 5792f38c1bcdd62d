/* Whether the board, which starts at its reset vector, will ever reach its program. */
#ifndef TOOLS_MACHINE_BOOT_ENTRY_H
#define TOOLS_MACHINE_BOOT_ENTRY_H

#include "tools/machine/machine.h"

/*
 * Fails if nothing is at the reset vector or the program needs Linux, and warns if the vector lies
 * in the middle of other code. Not for a run that a debugger or a snapshot may start elsewhere.
 */
bool check_entry(const struct machine *machine, struct error *err);

#endif
