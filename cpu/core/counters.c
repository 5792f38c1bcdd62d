#include "cpu/core/counters.h"

#include "cpu/isa/spr.h"
#include "support/base/bits.h"
#include "support/trace/trace.h"

enum pcmr_bits {
	PCMR_PRESENT = 1 << 0,
	PCMR_SUPERVISOR = 1 << 2,
	PCMR_USER = 1 << 3,
	PCMR_FIRST_EVENT = 4,
	PCMR_WRITABLE = 0x03fffffc,
};

uint32_t counters_read(const struct counters *counters, uint32_t number)
{
	if (!counters->present)
		return 0;
	if (number - SPR_PCCR0 < COUNTER_COUNT)
		return counters->count[number - SPR_PCCR0];
	if (number - SPR_PCMR0 < COUNTER_COUNT)
		return counters->mode[number - SPR_PCMR0] | PCMR_PRESENT;
	return 0;
}

void counters_write(struct counters *counters, uint32_t number, uint32_t value)
{
	if (!counters->present)
		return;
	if (number - SPR_PCCR0 < COUNTER_COUNT)
		counters->count[number - SPR_PCCR0] = value;
	else if (number - SPR_PCMR0 < COUNTER_COUNT)
		counters->mode[number - SPR_PCMR0] = value & PCMR_WRITABLE;
	counters->counting = false;
	for (uint32_t i = 0; i < COUNTER_COUNT; i++)
		counters->counting |= (counters->mode[i] & (PCMR_SUPERVISOR | PCMR_USER)) != 0;
}

void counters_observe(struct counters *counters, bool supervisor, uint8_t access,
		      const struct cost *cost)
{
	/* In the order of PCMR's bits. The stall events count cycles. */
	const uint32_t events[] = {
		(access & ACCESS_READ) != 0,
		(access & ACCESS_WRITE) != 0,
		1,
		cost->event_counts[EVENT_COUNTER_DMISS],
		cost->event_counts[EVENT_COUNTER_IMISS],
		cost->cycles[CAUSE_IMISS],
		cost->cycles[CAUSE_DMISS] + cost->cycles[CAUSE_STORE_BUFFER] +
			cost->cycles[CAUSE_DEVICE],
		cost->cycles[CAUSE_BRANCH],
		cost->event_counts[EVENT_COUNTER_DTLB_MISS],
		cost->event_counts[EVENT_COUNTER_ITLB_MISS],
		cost->cycles[CAUSE_HAZARD],
	};

	for (uint32_t i = 0; i < COUNTER_COUNT; i++) {
		if (!(counters->mode[i] & (supervisor ? PCMR_SUPERVISOR : PCMR_USER)))
			continue;
		for (uint32_t event = 0; event < ARRAY_LENGTH(events); event++)
			if (counters->mode[i] >> (PCMR_FIRST_EVENT + event) & 1)
				counters->count[i] += events[event];
	}
}
