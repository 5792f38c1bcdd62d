/*
 * Where keys cut memory into small equal pieces, an instruction seldom stays in one row. Its
 * accesses are then counted by piece, in a table that is small enough for the host's cache.
 */
#ifndef TOOLS_ANALYSIS_QUERY_GRANULES_H
#define TOOLS_ANALYSIS_QUERY_GRANULES_H

#include "tools/analysis/query/grouper.h"

enum { GRANULE_COUNT = 1 << 16, GRANULE_GUARDS = 3, NO_GRANULES = 32 };

/* Accesses in one manner to a piece that lies wholly in one row. */
struct granule {
	uint32_t number;
	uint32_t access_class; /* the block's flags, then the access's bits; 0 if the bin is free */
	uint32_t count, dmisses;
};

/* Zero-initialised is empty. */
struct granule_cache {
	uint32_t granule_bits; /* a piece has 2^grain bytes */

	/* They all hold while these do: */
	uint64_t generation, last_cycle;
	uint32_t task, guard_count;
	struct version_guard guards[GRANULE_GUARDS];

	uint32_t used_count;
	uint16_t used[GRANULE_COUNT];
	struct granule table[GRANULE_COUNT];
	uint32_t rows[GRANULE_COUNT]; /* of each, apart since they are seldom needed */
};

/* NO_GRAIN if no key makes such pieces. */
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

/* Whether they hold for this era and task, up to this cycle. */
bool granules_hold(const struct granule_cache *granules, uint64_t generation, uint32_t task,
		   uint64_t cycle);

/* Takes the place of another, which is paid. It holds while the watch does, up to that cycle. */
void granules_add(struct granule_cache *granules, const struct row_table *rows,
		  struct granule granule, uint32_t row, struct version_guard guard,
		  uint64_t last_cycle);

/* Adds them all to the rows, and frees them. */
void granules_flush(struct granule_cache *granules, const struct row_table *rows);

#endif
