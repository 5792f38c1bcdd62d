#include "support/trace/builder.h"

#include "support/base/bits.h"
#include "support/trace/block.h"
#include "support/trace/raw.h"

enum { FULL_BYTES = 8 << 20 };

/* Interns `scratch` up to `end`, and returns its number. */
static uint32_t intern_scratch(struct chunk_builder *builder, struct intern_table *table,
			       const uint8_t *end)
{
	size_t size = (size_t)(end - builder->scratch.data);
	uint32_t known = table->count;
	uint32_t number = intern(table, builder->scratch.data, size);

	if (number == known)
		builder->definition_bytes += size;
	builder->tables.failed |= number == INTERN_FAILED;
	return number;
}

static uint8_t *store_code(uint8_t *to, const struct trace_block *block)
{
	to = store_number(to, block->pc);
	to = store_number(to, zigzag(block->physical_pc - block->pc));
	to = store_number(to, block->flags);
	to = store_number(to, block->insn_count);
	for (size_t i = 0; i < block->insn_count; i++, to += 4)
		store_le32(to, block->words[i]);
	return mempcpy(to, block->accesses, block->insn_count);
}

static uint8_t *store_variant(uint8_t *to, const struct trace_block *block, uint32_t code)
{
	to = store_number(to, code);
	to = store_number(to, block->charge_count);
	for (uint32_t i = 0; i < block->charge_count; i++) {
		to = store_number(to, block->charges[i].insn);
		to = store_number(to, block->charges[i].what);
		to = store_number(to, block->charges[i].amount);
	}
	return to;
}

static struct chunk_length length_of(const struct trace_block *block)
{
	struct chunk_length length = { block->insn_count, block->insn_count };

	for (uint32_t i = 0; i < block->charge_count; i++)
		length.cycles +=
			block->charges[i].what < CAUSE_COUNT ? block->charges[i].amount : 0;
	return length;
}

void builder_define(struct chunk_builder *builder, const struct trace_block *block, uint32_t tag)
{
	struct tables *tables = &builder->tables;
	size_t numbers = 4 + block->insn_count + 3 * (size_t)block->charge_count;
	uint8_t *scratch = bytes_reserve(&builder->scratch, numbers * NUMBER_MAX_BYTES);
	uint32_t known_codes = builder->codes.count;
	uint32_t code, variant;

	if (!scratch) {
		tables->failed = true;
		return;
	}
	code = intern_scratch(builder, &builder->codes, store_code(scratch, block));
	if (code == known_codes) {
		uint32_t accesses = trace_block_access_count(block);

		tables_add(tables, accesses, (uint32_t)tag_length(tag) - 1 - accesses);
	}
	variant = intern_scratch(builder, &builder->variants, store_variant(scratch, block, code));
	if (variant == builder->lengths.count)
		tables->failed |= !vector_push(&builder->lengths, length_of(block));
	if (!tables->failed)
		tables_set_tag(tables, tag, code, variant);
}

void event_encode(struct bytes *events, uint32_t blocks_before, const struct trace_event *event)
{
	uint8_t *to = bytes_reserve(events, (size_t)(3 + TRACE_EVENT_VALUES) * NUMBER_MAX_BYTES);
	uint32_t count = TRACE_EVENT_VALUES;

	if (!to)
		return;
	while (count && !event->values[count - 1])
		count--;
	to = store_number(to, blocks_before);
	to = store_number(to, event->kind | (event->text ? EVENT_HAS_TEXT : 0));
	to = store_number(to, count);
	for (uint32_t i = 0; i < count; i++)
		to = store_number(to, event->values[i]);
	events->size = (size_t)(to - events->data);
	if (event->text)
		bytes_append(events, event->text, strlen(event->text) + 1);
}

void builder_add_event(struct chunk_builder *builder, const struct trace_event *event)
{
	uint32_t blocks = builder->tables.block_count;

	event_encode(&builder->events, blocks - builder->blocks_before_event, event);
	builder->blocks_before_event = blocks;
	builder->tables.failed |= builder->events.failed;
}

bool builder_is_full(const struct chunk_builder *builder)
{
	size_t bytes = builder->definition_bytes + builder->events.size +
		       tables_stored_bytes(&builder->tables);

	return bytes >= FULL_BYTES || tables_are_full(&builder->tables) ||
	       builder->variants.count >= MAX_CHUNK_DEFINITIONS / 2;
}

static void put_definitions(struct bytes *to, const struct intern_table *table)
{
	bytes_put_number(to, table->count);
	for (uint32_t i = 0; i < table->count; i++)
		bytes_append(to, intern_data(table, i), intern_size(table, i));
}

struct chunk_length builder_finish(struct chunk_builder *builder, struct bytes parts[PART_COUNT])
{
	struct bytes empty = parts[PART_EVENTS];
	struct chunk_length length = { 0 };

	put_definitions(&parts[PART_DEFINITIONS], &builder->codes);
	put_definitions(&parts[PART_DEFINITIONS], &builder->variants);
	parts[PART_EVENTS] = builder->events;
	builder->events = empty;
	tables_finish(&builder->tables, &parts[PART_FLOW], &parts[PART_ADDRESSES]);
	for (uint32_t i = 0; i < builder->lengths.count && !builder_failed(builder); i++) {
		uint32_t runs = builder->tables.variants.items[i].runs;

		length.instructions += runs * builder->lengths.items[i].instructions;
		length.cycles += runs * builder->lengths.items[i].cycles;
	}
	return length;
}

void builder_clear(struct chunk_builder *builder)
{
	tables_clear(&builder->tables);
	intern_clear(&builder->codes);
	intern_clear(&builder->variants);
	builder->lengths.count = 0;
	builder->events.size = 0;
	builder->blocks_before_event = 0;
	builder->definition_bytes = 0;
}

void builder_free(struct chunk_builder *builder)
{
	tables_free(&builder->tables);
	intern_clear(&builder->codes);
	intern_clear(&builder->variants);
	vector_free(&builder->lengths);
	bytes_free(&builder->events);
	bytes_free(&builder->scratch);
}
