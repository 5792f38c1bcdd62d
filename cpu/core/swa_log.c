#include "cpu/core/swa_log.h"

#include "cpu/core/internal.h"

static struct swa_history *history_at(const struct cpu *cpu, uint32_t physical_address)
{
	return &cpu->cluster->swa_log[physical_address / 4 * 0x9e3779b1U /
				      (UINT32_MAX / SWA_LOG_WORDS + 1)];
}

void swa_log_add(struct cpu *cpu, uint32_t physical_address, uint32_t value)
{
	struct swa_history *history = history_at(cpu, physical_address);
	const uint32_t before = bus_range_bits(cpu->bus, physical_address, 4)
					? bus_peek(cpu->bus, physical_address, WIDTH_32)
					: value;

	if (before == value)
		return;
	if (history->physical_address != physical_address)
		history->count = 0;
	history->physical_address = physical_address;
	history->ring[history->count++ % SWA_HISTORY] =
		(struct logged_swa){ cpu->clock->now,	      cpu->number, cpu->pc,
				     cpu->gpr[LINK_REGISTER], before,	   value };
}

/* Reading first leaves the log's unused pages uncommitted. */
void swa_log_clear(struct cpu *cpu)
{
	for (uint32_t i = 0; i < SWA_LOG_WORDS; i++)
		if (cpu->cluster->swa_log[i].count)
			cpu->cluster->swa_log[i].count = 0;
}

const struct logged_swa *cpu_logged_swa(const struct cpu *cpu, uint32_t physical_address,
					uint32_t age)
{
	const struct swa_history *history = history_at(cpu, physical_address);

	if (history->physical_address != physical_address ||
	    age >= min_u64(history->count, SWA_HISTORY))
		return NULL;
	return &history->ring[(history->count - 1 - age) % SWA_HISTORY];
}
