/* The decoder's cursors are kept outside the chunk, because other threads read the chunk. */
#include "tools/analysis/replay/decoder.h"

#include "support/trace/block.h"
#include "tools/analysis/common/alloc.h"

/* The decoder's position in a code's table, which has a row for each execution of the code. */
struct table_cursor {
	const uint32_t *row, *end;
	struct table_cursor *next; /* the cursor of the code that runs after `row` */
	uint16_t stride, value_count;
	uint32_t access_count;
};

struct decoded_variant {
	struct table_cursor *table;
	uint64_t cycles;
	uint32_t runs, batch_runs;
};

void decoder_start(struct decoder *decoder, struct chunk *chunk, struct replay_variant *variants,
		   const struct variant_aliases *aliases, uint64_t cycle)
{
	must_reserve(&decoder->tables, chunk->code_count);
	must_reserve(&decoder->decoded, chunk->variant_count);
	for (uint32_t i = 0; i < chunk->code_count; i++)
		decoder->tables.items[i] =
			(struct table_cursor){ .stride = (uint16_t)chunk->codes[i].stride,
					       .value_count = (uint16_t)chunk->codes[i].value_count,
					       .access_count = chunk->codes[i].access_count };
	for (uint32_t i = 0; i < chunk->variant_count; i++)
		decoder->decoded.items[i] =
			(struct decoded_variant){ .table = &decoder->tables.items[variants[i].code],
						  .cycles = variants[i].cycles };
	decoder->chunk = chunk;
	decoder->variants = variants;
	decoder->cycle = cycle;
	decoder->has_begun = false;
	decoder->aliases = aliases;
	decoder->steps_taken = decoder->aliases_applied = 0;
	decoder->shown_as.count = 0;
	for (uint32_t i = 0; aliases->count && i < chunk->variant_count; i++)
		must_push(&decoder->shown_as, i);
}

void decoder_free(struct decoder *decoder)
{
	vector_free(&decoder->tables);
	vector_free(&decoder->decoded);
	vector_free(&decoder->shown_as);
}

/* Copies at least SPARE_COLUMNS accesses: a few too many cost less than a mispredicted branch. */
static ALWAYS_INLINE void copy_accesses(struct batch_access *to, const struct table_cursor *table,
					const uint32_t *row, uint32_t step)
{
	size_t stride = table->stride;
	uint32_t count = table->access_count, i = 0;

#pragma GCC unroll 4
	for (; i < SPARE_COLUMNS; i++)
		to[i] = (struct batch_access){ *(row += stride), step * BLOCK_MAX_INSNS + i };
	for (; i < count; i++)
		to[i] = (struct batch_access){ *(row += stride), step * BLOCK_MAX_INSNS + i };
}

/* Returns the cell of the row's last value, which its addresses follow. */
static const uint32_t *copy_values(struct decode_buffer *buffer, const struct table_cursor *table,
				   const uint32_t *row, size_t step)
{
	buffer->first_value[buffer->step_count + step] = buffer->value_count;
	for (uint32_t i = 0; i < table->value_count; i++)
		buffer->values[buffer->value_count++] = *(row += table->stride);
	return row;
}

/* The code that follows a row is looked up a step early, since the next step waits for it. */
static ALWAYS_INLINE void move_to(struct table_cursor *table, const uint32_t *row,
				  const struct decoded_variant *decoded)
{
	table->row = row;
	table->next = decoded[row[-(row == table->end)]].table;
}

static bool refill(struct decoder *decoder, uint32_t variant)
{
	struct chunk *chunk = decoder->chunk;
	struct chunk_code *code = chunk->variants[variant].code;
	struct table_cursor *table = decoder->decoded.items[variant].table;

	if (!chunk_next_batch(chunk, code)) {
		chunk->damaged = true;
		return false;
	}
	table->end = code->end;
	move_to(table, code->row, decoder->decoded.items);
	return true;
}

/* Notes the variants and accesses of up to `limit` steps. Returns how many it has taken. */
static ALWAYS_INLINE uint32_t follow(struct decoder *decoder, struct decode_buffer *buffer,
				     size_t limit, bool with_addresses)
{
	const struct decoded_variant *decoded = decoder->decoded.items;
	uint32_t *variants = &buffer->variants[buffer->step_count];
	uint16_t *first_access = &buffer->first_access[buffer->step_count];
	struct batch_access *accesses = &buffer->accesses[buffer->access_count];
	uint32_t variant = decoder->chunk->next_variant;
	struct table_cursor *table = decoded[variant].table;
	size_t count = 0, access_count = 0;

	for (; count < limit && access_count <= BATCH_ACCESSES; count++) {
		struct table_cursor *next;
		const uint32_t *row;

		if (UNLIKELY(table->row == table->end) && !refill(decoder, variant))
			break;
		next = table->next;
		row = table->row;
		move_to(table, row + 1, decoded);
		variants[count] = variant;
		first_access[count] = (uint16_t)access_count;
		variant = *row;
		if (UNLIKELY(table->value_count))
			row = copy_values(buffer, table, row, count);
		if (with_addresses) {
			copy_accesses(&accesses[access_count], table, row, (uint32_t)count);
			access_count += table->access_count;
		}
		table = next;
	}
	first_access[count] = (uint16_t)access_count;
	decoder->chunk->next_variant = variant;
	return (uint32_t)count;
}

