#include "cpu/core/interrupts.h"

#include "cpu/core/access.h"
#include "cpu/core/internal.h"
#include "cpu/core/order.h"

static bool is_pipelined(const struct cpu *cpu)
{
	return timing_model(&cpu->config.timing)->interrupt;
}

/* The next instruction, for the timing model. False if fetching it would raise an exception. */
static bool peek_next_insn(struct cpu *cpu, struct timed_insn *next)
{
	uint32_t mapping;

	if (!look_up_fetch(cpu, &mapping))
		return false;

	uint32_t paddr = paddr_of(mapping, cpu->pc, false);
	const struct insn *decoded = code_at(cpu, &cpu->code, paddr & ~3U);
	bool in_memory = decoded || bus_range_bits(cpu->bus, paddr & ~3U, 4);
	/* A device must not be read twice, so an instruction in a device is timed as l.nop. */
	struct insn insn = decoded ? *decoded : (struct insn){ .opcode = OP_nop };

	if (!decoded && in_memory)
		insn = decode_for(cpu, coherence_peek_code(cpu, paddr));
	*next = (struct timed_insn){
		.insn = insn,
		.pc = cpu->pc,
		.paddr = paddr | (in_memory ? 0 : PADDR_UNCACHED),
		.flags = cpu->flags,
		.shift = (uint8_t)cpu->gpr[insn.b],
		.taken = insn.opcode == (cpu->flag ? OP_bf : OP_bnf),
	};
	return true;
}

/* mor1kx does not interrupt l.mtspr or l.rfe, and an exception found in decode goes first. */
static bool is_interruptible(const struct insn *insn)
{
	return insn->opcode != OP_mtspr && insn->opcode != OP_rfe && insn->opcode != OP_sys &&
	       insn->opcode != OP_trap && insn->opcode != OP_illegal;
}

static uint32_t next_entry(struct cpu *cpu, const struct timed_insn *next)
{
	return pipeline_next_entry(&cpu->config.timing, &cpu->pipeline, next, &cpu->timed_memory);
}

static bool comes_in_time(struct cpu *cpu, const struct timed_insn *next, int32_t since)
{
	const struct timing_config *timing = &cpu->config.timing;

	if (timing_model(timing)->accepts_interrupt)
		return pipeline_accepts_interrupt(timing, &cpu->pipeline, next, since,
						  &cpu->timed_memory);
	/* The request that ends a sleep comes first, as Linux's start of another core expects. */
	if (next->insn.opcode == OP_mtspr && cpu->power.woke_before == cpu->totals.instructions + 1)
		return true;
	return is_interruptible(&next->insn) &&
	       (since <= 1 || (uint32_t)since <= next_entry(cpu, next));
}

/* Whether a request made in this cycle flushes the next instruction. Times the flush. */
static bool flushes_next_insn(struct cpu *cpu, uint64_t cycle)
{
	const uint64_t now = cpu->clock->now;
	const int32_t since = cycle > now ? (int32_t)min_u64(cycle - now, INT32_MAX) : 0;
	struct timed_insn next;

	if (!peek_next_insn(cpu, &next) || !comes_in_time(cpu, &next, since))
		return false;
	pipeline_interrupt(&cpu->config.timing, &cpu->pipeline, &next, since, &cpu->timed_memory);
	return true;
}

static bool try_to_enter(struct cpu *cpu, enum vector vector, uint64_t since)
{
	uint64_t now = cpu->clock->now;

	disturb_idle(cpu);
	if (is_pipelined(cpu) && !flushes_next_insn(cpu, since))
		return false;
	if (vector == VECTOR_TICK)
		cpu->taken_requests.tick = since + 1;
	else
		cpu->taken_requests.lines[pic_oldest_line(&cpu->pic)] = since + 1;
	exception_enter(cpu, vector, 0, now > since ? now - since : 0);
	return true;
}

uint32_t interrupts_requested(const struct cpu *cpu)
{
	return (pic_is_pending(&cpu->pic) ? SR_IEE : 0) |
	       (tick_is_pending(&cpu->tick) || tick_is_imminent(&cpu->tick) ? SR_TEE : 0);
}

