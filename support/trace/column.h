/*
 * A column is what one instruction did in all executions of its block: its data addresses, or
 * for the block's end, which block came next. Such a series is regular where the whole trace is
 * not, and loops over a batch of it have no unpredictable branch, so the compiler vectorises them.
 */
#ifndef SUPPORT_TRACE_COLUMN_H
#define SUPPORT_TRACE_COLUMN_H

#include <stdbool.h>
#include <stdint.h>

#include "support/base/bytes.h"
#include "support/trace/format.h"

/* Compiles a function's loops with vector instructions, the widest being chosen at run time. */
#if defined(__clang__) || !defined(__OPTIMIZE__) || defined(__SANITIZE_THREAD__)
#define VECTORISED
#elif defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 12
#define VECTORISED \
	__attribute__((optimize("O3"), target_clones("arch=x86-64-v4", "avx2", "default")))
#elif defined(__x86_64__) && defined(__GLIBC__)
#define VECTORISED __attribute__((optimize("O3"), target_clones("avx2", "default")))
#else
#define VECTORISED __attribute__((optimize("O3")))
#endif

/* What a batch's values are stored relative to. Higher numbers are columns further left. */
enum reference { REFERENCE_NONE, REFERENCE_ROW_ABOVE, REFERENCE_LEFT };

/* Up to BATCH_ROWS values of a column. In memory they follow those of the columns to its left. */
struct batch {
	uint32_t *values;
	uint32_t rows;
	uint32_t neighbours; /* columns to the left that it may refer to */
	size_t stride;	     /* from one column to the next */
};

struct column_reader {
	struct cursor cursor;
	uint32_t last;
};

enum {
	BATCH_MAX_BYTES = 4 * BATCH_ROWS + 8 * NUMBER_MAX_BYTES,
	VECTOR_BYTES = 64,
	COLUMN_STRIDE = BATCH_ROWS + 16, /* keeps columns out of each other's cache sets */
};

/*
 * Transposes up to a batch of rows into columns that lie COLUMN_STRIDE apart. Works as if the rows
 * were a multiple of 8 and the columns of 8, so `from` and `to` need that much room.
 */
void columns_from_rows(uint32_t *restrict to, const uint32_t *from, size_t rows, size_t columns);

/* Returns the end. `last` is the last value of the column's previous batch, or 0. */
uint8_t *column_write(uint8_t *to, const struct batch *batch, uint32_t last);

/* Fills in the batch's values. False if the column is malformed. */
bool column_read(struct column_reader *column, const struct batch *batch);

struct column_bounds {
	uint32_t least, most;
};

struct column_bounds column_bounds(const uint32_t *values, size_t rows);
bool column_is_constant(const uint32_t *values, uint32_t rows);
void column_fill(uint32_t *values, size_t rows, uint32_t first, uint32_t step);

/* `field` repeated in each of a 64-bit word's lanes of `lane_bits` bits. */
static inline uint64_t in_each_lane(uint64_t field, uint32_t lane_bits)
{
	return field * (UINT64_MAX / (UINT64_MAX >> (64 - lane_bits)));
}

#endif
