#include "tools/analysis/replay.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

#include "cpu/decode.h"
#include "support/recording/block.h"

struct companion {
	struct replay *replay;
	struct source source; /* borrows all but the image, which answers one thread at a time */
	struct chunk chunk;
	struct cursor record;
	bool done;
	struct error err;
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
	if (!companion)
		return;
	replay_destroy(companion->replay);
	image_close(companion->source.image);
	chunk_free(&companion->chunk);
	free(companion);
}

struct replay *replay_companion(struct replay *replay, struct error *err)
{
	struct companion *companion;

	assert(!replay->companion);
	if (!source_load_image(replay->source, err))
		return NULL;
	companion = replay->companion = calloc(1, sizeof(*companion));
	if (!companion) {
		error_set(err, "out of memory");
		return NULL;
	}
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
	destroy_companion(replay->companion);
	for (uint32_t i = replay->tracker_count; i--;)
		replay->trackers[i].type->destroy(replay->trackers[i].self);
	bytes_free(&replay->variant_storage);
	free(replay);
}

bool replay_observe(struct replay *replay, const struct replay_observer *observer,
		    struct error *err)
{
	assert(replay->observer_count < REPLAY_MAX_OBSERVERS);
	if (observer->needs_addresses && !source_require_addresses(replay->source, err))
		return false;
	replay->observers[replay->observer_count++] = *observer;
	return true;
}

void *replay_tracker(struct replay *replay, const struct tracker_type *type, struct error *err)
{
	void *self;

	for (uint32_t i = 0; i < replay->tracker_count; i++)
		if (replay->trackers[i].type == type)
			return replay->trackers[i].self;
	self = type->create(replay, err);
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
	replay->previous = NO_VARIANT;
	replay->stretch.distinct_count = 0;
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

static bool begin_chunk(struct replay *replay, struct error *err)
{
	for (uint32_t i = 0; i < replay->observer_count; i++) {
		const struct replay_observer *observer = &replay->observers[i];

		if (observer->begin_chunk &&
		    !observer->begin_chunk(observer->self, replay->chunk, err))
			return false;
	}
	return true;
}

/* How far an observer has got in the stretch. */
struct follower {
	const struct replay_observer *observer;
	uint32_t at;
	bool awaits_turn;
};

/* `open` starts with the step that all have reached, and ends where one before this has stopped. */
static void advance(struct replay *replay, struct follower *follower, struct step_range open)
{
	const struct replay_observer *observer = follower->observer;
	const struct stretch *stretch = &replay->stretch;

	if (follower->awaits_turn && follower->at == open.first) {
		struct chunk_step step = stretch_step(stretch, replay->chunk, follower->at++);

		replay->cycle = stretch->cycles[open.first];
		follower->awaits_turn = observer->turn(observer->self, &step);
	}
	if (follower->awaits_turn || follower->at >= open.end)
		return;
	open.first = follower->at;
	follower->at = observer->steps(observer->self, stretch, open);
	follower->awaits_turn = follower->at < open.end;
}

static void show_stretch(struct replay *replay, struct follower *followers, uint32_t count)
{
	const struct stretch *stretch = &replay->stretch;
	struct step_range open = { 0, 0 };

	for (uint32_t i = 0; i < count; i++)
		followers[i].at = 0;
	while (open.end < stretch->count) {
		open = (struct step_range){ open.end, stretch->count };
		for (uint32_t i = 0; i < count && open.first < open.end; i++) {
			advance(replay, &followers[i], open);
			open.end = (uint32_t)min_u64(open.end, followers[i].at);
		}
	}
	replay->cycle = stretch->cycles[stretch->count];
	replay->previous = stretch->variants[stretch->count - 1];
}

/* Up to the next event. */
static void show_blocks(struct replay *replay, struct chunk *chunk)
{
	struct follower followers[REPLAY_MAX_OBSERVERS];
	uint32_t count = 0;

	for (uint32_t i = 0; chunk->blocks_to_event && i < replay->observer_count; i++) {
		const struct replay_observer *observer = &replay->observers[i];

		if (observer->steps)
			followers[count++] =
				(struct follower){ observer, 0, observer->turn != NULL };
	}
	while (chunk->blocks_to_event &&
	       stretch_fill(&replay->stretch, chunk, replay->variants, replay->cycle))
		show_stretch(replay, followers, count);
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

static void show_by_code(struct replay *replay, struct chunk *chunk)
{
	struct trace_event event;

	for (uint32_t i = 0; i < chunk->code_count; i++)
		show_batches(replay, chunk, &chunk->codes[i]);
	for (uint32_t i = 0; i < chunk->variant_count; i++)
		replay->cycle += replay->variants[i].runs * replay->variants[i].cycles;
	while (chunk_next_event(chunk, &event))
		show_event(replay, &event);
}

static void show_in_order(struct replay *replay, struct chunk *chunk)
{
	struct trace_event event;

	show_blocks(replay, chunk);
	while (chunk_next_event(chunk, &event)) {
		show_event(replay, &event);
		show_blocks(replay, chunk);
	}
}

static bool replay_chunk(void *self, struct chunk *chunk, struct error *err)
{
	struct replay *replay = self;

	if (!list_variants(replay, chunk))
		return fail_no_memory(err);
	if (!begin_chunk(replay, err))
		return false;
	if (needs_order(replay))
		show_in_order(replay, chunk);
	else
		show_by_code(replay, chunk);
	for (uint32_t i = 0; i < replay->observer_count; i++) {
		const struct replay_observer *observer = &replay->observers[i];

		if (observer->end_chunk && !observer->end_chunk(observer->self, chunk, err))
			return false;
	}
	return true;
}

static bool needs_addresses(const struct replay *replay)
{
	for (uint32_t i = 0; i < replay->observer_count; i++)
		if (replay->observers[i].needs_addresses)
			return true;
	return false;
}

/* Damage is left for the reader to report. */
static void *accompany(void *self)
{
	struct companion *companion = self;
	struct chunk *chunk = &companion->chunk;

	if (chunk_parse(chunk, companion->record, needs_addresses(companion->replay)))
		companion->done = replay_chunk(companion->replay, chunk, &companion->err);
	else
		companion->done = chunk->damaged || fail_no_memory(&companion->err);
	return NULL;
}

/* If no thread can be had, the two take turns. */
static bool replay_chunk_twice(void *self, struct chunk *chunk, struct error *err)
{
	struct companion *companion = ((struct replay *)self)->companion;
	pthread_t thread;
	bool threaded, done;

	companion->record = chunk->record;
	threaded = pthread_create(&thread, NULL, accompany, companion) == 0;
	done = replay_chunk(self, chunk, err);
	if (threaded)
		pthread_join(thread, NULL);
	else
		accompany(companion);
	chunk->damaged |= companion->chunk.damaged;
	return done && (companion->done || fail(err, "%s", companion->err.message));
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
	struct companion *companion = replay->companion;

	return reader_visit(replay->source->reader, needs_addresses(replay),
			    companion ? replay_chunk_twice : replay_chunk, replay, err) &&
	       finish(replay, err) && (!companion || finish(companion->replay, err));
}
