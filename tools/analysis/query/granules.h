/*
 * Keys (keys.h) such as `page` and `cacheline` cut memory into small equal pieces, called granules.
 * One instruction's accesses then fall into many rows of the result, so remembering a row for each
 * instruction does not pay. They are counted by granule instead, in a direct-mapped table whose
 * entries are a tenth the size of rows, and in which neighbours stay neighbours.
 */
#ifndef TOOLS_ANALYSIS_QUERY_GRANULES_H
#define TOOLS_ANALYSIS_QUERY_GRANULES_H

#include "tools/analysis/guest/objects.h"
#include "tools/analysis/query/grouper.h"

enum {
	GRANULE_BITS = 19,
	GRANULE_COUNT = 1 << GRANULE_BITS,
	GRANULE_GUARDS = 3 + BLOCK_CHANGE_COUNTS,
	NO_GRANULES = 32
};

/*
 * The commonest counts of data accesses are "sums": fields of one word, which one addition updates
 * with no branch. What is added must leave each field's top bit clear.
 */
enum sum_field { SUM_ACCESSES, SUM_DMISSES, SUM_DMISS_CYCLES, SUM_STORE_BUFFER, SUM_FIELDS };
enum { SUM_BITS = 16, MAX_SUMMAND = INT16_MAX };

#define SUMS_TOP_BITS UINT64_C(0x8000800080008000)

/* SUM_FIELDS if the counter (enum counter) has no field. */
enum sum_field sum_field_of(uint32_t counter);

/* Adds the sums of accesses with these bits (enum access_bits), `times` times. */
static inline void count_sums(uint64_t *counters, uint32_t bits, uint64_t sums, uint64_t times)
{
	count_accesses(counters, bits, (uint16_t)sums * times);
	counters[COUNTER_EVENTS + EVENT_COUNTER_DMISS] +=
		(uint16_t)(sums >> SUM_BITS * SUM_DMISSES) * times;
	counters[COUNTER_CHARGES + CAUSE_DMISS] +=
		(uint16_t)(sums >> SUM_BITS * SUM_DMISS_CYCLES) * times;
	counters[COUNTER_CHARGES + CAUSE_STORE_BUFFER] +=
		(uint16_t)(sums >> SUM_BITS * SUM_STORE_BUFFER) * times;
}

/*
 * Pending accesses of one class to a granule that lies wholly in one row. A "class" stands for all
 * that the row depends on, but for the address, the time and the task.
 */
struct granule {
	uint32_t number;       /* the address, shifted down by granule_bits */
	uint32_t access_class; /* its low byte is the access's bits; 0 in a free slot */
	uint64_t sums;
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
	uint32_t used[GRANULE_COUNT];
	struct granule table[GRANULE_COUNT];
	uint32_t rows[GRANULE_COUNT]; /* of each entry; kept apart, being seldom read */
};

/* NO_GRANULES if no key of the query cuts memory into granules. */
uint32_t granule_bits_of(const struct grouper *grouper);

static inline struct granule *granules_find(struct granule_cache *granules, uint32_t number,
					    uint32_t access_class)
{
	uint32_t first = access_class * 0x9e3779b1U >> (32 - GRANULE_BITS);

	return &granules->table[(first + number) % GRANULE_COUNT];
}

static inline uint32_t granules_row(const struct granule_cache *granules,
				    const struct granule *granule)
{
	return granules->rows[granule - granules->table];
}

/* Whether the entries are valid for this generation and task, up to this cycle. */
bool granules_hold(const struct granule_cache *granules, uint64_t generation, uint32_t task,
		   uint64_t cycle);

/* Adds the granule's sums to its row, and clears them. */
void granules_flush_one(const struct granule_cache *granules, struct granule *granule,
			const struct row_table *rows);

/* Caches a granule, after flushing the one in its slot. The guard and the cycle limit its life. */
void granules_add(struct granule_cache *granules, const struct row_table *rows,
		  struct granule granule, uint32_t row, struct version_guard guard,
		  uint64_t last_cycle);

/* Adds all pending counts to the rows, and empties the cache. */
void granules_flush(struct granule_cache *granules, const struct row_table *rows);

#endif
