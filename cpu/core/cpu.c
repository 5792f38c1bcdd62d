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

struct cpu *cpu_create(const struct cpu_config *config, const struct cpu_wiring *wiring,
		       struct error *err)
{
	struct cpu *cpu = calloc_or_fail(sizeof(*cpu), err);

	if (!cpu)
		return NULL;
	cpu->config = *config;
	cpu->timed = timing_is_on(&config->timing);
	cpu->bus = wiring->bus;
	cpu->clock = wiring->clock;
	cpu->recorder = wiring->recorder;
	cpu->host = wiring->host;
	if (is_timed(cpu) &&
	    !timed_memory_init(&cpu->timed_memory, &cpu->config.timing, cpu->bus, err)) {
		free(cpu);
		return NULL;
	}
	cpu->timed_memory.clock = cpu->clock;
	snoop_start(cpu);
	reset_units(cpu);
	return cpu;
}

void cpu_destroy(struct cpu *cpu)
{
	if (!cpu)
		return;
	if (cpu->translator)
		cpu->translator_ops->destroy(cpu->translator);
	code_clear(cpu);
	drop_reservation(cpu);
	clock_cancel(cpu->clock, &cpu->tick.match);
	snoop_stop(cpu);
	if (is_timed(cpu))
		timed_memory_free(&cpu->timed_memory);
	vector_free(&cpu->stops.breakpoints);
	free(cpu);
}

void cpu_halt(struct cpu *cpu)
{
	cpu->halted = true;
}

void cpu_finish_recording(struct cpu *cpu)
{
	end_block(cpu);
	power_report_sleep(cpu);
}

void cpu_set_interrupt_line(struct cpu *cpu, uint32_t line, bool raised)
{
	uint32_t lines = cpu->pic.lines;
	uint32_t status = cpu->pic.status;

	pic_set_line(&cpu->pic, line, raised, cpu->clock->now);
	if (cpu->pic.lines != lines || cpu->pic.status != status)
		disturb_idle(cpu);
}

void cpu_pulse_interrupt_line(struct cpu *cpu, uint32_t line)
{
	pic_pulse(&cpu->pic, line, cpu->clock->now);
	disturb_idle(cpu);
}

bool cpu_unmasks_line(const struct cpu *cpu, uint32_t line)
{
	return cpu->pic.mask >> line % PIC_LINES & 1;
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
	return cpu->translator ? ENGINE_TRANSLATOR : ENGINE_INTERPRETER;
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
	return cpu->totals.instructions;
}

uint64_t cpu_skipped_cycles(const struct cpu *cpu)
{
	return cpu->skipped_cycles;
}

struct totals cpu_totals(const struct cpu *cpu)
{
	struct totals totals = cpu->totals;

	if (cpu->translator)
		cpu->translator_ops->add_totals(cpu->translator, &totals);
	totals.instructions = totals.cycles[CAUSE_ISSUE] = cpu->totals.instructions;
	return totals;
}
