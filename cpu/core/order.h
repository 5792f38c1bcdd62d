/*
 * The cores of a cluster run ahead of each other. This keeps in order what would show it: the
 * instructions whose cycle matters, and the accesses to one line in a recording.
 */
#ifndef CPU_CORE_ORDER_H
#define CPU_CORE_ORDER_H

#include <stdbool.h>
#include <stdint.h>

struct attempt;
struct cpu;

/*
 * Call once an instruction is fetched. True if it must wait for the other cores to catch up, as it
 * reads the time, reaches a device or the host, or may end the spin of another core.
 */
bool order_defers(struct cpu *cpu, const struct attempt *attempt);

/* Whether that is sure to happen to the next instruction, as far as can be told without a fetch. */
bool order_will_defer(struct cpu *cpu);

/* Call before a stepped access: records the open blocks of other cores that must precede it. */
void order_recording(struct cpu *cpu, uint32_t address, bool is_write);

/* Call before recording that a core has woken: the store to the ompic that did it comes first. */
void order_recording_of_wake(struct cpu *cpu);

#endif
