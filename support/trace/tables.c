#include "support/trace/tables.h"

#include "support/base/bits.h"

enum {
	FIRST_ROWS = 4, /* most code runs only a few times */
	GROWTH = 8,
	/* A cell may take four bytes of a part, and as many again in a list of successors. */
	FULL_CELLS = MAX_PART_BYTES / 12,
	/* Room for two more tables, and for what copying and transposing touch beyond the last. */
	SPARE_CELLS = 3 * BATCH_ROWS << TAG_LENGTH_BITS,
	SEARCHED_RANKS = 12,
	PREFETCHED_WORDS = 512,
};

/* Precedes each encoded batch in `batches`. */
struct batch_head {
	uint32_t column, size;
};

/* How rows name a variant whose tag has been dropped. No real tag has a length of 0. */
static uint32_t stand_in_tag(uint32_t variant)
{
	return variant << TAG_LENGTH_BITS;
}

static uint32_t variant_of(const struct tables *tables, uint32_t tag)
{
	return LIKELY(tag_length(tag)) ? tables->variant_of_tag.items[tag_index(tag)]
				       : tag_index(tag);
}

void tables_cover_tags(struct tables *tables, uint32_t count)
{
	tables->failed |= !vector_extend(&tables->table_of_tag, count) ||
			  !vector_extend(&tables->variant_of_tag, count);
}

void tables_add(struct tables *tables, uint32_t access_count, uint32_t value_count)
{
	struct code_table table = {
		.column_count = 1 + value_count + (tables->with_addresses ? access_count : 0),
		.value_count = value_count,
		.first_column = (uint32_t)tables->columns.count,
	};
	size_t columns = tables->columns.count + table.column_count;

	tables->failed |= !vector_push(&tables->cursors, (struct row_cursor){ 0 }) ||
			  !vector_push(&tables->each, table) ||
			  !vector_extend(&tables->columns, columns);
}

void tables_set_tag(struct tables *tables, uint32_t tag, uint32_t code, uint32_t variant)
{
	tables->failed |= !vector_extend(&tables->variants, (size_t)variant + 1);
	if (tables->failed)
		return;
	tables->table_of_tag.items[tag_index(tag)] = code + 1;
	tables->variant_of_tag.items[tag_index(tag)] = variant;
	tables->variants.items[variant].tag = tag;
}

static void unset_tags(struct tables *tables)
{
	for (size_t i = 0; i < tables->table_of_tag.count; i++)
		tables->table_of_tag.items[i] = 0;
	for (uint32_t i = 0; i < tables->variants.count; i++)
		tables->variants.items[i].tag = stand_in_tag(i);
}

void tables_forget_tags(struct tables *tables)
{
	if (tables->failed)
		return;
	*tables->last_successor = stand_in_tag(0);
	for (size_t i = 1; i < tables->each.count; i++) {
		const struct code_table *table = &tables->each.items[i];

		for (uint32_t *row = table->cells; row < tables->cursors.items[i].row;
		     row += table->column_count) {
			uint32_t *successor = row + table->column_count - 1;

			*successor = stand_in_tag(variant_of(tables, *successor));
		}
	}
	unset_tags(tables);
}

/* Copies whole vectors, past `length`, to avoid a branch that the host cannot predict. */
static ALWAYS_INLINE void copy_words(uint32_t *to, const uint32_t *from, size_t length)
{
	typedef uint32_t slice __attribute__((vector_size(4 * RAW_SLACK_WORDS), aligned(4)));

	*(slice *)to = *(const slice *)from;
	if (UNLIKELY(length > RAW_SLACK_WORDS))
		for (size_t done = RAW_SLACK_WORDS; done < length; done += RAW_SLACK_WORDS)
			*(slice *)(to + done) = *(const slice *)(from + done);
}

