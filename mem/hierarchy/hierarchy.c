#include "mem/hierarchy/hierarchy.h"

#include <stdlib.h>
#include <string.h>

#include "support/base/bits.h"

static size_t l2_entries(const struct hierarchy_config *config)
{
	return (size_t)config->l2.sets * config->l2.ways;
}

bool hierarchy_init(struct hierarchy *hierarchy, const struct timing_config *timing,
		    struct error *err)
{
	const struct hierarchy_config *config = &timing->hierarchy;

	*hierarchy = (struct hierarchy){ .config = config,
					 .line_bits = config->l2.enabled
							      ? log2_u64(config->l2.line_bytes)
							      : 0,
					 .worst_case = hierarchy_worst_case(timing) };
	sdram_reset(&hierarchy->sdram, &config->sdram);
	if (config->l2.enabled)
		hierarchy->l2 = calloc_or_fail(l2_entries(config) * sizeof(*hierarchy->l2), err);
	return hierarchy->l2 || !config->l2.enabled;
}

void hierarchy_free(struct hierarchy *hierarchy)
{
	free(hierarchy->l2);
}

void hierarchy_snapshot(struct hierarchy *hierarchy, struct snapshot *snapshot)
{
	if (hierarchy->l2) {
		snapshot_part(snapshot, "l2");
		snapshot_numbers(snapshot, "lines", hierarchy->l2, sizeof(*hierarchy->l2),
				 l2_entries(hierarchy->config), UINT32_MAX);
	}
	if (hierarchy->config->sdram.enabled)
		sdram_snapshot(&hierarchy->sdram, snapshot);
}

static void add_transfer(struct hierarchy *hierarchy, uint32_t address, uint32_t bytes,
			 bool is_write)
{
	hierarchy->waiting[hierarchy->waiting_count++] =
		(struct sdram_transfer){ address - hierarchy->config->base, bytes, is_write };
}

static uint32_t *set_of(const struct hierarchy *hierarchy, uint32_t address)
{
	const struct l2_config *l2 = &hierarchy->config->l2;

	return &hierarchy
			->l2[(size_t)(address >> hierarchy->line_bits & (l2->sets - 1)) * l2->ways];
}

/* The way that holds the line, or else the number of ways. */
static uint32_t find_way(const struct hierarchy *hierarchy, const uint32_t *set, uint32_t line)
{
	uint32_t way = 0;

	while (way < hierarchy->config->l2.ways &&
	       (set[way] & ~(uint32_t)L2_DIRTY) != (line | L2_VALID))
		way++;
	return way;
}

static ALWAYS_INLINE void access_line(struct hierarchy *hierarchy, uint32_t line, bool is_write)
{
	const struct l2_config *l2 = &hierarchy->config->l2;
	uint32_t *set = set_of(hierarchy, line);
	uint32_t way = find_way(hierarchy, set, line);
	uint32_t entry;

	if (way == l2->ways) {
		if (set[--way] & L2_DIRTY)
			add_transfer(hierarchy, set[way] & -l2->line_bytes, l2->line_bytes, true);
		add_transfer(hierarchy, line, l2->line_bytes, false);
		set[way] = line | L2_VALID;
	}
	for (entry = set[way]; way; way--)
		set[way] = set[way - 1];
	set[0] = entry | (is_write ? L2_DIRTY : 0);
}

struct line_traffic hierarchy_access_lines(struct hierarchy *hierarchy, uint32_t address,
					   uint32_t bytes, bool is_write)
{
	const struct hierarchy_config *config = hierarchy->config;
	uint32_t writes = 0;

	hierarchy->waiting_count = 0;
	address &= -bytes;
	if (!hierarchy_covers(config, address))
		return (struct line_traffic){ 0 };
	if (!hierarchy->l2)
		add_transfer(hierarchy, address, bytes, is_write);
	for (uint32_t done = 0; hierarchy->l2 && done < bytes; done += config->l2.line_bytes)
		access_line(hierarchy, (address + done) & -config->l2.line_bytes, is_write);
	for (uint32_t i = 0; i < hierarchy->waiting_count; i++)
		writes += hierarchy->waiting[i].is_write;
	return (struct line_traffic){ hierarchy->waiting_count - writes, writes };
}

bool hierarchy_would_miss(const struct hierarchy *hierarchy, uint32_t address)
{
	const struct l2_config *l2 = &hierarchy->config->l2;

	return hierarchy_covers(hierarchy->config, address) &&
	       (!hierarchy->l2 || find_way(hierarchy, set_of(hierarchy, address),
					   address & -l2->line_bytes) == l2->ways);
}

struct transfer_time hierarchy_transfer(struct hierarchy *hierarchy, uint64_t now)
{
	const struct hierarchy_config *config = hierarchy->config;
	struct sdram_outcome outcome = { .done = now };

	/* The first cycle is the L2's look-up, which the memory's own delay stands for. */
	if (config->sdram.enabled)
		outcome = sdram_run(&hierarchy->sdram, &config->sdram, now, hierarchy->waiting,
				    hierarchy->waiting_count);
	for (uint32_t i = 0; !config->sdram.enabled && i < hierarchy->waiting_count; i++)
		outcome.done += hierarchy->waiting[i].is_write ? config->l2.write_back_delay
							       : config->l2.miss_delay;
	return (struct transfer_time){ (uint32_t)min_u64(outcome.done - now -
								 (config->sdram.enabled &&
								  outcome.done > now),
							 hierarchy->worst_case),
				       outcome.row_misses };
}

uint32_t hierarchy_worst_case(const struct timing_config *timing)
{
	const struct hierarchy_config *config = &timing->hierarchy;
	const uint32_t refill =
		(uint32_t)max_u64(max_u64(timing->icache.line_bytes, timing->dcache.line_bytes), 4);
	const uint32_t bytes = config->l2.enabled ? config->l2.line_bytes : refill;
	const uint32_t lines = (uint32_t)max_u64(refill / bytes, 1);
	uint64_t cycles = lines * ((uint64_t)config->l2.miss_delay + config->l2.write_back_delay);

	if (!hierarchy_exists(config))
		return 0;
	if (config->sdram.enabled)
		cycles =
			sdram_worst_case(&config->sdram, bytes, config->l2.enabled ? 2 * lines : 1);
	return (uint32_t)min_u64(cycles, MOST_HIERARCHY_DELAY);
}

uint32_t hierarchy_usual_miss(const struct hierarchy *hierarchy)
{
	const struct hierarchy_config *config = hierarchy->config;
	struct hierarchy fresh = *hierarchy;

	fresh.waiting[0] =
		(struct sdram_transfer){ .bytes = config->l2.enabled ? config->l2.line_bytes : 4 };
	fresh.waiting_count = 1;
	sdram_reset(&fresh.sdram, &config->sdram);
	return hierarchy_transfer(&fresh, 0).cycles;
}
