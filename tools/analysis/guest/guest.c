#include "tools/analysis/guest/guest.h"

#include <stdlib.h>

#include "tools/analysis/guest/internal.h"

static const struct plan *plan_of(const struct guest *guest, uint32_t variant)
{
	return &LIST_ITEMS(struct plan, guest->plans)[variant];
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

static struct plan plan_code(struct guest *guest, const struct trace_block *block)
{
	struct plan plan = { .pc = guest_linked(guest, block->pc, block->flags) };

	if (guest->trackers & GUEST_TASKS)
		plan.effect = effect_of(block, &guest->actions);
	if (guest->trackers & GUEST_PHASES)
		plan.phase = phases_started_by(guest, block);
	plan.needs_turn = plan.phase || plan.effect.traits & EFFECT_RESUMES;
	plan.watched =
		plan.needs_turn ||
		(guest->has_addresses && plan.effect.action_count &&
		 (guest->trackers & GUEST_INTERRUPTS || plan.effect.traits & EFFECT_DEEPENS));
	return plan;
}

/* Variants of one code share its plan, which is kept after theirs. */
static bool begin_chunk(void *self, const struct chunk *chunk, struct error *err)
{
	struct guest *guest = self;
	size_t count = (size_t)chunk->variant_count + chunk->code_count;
	struct plan *plans = (void *)bytes_reserve(&guest->plans, count * sizeof(*plans));
	struct plan *of_code;

	if (!plans)
		return fail_no_memory(err);
	of_code = plans + chunk->variant_count;
	guest->actions.size = 0;
	for (uint32_t i = 0; i < chunk->code_count; i++)
		learn_kernel_offset(guest, &chunk->codes[i].block);
	for (uint32_t i = 0; i < chunk->code_count; i++)
		of_code[i] = plan_code(guest, &chunk->codes[i].block);
	for (uint32_t i = 0; i < chunk->variant_count; i++)
		plans[i] = of_code[chunk->variants[i].code - chunk->codes];
	return !guest->actions.failed || fail_no_memory(err);
}

static void follow_slowly(struct guest *guest, const struct plan *plan, const struct step *step)
{
	const struct trace_block *block = &step->code->block;

	if (plan->phase)
		guest->state.phase = plan->phase - 1;
	if (!(guest->trackers & GUEST_TASKS))
		return;
	tasks_arrive(guest, block);
	guest->in_user_mode = !(block->flags & BLOCK_SUPERVISOR);
	if (guest->heap.returned.kind || guest->heap.called.kind)
		heap_arrive(guest, block);
	tasks_see_block(guest, &plan->effect, step);
}

/* The finest history is read only at an event, so before that it need not have every block. */
static void note_history(struct guest *guest, const struct stretch *stretch,
			 struct step_range range)
{
	struct interrupts *interrupts = &guest->interrupts;
	const struct plan *plans = plan_of(guest, 0);
	uint32_t every = stretch->blocks_to_event > RECENT_BLOCKS ? 1 << SCALE_BITS : 1;
	uint64_t offset = interrupts->blocks - range.first;
	uint32_t task = guest->state.task;

	for (uint64_t i = range.first + (-interrupts->blocks & (every - 1)); i < range.end;
	     i += every)
		interrupts_note_block(interrupts, offset + i,
				      (struct past_block){ stretch->cycles[i],
							   plans[stretch->variants[i]].pc, task });
	interrupts->blocks = offset + range.end;
}

static bool watches_any(const struct guest *guest, const struct stretch *stretch)
{
	bool any = false;

	for (uint32_t i = 0; i < stretch->distinct_count; i++)
		any |= plan_of(guest, stretch->distinct[i].variant)->watched;
	return any;
}

/* Goes on for as long as only the stack pointer moves, within what is known of its stack. */
static uint32_t see_steps(void *self, const struct stretch *stretch, struct step_range range)
{
	struct guest *guest = self;
	const struct plan *plans = plan_of(guest, 0);
	uint32_t at = stretch_is_whole(stretch, range) && !watches_any(guest, stretch)
			      ? range.end
			      : range.first;

	for (; at < range.end; at++) {
		const struct plan *plan = &plans[stretch->variants[at]];
		struct step step;

		if (!plan->watched)
			continue;
		step = stretch_step(stretch, guest->replay->chunk, at);
		if (plan->needs_turn ||
		    !stacks_follow_quickly(&guest->stacks.sp, &plan->effect, &step))
			break;
	}
	if (guest->trackers & GUEST_INTERRUPTS)
		note_history(guest, stretch, (struct step_range){ range.first, at });
	return at;
}

static bool take_turn(void *self, const struct step *step)
{
	struct guest *guest = self;
	const struct plan *plan = plan_of(guest, step->variant);

	if (guest->tasks.alert || plan->needs_turn ||
	    (plan->effect.action_count && guest->has_addresses &&
	     !stacks_follow_quickly(&guest->stacks.sp, &plan->effect, step)))
		follow_slowly(guest, plan, step);
	if (guest->trackers & GUEST_INTERRUPTS)
		interrupts_note_block(
			&guest->interrupts, guest->interrupts.blocks++,
			(struct past_block){ guest->replay->cycle, plan->pc, guest->state.task });
	return guest->tasks.alert;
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

static bool end_chunk(void *self, const struct chunk *chunk, struct error *err)
{
	const struct guest *guest = self;

	(void)chunk;
	return !guest->out_of_memory || fail_no_memory(err);
}

static bool finish(void *self, struct error *err)
{
	tasks_finish(self);
	heap_finish(self);
	return end_chunk(self, NULL, err);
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
	for (uint32_t noun = 0; noun < NOUN_COUNT; noun++)
		bytes_free(&guest->names[noun]);
	bytes_free(&guest->phases.entries);
	bytes_free(&guest->objects);
	bytes_free(&guest->plans);
	bytes_free(&guest->actions);
	intern_clear(&guest->texts);
}

static bool open_tracker(void *self, struct replay *replay, struct error *err)
{
	struct guest *guest = self;

	if (!source_load_image(replay->source, err))
		return false;
	guest->replay = replay;
	guest->image = replay->source->image;
	guest->has_addresses = reader_has_addresses(replay->source->reader);
	guest_add_name(guest, NOUN_PHASE, "(start)");
	places_add_object(guest, "(none)", (struct guest_object){ .kind = OBJECT_NONE });
	for (enum guest_noun noun = NOUN_FIELD; noun < NOUN_COUNT; noun++)
		guest_add_name(guest, noun, "(none)");
	return (tasks_open(guest) && !guest->out_of_memory) || fail_no_memory(err);
}

static const struct tracker_type tracker = {
	sizeof(struct guest),
	open_tracker,
	close_tracker,
	{ .begin_chunk = begin_chunk,
	  .steps = see_steps,
	  .turn = take_turn,
	  .event = see_event,
	  .end_chunk = end_chunk,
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
	if (trackers & GUEST_OBJECTS && !statics_open(guest)) {
		error_set(err, "out of memory");
		return NULL;
	}
	guest->trackers |= trackers;
	return guest;
}

const struct guest_state *guest_state(const struct guest *guest)
{
	return &guest->state;
}
