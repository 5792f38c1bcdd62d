#include "tools/analysis/guest/guest.h"

#include "tools/analysis/guest/internal.h"

static const struct guest_code *code_of(const struct guest *guest, uint32_t variant)
{
	return &guest->codes.items[variant];
}

static struct guest_code describe_code(struct guest *guest, const struct trace_block *block)
{
	struct guest_code code = { .pc = block->pc };

	if (guest->trackers & GUEST_INTERRUPTS)
		code.place = interrupts_place(guest, block);
	if (guest->trackers & GUEST_TASKS)
		code.effect = block_effect_of(block);
	if (guest->trackers & GUEST_PHASES)
		code.phase = phases_started_by(guest, block);
	if (code.phase) {
		code.effect.matters = true;
		code.effect.reach = REACH_UNKNOWN;
	}
	return code;
}

/* Passes on what the model's last slow step or event has changed. */
static void publish(struct guest *guest)
{
	const struct guest_model *model = &guest->model;
	const struct model_handler *handler = flow_handler(model->flow);

	check_allocation(!model->out_of_memory);
	guest->state.task = model->task->number;
	guest->state.handler = handler ? exception_slot(handler->vector) : 0;
	if (guest->stack_changes != model->layout_changes)
		guest_layout_changed(guest);
	guest->stack_changes = model->layout_changes;
}

/* Each distinct block ("code", support/trace/chunk.h) is described once, for all its variants. */
static void begin_chunk(void *self, const struct chunk *chunk)
{
	struct guest *guest = self;
	struct guest_code *codes, *of_code;

	guest->flags %= 1U << SOURCE_SHIFT; /* sources are numbered anew */
	must_reserve(&guest->codes, (size_t)chunk->variant_count + chunk->code_count + 1);
	codes = guest->codes.items;
	of_code = codes + chunk->variant_count;
	for (uint32_t i = 0; i < chunk->code_count; i++)
		model_learn_offset(&guest->model, &chunk->codes[i].block);
	for (uint32_t i = 0; i < chunk->code_count; i++)
		of_code[i] = describe_code(guest, &chunk->codes[i].block);
	for (uint32_t i = 0; i < chunk->variant_count; i++)
		codes[i] = of_code[chunk->variants[i].code - chunk->codes];
	publish(guest);
}

/* Logs blocks for interrupt latencies. Far from the next event, every 128th block is enough. */
static void note_history(struct guest *guest, const struct block_batch *batch,
			 struct step_range range)
{
	struct core_past *past = guest_past(guest);
	const struct guest_code *codes = code_of(guest, 0);
	uint32_t every = batch->blocks_to_event > RECENT_BLOCKS ? 1 << SCALE_BITS : 1;
	uint64_t offset = past->blocks - range.first;
	uint32_t task = guest->state.task;

	for (uint64_t i = range.first + (-past->blocks & (every - 1)); i < range.end; i += every)
		interrupts_note_block(past, offset + i,
				      (struct past_block){ batch->cycles[i],
							   codes[batch->variants[i]].place, task });
	past->blocks = offset + range.end;
}

static bool any_matters(const struct guest *guest, const struct block_batch *batch)
{
	bool any = false;

	for (uint32_t i = 0; i < batch->distinct_count; i++)
		any |= code_of(guest, batch->distinct[i].variant)->effect.matters;
	return any;
}

/* The fast path, which stops at a block that the model cannot simply step over. */
static ALWAYS_INLINE uint32_t step_over(struct guest *guest, const struct block_batch *batch,
					struct step_range range, uint32_t *depths)
{
	struct guest_model *model = &guest->model;
	const struct guest_code *codes = code_of(guest, 0);
	const uint32_t *variants = batch->variants;
	uint32_t with_successor = batch->count - !batch->blocks_to_event;
	uint32_t depth = flow_depth(model->flow);
	size_t at;

	for (at = range.first; at < range.end; at++) {
		const struct block_effect *effect = &codes[variants[at]].effect;
		uint32_t next_pc = UNKNOWN_PC;

		if (depths)
			depths[at] = depth;
		if (!effect->matters)
			continue;
		if (effect->transfer > TRANSFER_CALL && at < with_successor)
			next_pc = codes[variants[at + 1]].pc;
		if (!model_can_step(model, effect, next_pc))
			break;
		model_step(model, effect, next_pc);
		depth = flow_depth(model->flow);
	}
	return (uint32_t)at;
}

static uint32_t see_steps(void *self, const struct block_batch *batch, struct step_range range)
{
	struct guest *guest = self;
	uint32_t *depths = guest->trackers & GUEST_DEPTHS ? guest->state.depths : NULL;
	uint32_t end = range.end;

	if (!batch_is_whole(batch, range) || any_matters(guest, batch))
		end = depths ? step_over(guest, batch, range, depths)
			     : step_over(guest, batch, range, NULL);
	else if (depths)
		column_fill(depths, batch->count, flow_depth(guest->model.flow), 0);
	if (guest->trackers & GUEST_INTERRUPTS)
		note_history(guest, batch, (struct step_range){ range.first, end });
	return end;
}

