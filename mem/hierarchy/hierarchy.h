/*
 * What lies between the bus and one memory, as far as time goes: a write-back L2 cache, and SDRAM.
 * Either may be absent. An access first looks the L2 up, which leaves any transfers to or from the
 * memory waiting. Those are made once the caller knows in which cycle the access starts.
 */
#ifndef MEM_HIERARCHY_HIERARCHY_H
#define MEM_HIERARCHY_HIERARCHY_H

#include "mem/hierarchy/sdram.h"
#include "support/base/bits.h"
#include "support/base/error.h"

/* An L2 entry is a line's address with these bits, or 0. */
enum { L2_VALID = 1, L2_DIRTY = 2 };

/* A refill of the longest L1 line may miss and evict each of the shortest L2 lines in it. */
enum { MOST_TRANSFERS = 2 * MOST_LINE_BYTES / LEAST_L2_LINE_BYTES };

struct hierarchy {
	const struct hierarchy_config *config;
	uint32_t *l2; /* each set's ways, the most recently used first; NULL without an L2 */
	uint32_t line_bits, worst_case;
	struct sdram sdram;
	struct sdram_transfer waiting[MOST_TRANSFERS];
	uint32_t waiting_count;
};

/* The result of an access. The memory is reached unless both counts are 0. */
struct line_traffic {
	uint32_t reads, writes;
};

struct transfer_time {
	uint32_t cycles; /* beyond the memory's own delay; at most MOST_HIERARCHY_DELAY */
	uint32_t row_misses;
};

/* The configuration must outlive the hierarchy. */
bool hierarchy_init(struct hierarchy *hierarchy, const struct timing_config *timing,
		    struct error *err);
void hierarchy_free(struct hierarchy *hierarchy);
void hierarchy_snapshot(struct hierarchy *hierarchy, struct snapshot *snapshot);

/* The general case of hierarchy_access. */
struct line_traffic hierarchy_access_lines(struct hierarchy *hierarchy, uint32_t address,
					   uint32_t bytes, bool is_write);

/* Accesses the aligned `bytes` around the address. One line of a direct-mapped L2 is quick. */
static ALWAYS_INLINE struct line_traffic
hierarchy_access(struct hierarchy *hierarchy, uint32_t address, uint32_t bytes, bool is_write)
{
	const struct hierarchy_config *config = hierarchy->config;
	const uint32_t line_bytes = config->l2.line_bytes;
	const uint32_t line = address & -line_bytes;
	uint32_t *entry;
	uint32_t writes;

	if (!hierarchy->l2 || config->l2.ways != 1 || bytes > line_bytes ||
	    !hierarchy_covers(config, address & -bytes))
		return hierarchy_access_lines(hierarchy, address, bytes, is_write);
	entry = &hierarchy->l2[address >> hierarchy->line_bits & (config->l2.sets - 1)];
	hierarchy->waiting_count = 0;
	if ((*entry & ~(uint32_t)L2_DIRTY) == (line | L2_VALID)) {
		*entry |= is_write ? L2_DIRTY : 0;
		return (struct line_traffic){ 0 };
	}
	writes = (*entry & L2_DIRTY) != 0;
	hierarchy->waiting[0] =
		(struct sdram_transfer){ (*entry & -line_bytes) - config->base, line_bytes, true };
	hierarchy->waiting[writes] =
		(struct sdram_transfer){ line - config->base, line_bytes, false };
	hierarchy->waiting_count = writes + 1;
	*entry = line | L2_VALID | (is_write ? L2_DIRTY : 0);
	return (struct line_traffic){ 1, writes };
}

/* As hierarchy_access for a read, but changes nothing. */
bool hierarchy_would_miss(const struct hierarchy *hierarchy, uint32_t address);

/* Makes the transfers that the last access left waiting. It reaches the L2 in cycle `now`. */
struct transfer_time hierarchy_transfer(struct hierarchy *hierarchy, uint64_t now);

/* A bound on transfer_time.cycles, and its value for a plain miss. */
uint32_t hierarchy_worst_case(const struct timing_config *timing);
uint32_t hierarchy_usual_miss(const struct hierarchy *hierarchy);

#endif