/* The recorder's inner loop, where every host instruction shows in a run's time. */
static ALWAYS_INLINE const uint32_t *copy_rows(struct tables *tables, const uint32_t *raw,
					       const uint32_t *end, bool with_addresses)
{
	const uint32_t *table_of_tag = tables->table_of_tag.items;
	const struct code_table *each = tables->each.items;
	struct row_cursor *cursors = tables->cursors.items;
	uint32_t *row_end = tables->last_successor + 1;
	uint32_t count = 0;

	for (; raw < end; count++) {
		const uint32_t *next = raw + raw_length(raw);
		size_t length = tag_length(*raw);
		size_t table = table_of_tag[tag_index(*raw)];
		size_t columns = with_addresses ? length : each[table].column_count;
		uint32_t *row = cursors[table].row;

		/* Prefetches, since the trace is still in the cache of the engine's core. */
		__builtin_prefetch(raw + PREFETCHED_WORDS);
		if (UNLIKELY(row == cursors[table].end))
			break;
		cursors[table].row = row_end = row + columns;
		copy_words(row, raw + 1 + length - columns, columns);
		raw = next;
	}
	tables->last_successor = row_end - 1;
	tables->block_count += count;
	return raw;
}

VECTORISED const uint32_t *tables_add_rows(struct tables *tables, const uint32_t *raw,
					   const uint32_t *end)
{
	if (raw < end)
		*tables->last_successor = *raw;
	return tables->with_addresses ? copy_rows(tables, raw, end, true)
				      : copy_rows(tables, raw, end, false);
}

/* Returns the rank. A list that is full moves to the end, where it has twice the room. */
static uint32_t add_successor(struct tables *tables, struct code_table *table, uint32_t variant)
{
	uint32_t count = table->successor_count;

	if (count != 1 && !(count & (count - 1))) {
		size_t first = tables->successors.count;

		if (!vector_extend(&tables->successors, first + max_u64(2 * (size_t)count, 2))) {
			tables->failed = true;
			return 0;
		}
		memcpy(tables->successors.items + first,
		       tables->successors.items + table->first_successor, count * sizeof(uint32_t));
		table->first_successor = (uint32_t)first;
	}
	tables->successors.items[table->first_successor + count] = variant;
	tables->edge_count++;
	return table->successor_count++;
}

/* The variant's place in the table's list of successors, which it joins if it is new. */
static uint32_t find_rank(struct tables *tables, uint32_t number, uint32_t variant)
{
	struct code_table *table = &tables->each.items[number];
	uint32_t pair[2] = { number, variant };
	uint32_t known = tables->edges.count;
	uint32_t edge;

	for (uint32_t rank = 0; rank < min_u64(table->successor_count, SEARCHED_RANKS); rank++)
		if (tables->successors.items[table->first_successor + rank] == variant)
			return rank;
	if (table->successor_count < SEARCHED_RANKS)
		return add_successor(tables, table, variant);
	edge = intern(&tables->edges, pair, sizeof(pair));
	if (edge == known)
		tables->failed |=
			!vector_push(&tables->edge_ranks, add_successor(tables, table, variant));
	tables->failed |= edge == INTERN_FAILED;
	return tables->failed ? 0 : tables->edge_ranks.items[edge];
}

/*
 * Ranks a whole batch with one vector pass for each of the code's first successors. Most code has
 * few, and then this beats a look-up for each row. False if the rows need other successors.
 */
VECTORISED static bool rank_by_passes(struct tables *tables, const struct code_table *table,
				      const uint32_t *tags, uint32_t *restrict ranks)
{
	const uint32_t *successors = tables->successors.items + table->first_successor;
	uint32_t counts[SEARCHED_RANKS];
	uint32_t rank = 0;

	for (uint32_t found = 0; found < BATCH_ROWS; rank++) {
		uint32_t tag, count = 0;

		if (rank == min_u64(table->successor_count, SEARCHED_RANKS))
			return false;
		tag = tables->variants.items[successors[rank]].tag;
		for (size_t i = 0; i < BATCH_ROWS; i++) {
			ranks[i] = tags[i] == tag ? rank : ranks[i];
			count += tags[i] == tag;
		}
		found += counts[rank] = count;
	}
	while (rank--)
		tables->variants.items[successors[rank]].runs += counts[rank];
	return true;
}

