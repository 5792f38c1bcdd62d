/*
 * Encodes a batch of a column (column.h). A reference is subtracted, and the residual is stored as
 * one value with a list of the "exceptions" to it, or else as "planes": the first byte of every
 * row, then the second, and so on. Readers accept any choice, so this may be tuned freely.
 */
#include "support/trace/column.h"

#include <assert.h>

#include "support/base/bits.h"

enum {
	SPARSE_SHARE = 16, /* up to one row in this many is listed as an exception */
	NARROW_BITS = 4,   /* for values this narrow, deltas are not tried */
	NEAR_BYTES = 64,   /* a step that is likely to recur */
};

/* A batch less its reference, and what decides how well that packs. */
struct residual {
	uint32_t reference;
	uint32_t common;	  /* a guess at the most frequent value */
	uint32_t exceptions, far; /* how many differ from it, and how many by much */
	uint32_t least, bits, shift;
	const uint32_t *values;
	uint32_t differences[BATCH_ROWS];
};

static ALWAYS_INLINE void transpose_fixed(uint32_t *restrict to, const uint32_t *from, size_t rows,
					  size_t columns)
{
	for (size_t row = 0; row < rows; row++)
		for (size_t column = 0; column < columns; column++)
			to[column * COLUMN_STRIDE + row] = from[row * columns + column];
}

/* The compiler can shuffle vectors if it knows the number of columns. */
VECTORISED void columns_from_rows(uint32_t *restrict to, const uint32_t *from, size_t rows,
				  size_t columns)
{
	if (columns == 2) {
		transpose_fixed(to, from, rows, 2);
	} else if (columns == 3) {
		transpose_fixed(to, from, rows, 3);
	} else if (columns == 4) {
		transpose_fixed(to, from, rows, 4);
	} else {
		for (size_t column = 0; column < columns; column++)
			for (size_t row = 0; row < rows; row++)
				to[column * COLUMN_STRIDE + row] = from[row * columns + column];
	}
}

VECTORISED bool column_is_constant(const uint32_t *values, uint32_t rows)
{
	uint32_t differences = 0;

	for (size_t i = 0; i < rows; i++)
		differences |= values[i] ^ values[0];
	return !differences;
}

VECTORISED static void subtract(uint32_t *restrict to, const uint32_t *values,
				const uint32_t *reference, size_t rows)
{
	for (size_t i = 0; i < rows; i++)
		to[i] = values[i] - reference[i];
}

static uint32_t guess_common(const uint32_t *values, size_t rows)
{
	uint32_t middle = values[rows / 2];

	return middle == values[rows / 3] ? middle : values[rows * 5 / 7];
}

VECTORISED static void measure_residual(struct residual *residual, size_t rows)
{
	uint32_t common = guess_common(residual->values, rows);
	uint32_t varying = 0;
	uint32_t exceptions = 0;
	uint32_t far = 0;
	int32_t low = 0;
	int32_t high = 0;

	for (size_t i = 0; i < rows; i++) {
		uint32_t offset = residual->values[i] - common;

		varying |= offset;
		exceptions += offset != 0;
		far += offset + NEAR_BYTES > 2 * NEAR_BYTES;
		low = (int32_t)offset < low ? (int32_t)offset : low;
		high = (int32_t)offset > high ? (int32_t)offset : high;
	}
	residual->common = common;
	residual->exceptions = exceptions;
	residual->far = far;
	residual->least = common + (uint32_t)low;
	residual->shift = varying ? (uint32_t)__builtin_ctz(varying) : 0;
	residual->bits =
		varying ? log2_u64(((uint32_t)high - (uint32_t)low) >> residual->shift) + 1 : 0;
}

static void subtract_reference(struct residual *residual, const struct batch *batch,
			       uint32_t reference)
{
	const uint32_t *values = batch->values;
	uint32_t *differences = residual->differences;
	uint32_t rows = batch->rows;

	assert(rows > (reference == REFERENCE_ROW_ABOVE));
	if (reference == REFERENCE_ROW_ABOVE) {
		subtract(differences + 1, values + 1, values, rows - 1);
		differences[0] = values[1] - values[0];
	} else if (reference != REFERENCE_NONE) {
		subtract(differences, values,
			 values - (reference - REFERENCE_LEFT + 1) * batch->stride, rows);
	}
	residual->reference = reference;
	residual->values = values = reference == REFERENCE_NONE ? values : differences;
	residual->common = values[0];
	residual->exceptions = 0;
	if (values[rows - 1] != values[0] || !column_is_constant(values, rows))
		measure_residual(residual, rows);
}

/* A column that seems to move in step with this one, as fields of one structure do. */
static uint32_t find_correlated_column(const struct batch *batch)
{
	const uint32_t *values = batch->values;
	size_t rows = batch->rows;

	for (uint32_t left = 0; left < batch->neighbours; left++) {
		const uint32_t *other = values - (left + 1) * batch->stride;
		size_t row = 0;

		while (row < rows && values[row] - other[row] == values[0] - other[0])
			row += row / 2 + 1;
		if (row >= rows)
			return REFERENCE_LEFT + left;
	}
	return REFERENCE_NONE;
}