/* The manual gives both interrupts one priority; mor1kx takes the external one first. */
bool take_interrupt(struct cpu *cpu)
{
	uint32_t enabled = cpu->sr & interrupts_requested(cpu);

	if (enabled & SR_IEE)
		return try_to_enter(cpu, VECTOR_INTERRUPT, pic_pending_since(&cpu->pic));
	if (enabled & SR_TEE)
		return try_to_enter(cpu, VECTOR_TICK, cpu->tick.pending_from);
	return true;
}

static void record_wait(struct cpu *cpu, enum vector vector, uint32_t cause, uint64_t since,
			uint64_t taken)
{
	uint64_t cycles = cpu->clock->now - since;

	if (since < cpu->clock->now && taken != since + 1)
		RECORD(cpu, TRACE_WAITING, vector, cause, (uint32_t)cycles,
		       (uint32_t)(cycles >> 32));
}

/* Skips masked lines that were never taken: the guest polls or ignores those devices. */
static void record_waits(struct cpu *cpu)
{
	const struct taken_requests *taken = &cpu->taken_requests;
	const struct pic *pic = &cpu->pic;

	if (tick_is_pending(&cpu->tick))
		record_wait(cpu, VECTOR_TICK, 0, cpu->tick.pending_from, taken->tick);
	for (uint32_t line = 0; line < PIC_LINES; line++)
		if (pic->status >> line & 1 && (pic->mask >> line & 1 || taken->lines[line]))
			record_wait(cpu, VECTOR_INTERRUPT, line + 1, pic->raised_at[line],
				    taken->lines[line]);
}

void interrupts_record_waiting(struct cpu *cpu)
{
	FOR_EACH_CORE (core, cpu)
		record_waits(core);
}

/*
 * A write reaches the timer in the cycle after l.mtspr. The write is repeated while l.mtspr stays
 * in the memory stage, which holds TTCR still until the next instruction comes. The OR1200 has
 * written by its last cycle, and writes again in that one.
 */
uint32_t tick_write_lag(struct cpu *cpu, uint32_t number)
{
	struct timed_insn next;

	if (!is_pipelined(cpu))
		return 0;
	if (timing_model(&cpu->config.timing)->writes_sprs_in_execute)
		return number == SPR_TTCR;
	if (number != SPR_TTCR || !peek_next_insn(cpu, &next))
		return 1;
	return next_entry(cpu, &next);
}

/* The simulated device has acted at once, but a real store first passes the store buffer. */
void delay_requests_of_store(struct cpu *cpu, uint64_t began)
{
	uint64_t seen = cpu->clock->now + pipeline_store_lag(&cpu->config.timing, &cpu->pipeline);

	if (!is_pipelined(cpu) || !cpu->pic.lines)
		return;

	for (uint32_t line = 0; line < PIC_LINES; line++)
		if (cpu->pic.raised_at[line] == began)
			cpu->pic.raised_at[line] = seen;
}

void power_write(struct cpu *cpu, uint32_t value)
{
	cpu->power.pmr = value & PMR_WRITABLE;
	if (value & PMR_SLEEP)
		tick_pause(&cpu->tick, true);
	if (cpu->cluster)
		cpu->cluster->must_yield = true;
}

bool power_try_to_wake(struct cpu *cpu)
{
	if (!pic_is_pending(&cpu->pic) && !tick_is_pending(&cpu->tick))
		return false;
	if (cpu->power.pmr & PMR_SLEEP)
		tick_pause(&cpu->tick, false);
	cpu->power.pmr &= ~(PMR_DOZE | PMR_SLEEP);
	cpu->power.woke_before = cpu->totals.instructions + 1;
	if (cpu->recorder && pic_is_pending(&cpu->pic))
		order_recording_of_wake(cpu);
	power_report_sleep(cpu);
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

void power_report_sleep(struct cpu *cpu)
{
	uint64_t cycles = cpu->power.slept;

	if (!cycles)
		return;
	cpu->power.slept = 0;
	if (is_timed(cpu))
		pipeline_idle(&cpu->config.timing, &cpu->pipeline, cycles);
	cycles -= min_u64(cycles, cpu->power.slept_earlier);
	cpu->power.slept_earlier = 0;
	RECORD(cpu, TRACE_IDLE, (uint32_t)cycles, (uint32_t)(cycles >> 32));
}
