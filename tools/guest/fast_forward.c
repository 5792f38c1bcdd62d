#include "tools/guest/fast_forward.h"

#include "support/trace/block.h"
#include "support/trace/values.h"
#include "tools/guest/fast_forward_state.h"

enum { MAX_TASK_ID = 1 << 24 };

/* What the inner loop needs of a tag. */
struct followed_block {
	struct block_effect effect;
	uint32_t pc; /* UNKNOWN_PC for an event, or a block that has not run */
	uint32_t linked_pc, cycles;
	uint32_t last_jump; /* or the last instruction, if there is no jump */
	bool is_plain;	    /* it is known, in one function, and has no value or mark of a phase */
	bool sets_mask, marks_phase;
	bool falls_through; /* into another function */
	uint8_t arrival;    /* at the next block */
	uint8_t access_count, value_count;
	const struct symbol *function;
	const void *stays_in; /* its last function; or the model, if control may leave that */
};

static bool find_block(void *self, uint32_t address, struct range *block)
{
	const struct fast_forward *forward = self;

	return heap_find_block(&forward->heap, address, block);
}

static void note_origin(void *self, const struct heap_call *call, uint32_t handle, uint32_t result)
{
	struct fast_forward *forward = self;
	const struct model_frame *frame = forward->model.flow->top;
	struct block_origin origin = { .return_address = call->return_address,
				       .flags = forward->core.flags };
	size_t count = 0;
	uint32_t number;

	(void)result;
	if (!handle)
		return;
	for (; count < KEPT_CALLERS && frame->kind == FRAME_CALL; frame--)
		origin.callers[count++] = frame->pc;
	number = intern(&forward->origins, &origin,
			offsetof(struct block_origin, callers) + count * sizeof(uint32_t));
	if (number != INTERN_FAILED && vector_extend(&forward->histories, (size_t)handle + 1))
		forward->histories.items[handle] =
			(struct block_history){ number, .allocated_at = forward->core.cycles };
	else
		forward->out_of_memory = true;
}

static void note_copy(void *self, uint32_t handle, uint32_t original)
{
	struct fast_forward *forward = self;

	forward->out_of_memory |= !vector_extend(&forward->histories, (size_t)handle + 1);
	if (forward->out_of_memory)
		return;
	forward->histories.items[handle] = forward->histories.items[original];
	forward->histories.items[handle].is_inherited = true;
}

struct fast_forward *fast_forward_create(struct image *image,
					 const struct recording_context *context)
{
	struct fast_forward *forward =
		calloc(1, sizeof(*forward) + context->core_count * sizeof(*forward->maps));

	if (!forward)
		return NULL;
	if (!model_open(&forward->model, image)) {
		fast_forward_destroy(forward);
		return NULL;
	}
	forward->model.hooks = (struct model_hooks){ .self = forward, .find_block = find_block };
	forward->heap.model = &forward->model;
	forward->heap.listener = (struct heap_listener){ .self = forward,
							 .inherited = note_copy,
							 .returned = note_origin };
	forward->core.staying_in = forward;
	/* A reader too meets all cores first, so their tasks and flows have the same numbers. */
	for (uint32_t core = context->core_count; core--;) {
		forward->paused[core] = forward->core;
		model_select_core(&forward->model, core);
	}
	for (size_t i = 0; i < context->allocator_count; i++)
		heap_add_allocator(&forward->heap, &context->allocators[i]);
	return forward;
}

void fast_forward_destroy(struct fast_forward *forward)
{
	if (!forward)
		return;
	heap_free(&forward->heap);
	model_close(&forward->model);
	trails_free(&forward->trails);
	vector_free(&forward->tasks);
	vector_free(&forward->declarations);
	vector_free(&forward->histories);
	vector_free(&forward->blocks);
	intern_clear(&forward->texts);
	intern_clear(&forward->origins);
	free(forward);
}

void fast_forward_forget_tags(struct fast_forward *forward)
{
	forward->blocks.count = 0;
}

static struct trace_event keep(struct fast_forward *forward, struct trace_event event)
{
	uint32_t number =
		event.text ? intern(&forward->texts, event.text, strlen(event.text) + 1) : 0;

	forward->out_of_memory |= number == INTERN_FAILED;
	if (event.text)
		event.text = number == INTERN_FAILED ? NULL : intern_data(&forward->texts, number);
	return event;
}

static void keep_task_event(struct fast_forward *forward, const struct trace_event *event)
{
	uint32_t id = event->values[0];

	if (id >= MAX_TASK_ID || !vector_extend(&forward->tasks, (size_t)id + 1))
		forward->out_of_memory = true;
	else if (event->kind == TRACE_TASK_INFO)
		forward->tasks.items[id].info = keep(forward, *event);
	else
		forward->tasks.items[id].state = *event;
}

