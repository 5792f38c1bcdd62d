#include "tools/analysis/guest/guest.h"

#include "tools/analysis/guest/internal.h"

static const struct guest_code *code_of(const struct guest *guest, uint32_t variant)
{
	return &guest->codes.items[variant];
}

static void learn_kernel_offset(struct guest *guest, const struct trace_block *block)
{
	uint32_t paged = BLOCK_SUPERVISOR | BLOCK_IMMU;

	if (!guest->kernel_offset && (block->flags & (paged | BLOCK_FETCH_FAULT)) == paged &&
	    block->pc > block->physical_pc) {
		guest->kernel_offset = block->pc - block->physical_pc;
		guest_layout_changed(guest);
	}
}

static struct guest_code describe_code(struct guest *guest, const struct trace_block *block)
{
	struct guest_code code = { .pc = guest_linked(guest, block->pc, block->flags) };

	if (guest->trackers & GUEST_TASKS)
		code.effect = effect_of(block, &guest->actions);
	if (guest->trackers & GUEST_PHASES)
		code.phase = phases_started_by(guest, block);
	code.needs_sync = code.phase || code.effect.traits & EFFECT_RESUMES;
	code.watched =
		code.needs_sync ||
		(guest->has_addresses && code.effect.action_count &&
		 (guest->trackers & GUEST_INTERRUPTS || code.effect.traits & EFFECT_DEEPENS));
	return code;
}

/* Each distinct block ("code", support/trace/chunk.h) is described once, for all its variants. */
static void begin_chunk(void *self, const struct chunk *chunk)
{
	struct guest *guest = self;
	struct guest_code *codes, *of_code;

	must_reserve(&guest->codes, (size_t)chunk->variant_count + chunk->code_count + 1);
	codes = guest->codes.items;
	of_code = codes + chunk->variant_count;
	guest->actions.count = 0;
	for (uint32_t i = 0; i < chunk->code_count; i++)
		learn_kernel_offset(guest, &chunk->codes[i].block);
	for (uint32_t i = 0; i < chunk->code_count; i++)
		of_code[i] = describe_code(guest, &chunk->codes[i].block);
	for (uint32_t i = 0; i < chunk->variant_count; i++)
		codes[i] = of_code[chunk->variants[i].code - chunk->codes];
}

static void follow_slowly(struct guest *guest, const struct guest_code *code,
			  const struct replay_step *step)
{
	const struct trace_block *block = &step->code->block;

	if (code->phase)
		guest->state.phase = code->phase - 1;
	if (!(guest->trackers & GUEST_TASKS))
		return;
	tasks_arrive(guest, block);
	guest->in_user_mode = !(block->flags & BLOCK_SUPERVISOR);
	if (guest->heap.returned.kind || guest->heap.called.kind)
		heap_arrive(guest, block);
	tasks_see_block(guest, &code->effect, step);
}

/* Logs blocks for interrupt latencies. Far from the next event, every 128th block is enough. */
static void note_history(struct guest *guest, const struct block_batch *batch,
			 struct step_range range)
{
	struct interrupts *interrupts = &guest->interrupts;
	const struct guest_code *codes = code_of(guest, 0);
	uint32_t every = batch->blocks_to_event > RECENT_BLOCKS ? 1 << SCALE_BITS : 1;
	uint64_t offset = interrupts->blocks - range.first;
	uint32_t task = guest->state.task;

	for (uint64_t i = range.first + (-interrupts->blocks & (every - 1)); i < range.end;
	     i += every)
		interrupts_note_block(interrupts, offset + i,
				      (struct past_block){ batch->cycles[i],
							   codes[batch->variants[i]].pc, task });
	interrupts->blocks = offset + range.end;
}

static bool watches_any(const struct guest *guest, const struct block_batch *batch)
{
	bool any = false;

	for (uint32_t i = 0; i < batch->distinct_count; i++)
		any |= code_of(guest, batch->distinct[i].variant)->watched;
	return any;
}

