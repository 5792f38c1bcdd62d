/* What changes with every step is kept apart from the chunk, which other threads are reading. */
#include "tools/analysis/replay/parcel.h"

#include "support/trace/block.h"

/* Where the decoder is in a code's table. */
struct table_cursor {
	const uint32_t *row, *end;
	struct table_cursor *next; /* that of the code which follows `row` */
	uint32_t stride, access_count;
};

struct followed_variant {
	struct table_cursor *table;
	uint64_t cycles;
	uint32_t runs, stretch_runs;
};

static struct followed_variant *followed_of(const struct decoder *decoder)
{
	return (void *)decoder->followed.data;
}

bool decoder_start(struct decoder *decoder, struct chunk *chunk, struct replay_variant *variants,
		   uint64_t cycle)
{
	struct table_cursor *tables =
		(void *)bytes_reserve(&decoder->tables, chunk->code_count * sizeof(*tables));
	struct followed_variant *followed =
		(void *)bytes_reserve(&decoder->followed, chunk->variant_count * sizeof(*followed));

	if (!tables || !followed)
		return false;
	for (uint32_t i = 0; i < chunk->code_count; i++)
		tables[i] = (struct table_cursor){ .stride = chunk->codes[i].stride,
						   .access_count = chunk->codes[i].access_count };
	for (uint32_t i = 0; i < chunk->variant_count; i++)
		followed[i] = (struct followed_variant){ .table = &tables[variants[i].code],
							 .cycles = variants[i].cycles };
	decoder->chunk = chunk;
	decoder->variants = variants;
	decoder->cycle = cycle;
	decoder->has_begun = false;
	return true;
}

void decoder_free(struct decoder *decoder)
{
	bytes_free(&decoder->tables);
	bytes_free(&decoder->followed);
}

/* Most blocks have few accesses, and copying some too many is cheaper than a wrong prediction. */
static ALWAYS_INLINE void copy_accesses(struct stretch_access *to, const struct table_cursor *table,
					const uint32_t *row, uint32_t step)
{
	size_t stride = table->stride;
	uint32_t count = table->access_count, i = 0;

#pragma GCC unroll 4
	for (; i < SPARE_COLUMNS; i++)
		to[i] = (struct stretch_access){ *(row += stride), step * BLOCK_MAX_INSNS + i };
	for (; i < count; i++)
		to[i] = (struct stretch_access){ *(row += stride), step * BLOCK_MAX_INSNS + i };
}

/* The code that follows a row is looked up a step early, since the next step waits for it. */
static ALWAYS_INLINE void move_to(struct table_cursor *table, const uint32_t *row,
				  const struct followed_variant *followed)
{
	table->row = row;
	table->next = followed[row[-(row == table->end)]].table;
}

static bool refill(struct decoder *decoder, uint32_t variant)
{
	struct chunk *chunk = decoder->chunk;
	struct chunk_code *code = chunk->variants[variant].code;
	struct table_cursor *table = followed_of(decoder)[variant].table;

	if (!chunk_next_batch(chunk, code)) {
		chunk->damaged = true;
		return false;
	}
	table->end = code->end;
	move_to(table, code->row, followed_of(decoder));
	return true;
}

/* Notes the variants and accesses of up to `limit` steps. Returns how many it has taken. */
static ALWAYS_INLINE uint32_t follow(struct decoder *decoder, struct parcel *parcel, size_t limit,
				     bool with_addresses)
{
	const struct followed_variant *followed = followed_of(decoder);
	uint32_t *variants = &parcel->variants[parcel->step_count];
	uint16_t *first_access = &parcel->first_access[parcel->step_count];
	struct stretch_access *accesses = &parcel->accesses[parcel->access_count];
	uint32_t variant = decoder->chunk->next_variant;
	struct table_cursor *table = followed[variant].table;
	size_t count = 0, access_count = 0;

	for (; count < limit && access_count <= STRETCH_ACCESSES; count++) {
		struct table_cursor *next;
		const uint32_t *row;

		if (UNLIKELY(table->row == table->end) && !refill(decoder, variant))
			break;
		next = table->next;
		row = table->row;
		move_to(table, row + 1, followed);
		variants[count] = variant;
		first_access[count] = (uint16_t)access_count;
		if (with_addresses) {
			copy_accesses(&accesses[access_count], table, row, (uint32_t)count);
			access_count += table->access_count;
		}
		variant = *row;
		table = next;
	}
	first_access[count] = (uint16_t)access_count;
	decoder->chunk->next_variant = variant;
	return (uint32_t)count;
}

