#include "cpu/interrupts.h"

#include "cpu/core.h"
#include "cpu/exception.h"

static void enter_interrupt(struct cpu *cpu, enum vector vector, uint64_t pending_since)
{
	if (is_timed(cpu))
		pipeline_interrupt(&cpu->config.timing, &cpu->pipeline);
	touch_outside(cpu);
	exception_enter(cpu, vector, 0, cpu->clock->now - pending_since);
}

/* The two have one priority in the manual; mor1kx takes the external one first. */
void take_interrupt(struct cpu *cpu)
{
	if (cpu->sr & SR_IEE && pic_is_pending(&cpu->pic))
		enter_interrupt(cpu, VECTOR_INTERRUPT, pic_pending_since(&cpu->pic));
	else if (cpu->sr & SR_TEE && tick_is_pending(&cpu->tick))
		enter_interrupt(cpu, VECTOR_TICK, cpu->tick.pending_since);
}

void power_write(struct cpu *cpu, uint32_t value)
{
	cpu->power.pmr = value & PMR_WRITABLE;
	if (value & PMR_SLEEP)
		tick_pause(&cpu->tick, true);
}

bool power_try_to_wake(struct cpu *cpu)
{
	if (!pic_is_pending(&cpu->pic) && !tick_is_pending(&cpu->tick))
		return false;
	if (cpu->power.pmr & PMR_SLEEP)
		tick_pause(&cpu->tick, false);
	cpu->power.pmr &= ~(PMR_DOZE | PMR_SLEEP);
	power_account_for_sleep(cpu);
	return true;
}

void power_sleep_until(struct cpu *cpu, uint64_t cycle)
{
	uint64_t cycles = cycle - cpu->clock->now;

	cpu->clock->now = cycle;
	cpu->power.slept += cycles;
	cpu->skipped_cycles += cycles;
	cpu->totals.cycles[CAUSE_IDLE] += cycles;
}

void power_account_for_sleep(struct cpu *cpu)
{
	uint64_t cycles = cpu->power.slept;

	if (!cycles)
		return;
	cpu->power.slept = 0;
	if (is_timed(cpu))
		pipeline_idle(&cpu->config.timing, &cpu->pipeline, cycles);
	record_event(cpu, &(struct trace_event){ TRACE_IDLE,
						 { (uint32_t)cycles, (uint32_t)(cycles >> 32) } });
}
