/*
 * builder.h defines tables, rows and successors. Where a chunk ends must depend only on what was
 * executed, so builder_is_full is called right after the builder has grown, and never at the end of
 * a buffer.
 */
#include "support/trace/writer.h"

#include <stdlib.h>

#include "support/base/bits.h"
#include "support/trace/allocator.h"
#include "support/trace/block.h"
#include "support/trace/builder.h"
#include "support/trace/metadata.h"
#include "support/trace/packer.h"
#include "support/trace/page_map.h"

/* A file that is cut short loses its last chunk, so chunks start short and grow with the run. */
enum { FIRST_CHUNK_BLOCKS = 1 << 12, CHUNK_BLOCKS = 1 << 22 };

enum { PREFETCHED_WORDS = 512 };

struct writer {
	struct chunk_builder builder;
	/* By tag_index: the block's table and its variant's number, in the current chunk. */
	VECTOR(struct code_table *) tables;
	VECTOR(uint32_t) variants;
	struct code_table *no_table; /* for a tag that has not run in this chunk; always full */
	uint32_t *successor;	     /* the cell that waits for the next block's variant */
	uint32_t dummy_cell;	     /* `successor` points here when no row waits */
	uint32_t block_limit;
	bool has_events, failed;
	struct chunk_length before; /* of the earlier chunks */
	uint64_t idle_cycles;	    /* in the current chunk */
	struct bytes parts[PART_COUNT];
	struct packer packer;
	struct page_map map;
};

static void write_start(struct writer *writer, const struct recording_context *context)
{
	uint8_t start[RECORDING_MAGIC_BYTES + 4] = RECORDING_MAGIC;

	store_le32(start + RECORDING_MAGIC_BYTES, RECORDING_VERSION);
	writer->packer.sink.write(writer->packer.sink.self, start, sizeof(start));
	bytes_put_number(writer->parts,
			 writer->builder.with_addresses ? RECORDING_HAS_ADDRESSES : 0);
	context_encode(writer->parts, context);
	cost_names_encode(writer->parts);
	packer_write_part(&writer->packer, RECORD_CONTEXT, writer->parts);
	if (context->image && context->image_size <= MAX_IMAGE_BYTES)
		packer_write_image(&writer->packer, context->image, context->image_size);
}

/* Repeats the mappings at the start of a chunk, which can then be read without earlier ones. */
static void repeat_page_map(struct writer *writer)
{
	const struct page_map *map = &writer->map;
	struct trace_event event;

	if (map->space)
		builder_add_event(&writer->builder,
				  &(struct trace_event){ TRACE_SPACE, .values = { map->space } });
	for (uint32_t page = 0, found = 0; found < map->count && page_map_next(map, &page, &event);
	     found++)
		builder_add_event(&writer->builder, &event);
}

static void start_chunk(struct writer *writer)
{
	builder_clear(&writer->builder);
	writer_forget_tags(writer);
	writer->successor = &writer->dummy_cell;
	writer->block_limit = (uint32_t)min_u64(
		FIRST_CHUNK_BLOCKS + writer->before.instructions / 2, CHUNK_BLOCKS);
	writer->has_events = false;
	writer->idle_cycles = 0;
	repeat_page_map(writer);
}

static void end_chunk(struct writer *writer)
{
	struct bytes *head = &writer->parts[PART_HEAD];
	struct chunk_length length;

	/* The last block gets variant 0, the first block, as successor: successors count runs. */
	*writer->successor = 0;
	writer->failed |= !builder_finish(&writer->builder, writer->parts, &length);
	bytes_put_number(head, 0); /* the core */
	bytes_put_number(head, writer->before.instructions);
	bytes_put_number(head, writer->before.cycles);
	bytes_put_number(head, writer->builder.block_count);
	if (!writer->failed)
		packer_start_chunk(&writer->packer, writer->parts);
	writer->before.instructions += length.instructions;
	writer->before.cycles += length.cycles + writer->idle_cycles;
	start_chunk(writer);
}

struct writer *writer_create(const struct byte_sink *sink, const struct recording_context *context,
			     bool with_addresses)
{
	struct writer *writer = calloc(1, sizeof(*writer));

	if (!writer)
		return NULL;
	writer->no_table = calloc(1, sizeof(*writer->no_table));
	writer->failed = !writer->no_table;
	writer->packer.sink = *sink;
	writer->builder.with_addresses = with_addresses;
	write_start(writer, context);
	start_chunk(writer);
	return writer;
}

void writer_destroy(struct writer *writer)
{
	if (!writer)
		return;
	builder_free(&writer->builder);
	vector_free(&writer->tables);
	vector_free(&writer->variants);
	free(writer->no_table);
	for (uint32_t i = 0; i < PART_COUNT; i++)
		bytes_free(&writer->parts[i]);
	packer_free(&writer->packer);
	free(writer);
}

