/* Creating a processor, and reading its state from outside. */
#include "cpu/core/cpu.h"

#include <stdlib.h>

#include "cpu/core/access.h"
#include "cpu/core/internal.h"

static void reset_units(struct cpu *cpu)
{
	const struct cpu_config *config = &cpu->config;

	mmu_init(&cpu->dmmu, &config->dmmu, false);
	mmu_init(&cpu->immu, &config->immu, true);
	tick_init(&cpu->tick, cpu->clock, timing_interrupt_lookahead(&config->timing, cpu->bus));
	pic_init(&cpu->pic, &config->pic);
	idle_init(&cpu->idle);
	observers_summarize(&cpu->observers);
	cpu->counters.present = config->performance_counters;
	cpu->debug_unit.present = config->debug_unit;
	cpu->reservation = NO_RESERVATION;
	if (is_timed(cpu))
		pipeline_reset(&config->timing, &cpu->pipeline);
	exception_reset(cpu);
}

static struct cpu *create_core(const struct cpu_config *config, const struct cpu_wiring *wiring,
			       struct cluster *cluster, struct error *err)
{
	struct cpu *cpu = calloc_or_fail(sizeof(*cpu), err);

	if (!cpu)
		return NULL;
	cpu->config = *config;
	cpu->timed = timing_is_on(&config->timing);
	cpu->bus = wiring->bus;
	cpu->clock = cluster ? &cpu->member.clock : wiring->clock;
	cpu->recorder = wiring->recorder;
	cpu->host = wiring->host;
	cpu->first_core = cpu;
	if (is_timed(cpu) &&
	    !timed_memory_init(&cpu->timed_memory, &cpu->config.timing, cpu->bus, err)) {
		free(cpu);
		return NULL;
	}
	cpu->timed_memory.clock = cpu->clock;
	if (cluster)
		cluster_add(cluster, cpu);
	snoop_start(cpu);
	reset_units(cpu);
	return cpu;
}

struct cpu *cpu_create(const struct cpu_config *config, const struct cpu_wiring *wiring,
		       struct error *err)
{
	struct cluster *cluster;

	if (config->core_count <= 1)
		return create_core(config, wiring, NULL, err);
	cluster = calloc_or_fail(sizeof(*cluster), err);
	if (!cluster)
		return NULL;
	cluster->clock = wiring->clock;
	cluster->current = wiring->current;
	while (cluster->count < config->core_count && create_core(config, wiring, cluster, err))
		continue;
	if (cluster->count == config->core_count) {
		cluster->recorded = cluster->cores[0];
		cluster_start(cluster);
		return cluster->cores[0];
	}
	if (cluster->count)
		cpu_destroy(cluster->cores[0]);
	else
		free(cluster);
	return NULL;
}

void cpu_destroy(struct cpu *cpu)
{
	if (!cpu)
		return;
	FOR_EACH_CORE (core, cpu) {
		if (core->translator)
			core->translator_ops->destroy(core->translator);
		code_clear(core);
		drop_reservation(core);
		clock_cancel(core->clock, &core->tick.match);
		snoop_stop(core);
	}
	free(cpu->cluster);
	for (struct cpu *core = cpu->first_core, *next; core; core = next) {
		next = core->next_core;
		if (is_timed(core))
			timed_memory_free(&core->timed_memory);
		vector_free(&core->stops.breakpoints);
		free(core);
	}
}

uint32_t cpu_core_count(const struct cpu *cpu)
{
	return cpu->cluster ? cpu->cluster->count : 1;
}

uint32_t cpu_core_number(const struct cpu *cpu)
{
	return cpu->number;
}

struct cpu *cpu_core(const struct cpu *cpu, uint32_t number)
{
	FOR_EACH_CORE (core, cpu)
		if (core->number == number)
			return core;
	return NULL;
}

enum cpu_stop cpu_run(struct cpu *cpu, uint64_t cycle_limit, uint64_t instruction_limit)
{
	if (cpu->cluster)
		return cluster_run(cpu->cluster, cycle_limit, instruction_limit);
	idle_resume(cpu);
	return core_run(cpu, cycle_limit, instruction_limit);
}

void cpu_halt(struct cpu *cpu)
{
	running_core(cpu)->halted = true;
}

void cpu_finish_recording(struct cpu *cpu)
{
	FOR_EACH_CORE (core, cpu) {
		if (core->cluster)
			cluster_catch_up(core);
		cut_block(core);
		power_report_sleep(core);
	}
}

