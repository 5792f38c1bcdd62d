#include "support/trace/version2/migration.h"

#include "support/trace/builder.h"
#include "support/trace/values.h"
#include "support/trace/version2/inference.h"

/* Bounds the memory for a chunk. It is 16 for each block of the longest that was written. */
enum { MAX_CHUNK_VALUES = 1 << 26 };

struct migrated_code {
	struct code_actions actions;
	size_t first_value; /* of its columns in `columns` */
	uint32_t rows_filled;
};

struct migration {
	const struct sp_inference *inference;
	void *state;
	struct sp_history history;
	struct chunk_format format; /* of the result */

	/* For the current chunk: */
	struct sp_actions actions;
	VECTOR(struct migrated_code) codes;
	VECTOR(uint32_t) setters; /* the code of each block that has set r1, in order */
	VECTOR(uint32_t) columns; /* the history's values, sorted by code and instruction */
	uint32_t blocks_since_event;
	struct bytes events, part, column;
};

struct chunk_format version2_format(void)
{
	return (struct chunk_format){
		.charges.cause_count = 9,
		.charges.counter_count = 5,
		.charges.kinds = { CAUSE_ISSUE, CAUSE_HAZARD, CAUSE_BRANCH, CAUSE_MULDIV,
				   CAUSE_IMISS, CAUSE_DMISS, CAUSE_STORE_BUFFER, CAUSE_DEVICE,
				   CAUSE_IDLE, CAUSE_COUNT + EVENT_COUNTER_IMISS,
				   CAUSE_COUNT + EVENT_COUNTER_DMISS,
				   CAUSE_COUNT + EVENT_COUNTER_ITLB_MISS,
				   CAUSE_COUNT + EVENT_COUNTER_DTLB_MISS,
				   CAUSE_COUNT + EVENT_COUNTER_MISPREDICTION },
	};
}

struct migration *migration_create(bool has_addresses)
{
	struct migration *migration = calloc(1, sizeof(*migration));

	if (!migration)
		return NULL;
	migration->inference = has_addresses ? &inference_by_addresses : &inference_by_returns;
	migration->format = version2_format();
	migration->format.has_values = true;
	migration->state = calloc(1, migration->inference->size);
	if (migration->state)
		return migration;
	free(migration);
	return NULL;
}

void migration_destroy(struct migration *migration)
{
	if (!migration)
		return;
	if (migration->inference->release)
		migration->inference->release(migration->state);
	free(migration->state);
	vector_free(&migration->history.values);
	vector_free(&migration->actions);
	vector_free(&migration->codes);
	vector_free(&migration->setters);
	vector_free(&migration->columns);
	bytes_free(&migration->events);
	bytes_free(&migration->part);
	bytes_free(&migration->column);
	free(migration);
}

static bool describe_codes(struct migration *migration, const struct chunk *chunk)
{
	size_t value_count = 0;

	migration->actions.count = migration->codes.count = 0;
	if (!vector_reserve(&migration->codes, chunk->code_count) ||
	    !vector_reserve(&migration->actions, 1))
		return false;
	for (uint32_t i = 0; i < chunk->code_count; i++) {
		struct migrated_code *code = &migration->codes.items[i];

		*code = (struct migrated_code){
			.actions = find_sp_actions(&chunk->codes[i].block, &migration->actions),
			.first_value = value_count,
		};
		value_count += (size_t)code->actions.set_count * chunk->codes[i].runs;
	}
	return !vector_failed(&migration->actions) && value_count <= MAX_CHUNK_VALUES &&
	       vector_reserve(&migration->columns, value_count);
}

static void add_event(struct migration *migration, const struct trace_event *event)
{
	event_encode(&migration->events, migration->blocks_since_event, event);
	migration->blocks_since_event = 0;
}

/* Something outside the recording, such as a debugger, must have changed r1 from `expected`. */
static void add_correction(struct migration *migration, uint32_t expected)
{
	uint32_t correction = migration->history.correction;

	if (UNLIKELY(correction))
		add_event(migration, &(struct trace_event){ TRACE_STACK,
							    .values = { expected + correction } });
	migration->history.correction = 0;
}

static void follow_block(struct migration *migration, const struct chunk *chunk,
			 const struct chunk_step *step)
{
	uint32_t number = (uint32_t)(step->code - chunk->codes);
	const struct code_actions *code = &migration->codes.items[number].actions;
	uint32_t sp = migration->history.sp;

	migration->inference->see_block(
		migration->state, &migration->history,
		&(struct sp_block){ step, code, migration->actions.items + code->first });
	add_correction(migration, sp);
	if (code->set_count)
		(void)vector_push(&migration->setters, number);
	migration->blocks_since_event++;
}

