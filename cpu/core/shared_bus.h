/*
 * The arbiter between several cores. A core's timing model sets its fetch and data ports against
 * each other as if it were alone, and reports each tenure (cpu/timing/system_bus.h). This module
 * arbitrates the recent tenures of all cores anew whenever one is added or grows, and makes a core
 * lose the cycles by which its tenure is granted later than it believed.
 */
#ifndef CPU_CORE_SHARED_BUS_H
#define CPU_CORE_SHARED_BUS_H

#include "cpu/timing/pipeline.h"
#include "support/base/core_kind.h"

/* Times are cycles since reset. */
struct bus_request {
	uint64_t requested, granted, length;
	uint64_t awaited_until; /* of stores: the end of the first instruction to need them, or 0 */
	uint32_t core;
	uint32_t address; /* of the last store */
	uint32_t kind;	  /* enum tenure_kind */
};

enum { MOST_BUS_REQUESTS = 8 * MAX_CORES };

struct shared_bus {
	/* The last tenure that can no longer change. Core n has ports 2n (fetch) and 2n + 1. */
	uint64_t released;
	uint32_t port;

	uint32_t count;
	struct bus_request requests[MOST_BUS_REQUESTS]; /* in the order of their grants */
	struct tenure_log log;				/* of the instruction that is being timed */
};

struct attempt;
struct cpu;

/* retire_attempt, for a core that may share its bus. */
void shared_bus_retire(struct cpu *cpu, struct attempt *attempt);

/* Stalls a core. The cycles are charged to its next instruction. */
void shared_bus_stall(struct cpu *cpu, uint64_t cycles, enum cause cause);

void shared_bus_snapshot(struct shared_bus *bus, uint32_t core_count, struct snapshot *snapshot);

#endif
