/*
 * Encodes a batch of a column (column.h). A reference is subtracted, and the residual is stored as
 * one value with a list of the "exceptions" to it, or else as "planes": the first byte of every
 * row, then the second, and so on. Readers accept any choice, so this may be tuned freely.
 */
#include "support/trace/column.h"

#include <assert.h>

#include "support/base/bits.h"

enum {
	SPARSE_SHARE = 16,   /* up to one row in this many is listed as an exception */
	EXCEPTION_BITS = 70, /* or more of them, if planes would take this many bits for each */
	NARROW_BITS = 4,     /* for values this narrow, deltas are not tried */
	SAMPLES = 8,	     /* rows compared to find a correlated column */
	NEAR_BYTES = 64,     /* a step that is likely to recur */
};

/* A batch less its reference, and what decides how well that packs. */
struct residual {
	uint32_t reference;
	uint32_t common;	  /* a guess at the most frequent value */
	uint32_t exceptions, far; /* how many differ from it, and how many by much */
	uint32_t least, bits, shift;
	const uint32_t *values;
	_Alignas(VECTOR_BYTES) uint32_t differences[BATCH_ROWS];
};

typedef uint32_t eight_words __attribute__((vector_size(32), aligned(4)));

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (eight_words){ __VA_ARGS__ })
#endif