/* Keeps what a reader must be told again. */
static void keep_event(struct fast_forward *forward, const struct trace_event *event)
{
	switch (event->kind) {
	case TRACE_EXCEPTION:
		forward->core.mask = 0;
		forward->core.arrival = ARRIVES_BY_EXCEPTION;
		break;
	case TRACE_IDLE:
		forward->core.cycles += trace_idle_cycles(event);
		break;
	case TRACE_MASK:
		forward->core.mask = event->values[0];
		break;
	case TRACE_TASK:
		forward->core.task = event->values[0];
		break;
	case TRACE_TASK_INFO:
	case TRACE_TASK_STATE:
		keep_task_event(forward, event);
		break;
	case TRACE_IMAGE:
	case TRACE_BUILD_ID:
	case TRACE_UNMAP:
	case TRACE_USER_STACK:
	case TRACE_FORK:
	case TRACE_ALLOCATOR:
		forward->out_of_memory |=
			!vector_push(&forward->declarations, keep(forward, *event));
		break;
	default:
		page_map_apply(&forward->maps[forward->model.core], event);
	}
}

void fast_forward_select_core(struct fast_forward *forward, uint32_t core)
{
	forward->paused[forward->model.core] = forward->core;
	forward->core = forward->paused[core];
	heap_see_event(&forward->heap, &(struct trace_event){ TRACE_CORE, .values = { core } });
	model_select_core(&forward->model, core);
}

static void see_event(struct fast_forward *forward, const struct trace_event *event)
{
	struct guest_model *model = &forward->model;
	size_t flow_count = model->flows.count;

	if (event->kind == TRACE_CORE) {
		fast_forward_select_core(forward, event->values[0]);
		return;
	}
	keep_event(forward, event);
	space_finder_see_event(&forward->core.finder, event);
	heap_see_event(&forward->heap, event);
	model_see_event(model, event);
	if (model->flows.count > flow_count && (*vector_last(&model->flows))->copied)
		trails_copy(&forward->trails, *vector_last(&model->flows));
}

/* The block's pc as it was linked. A paged kernel runs some of its code where that was loaded. */
static uint32_t linked_pc_of(const struct guest_model *model, const struct trace_block *block)
{
	uint32_t count, linked = block->pc;
	const struct code_section *sections = image_code_sections(model->image, &count);

	if (block->pc != block->physical_pc || !(block->flags & BLOCK_SUPERVISOR))
		return block->pc;
	for (uint32_t i = 0; i < count; i++) {
		if (block->pc - sections[i].address < sections[i].size)
			return block->pc;
		if (block->pc - sections[i].load_address < sections[i].size)
			linked = block->pc - sections[i].load_address + sections[i].address;
	}
	return linked;
}

static struct followed_block describe(struct guest_model *model, const struct trace_block *block)
{
	static const uint8_t arrivals[] = { [TRANSFER_CALL] = ARRIVES_BY_CALL,
					    [TRANSFER_RETURN] = ARRIVES_BY_RETURN,
					    [TRANSFER_RESUME] = ARRIVES_BY_RETURN };
	struct followed_block known = { .effect = block_effect_of(block), .pc = block->pc };
	struct totals totals = trace_block_totals(block, 0, block->insn_count);
	uint32_t last = block->insn_count - 1, phase;
	struct insn jump =
		decode(block->words[last - (last && !(block->flags & BLOCK_NO_DELAY_SLOT))]);

	model_learn_offset(model, block);
	known.cycles = (uint32_t)totals_cycles(&totals);
	known.access_count = (uint8_t)trace_block_access_count(block);
	known.value_count = (uint8_t)trace_block_value_count(block);
	known.arrival = arrivals[known.effect.transfer];
	known.linked_pc = linked_pc_of(model, block);
	known.last_jump = known.effect.transfer_pc - block->pc + known.linked_pc;
	known.function = image_function_at(model->image, known.linked_pc);
	known.stays_in = image_function_at(model->image, known.linked_pc + 4 * last);
	known.falls_through = known.stays_in != known.function;
	known.sets_mask = word_sets_mask(block->words[last]);
	known.marks_phase = trace_block_marks_phase(block, &phase);
	known.is_plain = !known.value_count && !known.falls_through && !known.marks_phase;
	if (known.effect.transfer || (jump.opcode == OP_j && !known.function))
		known.stays_in = model;
	return known;
}

static void extend_trail(struct fast_forward *forward, uint32_t pc, const struct symbol *function)
{
	forward->has_just_arrived = trails_arrive(
		&forward->trails, forward->model.flow, forward->core.arrival,
		(struct trail_step){
			.site = forward->core.last_jump, .target = pc, .function = function });
}

static ALWAYS_INLINE void note_exit(struct fast_forward *forward,
				    const struct followed_block *known)
{
	forward->core.staying_in = known->stays_in;
	forward->core.last_jump = known->last_jump;
	forward->core.arrival = known->arrival;
}

