/* Counters for each distinct tuple of values. Rows are numbered in order of first appearance. */
#ifndef TOOLS_ANALYSIS_QUERY_ROWS_H
#define TOOLS_ANALYSIS_QUERY_ROWS_H

#include <stdbool.h>
#include <stdint.h>

#include "tools/analysis/common/metrics.h"

#define NO_ROW UINT32_MAX

/* Set `width`, and `counter_count` if need be, and leave the rest zero. */
struct row_table {
	uint32_t width;		/* values in a tuple */
	uint32_t counter_count; /* in a row; 0 stands for one of each enum counter */
	uint32_t stride;	/* the sum of both */
	uint32_t count, capacity;
	uint64_t *cells; /* each row's tuple, then its counters */
	/* A hash table of 2 * capacity entries: 0, or a row's number plus 1 below bits of its hash.
	 */
	uint32_t *slots;
};

void rows_free(struct row_table *rows);

static inline int64_t *rows_tuple(const struct row_table *rows, uint32_t row)
{
	return (int64_t *)rows->cells + (size_t)row * rows->stride;
}

static inline uint64_t *rows_counters(const struct row_table *rows, uint32_t row)
{
	return (uint64_t *)rows_tuple(rows, row) + rows->width;
}

/* Returns the tuple's row, which is added if it is new. */
uint32_t rows_find(struct row_table *rows, const int64_t *tuple);

/* Asks the host for the memory that rows_find will need first for this tuple. */
void rows_prefetch(const struct row_table *rows, const int64_t *tuple);

/* Adds the counters to the tuple's row. */
void rows_add(struct row_table *rows, const int64_t *tuple, const uint64_t *counters);

/* Changes a tuple in place. Returns false to drop its row. */
typedef bool tuple_rewriter(void *self, int64_t *tuple);

/* Rows whose tuples become equal are merged, so rows get new numbers. */
void rows_rewrite(struct row_table *rows, tuple_rewriter *rewrite, void *self);

/* Removes all rows, and keeps the memory. */
void rows_clear(struct row_table *rows);

/* Adds the rows of `from` and leaves that empty. */
void rows_absorb(struct row_table *rows, struct row_table *from);

#endif
