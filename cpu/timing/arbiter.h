/*
 * The arbiter between several cores. A core's timing model sets its fetch and data ports against
 * each other as if it were alone, and reports each tenure (system_bus.h). This module arbitrates
 * the recent tenures of all cores anew whenever one is added or grows, and makes a core lose the
 * cycles by which its tenure is granted later than it believed.
 */
#ifndef CPU_TIMING_ARBITER_H
#define CPU_TIMING_ARBITER_H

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

/* How the arbiter makes a core lose cycles. */
struct bus_clients {
	const struct timing_config *config;
	void *self;
	/* False if the core sleeps, and so loses nothing. */
	bool (*stall)(void *self, uint32_t core, uint64_t cycles, enum cause cause);
	void (*delay_stores)(void *self, uint32_t core, uint64_t cycles);
};

/* Set `clients`, and leave the rest zero. */
struct bus_arbiter {
	struct bus_clients clients;

	/* The last tenure that can no longer change. Core n has ports 2n (fetch) and 2n + 1. */
	uint64_t released;
	uint32_t port;

	uint32_t count;
	struct bus_request requests[MOST_BUS_REQUESTS]; /* in the order of their grants */
	struct tenure_log log;				/* of the instruction that is being timed */
};

/* An instruction that has been timed with the arbiter's `log`. */
struct bus_user {
	uint32_t core;
	const struct insn *insn;
	uint8_t access;	     /* enum access_bits */
	uint32_t last_store; /* the paddr of the core's latest, which may be this instruction's */
	uint64_t began, ended;
};

/*
 * A store has its effect when it runs, but reaches a real cache only over the bus. Returns the
 * cycle before which another core's load of a snooped word cannot begin, or 0.
 */
uint64_t arbiter_store_arrival(const struct bus_arbiter *bus, uint32_t core, uint32_t paddr);

/* `now` is the time of the core that is furthest behind. False if no core can have been stalled. */
bool arbiter_add(struct bus_arbiter *bus, const struct bus_user *user, uint64_t now);

void arbiter_snapshot(struct bus_arbiter *bus, uint32_t core_count, struct snapshot *snapshot);

#endif