/* Stops at an event, and at a block that the model cannot simply step over. */
static const uint32_t *follow_plain(struct fast_forward *forward, const uint32_t *raw,
				    const uint32_t *end)
{
	const struct followed_block *blocks = forward->blocks.items;
	struct guest_model *model = &forward->model;
	struct call_trail *trail = trail_of(&forward->trails, model->flow);

	for (const uint32_t *next; trail && raw < end; raw = next) {
		const struct followed_block *known = &blocks[tag_index(*raw)];
		uint32_t next_pc = UNKNOWN_PC;

		next = raw + tag_length(*raw);
		if (!known->is_plain)
			break;
		if (known->effect.transfer > TRANSFER_CALL && next < end)
			next_pc = blocks[tag_index(*next)].pc;
		if (known->effect.matters && !model_can_step(model, &known->effect, next_pc))
			break;
		if (known->function != forward->core.staying_in &&
		    !trail_arrive_quickly(trail, model->flow, forward->core.arrival,
					  known->linked_pc, known->function))
			extend_trail(forward, known->linked_pc, known->function);
		note_exit(forward, known);
		forward->core.cycles += known->cycles;
		if (known->effect.matters)
			model_step(model, &known->effect, next_pc);
	}
	return raw;
}

/* Applies what took effect before the block. Returns true if it is a delay slot. */
static bool arrive(struct fast_forward *forward, const struct trace_block *block,
		   const struct followed_block *known)
{
	const bool skips_word = forward->model.transfer.skips_word;
	const uint32_t depth = flow_depth(forward->model.flow);
	const bool is_slot = model_arrive(&forward->model, block);

	if (!is_slot && skips_word && forward->core.arrival == ARRIVES_BY_CALL &&
	    flow_depth(forward->model.flow) == depth)
		forward->core.arrival = ARRIVES_BY_JUMP;
	if (!is_slot)
		extend_trail(forward, known->linked_pc, known->function);
	forward->core.flags = block->flags;
	if (heap_awaits_block(&forward->heap))
		heap_see_block(&forward->heap, block->pc);
	return is_slot;
}

static void fall_through(struct fast_forward *forward, const struct trace_block *block,
			 const struct followed_block *known)
{
	const struct symbol *function = known->function;

	for (uint32_t i = 1; i < block->insn_count; i++) {
		uint32_t pc = known->linked_pc + 4 * i;
		const struct symbol *next = image_function_at(forward->model.image, pc);

		if (next != function)
			trails_arrive(&forward->trails, forward->model.flow, ARRIVES_BY_JUMP,
				      (struct trail_step){
					      .site = pc - 4, .target = pc, .function = next });
		function = next;
	}
}

static void follow_block(struct fast_forward *forward, const struct trace_block *block,
			 const uint32_t *raw)
{
	struct followed_block *known = &forward->blocks.items[tag_index(*raw)];
	struct trace_event space = { .kind = TRACE_SPACE };
	struct guest_model *model = &forward->model;
	const uint32_t *values;
	uint32_t phase;
	bool is_slot;

	if (known->pc == UNKNOWN_PC)
		*known = describe(model, block);
	values = raw + 1 + known->access_count;
	if (forward->core.finder.watching &&
	    space_finder_see_block(&forward->core.finder, block, raw + 1, &space.values[0]))
		see_event(forward, &space);
	is_slot = arrive(forward, block, known);
	if (known->falls_through)
		fall_through(forward, block, known);
	if (is_slot ||
	    (known->effect.matters && !model_can_step(model, &known->effect, UNKNOWN_PC)))
		model_see_block(model, block, &known->effect, values);
	else
		model_step(model, &known->effect, UNKNOWN_PC);
	forward->core.cycles += known->cycles;
	if (!is_slot)
		note_exit(forward, known);
	if (known->sets_mask)
		forward->core.mask = values[known->value_count - 1];
	if (known->marks_phase && trace_block_marks_phase(block, &phase))
		forward->phase = phase + 1;
}

static bool has_failed(const struct fast_forward *forward)
{
	return forward->out_of_memory || forward->model.out_of_memory ||
	       forward->heap.out_of_memory || forward->trails.out_of_memory;
}

void fast_forward_follow(struct fast_forward *forward, const struct raw_trace *trace)
{
	const uint32_t *raw = trace->start;
	bool follows_event = true;

	while (forward->blocks.count < trace->definition_count && !forward->out_of_memory)
		forward->out_of_memory =
			!vector_push(&forward->blocks, (struct followed_block){ .pc = UNKNOWN_PC });
	for (; raw < trace->end && !has_failed(forward); raw += tag_length(*raw)) {
		if (!follows_event && !forward->model.is_pending && !forward->core.finder.watching)
			raw = follow_plain(forward, raw, trace->end);
		if (raw == trace->end)
			return;
		follows_event = raw_is_event(raw);
		if (follows_event) {
			struct trace_event event = raw_event(raw);

			see_event(forward, &event);
		} else {
			follow_block(forward, &trace->definitions[tag_index(*raw)], raw);
		}
	}
}

bool fast_forward_restate(struct fast_forward *forward, const struct trace_block *first,
			  uint64_t cycle, struct event_sink sink)
{
	struct followed_block known = describe(&forward->model, first);

	if (has_failed(forward))
		return false;
	arrive(forward, first, &known);
	write_earlier_events(forward, cycle, sink);
	return !has_failed(forward);
}
