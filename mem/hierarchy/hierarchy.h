/*
 * What lies between the bus and one memory, as far as time goes: a write-back L2 cache, and SDRAM.
 * Either may be absent. An access first looks the L2 up, which leaves any transfers to or from the
 * memory waiting. Those are made once the caller knows in which cycle the access starts.
 */
#ifndef MEM_HIERARCHY_HIERARCHY_H
#define MEM_HIERARCHY_HIERARCHY_H

#include "mem/hierarchy/sdram.h"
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

/* Accesses the aligned `bytes` around the address. */
struct line_traffic hierarchy_access(struct hierarchy *hierarchy, uint32_t address, uint32_t bytes,
				     bool is_write);

/* As hierarchy_access for a read, but changes nothing. */
bool hierarchy_would_miss(const struct hierarchy *hierarchy, uint32_t address);

/* Makes the transfers that the last access left waiting. It reaches the L2 in cycle `now`. */
struct transfer_time hierarchy_transfer(struct hierarchy *hierarchy, uint64_t now);

/* A bound on transfer_time.cycles, and its value for a plain miss. */
uint32_t hierarchy_worst_case(const struct timing_config *timing);
uint32_t hierarchy_usual_miss(const struct hierarchy *hierarchy);

#endif
