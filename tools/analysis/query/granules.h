/*
 * Keys (keys.h) such as `page` and `cacheline` cut memory into small equal pieces, called granules.
 * One instruction's accesses then fall into many rows of the result, so remembering a row for each
 * instruction does not pay. They are counted by granule instead, in a direct-mapped table that is
 * small enough for the host's cache.
 */
#ifndef TOOLS_ANALYSIS_QUERY_GRANULES_H
#define TOOLS_ANALYSIS_QUERY_GRANULES_H

#include "tools/analysis/query/grouper.h"

enum { GRANULE_COUNT = 1 << 16, GRANULE_GUARDS = 3, NO_GRANULES = 32 };

/* Pending accesses of one class to a granule that lies wholly in one row. */
struct granule {
	uint32_t number;       /* the address, shifted down by granule_bits */
	uint32_t access_class; /* the block's flags above the access's bits; 0 in a free slot */
	uint32_t count, dmisses;
};

/* Zero-initialised is empty. */
struct granule_cache {
	uint32_t granule_bits; /* log2 of the size in bytes */

	/*
	 * The entries are valid up to last_cycle, while the task and the guards hold, and the
	 * generation, which goes up when rows are renumbered or the mapping of addresses changes.
	 */
	uint64_t generation, last_cycle;
	uint32_t task, guard_count;
	struct version_guard guards[GRANULE_GUARDS];

	uint32_t used_count;
	uint16_t used[GRANULE_COUNT];
	struct granule table[GRANULE_COUNT];
	uint32_t rows[GRANULE_COUNT]; /* of each entry; kept apart, being seldom read */
};

/* NO_GRANULES if no key of the query cuts memory into granules. */
uint32_t granule_bits_of(const struct grouper *grouper);

static inline struct granule *granules_find(struct granule_cache *granules, uint32_t number,
					    uint32_t access_class)
{
	return &granules->table[(number + (access_class * 0x9e3779b1U >> 16)) % GRANULE_COUNT];
}

static inline uint32_t granules_row(const struct granule_cache *granules,
				    const struct granule *granule)
{
	return granules->rows[granule - granules->table];
}

/* Whether the entries are valid for this generation and task, up to this cycle. */
bool granules_hold(const struct granule_cache *granules, uint64_t generation, uint32_t task,
		   uint64_t cycle);

/* Caches a granule, after flushing the one in its slot. The guard and the cycle limit its life. */
void granules_add(struct granule_cache *granules, const struct row_table *rows,
		  struct granule granule, uint32_t row, struct version_guard guard,
		  uint64_t last_cycle);

/* Adds all pending counts to the rows, and empties the cache. */
void granules_flush(struct granule_cache *granules, const struct row_table *rows);

#endif
