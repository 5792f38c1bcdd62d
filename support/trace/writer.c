/*
 * Where a chunk ends must depend only on what was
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
enum { FIRST_CHUNK_BLOCKS = 1 << 12, CHUNK_BLOCKS = 1 << 23 };

struct writer {
	struct chunk_builder builder;
	uint32_t block_limit;
	bool has_events;
	struct chunk_length before; /* of the earlier chunks */
	uint64_t idle_cycles;	    /* in the current chunk */
	struct packer packer;
	uint32_t core, core_count;
	struct page_map maps[]; /* of each core */
};

static void write_start(struct writer *writer, const struct recording_context *context)
{
	uint8_t start[RECORDING_MAGIC_BYTES + 4] = RECORDING_MAGIC;
	struct bytes *part = packer_parts(&writer->packer);

	store_le32(start + RECORDING_MAGIC_BYTES, RECORDING_VERSION);
	writer->packer.sink.write(writer->packer.sink.self, start, sizeof(start));
	bytes_put_number(part, writer->builder.tables.with_addresses ? RECORDING_HAS_ADDRESSES : 0);
	context_encode(part, context);
	cost_names_encode(part);
	if (writer->core_count > 1)
		bytes_put_number(part, writer->core_count);
	packer_write_part(&writer->packer, RECORD_CONTEXT);
	if (context->image && context->image_size <= MAX_IMAGE_BYTES)
		packer_write_image(&writer->packer, context->image, context->image_size);
}

static void repeat_core(struct writer *writer, uint32_t core)
{
	const struct page_map *map = &writer->maps[core];
	struct trace_event event = { TRACE_CORE, .values = { core } };

	if (writer->core_count > 1)
		builder_add_event(&writer->builder, &event);
	if (map->space)
		builder_add_event(&writer->builder,
				  &(struct trace_event){ TRACE_SPACE, .values = { map->space } });
	for (uint32_t page = 0, found = 0; found < map->count && page_map_next(map, &page, &event);
	     found++)
		builder_add_event(&writer->builder, &event);
}

/* Repeats the mappings at the start of a chunk, which can then be read without earlier ones. */
static void repeat_page_maps(struct writer *writer)
{
	for (uint32_t i = 1; i <= writer->core_count; i++)
		repeat_core(writer, (writer->core + i) % writer->core_count);
}

static void start_chunk(struct writer *writer)
{
	builder_clear(&writer->builder);
	writer->block_limit = (uint32_t)min_u64(
		FIRST_CHUNK_BLOCKS + writer->before.instructions / 2, CHUNK_BLOCKS);
	writer->has_events = false;
	writer->idle_cycles = 0;
	repeat_page_maps(writer);
}

static void end_chunk(struct writer *writer)
{
	struct bytes *parts = packer_parts(&writer->packer);
	struct bytes *head = &parts[PART_HEAD];
	struct chunk_length length = builder_finish(&writer->builder, parts);

	bytes_put_number(head, 0); /* the core */
	bytes_put_number(head, writer->before.instructions);
	bytes_put_number(head, writer->before.cycles);
	bytes_put_number(head, writer->builder.tables.block_count);
	if (!builder_failed(&writer->builder))
		packer_start_chunk(&writer->packer);
	writer->before.instructions += length.instructions;
	writer->before.cycles += length.cycles + writer->idle_cycles;
	start_chunk(writer);
}

struct writer *writer_create(const struct byte_sink *sink, const struct recording_context *context,
			     bool with_addresses)
{
	const uint32_t core_count = (uint32_t)max_u64(context->core_count, 1);
	struct writer *writer = calloc(1, sizeof(*writer) + core_count * sizeof(*writer->maps));

	if (!writer)
		return NULL;
	writer->core_count = core_count;
	writer->packer.sink = *sink;
	writer->packer.content = with_addresses ? FRAME_TRACE : FRAME_CONTROL_FLOW;
	writer->builder.tables.with_addresses = with_addresses;
	write_start(writer, context);
	start_chunk(writer);
	return writer;
}

void writer_destroy(struct writer *writer)
{
	if (!writer)
		return;
	builder_free(&writer->builder);
	packer_free(&writer->packer);
	free(writer);
}

/* Gives the block a table with a free row, in a new chunk if this one is full. */
static void make_free_row(struct writer *writer, const struct raw_trace *trace, uint32_t tag)
{
	struct chunk_builder *builder = &writer->builder;
	struct tables *tables = &builder->tables;

	if (tables->block_count == writer->block_limit)
		end_chunk(writer);
	if (!tables_know_tag(tables, tag))
		builder_define(builder, &trace->definitions[tag_index(tag)], tag);
	if (!builder_failed(builder))
		tables_make_room(tables, tag);
	if (builder_is_full(builder))
		writer->block_limit = tables->block_count + 1;
}

const uint32_t *writer_add_blocks(struct writer *writer, const struct raw_trace *trace)
{
	struct tables *tables = &writer->builder.tables;
	const uint32_t *raw = trace->start;

	tables_cover_tags(tables, trace->definition_count);
	while (!builder_failed(&writer->builder)) {
		/* A block is at least one word, so these words cannot overfill the chunk. */
		size_t words = min_u64((size_t)(trace->end - raw),
				       writer->block_limit - tables->block_count);

		raw = tables_add_rows(tables, raw, raw + words);
		if (raw == trace->end || raw_is_event(raw))
			return raw;
		make_free_row(writer, trace, *raw);
	}
	return trace->end;
}

void writer_add_event(struct writer *writer, const struct trace_event *event)
{
	bool serves_addresses = event->kind == TRACE_MAP || event->kind == TRACE_CACHE ||
				event->kind == TRACE_ALLOCATOR ||
				event_is_of_allocator(event->kind);

	if (builder_failed(&writer->builder) ||
	    (serves_addresses && !writer->builder.tables.with_addresses) ||
	    !page_map_apply(&writer->maps[writer->core], event))
		return;
	if (event->kind == TRACE_CORE)
		writer->core = event->values[0];
	if (event->kind == TRACE_IDLE)
		writer->idle_cycles += trace_idle_cycles(event);
	builder_add_event(&writer->builder, event);
	writer->has_events = true;
	if (builder_is_full(&writer->builder))
		end_chunk(writer);
}

void writer_forget_tags(struct writer *writer)
{
	tables_forget_tags(&writer->builder.tables);
}

void writer_finish(struct writer *writer, const struct totals *totals)
{
	if (!builder_failed(&writer->builder) &&
	    (writer->builder.tables.block_count || writer->has_events))
		end_chunk(writer);
	worker_wait(&writer->packer.worker);
	if (totals && !builder_failed(&writer->builder)) {
		totals_encode(packer_parts(&writer->packer), totals);
		packer_write_part(&writer->packer, RECORD_END);
	}
}

bool writer_failed(const struct writer *writer)
{
	return builder_failed(&writer->builder) || writer->packer.failed;
}