static void follow_step(struct guest *guest, const struct block_effect *effect,
			const struct replay_step *step)
{
	struct guest_model *model = &guest->model;
	const struct trace_block *block = &step->code->block;
	bool is_slot;

	interrupts_charge(guest);
	is_slot = model_arrive(model, block);
	guest->state.depths[step->number] = flow_depth(model->flow);
	if (heap_awaits_block(&guest->allocations.heap))
		allocations_see_block(guest, block);
	if (is_slot || (effect->matters && !model_can_step(model, effect, UNKNOWN_PC)))
		model_see_block(model, block, effect, step->values);
	else
		model_step(model, effect, UNKNOWN_PC);
	publish(guest);
}

static bool sync_step(void *self, const struct replay_step *step)
{
	struct guest *guest = self;
	const struct guest_code *code = code_of(guest, step->variant);

	guest->flags = step->code->block.flags;
	if (code->phase)
		guest->state.phase = code->phase - 1;
	if (guest->trackers & GUEST_TASKS)
		follow_step(guest, &code->effect, step);
	if (guest->trackers & GUEST_INTERRUPTS)
		interrupts_note_block(guest_past(guest), guest_past(guest)->blocks++,
				      (struct past_block){ guest->replay->cycle, code->place,
							   guest->state.task });
	return guest->model.is_pending;
}

static void see_event(void *self, const struct trace_event *event)
{
	struct guest *guest = self;

	if (guest->replay->previous != NO_VARIANT)
		guest->flags =
			guest->replay->chunk->variants[guest->replay->previous].code->block.flags;
	if (event->kind == TRACE_WAITING && guest->trackers & GUEST_INTERRUPTS)
		interrupts_see_waiting(guest, event);
	if (event->kind == TRACE_MAP || event->kind == TRACE_SPACE || event->kind == TRACE_TASK ||
	    event->kind == TRACE_TASK_INFO || event->kind == TRACE_CORE)
		guest->changes.any++;
	if (event->kind == TRACE_PART && event->values[2] - 1 < PHASE_NOPS)
		guest->state.phase = phases_of_mark(guest, event->values[2] - 1);
	if (!(guest->trackers & GUEST_TASKS))
		return;
	/* Tasks depend on the heap too: freeing a stack ends its task. */
	allocations_see_event(guest, event);
	if (event->kind == TRACE_EXCEPTION) {
		interrupts_charge(guest);
		interrupts_enter(guest, event);
	}
	model_see_event(&guest->model, event);
	publish(guest);
}

static void finish(void *self)
{
	struct guest *guest = self;

	for (uint32_t core = 0; core < guest->model.core_count; core++) {
		model_select_core(&guest->model, core);
		interrupts_charge(guest);
	}
	model_finish(&guest->model);
	allocations_finish(guest);
	phases_finish(guest);
	if (guest->trackers & GUEST_OBJECTS)
		guest_finish_stack_objects(guest);
	publish(guest);
	if (guest->model.dropped_calls)
		report_warning(
			&guest->replay->recording->reporter,
			"calls nest more than %d deep in %s; the deeper ones share one frame",
			MAX_CALL_DEPTH, guest->replay->recording->name);
}

static void close_tracker(void *self)
{
	struct guest *guest = self;

	model_close(&guest->model);
	statics_free(&guest->statics);
	fields_free(&guest->fields);
	allocations_free(&guest->allocations);
	interrupts_free(&guest->interrupts);
	for (uint32_t entity = 0; entity < ENTITY_COUNT; entity++)
		vector_free(&guest->names[entity]);
	phases_free(&guest->phases);
	vector_free(&guest->objects);
	vector_free(&guest->stack_objects);
	vector_free(&guest->codes);
	intern_clear(&guest->texts);
}

static bool find_block(void *self, uint32_t address, struct range *block)
{
	const struct guest *guest = self;

	return heap_find_block(&guest->allocations.heap, address, block);
}

static struct linked_address link_code(void *self, uint32_t address)
{
	const struct guest *guest = self;

	return replay_linked(guest->replay, address, guest->flags, NULL);
}

static bool open_tracker(void *self, struct replay *replay, struct error *err)
{
	struct guest *guest = self;

	if (!replay_need_sources(replay, SOURCES_OF_DATA, err))
		return false;
	guest->replay = replay;
	guest->image = replay->recording->image;
	guest_add_name(guest, ENTITY_PHASE, "(start)");
	guest_add_object(guest, "(none)", (struct guest_object){ .kind = OBJECT_NONE });
	for (enum guest_entity entity = ENTITY_FIELD; entity < ENTITY_COUNT; entity++)
		guest_add_name(guest, entity, "(none)");
	check_allocation(model_open(&guest->model, guest->image));
	guest->model.images = &replay->images;
	guest->model.hooks =
		(struct model_hooks){ .self = guest, .find_block = find_block, .link = link_code };
	allocations_open(guest);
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
	if (trackers & (GUEST_OBJECTS | GUEST_INTERRUPTS | GUEST_DEPTHS))
		trackers |= GUEST_TASKS;
	if (trackers & GUEST_OBJECTS) {
		statics_open(guest);
		allocations_count(guest);
	}
	guest->trackers |= trackers;
	return guest;
}

const struct guest_state *guest_state(const struct guest *guest)
{
	return &guest->state;
}

struct guest_model *guest_model(struct guest *guest)
{
	return &guest->model;
}
