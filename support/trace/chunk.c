/* Nothing in a chunk is trusted: a checksum only shows that the bytes are those written. */
#include "support/trace/chunk.h"

#include "support/trace/block.h"
#include "support/trace/values.h"

enum { MIN_CHARGE_BYTES = 3 };

/* Room for `count` items in the chunk's storage of that name, or NULL with `out_of_memory` set. */
#define ALLOCATE(chunk, name, count)                                 \
	(vector_reserve(&(chunk)->storage.name, (size_t)(count) + 1) \
		 ? (chunk)->storage.name.items                       \
		 : ((chunk)->out_of_memory = true, NULL))

static bool parse_head(struct chunk *chunk)
{
	struct cursor from = cursor_over(&chunk->parts[PART_HEAD]);

	chunk->core = cursor_u32(&from);
	chunk->first_instruction = cursor_number(&from);
	chunk->first_cycle = cursor_number(&from);
	chunk->block_count = cursor_at_most(&from, MAX_CHUNK_BLOCKS);
	return !from.failed;
}

static bool parse_code(struct cursor *from, struct trace_block *block, uint32_t *words)
{
	const uint8_t *stored;

	block->pc = cursor_u32(from);
	block->physical_pc = block->pc + cursor_difference(from);
	block->flags = cursor_u32(from);
	block->insn_count = cursor_at_most(from, BLOCK_MAX_INSNS);
	block->words = words;
	stored = cursor_take(from, 4 * (size_t)block->insn_count);
	block->accesses = cursor_take(from, block->insn_count);
	if (from->failed || !block->insn_count)
		return false;
	for (size_t i = 0; i < block->insn_count; i++) {
		words[i] = load_le32(stored + 4 * i);
		if (block->accesses[i] && !access_is_data(block->accesses[i]))
			return false;
	}
	return true;
}

static bool parse_codes(struct chunk *chunk, struct cursor *from, bool with_addresses)
{
	uint32_t *words = ALLOCATE(chunk, words, from->left / 4);

	chunk->code_count = cursor_at_most(from, min_u64(from->left, MAX_CHUNK_DEFINITIONS));
	chunk->codes = ALLOCATE(chunk, codes, chunk->code_count);
	if (!words || !chunk->codes)
		return false;
	for (uint32_t i = 0; i < chunk->code_count; i++) {
		struct chunk_code *code = &chunk->codes[i];

		*code = (struct chunk_code){ 0 };
		if (!parse_code(from, &code->block, words))
			return false;
		words += code->block.insn_count;
		if (chunk->format->has_values)
			code->value_count = trace_block_value_count(&code->block);
		if (with_addresses)
			code->access_count = trace_block_access_count(&code->block);
	}
	return true;
}

/* Returns the number of charges kept. Counters that only a later release knows are dropped. */
static uint32_t parse_charges(struct cursor *from, const struct charge_map *map,
			      struct charge *charges, uint32_t insn_count)
{
	uint32_t kept = 0;

	for (uint32_t count = cursor_u32(from); count && !from->failed; count--) {
		struct charge charge = { .insn = (uint16_t)cursor_at_most(from, insn_count - 1) };
		uint32_t what = cursor_at_most(from, UINT16_MAX);

		charge.what = what < map->cause_count + map->counter_count ? map->kinds[what]
									   : CHARGE_KINDS;
		charge.amount = cursor_u32(from);
		if (kept == BLOCK_MAX_CHARGES)
			cursor_fail(from);
		if (!from->failed && charge.what < CHARGE_KINDS)
			charges[kept++] = charge;
	}
	return kept;
}

static bool parse_variants(struct chunk *chunk, struct cursor *from)
{
	struct charge *charges = ALLOCATE(chunk, charges, from->left / MIN_CHARGE_BYTES);

	chunk->variant_count = cursor_at_most(from, min_u64(from->left, MAX_CHUNK_DEFINITIONS));
	chunk->variants = ALLOCATE(chunk, variants, chunk->variant_count);
	if (!charges || !chunk->variants)
		return false;
	for (uint32_t i = 0; i < chunk->variant_count; i++) {
		struct chunk_variant *variant = &chunk->variants[i];
		uint32_t code = cursor_u32(from);

		if (code >= chunk->code_count)
			return false;
		variant->code = &chunk->codes[code];
		variant->charges = charges;
		variant->charge_count = parse_charges(from, &chunk->format->charges, charges,
						      variant->code->block.insn_count);
		charges += variant->charge_count;
	}
	return !from->failed && (chunk->variant_count || !chunk->block_count);
}