/* Notes the steps' cycles and lists their variants. Returns the length of that list. */
static uint32_t count_runs(struct decoder *decoder, struct parcel *parcel, size_t count)
{
	struct followed_variant *followed = followed_of(decoder);
	const uint32_t *variants = &parcel->variants[parcel->step_count];
	uint64_t *cycles = &parcel->cycles[parcel->step_count], cycle = decoder->cycle;
	struct variant_runs *distinct = &parcel->distinct[parcel->distinct_count];
	size_t distinct_count = 0;

	for (size_t i = 0; i < count; i++) {
		struct followed_variant *variant = &followed[variants[i]];

		distinct[distinct_count].variant = variants[i];
		distinct_count += !variant->stretch_runs++;
		cycles[i] = cycle;
		cycle += variant->cycles;
	}
	decoder->cycle = cycles[count] = cycle;
	for (size_t i = 0; i < distinct_count; i++) {
		struct followed_variant *variant = &followed[distinct[i].variant];

		variant->runs += distinct[i].runs = variant->stretch_runs;
		variant->stretch_runs = 0;
	}
	return (uint32_t)distinct_count;
}

static void add_stretch(struct decoder *decoder, struct parcel *parcel, struct stretch *stretch)
{
	struct chunk *chunk = decoder->chunk;
	size_t limit = min_u64(chunk->blocks_to_event, STRETCH_STEPS);
	uint32_t first = parcel->step_count;
	uint32_t count = chunk->has_addresses ? follow(decoder, parcel, limit, true)
					      : follow(decoder, parcel, limit, false);

	chunk->blocks_to_event -= count;
	parcel->variants[first + count] = chunk->blocks_to_event ? chunk->next_variant : NO_VARIANT;
	*stretch = (struct stretch){ .count = count,
				     .distinct_count = count_runs(decoder, parcel, count),
				     .blocks_to_event = chunk->blocks_to_event,
				     .variants = &parcel->variants[first],
				     .distinct = &parcel->distinct[parcel->distinct_count],
				     .cycles = &parcel->cycles[first],
				     .first_access = &parcel->first_access[first],
				     .accesses = &parcel->accesses[parcel->access_count] };
	parcel->step_count += count + 1;
	parcel->distinct_count += stretch->distinct_count;
	parcel->access_count += stretch->first_access[count];
}

/* False if the chunk has no more. */
static bool add_item(struct decoder *decoder, struct parcel *parcel)
{
	struct chunk *chunk = decoder->chunk;
	struct parcel_item *item = &parcel->items[parcel->item_count++];

	item->stretch.count = 0;
	if (chunk->blocks_to_event)
		add_stretch(decoder, parcel, &item->stretch);
	item->has_event = !chunk->blocks_to_event && chunk_next_event(chunk, &item->event);
	if (item->has_event && item->event.kind == TRACE_IDLE)
		decoder->cycle += trace_idle_cycles(&item->event);
	return !chunk->damaged && (item->has_event || chunk->blocks_to_event);
}

static bool has_room(const struct parcel *parcel)
{
	return parcel->item_count < PARCEL_ITEMS &&
	       parcel->step_count + STRETCH_STEPS < PARCEL_STEPS &&
	       parcel->access_count + STRETCH_ACCESSES + BLOCK_MAX_INSNS <= PARCEL_ACCESSES;
}

void decoder_fill(struct decoder *decoder, struct parcel *parcel)
{
	parcel->is_first = !decoder->has_begun;
	decoder->has_begun = true;
	parcel->item_count = parcel->step_count = parcel->distinct_count = parcel->access_count = 0;
	do
		parcel->is_last = !add_item(decoder, parcel);
	while (!parcel->is_last && has_room(parcel));
	for (uint32_t i = 0; parcel->is_last && i < decoder->chunk->variant_count; i++)
		decoder->variants[i].runs = followed_of(decoder)[i].runs;
}
