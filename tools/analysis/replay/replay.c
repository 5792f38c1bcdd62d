#include "tools/analysis/replay/replay.h"

#include <assert.h>
#include <stdlib.h>

#include "cpu/isa/decode.h"
#include "support/trace/block.h"

struct companion {
	struct replay *replay;
	struct source source; /* borrows all but the image, which answers one thread at a time */
};

struct replay *replay_create(struct source *source, struct error *err)
{
	struct replay *replay;

	if (!source->reader) {
		error_set(err,
			  "%s has or1ksim's records, without cycles or symbols; "
			  "record with 'sim --mprofile'",
			  source->name);
		return NULL;
	}
	replay = calloc(1, sizeof(*replay));
	if (!replay) {
		error_set(err, "out of memory");
		return NULL;
	}
	replay->source = source;
	replay->context = reader_context(source->reader);
	return replay;
}

static void destroy_companion(struct companion *companion)
{
	replay_destroy(companion->replay);
	image_close(companion->source.image);
	free(companion);
}

struct replay *replay_companion(struct replay *replay, struct error *err)
{
	struct companion *companion;

	assert(replay->companion_count < ARRAY_LENGTH(replay->companions));
	if (!source_load_image(replay->source, err))
		return NULL;
	companion = calloc(1, sizeof(*companion));
	if (!companion) {
		error_set(err, "out of memory");
		return NULL;
	}
	replay->companions[replay->companion_count++] = companion;
	companion->source = *replay->source;
	if (replay->source->image) {
		companion->source.image = image_open_twin(replay->source->image, err);
		if (!companion->source.image)
			return NULL;
	}
	companion->replay = replay_create(&companion->source, err);
	return companion->replay;
}

void replay_destroy(struct replay *replay)
{
	if (!replay)
		return;
	for (uint32_t i = 0; i < replay->companion_count; i++)
		destroy_companion(replay->companions[i]);
	for (uint32_t i = replay->tracker_count; i--;) {
		replay->trackers[i].type->close(replay->trackers[i].self);
		free(replay->trackers[i].self);
	}
	bytes_free(&replay->variant_storage);
	if (replay->relay)
		decoder_free(&replay->relay->decoder);
	free(replay->relay);
	free(replay);
}

bool replay_observe(struct replay *replay, const struct replay_observer *observer,
		    struct error *err)
{
	assert(replay->observer_count < REPLAY_MAX_OBSERVERS);
	if (observer->needs_addresses && !source_require_addresses(replay->source, err))
		return false;
	replay->observers[replay->observer_count] = *observer;
	if (observer->steps)
		replay->followers[replay->follower_count++].observer =
			&replay->observers[replay->observer_count];
	replay->observer_count++;
	return true;
}

static void *create_tracker(struct replay *replay, const struct tracker_type *type,
			    struct error *err)
{
	struct replay_observer observer = type->observer;
	void *self = observer.self = calloc(1, type->size);

	if (!self) {
		error_set(err, "out of memory");
		return NULL;
	}
	if (type->open(self, replay, err) && replay_observe(replay, &observer, err))
		return self;
	type->close(self);
	free(self);
	return NULL;
}

void *replay_tracker(struct replay *replay, const struct tracker_type *type, struct error *err)
{
	void *self;

	for (uint32_t i = 0; i < replay->tracker_count; i++)
		if (replay->trackers[i].type == type)
			return replay->trackers[i].self;
	self = create_tracker(replay, type, err);
	if (self) {
		assert(replay->tracker_count < REPLAY_MAX_OBSERVERS);
		replay->trackers[replay->tracker_count].type = type;
		replay->trackers[replay->tracker_count++].self = self;
	}
	return self;
}

static bool list_variants(struct replay *replay, const struct chunk *chunk)
{
	replay->chunk = chunk;
	replay->variants = (void *)bytes_reserve(&replay->variant_storage,
						 chunk->variant_count * sizeof(*replay->variants));
	for (uint32_t i = 0; replay->variants && i < chunk->variant_count; i++) {
		const struct chunk_variant *variant = &chunk->variants[i];
		uint64_t cycles = variant->code->block.insn_count;

		for (uint32_t j = 0; j < variant->charge_count; j++)
			if (variant->charges[j].what < CAUSE_COUNT)
				cycles += variant->charges[j].amount;
		replay->variants[i] =
			(struct replay_variant){ .cycles = cycles,
						 .code = (uint32_t)(variant->code - chunk->codes) };
	}
	return replay->variants != NULL;
}

