/* What the parts of a cluster (cluster.h) need to know of the cores' turns. */
#ifndef CPU_CORE_TURN_H
#define CPU_CORE_TURN_H

#include "cpu/core/internal.h"

/* A shorter turn is stepped, if the fast paths would need preparing. */
enum { LONG_TURN = 256 };

static inline bool is_dormant(const struct cpu *cpu)
{
	return power_is_asleep(&cpu->power) && !pic_is_pending(&cpu->pic) &&
	       !tick_is_pending(&cpu->tick);
}

/* When the core next does something, unless an interrupt wakes it. */
static inline uint64_t ready_time(const struct cpu *cpu)
{
	return is_dormant(cpu) ? cpu->clock->deadline : cpu->clock->now;
}

static inline bool shares_bus(const struct cpu *cpu)
{
	return cpu->config.timing.arbiter != ARBITER_NONE;
}

static inline bool spins_in_cache(const struct cpu *cpu)
{
	return cpu->member.spin_digest && cpu->member.spins_in_cache;
}

static inline void advance_machine(struct cluster *cluster)
{
	cluster->clock->now = max_u64(cluster->clock->now,
				      min_u64(cluster->running->clock->now, cluster->horizon));
}

#endif
