/*
 * A cube holds metrics by interval of time, actor and key, for the page to add up over whatever the
 * reader selects. An actor is a task in one handler (or in none) on one core. The key numbers a
 * function, say, or has an address in its lower half.
 */
#ifndef TOOLS_ANALYSIS_HTML_CUBE_H
#define TOOLS_ANALYSIS_HTML_CUBE_H

#include "tools/analysis/common/alloc.h"
#include "tools/analysis/query/rows.h"

struct cube_position {
	uint64_t cycle; /* in a row, the first of its interval */
	uint64_t key;
	uint64_t actor;
};

/* Zero-initialised is empty, and has no metrics. */
struct cube {
	const struct metric *metrics[MAX_METRICS];
	uint32_t metric_count;
	uint32_t interval_bits; /* log2 of the cycles in an interval */
	uint32_t group_bits;	/* the low bits of a key that are ignored */
	struct row_table rows;	/* whose tuples are positions, and whose counters are the metrics */
};

void cube_free(struct cube *cube);

/* Call before the first row is added. The metric must outlive the cube. */
void cube_add_metric(struct cube *cube, const struct metric *metric);

/* SIZE_MAX if the cube lacks it. */
size_t cube_find_metric(const struct cube *cube, const struct metric *metric);

static inline uint32_t cube_rows(const struct cube *cube)
{
	return cube->rows.count;
}

static inline const struct cube_position *cube_position(const struct cube *cube, uint32_t row)
{
	return (const void *)rows_tuple(&cube->rows, row);
}

static inline uint64_t *cube_values(const struct cube *cube, uint32_t row)
{
	return rows_counters(&cube->rows, row);
}

/* The values of the row that holds the position, added if new. They may move at the next call. */
uint64_t *cube_at(struct cube *cube, struct cube_position position);

/* Asks the host for what cube_add will need first for this position. */
void cube_prefetch(const struct cube *cube, struct cube_position position);

/* Adds a value for each enum counter. */
void cube_add(struct cube *cube, struct cube_position position, const uint64_t *counters);

typedef void position_rewriter(const void *self, struct cube_position *position);

/* Merges the rows that `rewrite` makes alike. */
void cube_merge(struct cube *cube, position_rewriter *rewrite, const void *self);

/* Raises the cube's bits to these, where they are lower. */
void cube_widen(struct cube *cube, uint32_t interval_bits, uint32_t group_bits);

#endif