static bool seems_to_stride(const struct batch *batch)
{
	const uint32_t *sample = batch->values + batch->rows / 3;

	return batch->rows > 3 && sample[1] != sample[0] &&
	       sample[2] - sample[1] == sample[1] - sample[0];
}

static bool is_sparse(const struct residual *residual, uint32_t rows)
{
	return residual->exceptions * SPARSE_SHARE <= rows;
}

/* Steps (deltas) win if they are narrower, or if most are short, which compression exploits. */
static bool prefers_steps(const struct residual *steps, const struct residual *plain, uint32_t rows)
{
	return is_sparse(steps, rows) || steps->bits < plain->bits ||
	       (plain->bits > 6 && 2 * steps->far < rows);
}

static const struct residual *choose(struct residual tries[2], const struct batch *batch)
{
	struct residual *plain = &tries[0];
	struct residual *steps = &tries[1];
	uint32_t rows = batch->rows;
	uint32_t correlated = find_correlated_column(batch);
	bool strides = seems_to_stride(batch);

	if (correlated != REFERENCE_NONE) {
		subtract_reference(plain, batch, correlated);
		if (is_sparse(plain, rows))
			return plain;
	}
	if (strides) {
		subtract_reference(steps, batch, REFERENCE_ROW_ABOVE);
		if (is_sparse(steps, rows))
			return steps;
	}
	subtract_reference(plain, batch, REFERENCE_NONE);
	if (is_sparse(plain, rows) || plain->bits <= NARROW_BITS)
		return plain;
	if (!strides)
		subtract_reference(steps, batch, REFERENCE_ROW_ABOVE);
	return prefers_steps(steps, plain, rows) ? steps : plain;
}

VECTORISED static void mark_exceptions(uint8_t *restrict marks, const uint32_t *values, size_t rows,
				       uint32_t common)
{
	for (size_t i = 0; i < rows; i++)
		marks[i] = values[i] != common;
}

static uint8_t *store_exceptions(uint8_t *to, const struct residual *residual, size_t rows)
{
	uint8_t marks[BATCH_ROWS];
	size_t start = 0;

	to = store_number(to, residual->exceptions);
	if (residual->exceptions)
		mark_exceptions(marks, residual->values, rows, residual->common);
	for (uint32_t i = 0; i < residual->exceptions; i++) {
		size_t row = (size_t)((uint8_t *)memchr(marks + start, 1, rows - start) - marks);

		to = store_number(to, row - start);
		to = store_number(to, zigzag(residual->values[row] - residual->common));
		start = row + 1;
	}
	return to;
}

VECTORISED static void extract_plane(uint8_t *restrict to, const uint32_t *values, size_t rows,
				     uint32_t shift)
{
	for (size_t i = 0; i < rows; i++)
		to[i] = (uint8_t)(values[i] >> shift);
}

/* Squeezes each eight bytes, of which the low `bits` bits count, into `bits` bytes. */
static uint8_t *store_narrow(uint8_t *to, const uint8_t *plane, size_t rows, uint32_t bits)
{
	uint64_t ones = in_each_lane((1U << bits) - 1, 8);
	uint64_t twos = in_each_lane((1U << 2 * bits) - 1, 16);
	uint64_t fours = in_each_lane((1U << 4 * bits) - 1, 32);

	for (size_t i = 0; i < rows; i += 8, to += bits) {
		uint64_t group = load_le64(plane + i) & ones;

		group = (group | group >> (8 - bits)) & twos;
		group = (group | group >> (16 - 2 * bits)) & fours;
		store_le64(to, (uint32_t)group | group >> 32 << 4 * bits);
	}
	return to;
}

static uint8_t *store_planes(uint8_t *to, const struct residual *residual, size_t rows,
			     uint32_t bits)
{
	uint32_t shift = residual->shift;
	uint8_t plane[BATCH_ROWS + 8];

	to = store_number(to, shift);
	for (; bits >= 8; bits -= 8, shift += 8, to += rows)
		extract_plane(to, residual->values, rows, shift);
	if (!bits)
		return to;
	extract_plane(plane, residual->values, rows, shift);
	memset(plane + rows, 0, 8);
	return store_narrow(to, plane, rows, bits);
}

/* Rounds a width up so that no value straddles bytes, which would hide patterns from zstd. */
static uint32_t round_bits(uint32_t bits)
{
	static const uint8_t rounded[8] = { 0, 1, 2, 4, 4, 8, 8, 8 };

	return bits - bits % 8 + rounded[bits % 8];
}

uint8_t *column_write(uint8_t *to, const struct batch *batch, uint32_t last)
{
	struct residual tries[2];
	const struct residual *residual = choose(tries, batch);
	uint32_t bits = is_sparse(residual, batch->rows) ? 0 : round_bits(residual->bits);
	uint32_t base = bits ? residual->least : residual->common;

	to = store_number(to, residual->reference);
	if (residual->reference == REFERENCE_ROW_ABOVE)
		to = store_number(to, zigzag(batch->values[0] - residual->values[0] - last));
	to = store_number(to, zigzag(residual->reference == REFERENCE_NONE ? base - last : base));
	to = store_number(to, bits);
	return bits ? store_planes(to, residual, batch->rows, bits)
		    : store_exceptions(to, residual, batch->rows);
}
