#include "tools/analysis/replay/replay.h"

#include <assert.h>
#include <stdlib.h>

#include "cpu/isa/decode.h"
#include "support/trace/block.h"
#include "tools/analysis/common/alloc.h"

struct parallel_pass {
	struct replay *replay;
	struct recording recording; /* shares all but the images, which are not thread-safe */
};

struct replay *replay_create(struct recording *recording, struct error *err)
{
	struct replay *replay;

	if (!recording->reader) {
		error_set(err,
			  "%s has or1ksim's records, without cycles or symbols; "
			  "record with 'sim --mprofile'",
			  recording->name);
		return NULL;
	}
	replay = must_calloc(1, sizeof(*replay));
	replay->recording = recording;
	replay->context = reader_context(recording->reader);
	replay->map = replay->maps =
		must_calloc(replay->context->core_count, sizeof(*replay->maps));
	replay->images.files = &recording->files;
	replay->sources = &replay->own_sources;
	sources_open(&replay->own_sources, &recording->files);
	return replay;
}

static void destroy_pass(struct parallel_pass *pass)
{
	replay_destroy(pass->replay);
	files_free(&pass->recording.files);
	free(pass);
}

struct replay *replay_add_parallel(struct replay *replay, struct error *err)
{
	struct parallel_pass *pass;

	assert(replay->pass_count < ARRAY_LENGTH(replay->passes));
	if (!recording_load_image(replay->recording, err))
		return NULL;
	pass = must_calloc(1, sizeof(*pass));
	replay->passes[replay->pass_count++] = pass;
	pass->recording = *replay->recording;
	pass->recording.files = (struct guest_files){ 0 };
	if (!files_mirror(&pass->recording.files, &replay->recording->files, err))
		return NULL;
	if (pass->recording.image)
		pass->recording.image = files_loaded(&pass->recording.files)->image;
	pass->replay = replay_create(&pass->recording, err);
	if (pass->replay)
		pass->replay->sources = replay->sources;
	return pass->replay;
}

void replay_destroy(struct replay *replay)
{
	if (!replay)
		return;
	for (uint32_t i = 0; i < replay->pass_count; i++)
		destroy_pass(replay->passes[i]);
	for (uint32_t i = replay->tracker_count; i--;) {
		replay->trackers[i].type->close(replay->trackers[i].self);
		free(replay->trackers[i].self);
	}
	vector_free(&replay->variant_storage);
	sources_free(&replay->own_sources);
	images_free(&replay->images);
	if (replay->pipeline)
		decoder_free(&replay->pipeline->decoder);
	free(replay->pipeline);
	free(replay->maps);
	free(replay);
}

bool replay_observe(struct replay *replay, const struct replay_observer *observer,
		    struct error *err)
{
	assert(replay->observer_count < REPLAY_MAX_OBSERVERS);
	if (observer->needs_addresses && !recording_require_addresses(replay->recording, err))
		return false;
	replay->observers[replay->observer_count] = *observer;
	if (observer->steps)
		replay->positions[replay->position_count++].observer =
			&replay->observers[replay->observer_count];
	replay->observer_count++;
	return true;
}

bool replay_need_sources(struct replay *replay, uint32_t needs, struct error *err)
{
	const struct guest_files *files = replay->images.files;

	if (!recording_load_image(replay->recording, err))
		return false;
	if (!files->named_count && !files->sysroot &&
	    !(files_loaded(files) && files_loaded(files)->has_overlays))
		needs &= ~(uint32_t)SOURCES_OF_DATA;
	replay->source_needs |= needs;
	return true;
}

void *replay_tracker(struct replay *replay, const struct tracker_type *type, struct error *err)
{
	struct replay_observer observer = type->observer;

	for (uint32_t i = 0; i < replay->tracker_count; i++)
		if (replay->trackers[i].type == type)
			return replay->trackers[i].self;
	observer.self = must_calloc(1, type->size);
	if (!type->open(observer.self, replay, err) || !replay_observe(replay, &observer, err)) {
		type->close(observer.self);
		free(observer.self);
		return NULL;
	}
	assert(replay->tracker_count < REPLAY_MAX_OBSERVERS);
	replay->trackers[replay->tracker_count].type = type;
	replay->trackers[replay->tracker_count++].self = observer.self;
	return observer.self;
}