/* Counts the variants that followed, and turns their tags into ranks, which are small. */
static void rank_successors(struct tables *tables, uint32_t number, const uint32_t *tags,
			    const struct batch *ranks)
{
	const struct code_table *table = &tables->each.items[number];
	struct table_variant *variants = tables->variants.items;
	uint32_t *values = ranks->values;

	if (ranks->rows == BATCH_ROWS && table->successor_count &&
	    table->successor_count <= 2 * SEARCHED_RANKS &&
	    rank_by_passes(tables, table, tags, values))
		return;
	for (size_t i = 0, rows = ranks->rows; i < rows; i++) {
		uint32_t successor = variant_of(tables, tags[i]);
		struct table_variant *variant = &variants[successor];

		if (UNLIKELY(variant->ranked_by != number)) {
			variant->rank = find_rank(tables, number, successor);
			variant->ranked_by = number;
		}
		variant->runs++;
		values[i] = variant->rank;
	}
}

/* Returns the end. */
static uint8_t *encode_batch(struct tables *tables, uint8_t *to, uint32_t number,
			     const struct batch *batch)
{
	struct coded_column *column = &tables->columns.items[number];
	uint8_t *start = to + sizeof(struct batch_head);
	uint8_t *end = column_write(start, batch, column->last_value);
	struct batch_head head = { number, (uint32_t)(end - start) };

	memcpy(to, &head, sizeof(head));
	column->size += head.size;
	column->last_value = batch->values[batch->rows - 1];
	return end;
}

static uint32_t row_count(const struct tables *tables, uint32_t number)
{
	const struct code_table *table = &tables->each.items[number];

	if (!table->cells)
		return 0;
	return (uint32_t)(tables->cursors.items[number].row - table->cells) / table->column_count;
}

/*
 * The file has the values before the addresses, so that an address on the stack can be stored
 * relative to r1. The rows are transposed to after room for the ranks and the values.
 */
static void encode_rows(struct tables *tables, uint32_t number, uint32_t rows)
{
	struct code_table *table = &tables->each.items[number];
	size_t count = table->column_count, values = table->value_count;
	struct batch batch = { .rows = rows, .stride = COLUMN_STRIDE };
	uint8_t *to = bytes_reserve(&tables->batches,
				    count * (sizeof(struct batch_head) + BATCH_MAX_BYTES));
	const uint32_t *successors = table->cells;

	if (!to) {
		tables->failed = true;
		return;
	}
	batch.values = tables->transposed;
	if (count > 1) {
		uint32_t *columns = batch.values + (1 + values) * COLUMN_STRIDE;

		columns_from_rows(columns, table->cells, rows, count);
		successors = columns + (count - 1) * COLUMN_STRIDE;
		if (values)
			memcpy(batch.values + COLUMN_STRIDE, successors - values * COLUMN_STRIDE,
			       ((values - 1) * COLUMN_STRIDE + rows) * sizeof(*columns));
	}
	rank_successors(tables, number, successors, &batch);
	for (uint32_t i = 0; i < count; i++, batch.values += COLUMN_STRIDE) {
		batch.neighbours = i ? i - 1 : 0;
		to = encode_batch(tables, to, table->first_column + i, &batch);
	}
	tables->batches.size = (size_t)(to - tables->batches.data);
	table->coded_rows += rows;
	tables->cursors.items[number].row = table->cells;
}

static void grow(struct tables *tables, uint32_t number, size_t rows)
{
	struct code_table *table = &tables->each.items[number];
	size_t used = rows * table->column_count;
	size_t capacity = (rows ? GROWTH * rows : FIRST_ROWS) * table->column_count;
	uint32_t *cells = tables->cells + tables->cell_count;

	if (used)
		memcpy(cells, table->cells, used * sizeof(*cells));
	tables->cell_count += capacity + RAW_SLACK_WORDS;
	table->cells = cells;
	tables->cursors.items[number] = (struct row_cursor){ cells + used, cells + capacity };
}

void tables_make_room(struct tables *tables, uint32_t tag)
{
	uint32_t number = tables->table_of_tag.items[tag_index(tag)];
	const struct row_cursor *cursor = &tables->cursors.items[number];
	uint32_t rows;

	if (cursor->row != cursor->end)
		return;
	*tables->last_successor = tag;
	rows = row_count(tables, number);
	if (rows == BATCH_ROWS)
		encode_rows(tables, number, rows);
	else
		grow(tables, number, rows);
	/* The latest row is complete, and may have moved. */
	tables->last_successor = tables->cells;
}

