#include "support/trace/builder.h"

#include <stdlib.h>

#include "support/base/bits.h"
#include "support/trace/block.h"
#include "support/trace/raw.h"
#include "support/trace/values.h"

enum {
	FULL_BYTES = 8 << 20,
	FIRST_ROWS = 4, /* most code runs only a few times */
	GROWTH = 4,
};

/* Precedes each encoded batch, and links it to the next one of its column. */
struct batch_link {
	uint32_t next, size;
};

/* Interns and empties `scratch`, and returns its number. */
static uint32_t intern_scratch(struct chunk_builder *builder, struct intern_table *table)
{
	struct bytes *scratch = &builder->scratch;
	uint32_t known = table->count;
	uint32_t number =
		scratch->failed ? INTERN_FAILED : intern(table, scratch->data, scratch->size);

	if (number == known)
		builder->stored_bytes += scratch->size;
	builder->failed |= number == INTERN_FAILED;
	scratch->size = 0;
	return number;
}

static void put_code(struct bytes *to, const struct trace_block *block)
{
	uint8_t words[4 * BLOCK_MAX_INSNS];

	bytes_put_number(to, block->pc);
	bytes_put_number(to, zigzag(block->physical_pc - block->pc));
	bytes_put_number(to, block->flags);
	bytes_put_number(to, block->insn_count);
	for (size_t i = 0; i < block->insn_count; i++)
		store_le32(words + 4 * i, block->words[i]);
	bytes_append(to, words, 4 * (size_t)block->insn_count);
	bytes_append(to, block->accesses, block->insn_count);
}

static void put_variant(struct bytes *to, const struct trace_block *block, uint32_t code)
{
	bytes_put_number(to, code);
	bytes_put_number(to, block->charge_count);
	for (uint32_t i = 0; i < block->charge_count; i++) {
		bytes_put_number(to, block->charges[i].insn);
		bytes_put_number(to, block->charges[i].what);
		bytes_put_number(to, block->charges[i].amount);
	}
}

static void add_table(struct chunk_builder *builder, const struct trace_block *block)
{
	uint32_t values = trace_block_value_count(block);
	uint32_t columns =
		1 + values + (builder->with_addresses ? trace_block_access_count(block) : 0);
	struct code_table *table = calloc(1, sizeof(*table) + columns * sizeof(table->columns[0]));

	if (!table || !vector_push(&builder->tables, table)) {
		free(table);
		builder->failed = true;
		return;
	}
	table->number = (uint32_t)builder->tables.count - 1;
	table->column_count = columns;
	table->value_count = values;
	builder->column_count += columns;
}

static void add_stats(struct chunk_builder *builder, const struct trace_block *block)
{
	struct totals totals = trace_block_totals(block, 0, block->insn_count);
	struct variant_stats stats = { .cycles = totals_cycles(&totals),
				       .insn_count = block->insn_count };

	builder->failed |= !vector_push(&builder->stats, stats);
}

struct code_table *builder_define(struct chunk_builder *builder, const struct trace_block *block,
				  uint32_t *variant)
{
	uint32_t known_variants = builder->variants.count;
	uint32_t code;

	put_code(&builder->scratch, block);
	code = intern_scratch(builder, &builder->codes);
	if (code == builder->tables.count)
		add_table(builder, block);
	put_variant(&builder->scratch, block, code);
	*variant = intern_scratch(builder, &builder->variants);
	if (*variant == known_variants)
		add_stats(builder, block);
	return builder->failed ? NULL : builder->tables.items[code];
}

/* The variant's place in the table's list of successors, which it joins if it is new. */
static uint32_t find_rank(struct chunk_builder *builder, struct code_table *table, uint32_t variant)
{
	uint32_t known = builder->edges.count;
	uint32_t pair[2] = { table->number, variant };
	uint32_t edge = intern(&builder->edges, pair, sizeof(pair));

	if (edge == known) {
		builder->failed |= !vector_push(&builder->ranks, table->successor_count);
		bytes_put_number(&table->successors, zigzag(variant - table->last_successor));
		if (table->successor_count < EARLY_SUCCESSORS)
			table->early_successors[table->successor_count] = variant;
		table->last_successor = variant;
		table->successor_count++;
		builder->stored_bytes += sizeof(pair);
	}
	builder->failed |= edge == INTERN_FAILED;
	return builder->failed ? 0 : builder->ranks.items[edge];
}

/* Gives `rank` to the rows that have this variant, and returns how many they are. */
VECTORISED static uint32_t mark_rank(uint32_t *restrict ranks, const uint32_t *variants,
				     size_t rows, uint32_t variant, uint32_t rank)
{
	uint32_t count = 0;

	for (size_t i = 0; i < rows; i++) {
		uint32_t match = -(uint32_t)(variants[i] == variant);

		ranks[i] |= rank & match;
		count -= match;
	}
	return count;
}

