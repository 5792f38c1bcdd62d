/*
 * A cluster is a processor's cores, if it has several. They take turns on one host thread. Each has
 * a clock of its own, and the machine's clock shows the time of the one that is furthest behind.
 * ../README.md, "Several cores", has the rules.
 */
#ifndef CPU_CORE_CLUSTER_H
#define CPU_CORE_CLUSTER_H

#include "cpu/core/shared_bus.h"
#include "cpu/core/swa_log.h"
#include "support/base/snapshot.h"

/* What a cluster keeps in each of its cores. */
struct cluster_member {
	struct clock clock;
	uint64_t spin_digest;  /* at the end of its last turn; 0 if it did not spin */
	uint64_t seen_changes; /* cluster->changes at that time */
	/* After its last turn that ran any: its own instruction count, and that of all cores. */
	uint64_t instructions, position;
	uint64_t next_look;  /* for a spin, other than at the end of a turn */
	bool spins_in_cache; /* so that it needs no bus */
	uint32_t last_store;
	uint32_t bus_stalls[2];	    /* of fetch and data: in its clock, but not yet charged */
	uint64_t instruction_limit; /* see cpu_limit_core */
	bool is_published;	    /* see snoop_filter.h */
};

struct cluster {
	struct clock *clock; /* the machine's */
	struct cpu *cores[MAX_CORES];
	uint32_t count;
	struct cpu **current; /* see struct cpu_wiring */

	/* The schedule, which snapshots save. */
	struct cpu *running;
	uint64_t turns; /* that have begun */
	uint64_t turn_end;
	uint64_t turn_start;
	uint64_t last_interaction;
	uint64_t random;
	bool is_short;
	bool is_contended; /* other cores compete for the bus in this turn */
	struct bus_arbiter bus;
	bool is_deferred; /* the running core waits for the others to catch up */

	uint64_t turn_limit;
	uint64_t horizon;	/* the earliest cycle in which another core can do anything */
	uint64_t seen_deadline; /* the machine's, when the running core got its limit */
	bool must_yield;	/* something else has made that limit wrong */

	/* For idle detection: counts the turns in which memory or a device may have changed. */
	uint64_t changes;
	uint64_t quiet_disturbances; /* if the turn began in a spin without stores; else NEVER */
	uint64_t skipped_cycles;

	const struct cpu *recorded, *recorded_at_pause; /* the core of the last TRACE_CORE */
	struct swa_history swa_log[SWA_LOG_WORDS];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is the name of a variable */
#define FOR_EACH_CORE(each, core) \
	for (struct cpu *each = (core)->first_core; each; each = each->next_core)
#define FOR_OTHER_CORES(each, core) \
	FOR_EACH_CORE (each, core)  \
		if (each != (core))
/* NOLINTEND(bugprone-macro-parentheses) */

void cluster_add(struct cluster *cluster, struct cpu *cpu);

/* Call once the cores exist, and after they have been reset. */
void cluster_start(struct cluster *cluster);

enum cpu_stop cluster_run(struct cluster *cluster, uint64_t cycle_limit,
			  uint64_t instruction_limit);

/* Whether the running core must return to cluster_run before its limit. */
static inline bool cluster_recalls_core(const struct cluster *cluster)
{
	return cluster->must_yield || cluster->clock->deadline != cluster->seen_deadline;
}

/* Call after shared_bus_stall, which changes the cores' times. */
void cluster_note_stalls(struct cluster *cluster);

/* The running core has done something that another one will notice, so turns become short. */
void cluster_note_interaction(struct cluster *cluster);

/* A sleeping core's clock is left behind until this brings it up to the machine's. */
void cluster_catch_up(struct cpu *cpu);

/* Call when a core's PIC has begun or ceased to request an interrupt. */
void cluster_after_interrupt(struct cpu *cpu);

/* Shows the core to observers as the current one. Returns the one that was. */
struct cpu *cluster_make_current(struct cpu *cpu);

/* Saves or loads the schedule. Call after the cores. */
void cluster_snapshot(struct cluster *cluster, struct snapshot *snapshot);

#endif
