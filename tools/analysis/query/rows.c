#include "tools/analysis/query/rows.h"

#include <stdlib.h>
#include <string.h>

#include "support/base/bits.h"
#include "tools/analysis/common/alloc.h"

enum { FIRST_CAPACITY = 256 };

static size_t row_bytes(const struct row_table *rows)
{
	return rows->stride * sizeof(uint64_t);
}

void rows_free(struct row_table *rows)
{
	free(rows->cells);
	free(rows->slots);
	*rows = (struct row_table){ rows->width, .counter_count = rows->counter_count };
}

static uint32_t slot_mask(const struct row_table *rows)
{
	return 2 * rows->capacity - 1;
}

static uint32_t row_in(const struct row_table *rows, uint32_t slot)
{
	return (slot & slot_mask(rows)) - 1;
}

static ALWAYS_INLINE uint32_t hash_of(const struct row_table *rows, const int64_t *tuple)
{
	uint64_t hash = 0;

	for (uint32_t i = 0; i < rows->width; i++) {
		hash = (hash + (uint64_t)tuple[i]) * 0x9e3779b97f4a7c15U;
		hash ^= hash >> 32;
	}
	return (uint32_t)(hash * 0x9e3779b97f4a7c15U >> 32);
}

void rows_prefetch(const struct row_table *rows, const int64_t *tuple)
{
	if (rows->capacity)
		__builtin_prefetch(&rows->slots[hash_of(rows, tuple) & slot_mask(rows)]);
}

/* The tuple's slot, or the empty one where it belongs. `check` is for the slot's upper bits. */
static ALWAYS_INLINE uint32_t *find_slot(const struct row_table *rows, const int64_t *tuple,
					 uint32_t *check)
{
	const uint32_t mask = slot_mask(rows), hash = hash_of(rows, tuple);

	*check = hash & ~mask;
	for (uint32_t at = hash;; at++) {
		uint32_t *slot = &rows->slots[at & mask];
		const int64_t *other;
		int64_t difference = 0;

		if (!*slot)
			return slot;
		if ((*slot & ~mask) != *check)
			continue;
		other = rows_tuple(rows, row_in(rows, *slot));
		for (uint32_t i = 0; i < rows->width; i++)
			difference |= tuple[i] ^ other[i];
		if (!difference)
			return slot;
	}
}

static void grow(struct row_table *rows)
{
	rows->stride = rows->width + (rows->counter_count ? rows->counter_count : COUNTER_COUNT);
	rows->capacity = rows->capacity ? 2 * rows->capacity : FIRST_CAPACITY;
	check_allocation(rows->capacity <= UINT32_MAX / 4);
	rows->cells = allocated(reallocarray(rows->cells, rows->capacity, row_bytes(rows)));
	free(rows->slots);
	rows->slots = must_calloc(rows->capacity, 2 * sizeof(*rows->slots));
	for (uint32_t row = 0; row < rows->count; row++) {
		uint32_t check;
		uint32_t *slot = find_slot(rows, rows_tuple(rows, row), &check);

		*slot = check | (row + 1);
	}
}

uint32_t rows_find(struct row_table *rows, const int64_t *tuple)
{
	uint32_t *slot, check;

	if (UNLIKELY(rows->count == rows->capacity))
		grow(rows);
	slot = find_slot(rows, tuple, &check);
	if (UNLIKELY(!*slot)) {
		memset(rows_tuple(rows, rows->count), 0, row_bytes(rows));
		memcpy(rows_tuple(rows, rows->count), tuple, rows->width * sizeof(*tuple));
		*slot = check | ++rows->count;
	}
	return row_in(rows, *slot);
}

static void add_counters(struct row_table *rows, uint32_t row, const uint64_t *from)
{
	uint64_t *to = rows_counters(rows, row);

	for (uint32_t i = 0; i < rows->stride - rows->width; i++)
		to[i] += from[i];
}

void rows_add(struct row_table *rows, const int64_t *tuple, const uint64_t *counters)
{
	add_counters(rows, rows_find(rows, tuple), counters);
}

void rows_clear(struct row_table *rows)
{
	if (rows->count)
		memset(rows->slots, 0, 2 * sizeof(*rows->slots) * rows->capacity);
	rows->count = 0;
}

void rows_rewrite(struct row_table *rows, tuple_rewriter *rewrite, void *self)
{
	uint32_t count = rows->count;

	rows_clear(rows);
	for (uint32_t row = 0; row < count; row++) {
		int64_t *tuple = rows_tuple(rows, row);
		uint32_t *slot, check;

		if (!rewrite(self, tuple))
			continue;
		slot = find_slot(rows, tuple, &check);
		if (*slot) {
			add_counters(rows, row_in(rows, *slot), rows_counters(rows, row));
		} else {
			memmove(rows_tuple(rows, rows->count), tuple, row_bytes(rows));
			*slot = check | ++rows->count;
		}
	}
}

void rows_absorb(struct row_table *rows, struct row_table *from)
{
	if (!rows->capacity) {
		*rows = *from;
		*from = (struct row_table){ rows->width, .counter_count = rows->counter_count };
	}
	for (uint32_t i = 0; i < from->count; i++)
		rows_add(rows, rows_tuple(from, i), rows_counters(from, i));
	rows_free(from);
}
