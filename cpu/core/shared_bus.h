/* Connects the cores of a cluster to the arbiter of their bus (cpu/timing/arbiter.h). */
#ifndef CPU_CORE_SHARED_BUS_H
#define CPU_CORE_SHARED_BUS_H

#include "cpu/timing/arbiter.h"

struct attempt;
struct cluster;
struct cpu;

void shared_bus_connect(struct cluster *cluster);

/* retire_attempt, for a core that may share its bus. */
void shared_bus_retire(struct cpu *cpu, struct attempt *attempt);

/* Stalls a core. The cycles are charged to its next instruction. */
void shared_bus_stall(struct cpu *cpu, uint64_t cycles, enum cause cause);

#endif
