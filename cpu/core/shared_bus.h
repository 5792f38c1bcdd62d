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
	uint64_t awaited_until; /* of stores: when the first instruction that needs them ended, or 0
				 */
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

/*
 * Call before timing a load. A store has its effect here when it runs, but reaches a real cache
 * only over the bus, so a load that polls its word is made to wait for that.
 */
void shared_bus_await_store(struct cpu *cpu, uint32_t physical_address);

/* Call after timing an instruction that began in this cycle, with `log` as its tenure log. */
void shared_bus_add(struct cpu *cpu, const struct attempt *attempt, uint64_t began);

/* Stalls a core. The cycles are charged to its next instruction. */
void shared_bus_stall(struct cpu *cpu, uint64_t cycles, enum cause cause);

/* Charges them to the instruction that has just been timed. */
void shared_bus_charge(struct cpu *cpu);

void shared_bus_snapshot(struct shared_bus *bus, uint32_t core_count, struct snapshot *snapshot);

#endif
