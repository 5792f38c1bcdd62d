/*
 * A device's requests to power the board off and to reboot it. A reboot returns the processor and
 * the devices to their state at power-on and loads the program again, as QEMU does. The rest of RAM
 * keeps its contents, and the clock and the totals go on, so it is an ordinary step of a run: it is
 * recorded, replayed and undone like any other.
 */
#ifndef TOOLS_MACHINE_REBOOT_H
#define TOOLS_MACHINE_REBOOT_H

#include "support/base/snapshot.h"

struct machine;

struct reboots {
	struct bytes power_on; /* empty unless a device can ask for a reboot */
	struct event due;
	uint32_t count;
};

/* Call once the processor is ready to run, and before it does. */
bool reboots_start(struct machine *machine, struct error *err);

#endif