/*
 * Ranks the rows with one vector pass for each of the code's first successors. Most code has one or
 * two, and then this beats a look-up for each row. False if the rows need other successors.
 */
static bool rank_early_successors(struct chunk_builder *builder, const struct code_table *table,
				  const uint32_t *variants, const struct batch *ranks)
{
	uint32_t counts[EARLY_SUCCESSORS];
	uint32_t tried = 0;
	uint32_t found = 0;

	if (table->successor_count > 2 * EARLY_SUCCESSORS)
		return false;
	memset(ranks->values, 0, ranks->rows * sizeof(uint32_t));
	for (; found < ranks->rows; tried++) {
		if (tried == min_u64(table->successor_count, EARLY_SUCCESSORS))
			return false;
		counts[tried] = mark_rank(ranks->values, variants, ranks->rows,
					  table->early_successors[tried], tried);
		found += counts[tried];
	}
	for (uint32_t i = 0; i < tried; i++)
		builder->stats.items[table->early_successors[i]].runs += counts[i];
	return true;
}

/* Counts the variants that followed, and turns their numbers into ranks, which are small. */
static void rank_successors(struct chunk_builder *builder, struct code_table *table,
			    const uint32_t *variants, const struct batch *ranks)
{
	struct variant_stats *all = builder->stats.items;
	uint32_t *values = ranks->values;

	if (rank_early_successors(builder, table, variants, ranks))
		return;
	for (size_t i = 0, rows = ranks->rows; i < rows; i++) {
		struct variant_stats *stats = &all[variants[i]];

		if (UNLIKELY(stats->ranked_by != table)) {
			stats->rank = find_rank(builder, table, variants[i]);
			stats->ranked_by = table;
		}
		stats->runs++;
		values[i] = stats->rank;
	}
}

static void code_batch(struct chunk_builder *builder, struct coded_column *column,
		       const struct batch *batch)
{
	struct bytes *batches = &builder->batches;
	uint32_t offset = (uint32_t)batches->size;
	uint8_t *room = bytes_reserve(batches, sizeof(struct batch_link) + BATCH_MAX_BYTES);
	struct batch_link link = { 0 };

	if (!room) {
		builder->failed = true;
		return;
	}
	link.size = (uint32_t)(column_write(room + sizeof(link), batch, column->last_value) - room -
			       sizeof(link));
	memcpy(room, &link, sizeof(link));
	if (column->size)
		memcpy(batches->data + column->latest, &offset, sizeof(link.next));
	else
		column->first = offset;
	column->latest = offset;
	column->size += link.size;
	column->last_value = batch->values[batch->rows - 1];
	batches->size += sizeof(link) + link.size;
}

static size_t row_count(const struct code_table *table)
{
	return table->cells ? (size_t)(table->row - table->cells) / table->column_count : 0;
}

/*
 * A row has its values last, and the file has them first, so that an address on the stack can be
 * stored relative to r1. The columns start after room for the values, and those move there.
 */
static void move_values_first(const struct code_table *table, uint32_t *columns, size_t rows)
{
	for (size_t i = 0; i < table->value_count; i++)
		memcpy(columns + (1 + i) * COLUMN_STRIDE,
		       columns + (table->column_count + i) * COLUMN_STRIDE,
		       rows * sizeof(*columns));
}

static void code_rows(struct chunk_builder *builder, struct code_table *table)
{
	struct batch batch = { .rows = (uint32_t)row_count(table), .stride = COLUMN_STRIDE };
	uint32_t *successors = table->cells;
	uint32_t *columns;

	if (!vector_reserve(&builder->transposed, (size_t)COLUMN_STRIDE * (1 + table->value_count +
									   table->column_count))) {
		builder->failed = true;
		return;
	}
	batch.values = builder->transposed.items;
	columns = batch.values + COLUMN_STRIDE;
	if (table->column_count > 1) {
		successors = columns + (size_t)table->value_count * COLUMN_STRIDE;
		columns_from_rows(successors, table->cells, batch.rows, table->column_count);
	}
	rank_successors(builder, table, successors, &batch);
	code_batch(builder, &table->columns[0], &batch);
	move_values_first(table, columns, batch.rows);
	for (uint32_t i = 1; i < table->column_count; i++, batch.neighbours++) {
		batch.values = columns + (size_t)i * COLUMN_STRIDE;
		code_batch(builder, &table->columns[i], &batch);
	}
	table->coded_rows += batch.rows;
	table->row = table->cells;
}

static void grow(struct chunk_builder *builder, struct code_table *table, size_t rows)
{
	size_t used = rows * table->column_count;
	size_t capacity = (rows ? GROWTH * rows : FIRST_ROWS) * table->column_count;
	uint32_t *cells = realloc(table->cells, (capacity + RAW_SLACK_WORDS) * sizeof(*cells));

	if (!cells) {
		builder->failed = true;
		return;
	}
	builder->cell_count += capacity - used;
	table->cells = cells;
	table->row = cells + used;
	table->end = cells + capacity;
}