size_t tables_stored_bytes(const struct tables *tables)
{
	return tables->batches.size + tables->edge_count * sizeof(uint64_t);
}

bool tables_are_full(const struct tables *tables)
{
	return tables->cell_count >= FULL_CELLS || tables->columns.count >= MAX_CHUNK_COLUMNS / 8;
}

/* Leaves room for the column's batches, and replaces its size with the offset of that room. */
static void put_column(struct bytes *to, struct coded_column *column)
{
	uint8_t *room = bytes_reserve(to, NUMBER_MAX_BYTES + column->size);
	size_t offset;

	if (!room)
		return;
	offset = (size_t)(store_number(room, column->size) - to->data);
	to->size = offset + column->size;
	column->size = (uint32_t)offset;
}

static void put_successors(struct bytes *flow, const struct tables *tables,
			   const struct code_table *table)
{
	uint8_t *to = bytes_reserve(flow, (2 + (size_t)table->successor_count) * NUMBER_MAX_BYTES);
	uint32_t previous = 0;

	if (!to)
		return;
	to = store_number(to, table->coded_rows);
	to = store_number(to, table->successor_count);
	for (uint32_t i = 0; i < table->successor_count; i++) {
		uint32_t variant = tables->successors.items[table->first_successor + i];

		to = store_number(to, zigzag(variant - previous));
		previous = variant;
	}
	flow->size = (size_t)(to - flow->data);
}

/* Moves each batch to its column's room. */
static void place_batches(struct tables *tables, struct bytes *flow, struct bytes *addresses)
{
	for (size_t at = 0; at < tables->batches.size;) {
		struct batch_head head;
		struct coded_column *column;

		memcpy(&head, tables->batches.data + at, sizeof(head));
		at += sizeof(head);
		column = &tables->columns.items[head.column];
		memcpy((column->is_address ? addresses : flow)->data + column->size,
		       tables->batches.data + at, head.size);
		column->size += head.size;
		at += head.size;
	}
}

void tables_finish(struct tables *tables, struct bytes *flow, struct bytes *addresses)
{
	if (tables->failed)
		return;
	/* The last block gets variant 0, the first block, as successor: successors count runs. */
	*tables->last_successor = stand_in_tag(0);
	for (uint32_t number = 1; number < tables->each.count && !tables->failed; number++) {
		const struct code_table *table = &tables->each.items[number];
		struct coded_column *columns = tables->columns.items + table->first_column;

		encode_rows(tables, number, row_count(tables, number));
		put_successors(flow, tables, table);
		for (uint32_t i = 0; i < table->column_count; i++) {
			columns[i].is_address = i > table->value_count;
			put_column(columns[i].is_address ? addresses : flow, &columns[i]);
		}
	}
	tables->failed |= flow->failed || addresses->failed;
	if (!tables->failed)
		place_batches(tables, flow, addresses);
}

void tables_clear(struct tables *tables)
{
	if (!tables->cells) {
		tables->cells = malloc((FULL_CELLS + SPARE_CELLS) * sizeof(uint32_t));
		tables->transposed = aligned_alloc(
			VECTOR_BYTES, (COLUMN_STRIDE << TAG_LENGTH_BITS) * sizeof(uint32_t));
	}
	unset_tags(tables);
	tables->cursors.count = tables->each.count = 0;
	tables->variants.count = tables->columns.count = 0;
	tables->successors.count = tables->edge_ranks.count = 0;
	tables->block_count = tables->edge_count = 0;
	tables->batches.size = 0;
	intern_clear(&tables->edges);
	/* The first cell takes the successor when there is no row to take it. */
	tables->last_successor = tables->cells;
	tables->cell_count = 1;
	tables_add(tables, 0, 0);
	tables->failed |= !tables->cells || !tables->transposed;
}

void tables_free(struct tables *tables)
{
	vector_free(&tables->table_of_tag);
	vector_free(&tables->variant_of_tag);
	vector_free(&tables->cursors);
	vector_free(&tables->each);
	vector_free(&tables->variants);
	vector_free(&tables->columns);
	vector_free(&tables->successors);
	intern_clear(&tables->edges);
	vector_free(&tables->edge_ranks);
	free(tables->cells);
	free(tables->transposed);
	bytes_free(&tables->batches);
}
