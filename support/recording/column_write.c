/* Chooses how to store a batch. Readers accept any choice, so this may be tuned freely. */
#include "support/recording/column.h"

#include "support/bits.h"

enum {
	SPARSE_SHARE = 16, /* up to one row in this many is listed as an exception */
	NEAR_BYTES = 64,   /* a step that is likely to recur */
	BATCH_MAX_BYTES = 4 * BATCH_ROWS + 8 * NUMBER_MAX_BYTES,
};

/* A batch less its reference, and what decides how well that packs. */
struct residue {
	uint32_t reference;
	uint32_t common;	  /* a guess at the most frequent value */
	uint32_t exceptions, far; /* how many differ from it, and how many by much */
	uint32_t least, bits, shift;
	uint32_t values[BATCH_ROWS];
};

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

VECTORISED static void survey(struct residue *residue, size_t rows)
{
	uint32_t common = guess_common(residue->values, rows);
	uint32_t varying = 0;
	uint32_t exceptions = 0;
	uint32_t far = 0;
	int32_t low = 0;
	int32_t high = 0;

	for (size_t i = 0; i < rows; i++) {
		uint32_t offset = residue->values[i] - common;

		varying |= offset;
		exceptions += offset != 0;
		far += offset + NEAR_BYTES > 2 * NEAR_BYTES;
		low = (int32_t)offset < low ? (int32_t)offset : low;
		high = (int32_t)offset > high ? (int32_t)offset : high;
	}
	residue->common = common;
	residue->exceptions = exceptions;
	residue->far = far;
	residue->least = common + (uint32_t)low;
	residue->shift = varying ? (uint32_t)__builtin_ctz(varying) : 0;
	residue->bits =
		varying ? log2_u64(((uint32_t)high - (uint32_t)low) >> residue->shift) + 1 : 0;
}

static void relate(struct residue *residue, const struct batch *batch, uint32_t reference)
{
	const uint32_t *values = batch->values;

	residue->reference = reference;
	if (reference == REFERENCE_NONE) {
		memcpy(residue->values, values, batch->rows * sizeof(*values));
	} else if (reference == REFERENCE_ROW_ABOVE) {
		subtract(residue->values + 1, values + 1, values, batch->rows - 1);
		residue->values[0] = residue->values[1];
	} else {
		subtract(residue->values, values,
			 values - (reference - REFERENCE_LEFT + 1) * batch->stride, batch->rows);
	}
	survey(residue, batch->rows);
}

/* A column that seems to move in step with this one, as fields of one structure do. */
static uint32_t find_leader(const struct batch *batch)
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

static bool is_sparse(const struct residue *residue, uint32_t rows)
{
	return residue->exceptions * SPARSE_SHARE <= rows;
}

/* Steps win when they are narrower, or when most are short, which compression then exploits. */
static bool prefers_steps(const struct residue *steps, const struct residue *plain, uint32_t rows)
{
	if (is_sparse(plain, rows))
		return false;
	return steps->bits < plain->bits || (plain->bits > 6 && 2 * steps->far < rows);
}

static const struct residue *choose(struct residue tries[2], const struct batch *batch)
{
	uint32_t leader = find_leader(batch);

	if (leader != REFERENCE_NONE || batch->rows == 1) {
		relate(&tries[0], batch, leader);
		if (is_sparse(&tries[0], batch->rows))
			return &tries[0];
	}
	relate(&tries[0], batch, REFERENCE_ROW_ABOVE);
	if (!tries[0].exceptions)
		return &tries[0];
	relate(&tries[1], batch, REFERENCE_NONE);
	if (is_sparse(&tries[0], batch->rows) && tries[0].exceptions < tries[1].exceptions)
		return &tries[0];
	return &tries[prefers_steps(&tries[0], &tries[1], batch->rows) ? 0 : 1];
}

static uint8_t *store_exceptions(uint8_t *to, const struct residue *residue)
{
	size_t row = 0;

	to = store_number(to, residue->exceptions);
	for (uint32_t i = 0; i < residue->exceptions; i++) {
		size_t start = row;

		while (residue->values[row] == residue->common)
			row++;
		to = store_number(to, row - start);
		to = store_number(to, zigzag(residue->values[row++] - residue->common));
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

static uint8_t *store_planes(uint8_t *to, const struct residue *residue, size_t rows, uint32_t bits)
{
	uint32_t shift = residue->shift;
	uint8_t plane[BATCH_ROWS + 8];

	to = store_number(to, shift);
	for (; bits >= 8; bits -= 8, shift += 8, to += rows)
		extract_plane(to, residue->values, rows, shift);
	if (!bits)
		return to;
	extract_plane(plane, residue->values, rows, shift);
	memset(plane + rows, 0, 8);
	return store_narrow(to, plane, rows, bits);
}

/* Fields that straddle bytes would hide their patterns from the compressor. */
static uint32_t round_bits(uint32_t bits)
{
	static const uint8_t rounded[8] = { 0, 1, 2, 4, 4, 8, 8, 8 };

	return bits - bits % 8 + rounded[bits % 8];
}

void column_write(struct column_writer *column, const struct batch *batch)
{
	struct residue tries[2];
	const struct residue *residue = choose(tries, batch);
	uint32_t bits = is_sparse(residue, batch->rows) ? 0 : round_bits(residue->bits);
	uint32_t base = bits ? residue->least : residue->common;
	uint8_t stored[BATCH_MAX_BYTES];
	uint8_t *to = store_number(stored, residue->reference);

	if (residue->reference == REFERENCE_NONE)
		base -= column->last;
	if (residue->reference == REFERENCE_ROW_ABOVE)
		to = store_number(to, zigzag(batch->values[0] - residue->values[0] - column->last));
	to = store_number(to, zigzag(base));
	to = store_number(to, bits);
	to = bits ? store_planes(to, residue, batch->rows, bits) : store_exceptions(to, residue);
	bytes_append(&column->bytes, stored, (size_t)(to - stored));
	column->last = batch->values[batch->rows - 1];
}
