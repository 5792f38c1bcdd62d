/*
 * Callbacks that report a machine's events to higher layers, whose headers the machine may not
 * include. Instructions, exceptions and accesses have their own list: cpu/core/observer.h.
 */
#ifndef TOOLS_MACHINE_OBSERVER_H
#define TOOLS_MACHINE_OBSERVER_H

#include "cpu/core/observer.h"
#include "peripheral/device.h"
#include "support/base/snapshot.h"

/* Any callback may be NULL. Observers are called in the order in which they were added. */
struct machine_observer {
	void *self;
	/* machine_start has been called, and has emptied no file yet. False makes it fail. */
	bool (*starting)(void *self, struct error *err);
	/* The processor now exists, and has not run yet. */
	void (*started)(void *self);
	/* Writes out buffered text, whenever the machine flushes its own outputs. */
	bool (*flush)(void *self, struct error *err);
	/* The guest has printed a character with l.nop 4. */
	void (*printed)(void *self, uint8_t character);
	/* The guest has misused a device. */
	void (*misused)(void *self, const struct device *device, const struct misuse *misuse);
	/* The probes have seen tasks come to wait for each other, and another task now runs. */
	void (*deadlocked)(void *self);
	/* Whether the guest is polling the device, so that host input for it is worth a wait. */
	bool (*sees_polling)(void *self, const struct device *device);
	/* Saves or loads state of its own, as a part of every snapshot and checkpoint. */
	void (*snapshot)(void *self, struct snapshot *snapshot);
	/* For an observer with no other owner: the processor and the devices are gone. */
	void (*destroy)(void *self);
};

/* sim itself adds at most eight observers. */
enum { MAX_MACHINE_OBSERVERS = 16 };

/* A loop over those observers of a machine that have this callback. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `at` is the name of a variable */
#define FOR_OBSERVERS(at, machine, callback)                              \
	for (const struct machine_observer *at = (machine)->observers;    \
	     at < (machine)->observers + (machine)->observer_count; at++) \
		if (at->callback)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