static bool follow_chunk(struct migration *migration, struct chunk *chunk)
{
	struct sp_history *history = &migration->history;
	struct chunk_step step;
	struct trace_event event;

	history->values.count = migration->setters.count = 0;
	migration->events.size = migration->blocks_since_event = 0;
	history_set(history, history->sp);
	for (;;) {
		uint32_t sp;

		while (chunk_next_block(chunk, &step))
			follow_block(migration, chunk, &step);
		if (!chunk_next_event(chunk, &event))
			break;
		sp = history->sp;
		migration->inference->see_event(migration->state, history, &event);
		add_correction(migration, sp);
		if (event.kind != TRACE_STACK)
			add_event(migration, &event);
	}
	return migration->inference->end_chunk(migration->state, history) &&
	       !vector_failed(&history->values) && !vector_failed(&migration->setters) &&
	       !migration->events.failed;
}

static void sort_values(struct migration *migration, const struct chunk *chunk)
{
	const uint32_t *value = migration->history.values.items + 1;

	for (size_t i = 0; i < migration->setters.count; i++) {
		uint32_t number = migration->setters.items[i];
		struct migrated_code *code = &migration->codes.items[number];
		uint32_t *row = migration->columns.items + code->first_value + code->rows_filled++;

		for (size_t column = 0; column < code->actions.set_count; column++)
			row[column * chunk->codes[number].runs] = *value++;
	}
}

/* Appends a column to `part`. NULL stands for zeros. */
static void put_column(struct migration *migration, const uint32_t *values, uint32_t rows)
{
	struct bytes *column = &migration->column;
	uint32_t copy[BATCH_ROWS] = { 0 };
	uint32_t last = 0;

	column->size = 0;
	for (uint32_t done = 0; done < rows; done += BATCH_ROWS) {
		struct batch batch = { .values = copy,
				       .rows = (uint32_t)min_u64(rows - done, BATCH_ROWS) };
		uint8_t *room = bytes_reserve(column, BATCH_MAX_BYTES);

		if (!room)
			return;
		if (values)
			memcpy(copy, values + done, batch.rows * sizeof(*copy));
		column->size += (size_t)(column_write(room, &batch, last) - room);
		last = copy[batch.rows - 1];
	}
	bytes_put_counted(&migration->part, column->data, column->size);
}

static void put_values(struct migration *migration, const struct chunk_code *code,
		       size_t first_value)
{
	for (uint32_t i = 0; i < code->block.insn_count; i++) {
		struct insn insn = decode(code->block.words[i]);

		if (insn_sets_sp(&insn)) {
			put_column(migration, migration->columns.items + first_value, code->runs);
			first_value += code->runs;
		} else if (insn_sets_mask(&insn)) {
			put_column(migration, NULL, code->runs);
		}
	}
}

/* Swaps what has been built in `part` for one of the chunk's frames. */
static bool replace_part(struct migration *migration, struct chunk *chunk, enum chunk_part part)
{
	struct bytes built = migration->part;

	migration->part = chunk->parts[part];
	chunk->parts[part] = built;
	return !built.failed && !migration->column.failed;
}

static bool rewrite_flow(struct migration *migration, struct chunk *chunk)
{
	struct cursor flow = cursor_over(&chunk->parts[PART_FLOW]);

	sort_values(migration, chunk);
	migration->part.size = 0;
	for (uint32_t i = 0; i < chunk->code_count; i++) {
		const uint8_t *start = flow.at;

		/* Copies the count of rows, the list of successors and their column. */
		for (uint32_t numbers = 2 + chunk->codes[i].successor_count; numbers; numbers--)
			cursor_u32(&flow);
		cursor_counted(&flow);
		bytes_append(&migration->part, start, (size_t)(flow.at - start));
		put_values(migration, &chunk->codes[i], migration->codes.items[i].first_value);
	}
	return replace_part(migration, chunk, PART_FLOW);
}

static bool rewrite_events(struct migration *migration, struct chunk *chunk, uint32_t earlier_sp)
{
	uint32_t sp = migration->history.values.items[0];

	migration->part.size = 0;
	if (sp != earlier_sp)
		event_encode(&migration->part, 0,
			     &(struct trace_event){ TRACE_STACK, .values = { sp } });
	bytes_append(&migration->part, migration->events.data, migration->events.size);
	return replace_part(migration, chunk, PART_EVENTS);
}

bool migration_apply(struct migration *migration, struct chunk *chunk, bool with_addresses)
{
	uint32_t earlier_sp = migration->history.sp;

	chunk->out_of_memory = !describe_codes(migration, chunk) || !follow_chunk(migration, chunk);
	if (chunk->out_of_memory || chunk->damaged)
		return false;
	chunk->out_of_memory =
		!rewrite_flow(migration, chunk) || !rewrite_events(migration, chunk, earlier_sp);
	return !chunk->out_of_memory &&
	       chunk_parse_parts(chunk, &migration->format, with_addresses);
}

bool migration_missed_alloca(const struct migration *migration)
{
	return migration->history.missed_alloca;
}