static void list_variants(struct replay *replay, const struct chunk *chunk)
{
	replay->chunk = chunk;
	must_reserve(&replay->variant_storage, chunk->variant_count);
	replay->variants = replay->variant_storage.items;
	for (uint32_t i = 0; i < chunk->variant_count; i++) {
		const struct chunk_variant *variant = &chunk->variants[i];
		uint64_t cycles = variant->code->block.insn_count;

		for (uint32_t j = 0; j < variant->charge_count; j++)
			if (variant->charges[j].what < CAUSE_COUNT)
				cycles += variant->charges[j].amount;
		replay->variants[i] =
			(struct replay_variant){ .cycles = cycles,
						 .code = (uint32_t)(variant->code - chunk->codes) };
	}
}

static void await_sync(struct replay *replay)
{
	for (uint32_t i = 0; i < replay->position_count; i++)
		replay->positions[i].awaits_sync = replay->positions[i].observer->sync_step != NULL;
}

static void begin_chunk(struct replay *replay)
{
	replay->previous = NO_VARIANT;
	for (uint32_t core = 0; core < MAX_CORES; core++)
		replay->paused[core].previous = NO_VARIANT;
	await_sync(replay);
	for (uint32_t i = 0; i < replay->observer_count; i++) {
		const struct replay_observer *observer = &replay->observers[i];

		if (observer->begin_chunk)
			observer->begin_chunk(observer->self, replay->chunk);
	}
}

static void end_chunk(struct replay *replay)
{
	for (uint32_t i = 0; i < replay->observer_count; i++) {
		const struct replay_observer *observer = &replay->observers[i];

		if (observer->end_chunk)
			observer->end_chunk(observer->self, replay->chunk);
	}
}

/* Advances one observer through `open`: the steps that the observers before it have passed. */
static void advance(struct replay *replay, struct observer_position *position,
		    const struct block_batch *batch, struct step_range open)
{
	const struct replay_observer *observer = position->observer;

	if (position->awaits_sync && position->at == open.first) {
		struct replay_step step = batch_step(batch, replay->chunk, position->at++);

		replay->cycle = batch->cycles[open.first];
		replay->next = batch->variants[position->at];
		position->awaits_sync = observer->sync_step(observer->self, &step);
	}
	if (position->awaits_sync || position->at >= open.end)
		return;
	open.first = position->at;
	position->at = observer->steps(observer->self, batch, open);
	position->awaits_sync = position->at < open.end;
}

static void show_batch(struct replay *replay, const struct block_batch *batch)
{
	struct observer_position *positions = replay->positions;
	uint32_t count = replay->position_count;
	struct step_range open = { 0, 0 };

	for (uint32_t i = 0; i < count; i++)
		positions[i].at = 0;
	while (open.end < batch->count) {
		open = (struct step_range){ open.end, batch->count };
		for (uint32_t i = 0; i < count && open.first < open.end; i++) {
			advance(replay, &positions[i], batch, open);
			open.end = (uint32_t)min_u64(open.end, positions[i].at);
		}
	}
	replay->cycle = batch->cycles[batch->count];
	replay->previous = batch->variants[batch->count - 1];
}

uint64_t replay_elapsed(const struct replay *replay)
{
	uint64_t latest = 0;

	for (uint32_t core = 0; core < replay->context->core_count; core++)
		latest = max_u64(latest, replay_cycle_of(replay, core));
	return latest;
}

static void change_core(struct replay *replay, uint32_t core)
{
	replay->paused[replay->core] = (struct paused_core){ replay->cycle, replay->previous };
	replay->last_core = replay->core;
	replay->core = core;
	replay->cycle = replay->paused[core].cycle;
	replay->previous = replay->paused[core].previous;
	replay->map = &replay->maps[core];
}

static void show_event(struct replay *replay, const struct trace_event *event)
{
	if (!page_map_apply(replay->map, event))
		return;
	if (event->kind == TRACE_CORE)
		change_core(replay, event->values[0]);
	images_see_event(&replay->images, event);
	if (event_takes_time(event))
		replay->cycle += trace_event_cycles(event);
	for (uint32_t i = 0; i < replay->observer_count; i++)
		if (replay->observers[i].event)
			replay->observers[i].event(replay->observers[i].self, event);
}

static void show_buffer(void *self, const struct decode_buffer *buffer)
{
	struct replay *replay = self;

	if (buffer->is_first)
		begin_chunk(replay);
	for (uint32_t i = 0; i < buffer->item_count; i++) {
		const struct buffer_item *item = &buffer->items[i];

		if (item->batch.count)
			show_batch(replay, &item->batch);
		if (item->has_event) {
			show_event(replay, &item->event);
			await_sync(replay);
		}
	}
	if (buffer->is_last)
		end_chunk(replay);
}

