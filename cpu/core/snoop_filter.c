#include "cpu/core/snoop_filter.h"

#include <string.h>

#include "cpu/core/access.h"

enum { SNOOP_MARKS = MARK_SNOOPED | MARK_SNOOPED_TWICE };

/* A line's marks are four or eight bytes. The table has room past a memory's last word. */
static ALWAYS_INLINE void mark_line(uint8_t *marks, uint32_t line_bits, uint32_t snoop_marks)
{
	for (uint32_t at = 0; at < 1U << (line_bits - 2); at += sizeof(uint32_t)) {
		uint32_t four;

		memcpy(&four, marks + at, sizeof(four));
		four = (four & ~(SNOOP_MARKS * 0x01010101U)) | snoop_marks * 0x01010101U;
		memcpy(marks + at, &four, sizeof(four));
	}
}

static uint32_t marks_for_holders(const struct cpu *cpu, uint32_t address)
{
	uint32_t marks = 0;

	FOR_EACH_CORE (each, cpu)
		if (each->member.is_published && cache_holds(&each->timed_memory.dcache, address))
			marks = marks ? SNOOP_MARKS : MARK_SNOOPED;
	return marks;
}

static ALWAYS_INLINE void set_published(struct cpu *cpu, bool is_published)
{
	const struct cache *cache = &cpu->timed_memory.dcache;
	const uint32_t line_bits = cache->line_bits, count = cache->sets * cache->ways;
	const uint32_t *lines = cache->lines;
	const uint64_t span = cpu->bus->span;
	uint8_t *const table = cpu->bus->marks;

	cpu->member.is_published = is_published;
	for (uint32_t i = 0; i < count; i++) {
		const uint64_t address = (uint64_t)lines[i] << line_bits;
		uint8_t *marks;

		if (address >= span) /* as for CACHE_NO_LINE */
			continue;
		marks = table + address / 4;
		if (is_published)
			mark_line(marks, line_bits,
				  *marks & MARK_SNOOPED ? SNOOP_MARKS : MARK_SNOOPED);
		else
			mark_line(marks, line_bits,
				  *marks & MARK_SNOOPED_TWICE
					  ? marks_for_holders(cpu, (uint32_t)address)
					  : 0);
	}
}

void snoop_filter_publish(struct cpu *cpu)
{
	if (!cpu->member.is_published)
		set_published(cpu, true);
}

void snoop_filter_withdraw(struct cpu *cpu)
{
	if (cpu->member.is_published)
		set_published(cpu, false);
}

/* The caller invalidates the line in every published cache, so its marks can go. */
static bool invalidate(struct cpu *cpu, uint32_t address)
{
	const struct cache *cache = &cpu->timed_memory.dcache;

	if (!is_timed(cpu) || !cache_holds(cache, address))
		return false;
	timed_memory_snoop(&cpu->timed_memory, address);
	disturb_idle(cpu);
	if (address < cpu->bus->span)
		mark_line(cpu->bus->marks + (address >> cache->line_bits << (cache->line_bits - 2)),
			  cache->line_bits, 0);
	return true;
}

void snoop_store(struct cpu *cpu, uint32_t address)
{
	bool is_noticed = false;

	FOR_OTHER_CORES (other, cpu) {
		if (other->reservation == (address & ~3U)) {
			drop_reservation(other);
			disturb_idle(other);
		}
		is_noticed |= invalidate(other, address) && !power_is_asleep(&other->power);
	}
	if (is_noticed)
		cluster_note_interaction(cpu->cluster);
}

void snoop_dma(struct cpu *cpu, uint32_t address, size_t size)
{
	for (uint64_t at = address & -LEAST_LINE_BYTES; at < address + size; at += LEAST_LINE_BYTES)
		FOR_EACH_CORE (each, cpu)
			invalidate(each, (uint32_t)at);
}
