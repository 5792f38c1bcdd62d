#include "cpu/core/shared_bus.h"

#include <string.h>

#include "cpu/core/internal.h"
#include "cpu/core/step.h"

void shared_bus_stall(struct cpu *cpu, uint64_t cycles, enum cause cause)
{
	cpu->clock->now += cycles;
	cpu->member.bus_stalls[cause == CAUSE_DBUS] += (uint32_t)cycles;
}

static void charge_stalls(struct cpu *cpu)
{
	struct cost cost = { 0 };

	cost.cycles[CAUSE_IBUS] = cpu->member.bus_stalls[0];
	cost.cycles[CAUSE_DBUS] = cpu->member.bus_stalls[1];
	memset(cpu->member.bus_stalls, 0, sizeof(cpu->member.bus_stalls));
	totals_add_cost(&cpu->totals, &cost);
	if (cpu->recorder)
		block_charge(&cpu->block, &cost);
}

static bool stall_core(void *self, uint32_t core, uint64_t cycles, enum cause cause)
{
	struct cpu *cpu = ((struct cluster *)self)->cores[core];

	if (power_is_asleep(&cpu->power))
		return false;
	shared_bus_stall(cpu, cycles, cause);
	return true;
}

static void delay_stores(void *self, uint32_t core, uint64_t cycles)
{
	struct cpu *cpu = ((struct cluster *)self)->cores[core];

	pipeline_delay_stores(&cpu->config.timing, &cpu->pipeline, cycles);
}

void shared_bus_connect(struct cluster *cluster)
{
	cluster->bus.clients = (struct bus_clients){ &cluster->cores[0]->config.timing, cluster,
						     stall_core, delay_stores };
}

static void await_store(struct cpu *cpu, uint32_t paddr)
{
	const uint64_t arrival = arbiter_store_arrival(&cpu->cluster->bus, cpu->number, paddr);

	if (arrival > cpu->clock->now)
		shared_bus_stall(cpu, arrival - cpu->clock->now, CAUSE_DBUS);
}

static void retire_in_contention(struct cpu *cpu, struct attempt *attempt)
{
	struct cluster *cluster = cpu->cluster;
	uint64_t began;

	if (attempt->access & ACCESS_READ &&
	    timed_memory_was_snooped(&cpu->timed_memory, attempt->data_paddr))
		await_store(cpu, attempt->data_paddr);
	if (attempt->access & ACCESS_WRITE)
		cpu->member.last_store = attempt->data_paddr;
	began = cpu->clock->now;
	attempt->timed.tenures = &cluster->bus.log;
	retire_attempt(cpu, attempt);
	if (!arbiter_add(&cluster->bus,
			 &(struct bus_user){ cpu->number, &attempt->timed.insn, attempt->access,
					     cpu->member.last_store, began, cpu->clock->now },
			 cluster->clock->now))
		return;
	disturb_idle(cpu);
	cluster_note_stalls(cluster);
}

void shared_bus_retire(struct cpu *cpu, struct attempt *attempt)
{
	if (cpu->cluster->is_contended)
		retire_in_contention(cpu, attempt);
	else
		retire_attempt(cpu, attempt);
	if (cpu->member.bus_stalls[0] | cpu->member.bus_stalls[1])
		charge_stalls(cpu);
}
