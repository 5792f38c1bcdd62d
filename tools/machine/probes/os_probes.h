/* Connects the reader of the guest's operating system (tools/guest/os/os.h) to a machine. */
#ifndef TOOLS_MACHINE_PROBES_OS_PROBES_H
#define TOOLS_MACHINE_PROBES_OS_PROBES_H

#include "tools/guest/os/os.h"

struct machine;

/* False if the configuration describes a kernel that the program does not hold. */
bool os_probes_create(struct machine *machine, struct error *err);

/* Call once the processor exists. Without a recorder it only tells namesakes apart, and not for
 * Linux. */
void os_probes_start(struct machine *machine);
void os_probes_destroy(struct machine *machine);

/* The reader, or NULL if the kernel is unknown. The first call reads the program's symbols. */
struct os *machine_os(const struct machine *machine);

const struct os_guest *machine_os_guest(const struct machine *machine);

/* Gives the task its name in reports, such as "worker#2", if the probes have met it. */
void machine_name_task(const struct machine *machine, struct os_task *task);

/* Those that the console and the GDB server share; see inspect/thread_numbers.h. */
struct thread_numbers *machine_thread_numbers(const struct machine *machine);

/*
 * Makes a debugger see user addresses as this task does, until the processor next moves. With 0, or
 * a kernel that has only one address space, it sees them as the processor does.
 */
void machine_view_task(const struct machine *machine, uint32_t control_block);
uint32_t machine_viewed_task(const struct machine *machine);

#endif