void builder_make_room(struct chunk_builder *builder, struct code_table *table)
{
	size_t rows = row_count(table);

	if (rows == BATCH_ROWS)
		code_rows(builder, table);
	else
		grow(builder, table, rows);
}

void event_encode(struct bytes *to, uint32_t blocks_before, const struct trace_event *event)
{
	uint32_t count = TRACE_EVENT_VALUES;

	while (count && !event->values[count - 1])
		count--;
	bytes_put_number(to, blocks_before);
	bytes_put_number(to, event->kind | (event->text ? EVENT_HAS_TEXT : 0));
	bytes_put_number(to, count);
	for (uint32_t i = 0; i < count; i++)
		bytes_put_number(to, event->values[i]);
	if (event->text)
		bytes_append(to, event->text, strlen(event->text) + 1);
}

void builder_add_event(struct chunk_builder *builder, const struct trace_event *event)
{
	event_encode(&builder->events, builder->block_count - builder->blocks_before_event, event);
	builder->blocks_before_event = builder->block_count;
	builder->failed |= builder->events.failed;
}

/* A cell awaiting encoding may take four bytes, and as many again in a successor list. */
bool builder_is_full(const struct chunk_builder *builder)
{
	return builder->stored_bytes + builder->batches.size + builder->events.size >= FULL_BYTES ||
	       builder->cell_count >= MAX_PART_BYTES / 12 ||
	       builder->column_count >= MAX_CHUNK_COLUMNS / 8 ||
	       builder->variants.count >= MAX_CHUNK_DEFINITIONS / 2;
}

static void put_definitions(struct bytes *to, const struct intern_table *table)
{
	bytes_put_number(to, table->count);
	for (uint32_t i = 0; i < table->count; i++)
		bytes_append(to, intern_data(table, i), intern_size(table, i));
}

static void put_column(struct bytes *to, const struct chunk_builder *builder,
		       const struct coded_column *column)
{
	struct batch_link link = { .next = column->first };

	bytes_put_number(to, column->size);
	for (uint32_t done = 0; done < column->size; done += link.size) {
		const uint8_t *batch = builder->batches.data + link.next;

		memcpy(&link, batch, sizeof(link));
		bytes_append(to, batch + sizeof(link), link.size);
	}
}

static void put_table(struct bytes parts[PART_COUNT], const struct chunk_builder *builder,
		      const struct code_table *table)
{
	bytes_put_number(&parts[PART_FLOW], table->coded_rows);
	bytes_put_number(&parts[PART_FLOW], table->successor_count);
	bytes_append(&parts[PART_FLOW], table->successors.data, table->successors.size);
	for (uint32_t i = 0; i < table->column_count; i++)
		put_column(&parts[i > table->value_count ? PART_ADDRESSES : PART_FLOW], builder,
			   &table->columns[i]);
}

bool builder_finish(struct chunk_builder *builder, struct bytes parts[PART_COUNT],
		    struct chunk_length *length)
{
	put_definitions(&parts[PART_DEFINITIONS], &builder->codes);
	put_definitions(&parts[PART_DEFINITIONS], &builder->variants);
	bytes_append(&parts[PART_EVENTS], builder->events.data, builder->events.size);
	for (size_t i = 0; i < builder->tables.count && !builder->failed; i++) {
		struct code_table *table = builder->tables.items[i];

		code_rows(builder, table);
		put_table(parts, builder, table);
		builder->failed |= table->successors.failed;
	}
	*length = (struct chunk_length){ 0 };
	for (uint32_t i = 0; i < builder->variants.count && !builder->failed; i++) {
		const struct variant_stats *stats = &builder->stats.items[i];

		length->instructions += stats->runs * stats->insn_count;
		length->cycles += stats->runs * stats->cycles;
	}
	return !builder->failed;
}

void builder_clear(struct chunk_builder *builder)
{
	for (size_t i = 0; i < builder->tables.count; i++) {
		struct code_table *table = builder->tables.items[i];

		bytes_free(&table->successors);
		free(table->cells);
		free(table);
	}
	intern_clear(&builder->codes);
	intern_clear(&builder->variants);
	intern_clear(&builder->edges);
	vector_free(&builder->tables);
	vector_free(&builder->stats);
	vector_free(&builder->ranks);
	bytes_free(&builder->events);
	bytes_free(&builder->scratch);
	builder->batches.size = 0;
	*builder = (struct chunk_builder){ .with_addresses = builder->with_addresses,
					   .batches = builder->batches,
					   .transposed = builder->transposed };
}

void builder_free(struct chunk_builder *builder)
{
	builder_clear(builder);
	bytes_free(&builder->batches);
	vector_free(&builder->transposed);
}