static bool parse_successors(const struct chunk *chunk, struct cursor *from,
			     struct chunk_code *code, uint32_t *successors)
{
	uint32_t variant = 0;

	code->successors = successors;
	code->successor_count = cursor_at_most(from, chunk->variant_count);
	for (uint32_t i = 0; i < code->successor_count; i++) {
		variant += cursor_difference(from);
		if (from->failed || variant >= chunk->variant_count)
			return false;
		successors[i] = variant;
	}
	return true;
}

static uint32_t column_count(const struct chunk_code *code)
{
	return 1 + code->value_count + code->access_count;
}

static struct column_reader *allocate_columns(struct chunk *chunk)
{
	size_t count = 0;

	for (uint32_t i = 0; i < chunk->code_count; i++)
		count += column_count(&chunk->codes[i]);
	if (count > MAX_CHUNK_COLUMNS)
		return NULL;
	return ALLOCATE(chunk, columns, count);
}

static bool parse_tables(struct chunk *chunk)
{
	struct cursor flow = cursor_over(&chunk->parts[PART_FLOW]);
	struct cursor addresses = cursor_over(&chunk->parts[PART_ADDRESSES]);
	struct column_reader *columns = allocate_columns(chunk);
	uint32_t *successors = ALLOCATE(chunk, successors, flow.left);
	uint32_t blocks_left = chunk->block_count;

	if (!columns || !successors)
		return false;
	chunk->instructions = 0;
	for (uint32_t i = 0; i < chunk->code_count; i++) {
		struct chunk_code *code = &chunk->codes[i];

		code->unread_rows = code->runs = cursor_at_most(&flow, blocks_left);
		blocks_left -= code->runs;
		chunk->instructions += (uint64_t)code->runs * code->block.insn_count;
		if (!parse_successors(chunk, &flow, code, successors))
			return false;
		successors += code->successor_count;
		code->columns = columns;
		for (uint32_t column = 0; column <= code->value_count; column++)
			*columns++ = (struct column_reader){ .cursor = cursor_counted(&flow) };
		for (uint32_t access = 0; access < code->access_count; access++)
			*columns++ = (struct column_reader){ .cursor = cursor_counted(&addresses) };
	}
	return !flow.failed && !addresses.failed && !blocks_left;
}

static bool allocate_cells(struct chunk *chunk)
{
	size_t count = 0;
	uint32_t *cells;

	for (uint32_t i = 0; i < chunk->code_count; i++) {
		struct chunk_code *code = &chunk->codes[i];

		code->stride = (uint32_t)min_u64(code->runs, BATCH_ROWS);
		count += (size_t)column_count(code) * code->stride;
	}
	if (count > MAX_CHUNK_CELLS)
		return false;
	count += (size_t)SPARE_COLUMNS * BATCH_ROWS;
	cells = ALLOCATE(chunk, cells, count);
	for (uint32_t i = 0; cells && i < chunk->code_count; i++) {
		chunk->codes[i].cells = cells;
		cells += (size_t)column_count(&chunk->codes[i]) * chunk->codes[i].stride;
	}
	return cells != NULL;
}

static bool unpack_parts(struct chunk *chunk, struct cursor record, bool with_addresses)
{
	for (uint32_t i = 0; i < (with_addresses ? PART_COUNT : PART_ADDRESSES); i++) {
		if (!frame_unpack(&chunk->codec, &record, &chunk->parts[i], MAX_PART_BYTES)) {
			chunk->out_of_memory = chunk->parts[i].failed;
			return false;
		}
	}
	return true;
}

static void find_next_event(struct chunk *chunk)
{
	chunk->blocks_to_event = chunk->blocks_after_event;
	if (chunk->events.left) {
		chunk->blocks_to_event = cursor_at_most(&chunk->events, chunk->blocks_after_event);
		chunk->damaged |= !chunk->events.left;
	}
	chunk->blocks_after_event -= chunk->blocks_to_event;
}