static void await_turns(struct replay *replay)
{
	for (uint32_t i = 0; i < replay->follower_count; i++)
		replay->followers[i].awaits_turn = replay->followers[i].observer->turn != NULL;
}

static bool begin_chunk(struct replay *replay, struct error *err)
{
	replay->previous = NO_VARIANT;
	await_turns(replay);
	for (uint32_t i = 0; i < replay->observer_count; i++) {
		const struct replay_observer *observer = &replay->observers[i];

		if (observer->begin_chunk &&
		    !observer->begin_chunk(observer->self, replay->chunk, err))
			return false;
	}
	return true;
}

static bool end_chunk(struct replay *replay, struct error *err)
{
	for (uint32_t i = 0; i < replay->observer_count; i++) {
		const struct replay_observer *observer = &replay->observers[i];

		if (observer->end_chunk && !observer->end_chunk(observer->self, replay->chunk, err))
			return false;
	}
	return true;
}

/* `open` starts with the step that all have reached, and ends where one before this has stopped. */
static void advance(struct replay *replay, struct follower *follower, const struct stretch *stretch,
		    struct step_range open)
{
	const struct replay_observer *observer = follower->observer;

	if (follower->awaits_turn && follower->at == open.first) {
		struct step step = stretch_step(stretch, replay->chunk, follower->at++);

		replay->cycle = stretch->cycles[open.first];
		replay->next = stretch->variants[follower->at];
		follower->awaits_turn = observer->turn(observer->self, &step);
	}
	if (follower->awaits_turn || follower->at >= open.end)
		return;
	open.first = follower->at;
	follower->at = observer->steps(observer->self, stretch, open);
	follower->awaits_turn = follower->at < open.end;
}

static void show_stretch(struct replay *replay, const struct stretch *stretch)
{
	struct follower *followers = replay->followers;
	uint32_t count = replay->follower_count;
	struct step_range open = { 0, 0 };

	for (uint32_t i = 0; i < count; i++)
		followers[i].at = 0;
	while (open.end < stretch->count) {
		open = (struct step_range){ open.end, stretch->count };
		for (uint32_t i = 0; i < count && open.first < open.end; i++) {
			advance(replay, &followers[i], stretch, open);
			open.end = (uint32_t)min_u64(open.end, followers[i].at);
		}
	}
	replay->cycle = stretch->cycles[stretch->count];
	replay->previous = stretch->variants[stretch->count - 1];
}

static void show_event(struct replay *replay, const struct trace_event *event)
{
	if (!page_map_apply(&replay->map, event))
		return;
	if (event->kind == TRACE_IDLE)
		replay->cycle += trace_idle_cycles(event);
	for (uint32_t i = 0; i < replay->observer_count; i++)
		if (replay->observers[i].event)
			replay->observers[i].event(replay->observers[i].self, event);
}

static void show_parcel(void *self, const struct parcel *parcel)
{
	struct replay *replay = self;

	if (parcel->is_first)
		replay->failed = !begin_chunk(replay, &replay->failure);
	if (replay->failed)
		return;
	for (uint32_t i = 0; i < parcel->item_count; i++) {
		const struct parcel_item *item = &parcel->items[i];

		if (item->stretch.count)
			show_stretch(replay, &item->stretch);
		if (item->has_event) {
			show_event(replay, &item->event);
			await_turns(replay);
		}
	}
	if (parcel->is_last)
		replay->failed = !end_chunk(replay, &replay->failure);
}

/* Only l.mtspr starts a sleep, and the last block of a chunk names variant 0 as its successor. */
static bool may_fall_asleep_last(const struct chunk_code *code)
{
	for (uint32_t i = 0; i < code->successor_count; i++)
		if (!code->successors[i])
			return decode(code->block.words[code->block.insn_count - 1]).opcode ==
			       OP_mtspr;
	return false;
}

