/*
 * Hooks the allocators of the machine's program, and records what their calls' registers do not
 * hold: the size of a pool's blocks, and an address that is returned through a pointer.
 */
#ifndef TOOLS_MACHINE_PROBES_ALLOCATOR_PROBES_H
#define TOOLS_MACHINE_PROBES_ALLOCATOR_PROBES_H

#include "cpu/core/observer.h"
#include "tools/guest/allocators.h"

/* An open call that will put a block's address at `destination`. */
struct awaited_result {
	uint32_t return_address, sp, destination;
	uint32_t bulk_count; /* of the addresses that a bulk call was asked to put there, or 0 */
};

/* Zero-initialised has found nothing yet. */
struct allocator_probes {
	struct allocator_list list;
	VECTOR(struct recorded_allocator) recorded; /* the list, for the recording's context */
	bool were_found;
	struct cpu_observer observer;
	VECTOR(const struct allocator *) probed;
	VECTOR(struct awaited_result) awaited;
};

struct machine;

/* Fills in machine->allocators, unless that has been done. */
bool allocator_probes_find(struct machine *machine, struct error *err);

/* Hooks what has been found. The processor must exist. */
void allocator_probes_start(struct machine *machine);
void allocator_probes_free(struct allocator_probes *probes);

#endif