static void cover_tags(struct writer *writer, uint32_t count)
{
	writer->failed |= !vector_extend(&writer->variants, count);
	while (writer->tables.count < count && !writer->failed)
		writer->failed = !vector_push(&writer->tables, writer->no_table);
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

/*
 * The recorder's inner loop, where every host instruction shows in a run's time. Stops at an
 * event, and at a block that needs `make_free_row`.
 */
static ALWAYS_INLINE const uint32_t *copy_rows(struct writer *writer, const uint32_t *raw,
					       const uint32_t *end, bool with_addresses)
{
	struct code_table *const *tables = writer->tables.items;
	const uint32_t *variants = writer->variants.items;
	uint32_t *successor = writer->successor;
	uint32_t count = 0;

	for (; raw < end; count++) {
		size_t length = tag_length(*raw);
		struct code_table *table = tables[tag_index(*raw)];
		uint32_t *row = table->row;

		/* Prefetches, since the trace is still in the cache of the engine's core. */
		__builtin_prefetch(raw + PREFETCHED_WORDS);
		if (UNLIKELY(row == table->end))
			break;
		*successor = variants[tag_index(*raw)];
		successor = row;
		table->row = row + (with_addresses ? length : table->column_count);
		if (with_addresses)
			copy_words(row, raw, length);
		else if (UNLIKELY(table->value_count))
			copy_words(row + 1, raw + length - table->value_count, table->value_count);
		raw += length;
	}
	writer->successor = successor;
	writer->builder.block_count += count;
	return raw;
}

/* Takes no more words than the chunk has room for blocks, as a block is at least one word. */
VECTORISED static const uint32_t *add_rows(struct writer *writer, const uint32_t *raw,
					   const uint32_t *end)
{
	end = raw + min_u64((size_t)(end - raw), writer->block_limit - writer->builder.block_count);
	return writer->builder.with_addresses ? copy_rows(writer, raw, end, true)
					      : copy_rows(writer, raw, end, false);
}

/* Gives the block a table with a free row, in a new chunk if this one is full. */
static void make_free_row(struct writer *writer, const struct raw_trace *trace, uint32_t index)
{
	struct chunk_builder *builder = &writer->builder;
	struct code_table **table = &writer->tables.items[index];
	uint32_t *variant = &writer->variants.items[index];

	if (builder->block_count == writer->block_limit)
		end_chunk(writer);
	if (*table == writer->no_table)
		*table = builder_define(builder, &trace->definitions[index], variant);
	if (*table && (*table)->row == (*table)->end) {
		/* Fills the `successor` cell first, since it may be in the table to be encoded. */
		*writer->successor = *variant;
		writer->successor = &writer->dummy_cell;
		builder_make_room(builder, *table);
	}
	if (builder_is_full(builder))
		writer->block_limit = builder->block_count + 1;
	writer->failed |= builder->failed;
}

const uint32_t *writer_add_blocks(struct writer *writer, const struct raw_trace *trace)
{
	const uint32_t *raw = trace->start;

	cover_tags(writer, trace->definition_count);
	while (!writer->failed) {
		raw = add_rows(writer, raw, trace->end);
		if (raw == trace->end || raw_is_event(raw))
			return raw;
		make_free_row(writer, trace, tag_index(*raw));
	}
	return trace->end;
}

void writer_add_event(struct writer *writer, const struct trace_event *event)
{
	bool serves_addresses = event->kind == TRACE_MAP || event->kind == TRACE_CACHE ||
				event->kind == TRACE_ALLOCATOR ||
				event_is_of_allocator(event->kind);

	if (writer->failed || (serves_addresses && !writer->builder.with_addresses) ||
	    !page_map_apply(&writer->map, event))
		return;
	if (event->kind == TRACE_IDLE)
		writer->idle_cycles += trace_idle_cycles(event);
	builder_add_event(&writer->builder, event);
	writer->has_events = true;
	if (builder_is_full(&writer->builder))
		end_chunk(writer);
}

void writer_forget_tags(struct writer *writer)
{
	for (size_t i = 0; i < writer->tables.count; i++)
		writer->tables.items[i] = writer->no_table;
}

void writer_finish(struct writer *writer, const struct totals *totals)
{
	if (!writer->failed && (writer->builder.block_count || writer->has_events))
		end_chunk(writer);
	worker_wait(&writer->packer.worker);
	if (totals && !writer->failed) {
		totals_encode(writer->parts, totals);
		packer_write_part(&writer->packer, RECORD_END, writer->parts);
	}
}

bool writer_failed(const struct writer *writer)
{
	return writer->failed || writer->packer.failed;
}
