/*
 * Where keys cut memory into small equal pieces, an instruction seldom stays in one row. Its
 * accesses are then counted by piece, in a table that is small enough for the host's cache.
 */
#ifndef TOOLS_ANALYSIS_QUERY_BINS_H
#define TOOLS_ANALYSIS_QUERY_BINS_H

#include "tools/analysis/query/sorter.h"

enum { BIN_COUNT = 1 << 16, BIN_WATCHES = 3, NO_GRAIN = 32 };

/* Accesses in one manner to a piece that lies wholly in one row. */
struct bin {
	uint32_t piece;
	uint32_t manner; /* the block's flags, then the access's bits; 0 if the bin is free */
	uint32_t count, dmisses;
};

/* Zero-initialised is empty. */
struct bins {
	uint32_t grain; /* a piece has 2^grain bytes */

	/* They all hold while these do: */
	uint64_t era, last_cycle;
	uint32_t task, watch_count;
	struct watch watches[BIN_WATCHES];

	uint32_t used_count;
	uint16_t used[BIN_COUNT];
	struct bin table[BIN_COUNT];
	uint32_t rows[BIN_COUNT]; /* of each, apart since they are seldom needed */
};

/* NO_GRAIN if no key makes such pieces. */
uint32_t bins_grain(const struct sorter *sorter);

static inline struct bin *bins_find(struct bins *bins, uint32_t piece, uint32_t manner)
{
	return &bins->table[(piece + (manner * 0x9e3779b1U >> 16)) % BIN_COUNT];
}

static inline uint32_t bins_row(const struct bins *bins, const struct bin *bin)
{
	return bins->rows[bin - bins->table];
}

/* Whether they hold for this era and task, up to this cycle. */
bool bins_hold(const struct bins *bins, uint64_t era, uint32_t task, uint64_t cycle);

/* Takes the place of another, which is paid. It holds while the watch does, up to that cycle. */
void bins_add(struct bins *bins, const struct rows *rows, struct bin bin, uint32_t row,
	      struct watch watch, uint64_t last_cycle);

/* Adds them all to the rows, and frees them. */
void bins_pay(struct bins *bins, const struct rows *rows);

#endif