static bool parse_definitions(struct chunk *chunk, bool with_addresses)
{
	struct cursor from = cursor_over(&chunk->parts[PART_DEFINITIONS]);

	return parse_codes(chunk, &from, with_addresses) && parse_variants(chunk, &from);
}

bool chunk_parse(struct chunk *chunk, const struct chunk_format *format, struct cursor record,
		 bool with_addresses)
{
	if (unpack_parts(chunk, record, with_addresses))
		return chunk_parse_parts(chunk, format, with_addresses);
	chunk->damaged = !chunk->out_of_memory;
	return false;
}

bool chunk_parse_parts(struct chunk *chunk, const struct chunk_format *format, bool with_addresses)
{
	chunk->format = format;
	chunk->damaged = false;
	chunk->has_addresses = with_addresses;
	if (!parse_head(chunk) || !parse_definitions(chunk, with_addresses) ||
	    !parse_tables(chunk) || !allocate_cells(chunk)) {
		chunk->damaged = !chunk->out_of_memory;
		return false;
	}
	chunk->next_variant = 0;
	chunk->events = cursor_over(&chunk->parts[PART_EVENTS]);
	chunk->blocks_after_event = chunk->block_count;
	find_next_event(chunk);
	return !chunk->damaged;
}

void chunk_free(struct chunk *chunk)
{
	struct chunk_storage *storage = &chunk->storage;

	frame_codec_free(&chunk->codec);
	for (uint32_t i = 0; i < PART_COUNT; i++)
		bytes_free(&chunk->parts[i]);
	vector_free(&storage->codes);
	vector_free(&storage->variants);
	vector_free(&storage->words);
	vector_free(&storage->charges);
	vector_free(&storage->successors);
	vector_free(&storage->columns);
	vector_free(&storage->cells);
}

static bool resolve_successors(const struct chunk_code *code, uint32_t rows)
{
	const uint32_t *successors = code->successors;
	uint32_t count = code->successor_count;
	uint32_t *cells = code->cells;

	if (cells[0] < count && column_is_constant(cells, rows)) {
		column_fill(cells, rows, successors[cells[0]], 0);
		return true;
	}
	if (column_bounds(cells, rows).most >= count)
		return false;
#pragma GCC unroll 8
	for (uint32_t i = 0; i < rows; i++)
		cells[i] = successors[cells[i]];
	return true;
}

static uint32_t read_batch(struct chunk *chunk, struct chunk_code *code, uint32_t first_column)
{
	struct batch batch = { .rows = (uint32_t)min_u64(code->unread_rows, BATCH_ROWS),
			       .stride = code->stride };

	if (!batch.rows || chunk->damaged)
		return 0;
	for (uint32_t i = first_column; i < column_count(code); i++) {
		batch.values = code->cells + i * batch.stride;
		batch.neighbours = i ? i - 1 : 0;
		chunk->damaged |= !column_read(&code->columns[i], &batch);
	}
	code->unread_rows -= batch.rows;
	return chunk->damaged ? 0 : batch.rows;
}

uint32_t chunk_next_addresses(struct chunk *chunk, struct chunk_code *code)
{
	return read_batch(chunk, code, 1);
}

uint32_t chunk_next_batch(struct chunk *chunk, struct chunk_code *code)
{
	uint32_t rows = read_batch(chunk, code, 0);

	chunk->damaged |= rows && !resolve_successors(code, rows);
	if (!rows || chunk->damaged)
		return 0;
	code->row = code->cells;
	code->end = code->cells + rows;
	return rows;
}

bool chunk_next_event(struct chunk *chunk, struct trace_event *event)
{
	struct cursor *from = &chunk->events;
	uint32_t count;

	if (!from->left || chunk->damaged)
		return false;
	*event = (struct trace_event){ .kind = cursor_u32(from) };
	count = cursor_at_most(from, from->left);
	for (uint32_t i = 0; i < count; i++) {
		uint32_t value = cursor_u32(from);

		if (i < TRACE_EVENT_VALUES)
			event->values[i] = value;
	}
	if (event->kind & EVENT_HAS_TEXT)
		event->text = cursor_string(from);
	event->kind &= ~EVENT_HAS_TEXT;
	chunk->damaged = from->failed || (event->kind == TRACE_CORE && event->values[0] &&
					  event->values[0] >= chunk->core_count);
	find_next_event(chunk);
	return !chunk->damaged;
}