/* A sleep belongs to the block before it, and only the order tells which that is. */
static bool may_sleep(const struct chunk *chunk)
{
	struct chunk scout = *chunk;
	struct trace_event event;

	for (uint32_t i = 0; i < chunk->code_count; i++)
		if (may_fall_asleep_last(&chunk->codes[i]))
			return true;
	while (chunk_next_event(&scout, &event))
		if (event.kind == TRACE_IDLE)
			return true;
	return false;
}

static bool needs_order(const struct replay *replay)
{
	for (uint32_t i = 0; i < replay->observer_count; i++) {
		const struct replay_observer *observer = &replay->observers[i];

		if (observer->needs_order ? observer->needs_order(observer->self, replay->chunk)
					  : observer->steps || observer->event)
			return true;
	}
	return may_sleep(replay->chunk);
}

/* A variant ran as often as it is named as a successor. */
static void count_successors(struct replay *replay, const struct chunk_code *code, uint32_t rows)
{
	if (column_is_constant(code->cells, rows))
		replay->variants[code->cells[0]].runs += rows;
	else
		for (uint32_t row = 0; row < rows; row++)
			replay->variants[code->cells[row]].runs++;
}

static void show_batches(struct replay *replay, struct chunk *chunk, struct chunk_code *code)
{
	for (uint32_t rows; (rows = chunk_next_batch(chunk, code));) {
		count_successors(replay, code, rows);
		for (uint32_t i = 0; i < replay->observer_count; i++)
			if (replay->observers[i].batch)
				replay->observers[i].batch(replay->observers[i].self, code, rows);
	}
}

static bool show_by_code(struct replay *replay, struct chunk *chunk, struct error *err)
{
	struct trace_event event;

	if (!begin_chunk(replay, err))
		return false;
	for (uint32_t i = 0; i < chunk->code_count; i++)
		show_batches(replay, chunk, &chunk->codes[i]);
	for (uint32_t i = 0; i < chunk->variant_count; i++)
		replay->cycle += replay->variants[i].runs * replay->variants[i].cycles;
	while (chunk_next_event(chunk, &event))
		show_event(replay, &event);
	return end_chunk(replay, err);
}

static bool show_in_order(struct replay *replay, struct chunk *chunk, struct error *err)
{
	void *readers[RELAY_MAX_READERS] = { replay };
	uint32_t count = 1 + replay->companion_count;

	if (!replay->relay)
		replay->relay = calloc(1, sizeof(*replay->relay));
	if (!replay->relay ||
	    !decoder_start(&replay->relay->decoder, chunk, replay->variants, replay->cycle))
		return fail_no_memory(err);
	for (uint32_t i = 1; i < count; i++) {
		struct replay *companion = replay->companions[i - 1]->replay;

		companion->chunk = chunk;
		companion->variants = replay->variants;
		readers[i] = companion;
	}
	relay_run(replay->relay, show_parcel, readers, count);
	for (uint32_t i = 0; i < count; i++) {
		const struct replay *reader = readers[i];

		if (reader->failed)
			return fail(err, "%s", reader->failure.message);
	}
	return true;
}

static bool replay_chunk(void *self, struct chunk *chunk, struct error *err)
{
	struct replay *replay = self;

	if (!list_variants(replay, chunk))
		return fail_no_memory(err);
	return replay->companion_count || needs_order(replay) ? show_in_order(replay, chunk, err)
							      : show_by_code(replay, chunk, err);
}

static bool needs_addresses(const struct replay *replay)
{
	for (uint32_t i = 0; i < replay->observer_count; i++)
		if (replay->observers[i].needs_addresses)
			return true;
	return false;
}

static bool finish(struct replay *replay, struct error *err)
{
	for (uint32_t i = 0; i < replay->observer_count; i++) {
		const struct replay_observer *observer = &replay->observers[i];

		if (observer->finish && !observer->finish(observer->self, err))
			return false;
	}
	return true;
}

bool replay_run(struct replay *replay, struct error *err)
{
	bool with_addresses = needs_addresses(replay), done;

	for (uint32_t i = 0; i < replay->companion_count; i++)
		with_addresses |= needs_addresses(replay->companions[i]->replay);
	done = reader_visit(replay->source->reader, with_addresses, replay_chunk, replay, err) &&
	       finish(replay, err);
	for (uint32_t i = 0; done && i < replay->companion_count; i++)
		done = finish(replay->companions[i]->replay, err);
	return done;
}
