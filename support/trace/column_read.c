/* Reads the columns that column.h describes. */
#include "support/trace/column.h"

VECTORISED void column_fill(uint32_t *values, size_t rows, uint32_t first, uint32_t step)
{
	for (size_t i = 0; i < rows; i++, first += step)
		values[i] = first;
}

VECTORISED struct column_bounds column_bounds(const uint32_t *values, size_t rows)
{
	uint32_t least = UINT32_MAX, most = 0;

	for (size_t i = 0; i < rows; i++) {
		least = values[i] < least ? values[i] : least;
		most = values[i] > most ? values[i] : most;
	}
	return (struct column_bounds){ least, most };
}

VECTORISED static void add_column(uint32_t *restrict values, const uint32_t *other, size_t rows)
{
	for (size_t i = 0; i < rows; i++)
		values[i] += other[i];
}

static void accumulate(uint32_t *values, size_t rows, uint32_t above)
{
#pragma GCC unroll 8
	for (size_t i = 0; i < rows; i++)
		values[i] = above += values[i];
}

static void read_exceptions(struct cursor *cursor, const struct batch *batch, uint32_t count)
{
	uint32_t row = 0;

	for (; count; count--) {
		row += cursor_at_most(cursor, BATCH_ROWS);
		if (row >= batch->rows) {
			cursor_fail(cursor);
			return;
		}
		batch->values[row++] += cursor_difference(cursor);
	}
}

VECTORISED static void merge_plane(uint32_t *restrict values, const uint8_t *plane, size_t rows,
				   uint32_t shift)
{
	for (size_t i = 0; i < rows; i++)
		values[i] |= (uint32_t)plane[i] << shift;
}

/* Spreads each `bits` bytes over eight. */
static void widen(uint8_t *plane, const uint8_t *narrow, size_t groups, uint32_t bits)
{
	uint64_t ones = in_each_lane((1U << bits) - 1, 8);
	uint64_t twos = in_each_lane((1U << 2 * bits) - 1, 16);
	uint64_t half = (1U << 4 * bits) - 1;
	uint8_t padded[BATCH_ROWS + 8] = { 0 };

	memcpy(padded, narrow, groups * bits);
	for (size_t i = 0; i < groups; i++) {
		uint64_t group = load_le64(padded + i * bits);
		uint64_t upper;

		group = (group & half) | (group >> 4 * bits & half) << 32;
		upper = group >> 2 * bits & twos & in_each_lane(UINT16_MAX, 32);
		group = (group & twos & in_each_lane(UINT16_MAX, 32)) | upper << 16;
		upper = group >> bits & ones & in_each_lane(UINT8_MAX, 16);
		group = (group & ones & in_each_lane(UINT8_MAX, 16)) | upper << 8;
		store_le64(plane + 8 * i, group);
	}
}

/*
 * Restores values from their stored bits. Those are the value's own bits, not an offset from
 * `base`, so that equal values compress alike in batches with different bases.
 */
VECTORISED static void rebase(uint32_t *values, size_t rows, uint32_t base, uint32_t bits,
			      uint32_t shift)
{
	uint32_t mask = UINT32_MAX >> (32 - bits);

	for (size_t i = 0; i < rows; i++)
		values[i] = base + (((values[i] - (base >> shift)) & mask) << shift);
}

static void read_planes(struct cursor *cursor, const struct batch *batch, uint32_t base,
			uint32_t bits)
{
	size_t rows = batch->rows;
	size_t groups = (rows + 7) / 8;
	uint32_t shift = cursor_at_most(cursor, 31);
	const uint8_t *stored = cursor_take(cursor, bits / 8 * rows + bits % 8 * groups);
	uint32_t done = 0;

	column_fill(batch->values, rows, 0, 0);
	if (!stored)
		return;
	for (; done + 8 <= bits; done += 8, stored += rows)
		merge_plane(batch->values, stored, rows, done);
	if (done < bits) {
		uint8_t plane[BATCH_ROWS];

		widen(plane, stored, groups, bits - done);
		merge_plane(batch->values, plane, rows, done);
	}
	rebase(batch->values, rows, base, bits, shift);
}

bool column_read(struct column_reader *column, const struct batch *batch)
{
	struct cursor *cursor = &column->cursor;
	uint32_t reference = cursor_at_most(cursor, REFERENCE_LEFT + batch->neighbours - 1);
	bool steps = reference == REFERENCE_ROW_ABOVE;
	uint32_t above = steps ? column->last + cursor_difference(cursor) : 0;
	uint32_t base =
		cursor_difference(cursor) + (reference == REFERENCE_NONE ? column->last : 0);
	uint32_t bits = cursor_at_most(cursor, 32);
	uint32_t exceptions = bits ? 0 : cursor_at_most(cursor, batch->rows);

	if (bits) {
		read_planes(cursor, batch, base, bits);
	} else if (steps && !exceptions) {
		column_fill(batch->values, batch->rows, above + base, base);
		steps = false;
	} else {
		column_fill(batch->values, batch->rows, base, 0);
		read_exceptions(cursor, batch, exceptions);
	}
	if (steps)
		accumulate(batch->values, batch->rows, above);
	if (reference >= REFERENCE_LEFT)
		add_column(batch->values,
			   batch->values - (reference - REFERENCE_LEFT + 1) * batch->stride,
			   batch->rows);
	column->last = batch->values[batch->rows - 1];
	return !cursor->failed;
}
