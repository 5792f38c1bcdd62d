#include "cpu/core/idle.h"

#include <string.h>

#include "cpu/core/compute.h"
#include "cpu/core/internal.h"
#include "cpu/core/spin.h"

/*
 * Cycles between checks. Failures double them, until checks cost a busy guest about 1%. After idle
 * time they start from a part of what they were, as the guest will be busy for about as long again.
 */
enum { SHORTEST_INTERVAL = 1 << 11, LONGEST_INTERVAL = 1 << 22, RESTART_DIVISOR = 4 };

/* Polling is slow to run, and usually resumes soon after an interrupt, so it is checked early. */
enum { POLLING_INTERVAL = 1 << 7 };
enum { MAX_LAP_STEPS = 512, MAX_REVISITS = 4 };

/* Cache LRU order and gshare's tables are not compared; they stop changing after these laps. */
enum { LAPS_TO_SETTLE = 4, LAPS_TO_SETTLE_GSHARE = 20 };

void idle_init(struct idle_detector *idle)
{
	idle->interval = idle->next_check = SHORTEST_INTERVAL;
}

static struct idle_registers registers_of(const struct cpu *cpu)
{
	struct idle_registers registers = {
		.pc = cpu->pc,
		.previous_pc = cpu->previous_pc,
		.redirected_at = cpu->redirected_at,
		.in_delay_slot = cpu->in_delay_slot,
		.jump_target = cpu->in_delay_slot ? cpu->jump_target : 0,
		.sr = sr_read(cpu),
		.fpcsr = fpcsr_read(cpu),
		.epcr = cpu->epcr,
		.eear = cpu->eear,
		.esr = cpu->esr,
		.aesr = cpu->aesr,
		.reservation = cpu->reservation,
		.mac_low = (uint32_t)cpu->mac,
		.mac_high = (uint32_t)(cpu->mac >> 32),
	};

	memcpy(registers.gpr, cpu->gpr, sizeof(registers.gpr));
	return registers;
}

static void start_lap(struct cpu *cpu)
{
	struct idle_detector *idle = &cpu->idle;

	idle->registers = registers_of(cpu);
	idle->pipeline = cpu->pipeline;
	idle->totals_before = cpu->totals;
	idle->cycles_before = cpu->clock->now;
	idle->steps = idle->revisits = idle->store_count = 0;
}

static void check_again_later(struct cpu *cpu, uint64_t interval)
{
	cpu->idle.checking = cpu->idle.settled = cpu->idle.polls = false;
	cpu->idle.interval = min_u64(interval, LONGEST_INTERVAL);
	cpu->idle.next_check = cpu->clock->now + cpu->idle.interval;
}

void idle_note_store(struct cpu *cpu, uint32_t physical_address)
{
	struct idle_detector *idle = &cpu->idle;
	uint32_t word = physical_address & ~3U;

	for (uint32_t i = 0; i < idle->store_count; i++)
		if (idle->stores[i].address == word)
			return;
	if (idle->store_count == IDLE_MAX_STORES || !bus_range_bits(cpu->bus, word, 4)) {
		disturb_idle(cpu);
		return;
	}
	idle->stores[idle->store_count].address = word;
	idle->stores[idle->store_count++].before = bus_peek(cpu->bus, word, WIDTH_32);
}

void cpu_allow_idle_polling(struct cpu *cpu, device_digest_fn *digest, void *self)
{
	FOR_EACH_CORE (core, cpu) {
		core->idle.digest = digest;
		core->idle.digest_self = self;
	}
}

uint64_t idle_digest_device(const struct cpu *cpu, uint32_t physical_address)
{
	if (!cpu->idle.checking || !cpu->idle.digest)
		return 0;
	return cpu->idle.digest(cpu->idle.digest_self, physical_address);
}

void idle_note_device_read(struct cpu *cpu, uint32_t physical_address, uint64_t digest_before)
{
	if (digest_before && digest_before == idle_digest_device(cpu, physical_address))
		cpu->idle.polls = true;
	else if (!(cpu->idle.settled && cpu->idle.polls))
		disturb_idle(cpu);
}

void idle_resume(struct cpu *cpu)
{
	if (cpu->idle.polls)
		check_again_later(cpu, POLLING_INTERVAL);
}

