/*
 * Hooks the allocators of the programs and libraries that the guest's processes map, if the
 * sysroot has those files. A hook is at a virtual address, so other processes may run into it: the
 * trace says which process has which allocator, and its readers ignore the rest.
 */
#ifndef TOOLS_MACHINE_PROBES_PROCESS_ALLOCATORS_H
#define TOOLS_MACHINE_PROBES_PROCESS_ALLOCATORS_H

#include "tools/guest/allocators.h"
#include "tools/guest/images.h"

/* Zero-initialised is ready. */
struct process_allocators {
	struct guest_images images;
	VECTOR(struct allocator_list *) lists; /* by program; NULL until it has been mapped */
	bool has_warned;
};

struct machine;

/* Call with each event of the operating system's reader, once that has been recorded. */
void process_allocators_see_event(struct process_allocators *allocators, struct machine *machine,
				  const struct trace_event *event);
void process_allocators_free(struct process_allocators *allocators);

#endif