/* Transposes eight rows of four columns. */
static ALWAYS_INLINE void transpose_tile(uint32_t *restrict to, const uint32_t *from,
					 size_t columns)
{
	eight_words rows[4], pairs[4];

	for (size_t i = 0; i < 4; i++)
		rows[i] = SHUFFLE(*(const eight_words *)(from + i * columns),
				  *(const eight_words *)(from + (i + 4) * columns), 0, 1, 2, 3, 8,
				  9, 10, 11);
	for (size_t i = 0; i < 4; i += 2) {
		pairs[i] = SHUFFLE(rows[i], rows[i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
		pairs[i + 1] = SHUFFLE(rows[i], rows[i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
	}
	for (size_t i = 0; i < 2; i++, to += 2 * (size_t)COLUMN_STRIDE) {
		*(eight_words *)to = SHUFFLE(pairs[i], pairs[i + 2], 0, 1, 8, 9, 4, 5, 12, 13);
		*(eight_words *)(to + COLUMN_STRIDE) =
			SHUFFLE(pairs[i], pairs[i + 2], 2, 3, 10, 11, 6, 7, 14, 15);
	}
}

VECTORISED void columns_from_rows(uint32_t *restrict to, const uint32_t *from, size_t rows,
				  size_t columns)
{
	for (size_t column = 0; column < columns; column += 4)
		for (size_t row = 0; row < rows; row += 8)
			transpose_tile(to + column * COLUMN_STRIDE + row,
				       from + row * columns + column, columns);
}

static ALWAYS_INLINE bool is_constant(const uint32_t *values, size_t rows)
{
	uint32_t differences = 0;

	for (size_t i = 0; i < rows; i++)
		differences |= values[i] ^ values[0];
	return !differences;
}

VECTORISED bool column_is_constant(const uint32_t *values, uint32_t rows)
{
	return is_constant(values, rows);
}

/* Returns whether the differences all equal the first. */
static ALWAYS_INLINE bool subtract(uint32_t *restrict to, const uint32_t *values,
				   const uint32_t *reference, size_t rows)
{
	uint32_t first = values[0] - reference[0];
	uint32_t varying = 0;

	for (size_t i = 0; i < rows; i++) {
		to[i] = values[i] - reference[i];
		varying |= to[i] ^ first;
	}
	return !varying;
}

static ALWAYS_INLINE uint32_t guess_common(const uint32_t *values, size_t rows)
{
	uint32_t middle = values[rows / 2];

	return middle == values[rows / 3] ? middle : values[rows * 5 / 7];
}

static ALWAYS_INLINE void measure_residual(struct residual *residual, size_t rows)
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

static ALWAYS_INLINE void subtract_reference(struct residual *residual, const struct batch *batch,
					     uint32_t reference)
{
	const uint32_t *values = batch->values;
	uint32_t *differences = residual->differences;
	uint32_t rows = batch->rows;
	bool constant;

	assert(rows > (reference == REFERENCE_ROW_ABOVE));
	if (reference == REFERENCE_NONE) {
		residual->common = values[0];
		constant = values[rows - 1] == values[0] && is_constant(values, rows);
	} else if (reference == REFERENCE_ROW_ABOVE) {
		residual->common = differences[0] = values[1] - values[0];
		constant = subtract(differences + 1, values + 1, values, rows - 1);
	} else {
		const uint32_t *left = values - (reference - REFERENCE_LEFT + 1) * batch->stride;

		residual->common = values[0] - left[0];
		constant = subtract(differences, values, left, rows);
	}
	residual->reference = reference;
	residual->values = reference == REFERENCE_NONE ? values : differences;
	residual->exceptions = residual->bits = 0;
	if (!constant)
		measure_residual(residual, rows);
}

/* A column that seems to move in step with this one, as fields of one structure do. */
static ALWAYS_INLINE uint32_t find_correlated_column(const struct batch *batch)
{
	const uint32_t *values = batch->values;
	size_t rows = batch->rows;

	for (uint32_t left = 0; left < batch->neighbours; left++) {
		const uint32_t *other = values - (left + 1) * batch->stride;
		uint32_t offset = values[0] - other[0];
		uint32_t differences = 0;

		if (values[rows - 1] - other[rows - 1] != offset)
			continue;
		/* A sample that takes no branch, whatever the number of rows. */
		for (size_t i = 1; i < SAMPLES; i++) {
			size_t row = i * i * rows / SAMPLES / SAMPLES;

			differences |= (values[row] - other[row]) ^ offset;
		}
		if (!differences)
			return REFERENCE_LEFT + left;
	}
	return REFERENCE_NONE;
}

static ALWAYS_INLINE bool seems_to_stride(const struct batch *batch)
{
	const uint32_t *sample = batch->values + batch->rows / 3;

	return batch->rows > 3 && sample[1] != sample[0] &&
	       sample[2] - sample[1] == sample[1] - sample[0];
}

static ALWAYS_INLINE bool is_sparse(const struct residual *residual, uint32_t rows)
{
	return residual->exceptions * SPARSE_SHARE <= rows ||
	       residual->exceptions * EXCEPTION_BITS <= rows * residual->bits;
}

/* Steps (deltas) win if they are narrower, or if most are short, which compression exploits. */
static ALWAYS_INLINE bool prefers_steps(const struct residual *steps, const struct residual *plain,
					uint32_t rows)
{
	return is_sparse(steps, rows) || steps->bits < plain->bits ||
	       (plain->bits > 6 && 2 * steps->far < rows);
}

static ALWAYS_INLINE const struct residual *choose(struct residual tries[2],
						   const struct batch *batch)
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

/* Bit i tells whether value i is an exception, for up to 32 values. */
static ALWAYS_INLINE uint32_t find_exceptions(const uint32_t *values, uint32_t count,
					      uint32_t common)
{
	uint32_t bits = 0;

	for (uint32_t i = 0; i < count; i++)
		bits |= (uint32_t)(values[i] != common) << i;
	return bits;
}

static ALWAYS_INLINE uint8_t *store_exceptions(uint8_t *to, const struct residual *residual,
					       uint32_t rows)
{
	const uint32_t *values = residual->values;
	uint32_t common = residual->common;
	uint32_t start = 0;

	to = store_number(to, residual->exceptions);
	for (uint32_t first = 0; residual->exceptions && first < rows; first += 32) {
		uint32_t bits = rows - first >= 32
					? find_exceptions(values + first, 32, common)
					: find_exceptions(values + first, rows - first, common);

		for (; bits; bits &= bits - 1) {
			uint32_t row = first + (uint32_t)__builtin_ctz(bits);

			to = store_number(to, row - start);
			to = store_number(to, zigzag(values[row] - common));
			start = row + 1;
		}
	}
	return to;
}

static ALWAYS_INLINE void extract_plane(uint8_t *restrict to, const uint32_t *values, size_t rows,
					uint32_t shift)
{
	for (size_t i = 0; i < rows; i++)
		to[i] = (uint8_t)(values[i] >> shift);
}

/* Squeezes each eight bytes, of which the low `bits` bits count, into `bits` bytes. */
static ALWAYS_INLINE uint8_t *store_narrow(uint8_t *to, const uint8_t *plane, size_t rows,
					   uint32_t bits)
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

static ALWAYS_INLINE uint8_t *store_planes(uint8_t *to, const struct residual *residual,
					   size_t rows, uint32_t bits)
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
static ALWAYS_INLINE uint32_t round_bits(uint32_t bits)
{
	static const uint8_t rounded[8] = { 0, 1, 2, 4, 4, 8, 8, 8 };

	return bits - bits % 8 + rounded[bits % 8];
}

static ALWAYS_INLINE uint8_t *write_batch(uint8_t *to, const struct batch *batch, uint32_t last)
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

/* Most batches are whole, and loops of a known length need no branches. */
VECTORISED uint8_t *column_write(uint8_t *to, const struct batch *batch, uint32_t last)
{
	struct batch whole = { batch->values, BATCH_ROWS, batch->neighbours, batch->stride };

	return batch->rows == BATCH_ROWS ? write_batch(to, &whole, last)
					 : write_batch(to, batch, last);
}