static bool is_back_at_start(const struct cpu *cpu)
{
	const struct idle_detector *idle = &cpu->idle;
	struct idle_registers registers = registers_of(cpu);

	for (uint32_t i = 0; i < idle->store_count; i++)
		if (bus_peek(cpu->bus, idle->stores[i].address, WIDTH_32) != idle->stores[i].before)
			return false;
	return memcmp(&registers, &idle->registers, sizeof(registers)) == 0 &&
	       memcmp(&cpu->pipeline, &idle->pipeline, sizeof(idle->pipeline)) == 0;
}

static void finish_lap(struct cpu *cpu)
{
	struct idle_detector *idle = &cpu->idle;
	bool gshare = cpu->config.timing.predictor == PREDICTOR_GSHARE;
	struct totals lap = cpu->totals;

	totals_add(&lap, &idle->totals_before, UINT64_MAX); /* subtracts, as the factor is -1 */
	if (lap.event_counts[EVENT_COUNTER_IMISS] || lap.event_counts[EVENT_COUNTER_DMISS] ||
	    lap.event_counts[EVENT_COUNTER_IL2_MISS] || lap.event_counts[EVENT_COUNTER_DL2_MISS] ||
	    cpu->timed_memory.hierarchy.sdram.free_at > idle->cycles_before ||
	    (idle->equal_laps && memcmp(&lap, &idle->lap, sizeof(lap)) != 0)) {
		check_again_later(cpu, 2 * idle->interval);
		return;
	}
	idle->lap = lap;
	idle->lap_store_count = idle->store_count;
	idle->lap_cycles = cpu->clock->now - idle->cycles_before;
	start_lap(cpu);
	if (++idle->equal_laps == (gshare ? LAPS_TO_SETTLE_GSHARE : LAPS_TO_SETTLE)) {
		idle->checking = false;
		idle->settled = true;
		idle->next_check = NEVER;
	}
}

static void check_step(struct cpu *cpu)
{
	struct idle_detector *idle = &cpu->idle;
	bool revisit = cpu->pc == idle->registers.pc;
	bool undisturbed = cpu->idle_disturbances == idle->disturbances;

	if (undisturbed && revisit && is_back_at_start(cpu))
		finish_lap(cpu);
	else if (!undisturbed || ++idle->steps > MAX_LAP_STEPS ||
		 (revisit && ++idle->revisits == MAX_REVISITS))
		check_again_later(cpu, 2 * idle->interval);
}

void idle_check(struct cpu *cpu)
{
	struct idle_detector *idle = &cpu->idle;

	if (idle->settled) {
		check_again_later(cpu, idle->polls ? POLLING_INTERVAL
						   : max_u64(idle->interval / RESTART_DIVISOR,
							     SHORTEST_INTERVAL));
	} else if (idle->checking) {
		check_step(cpu);
	} else {
		idle->checking = true;
		idle->disturbances = cpu->idle_disturbances;
		idle->equal_laps = 0;
		start_lap(cpu);
	}
}

bool idle_is_settled(const struct cpu *cpu)
{
	return cpu->idle.settled && cpu->idle_disturbances == cpu->idle.disturbances;
}

bool idle_stores_to(const struct cpu *cpu, const struct spin *spin)
{
	for (uint32_t i = 0; i < cpu->idle.lap_store_count; i++)
		for (uint32_t j = 0; j < spin->word_count; j++)
			if (cpu->idle.stores[i].address == spin->words[j].physical_address)
				return true;
	return false;
}

bool cpu_is_polling(const struct cpu *cpu)
{
	FOR_EACH_CORE (core, cpu)
		if (core->idle.polls && idle_is_settled(core))
			return true;
	return false;
}

static bool every_insn_is_observed(const struct cpu *cpu)
{
	return (cpu->recorder && recorder_writes_files(cpu->recorder)) || cpu->counters.counting ||
	       is_observed(cpu, CPU_EVENT_BRANCH);
}

bool idle_skip(struct cpu *cpu, uint64_t cycles, uint64_t instructions)
{
	const struct idle_detector *idle = &cpu->idle;
	/* A poll may not run ahead of other cores: see order_defers. */
	uint64_t limit = min_u64(cpu->observers.idle_limit,
				 cpu->cluster && idle->polls ? cpu->cluster->horizon : NEVER);
	uint64_t span = min_u64(cycles, limit - min_u64(limit, cpu->clock->now));
	uint64_t laps = min_u64(span / idle->lap_cycles, instructions / idle->lap.instructions);

	if (!laps || every_insn_is_observed(cpu))
		return false;
	totals_add(&cpu->totals, &idle->lap, laps);
	cpu->clock->now += laps * idle->lap_cycles;
	cpu->skipped_cycles += laps * idle->lap_cycles;
	return true;
}