/*
 * Whether the code may be the chunk's last block, which names variant 0 as its successor, and ends
 * in l.mtspr, the only instruction that starts a sleep.
 */
static bool may_fall_asleep_last(const struct chunk_code *code)
{
	for (uint32_t i = 0; i < code->successor_count; i++)
		if (!code->successors[i])
			return decode(code->block.words[code->block.insn_count - 1]).opcode ==
			       OP_mtspr;
	return false;
}

/* A sleep is charged to the block before it, so a chunk with one must be read in order. */
static bool may_sleep(const struct chunk *chunk)
{
	struct chunk copy = *chunk;
	struct trace_event event;

	for (uint32_t i = 0; i < chunk->code_count; i++)
		if (may_fall_asleep_last(&chunk->codes[i]))
			return true;
	while (chunk_next_event(&copy, &event))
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
	return replay_has_cores(replay) || may_sleep(replay->chunk);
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

static void show_code_rows(struct replay *replay, struct chunk *chunk, struct chunk_code *code)
{
	for (uint32_t rows; (rows = chunk_next_batch(chunk, code));) {
		count_successors(replay, code, rows);
		for (uint32_t i = 0; i < replay->observer_count; i++)
			if (replay->observers[i].by_code)
				replay->observers[i].by_code(replay->observers[i].self, code, rows);
	}
}

static void show_by_code(struct replay *replay, struct chunk *chunk)
{
	struct trace_event event;

	begin_chunk(replay);
	for (uint32_t i = 0; i < chunk->code_count; i++)
		show_code_rows(replay, chunk, &chunk->codes[i]);
	for (uint32_t i = 0; i < chunk->variant_count; i++)
		replay->cycle += replay->variants[i].runs * replay->variants[i].cycles;
	while (chunk_next_event(chunk, &event))
		show_event(replay, &event);
	end_chunk(replay);
}

static void show_in_order(struct replay *replay, struct chunk *chunk)
{
	void *readers[DECODE_MAX_READERS] = { replay };
	uint32_t count = 1 + replay->pass_count;

	if (!replay->pipeline)
		replay->pipeline = must_calloc(1, sizeof(*replay->pipeline));
	decoder_start(&replay->pipeline->decoder, chunk, replay->variants,
		      &replay->sources->aliases, replay->cycle);
	for (uint32_t i = 1; i < count; i++) {
		struct replay *pass = replay->passes[i - 1]->replay;

		pass->chunk = chunk;
		pass->variants = replay->variants;
		readers[i] = pass;
	}
	decode_pipeline_run(replay->pipeline, show_buffer, readers, count);
}

static bool find_sources(struct replay *replay, struct chunk *chunk, struct error *err)
{
	const struct guest_files *files = replay->images.files;
	bool in_mappings =
		files->named_count || files->sysroot || replay->source_needs & SOURCES_UNNAMED;
	bool found = !replay->source_needs ||
		     sources_find(&replay->own_sources, chunk, in_mappings, err);

	for (uint32_t i = 0; found && i < replay->pass_count; i++)
		found = files_mirror(&replay->passes[i]->recording.files, files, err);
	return found;
}

static bool replay_chunk(void *self, struct chunk *chunk, struct error *err)
{
	struct replay *replay = self;

	if (!find_sources(replay, chunk, err))
		return false;
	list_variants(replay, chunk);
	if (replay->pass_count || replay->sources->aliases.count || needs_order(replay))
		show_in_order(replay, chunk);
	else
		show_by_code(replay, chunk);
	return true;
}

static bool needs_addresses(const struct replay *replay)
{
	for (uint32_t i = 0; i < replay->observer_count; i++)
		if (replay->observers[i].needs_addresses)
			return true;
	return false;
}

static void finish(struct replay *replay)
{
	for (uint32_t i = 0; i < replay->observer_count; i++) {
		const struct replay_observer *observer = &replay->observers[i];

		if (observer->finish)
			observer->finish(observer->self);
	}
}

bool replay_run(struct replay *replay, struct error *err)
{
	bool with_addresses = needs_addresses(replay);

	for (uint32_t i = 0; i < replay->pass_count; i++) {
		with_addresses |= needs_addresses(replay->passes[i]->replay);
		replay->source_needs |= replay->passes[i]->replay->source_needs;
	}
	if (!reader_visit(replay->recording->reader, with_addresses, replay_chunk, replay, err))
		return false;
	finish(replay);
	for (uint32_t i = 0; i < replay->pass_count; i++)
		finish(replay->passes[i]->replay);
	return true;
}