/* Notes the steps' cycles and lists their variants. Returns the length of that list. */
static uint32_t count_runs(struct decoder *decoder, struct decode_buffer *buffer, size_t count)
{
	struct decoded_variant *decoded = decoder->decoded.items;
	const uint32_t *variants = &buffer->variants[buffer->step_count];
	uint64_t *cycles = &buffer->cycles[buffer->step_count], cycle = decoder->cycle;
	struct variant_runs *distinct = &buffer->distinct[buffer->distinct_count];
	size_t distinct_count = 0;

	for (size_t i = 0; i < count; i++) {
		struct decoded_variant *variant = &decoded[variants[i]];

		distinct[distinct_count].variant = variants[i];
		distinct_count += !variant->batch_runs++;
		cycles[i] = cycle;
		cycle += variant->cycles;
	}
	decoder->cycle = cycles[count] = cycle;
	for (size_t i = 0; i < distinct_count; i++) {
		struct decoded_variant *variant = &decoded[distinct[i].variant];

		variant->runs += distinct[i].runs = variant->batch_runs;
		variant->batch_runs = 0;
	}
	return (uint32_t)distinct_count;
}

/* Also replaces the variant that follows the steps, unless an event comes first. */
static void apply_aliases(struct decoder *decoder, uint32_t *variants, uint32_t count)
{
	const struct variant_aliases *aliases = decoder->aliases;

	for (uint32_t i = 0; i <= count && variants[i] != NO_VARIANT; i++) {
		const struct variant_alias *next = &aliases->items[decoder->aliases_applied];

		if (decoder->aliases_applied < aliases->count &&
		    next->step == decoder->steps_taken + i) {
			decoder->shown_as.items[next->variant] = next->shown_as;
			decoder->aliases_applied++;
		}
		variants[i] = decoder->shown_as.items[variants[i]];
	}
	decoder->steps_taken += count;
}

static void add_batch(struct decoder *decoder, struct decode_buffer *buffer,
		      struct block_batch *batch)
{
	struct chunk *chunk = decoder->chunk;
	size_t limit = min_u64(chunk->blocks_to_event, BATCH_STEPS);
	uint32_t first = buffer->step_count;
	uint32_t count = chunk->has_addresses ? follow(decoder, buffer, limit, true)
					      : follow(decoder, buffer, limit, false);

	chunk->blocks_to_event -= count;
	buffer->variants[first + count] = chunk->blocks_to_event ? chunk->next_variant : NO_VARIANT;
	if (UNLIKELY(decoder->aliases->count))
		apply_aliases(decoder, &buffer->variants[first], count);
	*batch = (struct block_batch){ .count = count,
				       .distinct_count = count_runs(decoder, buffer, count),
				       .blocks_to_event = chunk->blocks_to_event,
				       .variants = &buffer->variants[first],
				       .distinct = &buffer->distinct[buffer->distinct_count],
				       .cycles = &buffer->cycles[first],
				       .first_access = &buffer->first_access[first],
				       .accesses = &buffer->accesses[buffer->access_count],
				       .first_value = &buffer->first_value[first],
				       .values = buffer->values };
	buffer->step_count += count + 1;
	buffer->distinct_count += batch->distinct_count;
	buffer->access_count += batch->first_access[count];
}

/* Adds a batch and any event after it. False if the chunk has no more. */
static bool add_item(struct decoder *decoder, struct decode_buffer *buffer)
{
	struct chunk *chunk = decoder->chunk;
	struct buffer_item *item = &buffer->items[buffer->item_count++];

	item->batch.count = 0;
	if (chunk->blocks_to_event)
		add_batch(decoder, buffer, &item->batch);
	item->has_event = !chunk->blocks_to_event && chunk_next_event(chunk, &item->event);
	if (item->has_event && event_takes_time(&item->event))
		decoder->cycle += trace_event_cycles(&item->event);
	if (item->has_event && item->event.kind == TRACE_CORE) {
		decoder->paused_at[decoder->core] = decoder->cycle;
		decoder->core = item->event.values[0];
		decoder->cycle = decoder->paused_at[decoder->core];
	}
	return !chunk->damaged && (item->has_event || chunk->blocks_to_event);
}

static bool has_room(const struct decode_buffer *buffer)
{
	return buffer->item_count < BUFFER_ITEMS &&
	       buffer->step_count + BATCH_STEPS < BUFFER_STEPS &&
	       buffer->value_count + BATCH_STEPS * BLOCK_MAX_INSNS <= BUFFER_VALUES &&
	       buffer->access_count + BATCH_ACCESSES + BLOCK_MAX_INSNS <= BUFFER_ACCESSES;
}

void decoder_fill(struct decoder *decoder, struct decode_buffer *buffer)
{
	buffer->is_first = !decoder->has_begun;
	decoder->has_begun = true;
	buffer->item_count = buffer->step_count = buffer->distinct_count = 0;
	buffer->access_count = buffer->value_count = 0;
	do
		buffer->is_last = !add_item(decoder, buffer);
	while (!buffer->is_last && has_room(buffer));
	for (uint32_t i = 0; buffer->is_last && i < decoder->chunk->variant_count; i++)
		decoder->variants[i].runs = decoder->decoded.items[i].runs;
}