static void change_pic(struct cpu *cpu, uint32_t line, bool raised, bool pulses)
{
	const uint32_t lines = cpu->pic.lines, status = cpu->pic.status;
	const bool was_pending = pic_is_pending(&cpu->pic);

	if (cpu->cluster)
		cluster_catch_up(cpu);
	if (pulses)
		pic_pulse(&cpu->pic, line, cpu->clock->now);
	else
		pic_set_line(&cpu->pic, line, raised, cpu->clock->now);
	if (pulses || cpu->pic.lines != lines || cpu->pic.status != status)
		disturb_idle(cpu);
	if (cpu->cluster && pic_is_pending(&cpu->pic) != was_pending)
		cluster_after_interrupt(cpu);
}

void cpu_set_interrupt_line(struct cpu *cpu, uint32_t line, bool raised)
{
	change_pic(cpu, line, raised, false);
}

void cpu_pulse_interrupt_line(struct cpu *cpu, uint32_t line)
{
	change_pic(cpu, line, true, true);
}

bool cpu_unmasks_line(const struct cpu *cpu, uint32_t line)
{
	return cpu->pic.mask >> line % PIC_LINES & 1;
}

bool cpu_is_asleep(const struct cpu *cpu)
{
	return power_is_asleep(&cpu->power);
}

bool cpu_timer_is_armed(const struct cpu *cpu)
{
	return cpu->tick.match.scheduled;
}

bool cpu_expects_interrupt(const struct cpu *cpu)
{
	return cpu_timer_is_armed(cpu) ||
	       interrupts_requested(cpu) & (cpu_is_asleep(cpu) ? UINT32_MAX : cpu->sr);
}

bool cpu_owns_event(const struct cpu *cpu, const struct event *event)
{
	return event == &cpu->tick.match;
}

const struct cache *cpu_cache(const struct cpu *cpu, bool for_code)
{
	const struct timing_config *timing = &cpu->config.timing;

	if (!is_timed(cpu) || !(for_code ? timing->icache : timing->dcache).enabled)
		return NULL;
	return for_code ? &cpu->timed_memory.icache : &cpu->timed_memory.dcache;
}

enum engine cpu_engine(const struct cpu *cpu)
{
	return cpu->translator ? cpu->translator_ops->engine(cpu->translator) : ENGINE_INTERPRETER;
}

uint32_t cpu_pc(const struct cpu *cpu)
{
	return cpu->pc;
}

bool cpu_pending_jump(const struct cpu *cpu, uint32_t *target)
{
	*target = cpu->jump_target;
	return cpu->in_delay_slot;
}

uint32_t cpu_block_flags(const struct cpu *cpu)
{
	return cpu->flags;
}

uint32_t cpu_gpr(const struct cpu *cpu, uint32_t number)
{
	return cpu->gpr[number % GPR_COUNT];
}

const uint32_t *cpu_gprs(const struct cpu *cpu)
{
	return cpu->gpr;
}

void cpu_set_gpr(struct cpu *cpu, uint32_t number, uint32_t value)
{
	disturb_idle(cpu);
	write_gpr(cpu, number % GPR_COUNT, value);
}

void cpu_enter_delay_slot(struct cpu *cpu, uint32_t target)
{
	disturb_idle(cpu);
	cpu->in_delay_slot = true;
	cpu->jump_target = target;
	cpu->previous_pc = cpu->pc - 4;
}

uint64_t cpu_instructions(const struct cpu *cpu)
{
	uint64_t count = 0;

	FOR_EACH_CORE (core, cpu)
		count += core->totals.instructions;
	return count;
}

uint64_t cpu_skipped_cycles(const struct cpu *cpu)
{
	return cpu->cluster ? cpu->cluster->skipped_cycles : cpu->skipped_cycles;
}

struct totals cpu_totals(const struct cpu *cpu)
{
	struct totals sum = { 0 };

	FOR_EACH_CORE (core, cpu) {
		const struct totals totals = cpu_core_totals(core);

		totals_add(&sum, &totals, 1);
	}
	return sum;
}

uint64_t cpu_core_instructions(const struct cpu *cpu)
{
	return cpu->totals.instructions;
}

uint64_t cpu_core_cycles(const struct cpu *cpu)
{
	return cpu->clock->now;
}

struct totals cpu_core_totals(const struct cpu *cpu)
{
	struct totals totals = cpu->totals;

	if (cpu->translator)
		cpu->translator_ops->add_totals(cpu->translator, &totals);
	totals.instructions = totals.cycles[CAUSE_ISSUE] = cpu->totals.instructions;
	return totals;
}
