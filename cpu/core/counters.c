#include "cpu/core/counters.h"

#include "cpu/core/internal.h"
#include "cpu/core/state.h"

enum pcmr_bits {
	PCMR_PRESENT = 1 << 0,
	PCMR_SUPERVISOR = 1 << 2,
	PCMR_USER = 1 << 3,
	PCMR_FIRST_EVENT = 4,
	PCMR_WRITABLE = 0x03fffffc,
};

/* Collecting the totals of timed, translated code takes about as long as this many steps. */
enum { STEPS_PER_SETTLING = 512 };

/* The sum of the totals that a PCMR selects. */
static uint32_t selected_events(uint32_t mode, const struct totals *totals)
{
	/* In the order of PCMR's bits. The stall events count cycles. */
	const uint64_t events[] = {
		totals->reads,
		totals->writes,
		totals->instructions,
		totals->event_counts[EVENT_COUNTER_DMISS],
		totals->event_counts[EVENT_COUNTER_IMISS],
		totals->cycles[CAUSE_IMISS],
		totals->cycles[CAUSE_DMISS] + totals->cycles[CAUSE_STORE_BUFFER] +
			totals->cycles[CAUSE_DEVICE],
		totals->cycles[CAUSE_BRANCH],
		totals->event_counts[EVENT_COUNTER_DTLB_MISS],
		totals->event_counts[EVENT_COUNTER_ITLB_MISS],
		totals->cycles[CAUSE_HAZARD],
	};
	uint32_t sum = 0;

	for (uint32_t event = 0; event < ARRAY_LENGTH(events); event++)
		if (mode >> (PCMR_FIRST_EVENT + event) & 1)
			sum += (uint32_t)events[event];
	return sum;
}

static uint32_t count_at(const struct cpu *cpu, uint32_t index, const struct totals *now)
{
	const struct counters *counters = &cpu->counters;
	uint32_t mode = counters->mode[index];

	if (!(mode & (cpu->flags & BLOCK_SUPERVISOR ? PCMR_SUPERVISOR : PCMR_USER)))
		return counters->count[index];
	return counters->count[index] + selected_events(mode, now) -
	       selected_events(mode, &counters->settled);
}

uint32_t counters_read(const struct cpu *cpu, uint32_t number)
{
	if (!cpu->counters.present)
		return 0;
	if (number - SPR_PCCR0 < COUNTER_COUNT) {
		const struct totals now = cpu_core_totals(cpu);

		return count_at(cpu, number - SPR_PCCR0, &now);
	}
	if (number - SPR_PCMR0 < COUNTER_COUNT)
		return cpu->counters.mode[number - SPR_PCMR0] | PCMR_PRESENT;
	return 0;
}

void counters_rebase(struct cpu *cpu)
{
	if (cpu->counters.counting)
		cpu->counters.settled = cpu_core_totals(cpu);
}

void counters_settle(struct cpu *cpu)
{
	struct totals now;

	if (!cpu->counters.counting)
		return;
	cpu_settle_totals(cpu);
	now = cpu_core_totals(cpu);
	for (uint32_t i = 0; i < COUNTER_COUNT; i++)
		cpu->counters.count[i] = count_at(cpu, i, &now);
	cpu->counters.settled = now;
}

void counters_write(struct cpu *cpu, uint32_t number, uint32_t value)
{
	struct counters *counters = &cpu->counters;
	bool was_counting = counters->counting;

	if (!counters->present)
		return;
	counters_settle(cpu);
	if (number - SPR_PCCR0 < COUNTER_COUNT)
		counters->count[number - SPR_PCCR0] = value;
	else if (number - SPR_PCMR0 < COUNTER_COUNT)
		counters->mode[number - SPR_PCMR0] = value & PCMR_WRITABLE;
	counters->counting = false;
	for (uint32_t i = 0; i < COUNTER_COUNT; i++)
		counters->counting |= (counters->mode[i] & (PCMR_SUPERVISOR | PCMR_USER)) != 0;
	if (counters->counting && !was_counting) {
		cpu_settle_totals(cpu);
		counters_rebase(cpu);
	}
}

void counters_leave_mode(struct cpu *cpu)
{
	bool tells_modes_apart = false;

	for (uint32_t i = 0; i < COUNTER_COUNT; i++)
		tells_modes_apart |= !(cpu->counters.mode[i] & PCMR_SUPERVISOR) !=
				     !(cpu->counters.mode[i] & PCMR_USER);
	if (tells_modes_apart)
		counters_settle(cpu);
}

bool counters_want_steps(const struct cpu *cpu)
{
	return is_timed(cpu) &&
	       cpu->totals.instructions - cpu->counters.settled.instructions < STEPS_PER_SETTLING;
}