/* The fast path: stops at a block that does more than move r1 within its stack's known bounds. */
static uint32_t see_steps(void *self, const struct block_batch *batch, struct step_range range)
{
	struct guest *guest = self;
	const struct guest_code *codes = code_of(guest, 0);
	uint32_t at = batch_is_whole(batch, range) && !watches_any(guest, batch) ? range.end
										 : range.first;

	for (; at < range.end; at++) {
		const struct guest_code *code = &codes[batch->variants[at]];
		struct replay_step step;

		if (!code->watched)
			continue;
		step = batch_step(batch, guest->replay->chunk, at);
		if (code->needs_sync ||
		    !stacks_follow_quickly(&guest->stacks.sp, &code->effect, &step))
			break;
	}
	if (guest->trackers & GUEST_INTERRUPTS)
		note_history(guest, batch, (struct step_range){ range.first, at });
	return at;
}

static bool sync_step(void *self, const struct replay_step *step)
{
	struct guest *guest = self;
	const struct guest_code *code = code_of(guest, step->variant);

	if (guest->tasks.needs_next_block || code->needs_sync ||
	    (code->effect.action_count && guest->has_addresses &&
	     !stacks_follow_quickly(&guest->stacks.sp, &code->effect, step)))
		follow_slowly(guest, code, step);
	if (guest->trackers & GUEST_INTERRUPTS)
		interrupts_note_block(
			&guest->interrupts, guest->interrupts.blocks++,
			(struct past_block){ guest->replay->cycle, code->pc, guest->state.task });
	return guest->tasks.needs_next_block;
}

static void see_event(void *self, const struct trace_event *event)
{
	struct guest *guest = self;

	if (event->kind == TRACE_WAITING && guest->trackers & GUEST_INTERRUPTS)
		interrupts_see_waiting(guest, event);
	if (event->kind == TRACE_CACHE || event->kind == TRACE_WAITING)
		return;
	if (event->kind == TRACE_MAP || event->kind == TRACE_SPACE)
		guest->changes.any++;
	if (!(guest->trackers & GUEST_TASKS))
		return;
	if (event->kind == TRACE_CALL && guest->trackers & GUEST_OBJECTS)
		guest->heap.called = *event;
	else if (event->kind == TRACE_RETURN && guest->trackers & GUEST_OBJECTS)
		guest->heap.returned = *event;
	tasks_see_event(guest, event);
}

static void finish(void *self)
{
	tasks_finish(self);
	heap_finish(self);
}

static void close_tracker(void *self)
{
	struct guest *guest = self;

	tasks_free(&guest->tasks);
	stacks_free(&guest->stacks);
	statics_free(&guest->statics);
	fields_free(&guest->fields);
	guest_heap_free(&guest->heap);
	interrupts_free(&guest->interrupts);
	for (uint32_t entity = 0; entity < ENTITY_COUNT; entity++)
		vector_free(&guest->names[entity]);
	vector_free(&guest->phases.entries);
	vector_free(&guest->objects);
	vector_free(&guest->codes);
	vector_free(&guest->actions);
	intern_clear(&guest->texts);
}

static bool open_tracker(void *self, struct replay *replay, struct error *err)
{
	struct guest *guest = self;

	if (!recording_load_image(replay->recording, err))
		return false;
	guest->replay = replay;
	guest->image = replay->recording->image;
	guest->has_addresses = reader_has_addresses(replay->recording->reader);
	guest_add_name(guest, ENTITY_PHASE, "(start)");
	guest_add_object(guest, "(none)", (struct guest_object){ .kind = OBJECT_NONE });
	for (enum guest_entity entity = ENTITY_FIELD; entity < ENTITY_COUNT; entity++)
		guest_add_name(guest, entity, "(none)");
	tasks_open(guest);
	return true;
}

static const struct tracker_type tracker = {
	sizeof(struct guest),
	open_tracker,
	close_tracker,
	{ .begin_chunk = begin_chunk,
	  .steps = see_steps,
	  .sync_step = sync_step,
	  .event = see_event,
	  .finish = finish },
};

struct guest *guest_of(struct replay *replay, uint32_t trackers, struct error *err)
{
	struct guest *guest = replay_tracker(replay, &tracker, err);

	if (!guest)
		return NULL;
	if (trackers & (GUEST_OBJECTS | GUEST_INTERRUPTS))
		trackers |= GUEST_TASKS;
	if (trackers & ~guest->trackers & GUEST_TASKS && guest->has_addresses &&
	    !replay_observe(replay, &(struct replay_observer){ .needs_addresses = true }, err))
		return NULL;
	if (trackers & GUEST_OBJECTS)
		statics_open(guest);
	guest->trackers |= trackers;
	return guest;
}

const struct guest_state *guest_state(const struct guest *guest)
{
	return &guest->state;
}
