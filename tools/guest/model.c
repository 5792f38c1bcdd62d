/* The model's entry points for a driver. */
#include "tools/guest/model.h"

#include <inttypes.h>

#include "cpu/isa/decode.h"
#include "support/trace/values.h"
#include "tools/guest/internal.h"

/* r1 less a larger amount is no array on the stack, but an address in another mapping. */
enum { LARGEST_FRAME = 1 << 28 };

/* Makes the flow and the task that the next core runs from reset. False without memory. */
static bool add_core(struct guest_model *model)
{
	const uint32_t core = model->core_count;
	struct model_flow *flow = flow_create(model);
	struct model_task *task =
		core ? task_create(model, TASK_OF_CORE, model_text(model, "core%" PRIu32, core))
		     : task_create(model, TASK_OF_STACK, "main");

	if (!flow || !task)
		return false;
	flow->task = task;
	flow->is_first = true;
	model->paused[core] = (struct paused_model){ .step_span = -1, .flow = flow, .task = task };
	model->core_count++;
	return true;
}

static void resume_core(struct guest_model *model, uint32_t core)
{
#define RESUME(type, name) model->name = model->paused[core].name;
	MODEL_CORE_MEMBERS(RESUME)
#undef RESUME
	model->core = core;
}

void model_select_core(struct guest_model *model, uint32_t core)
{
#define PAUSE(type, name) model->paused[model->core].name = model->name;
	MODEL_CORE_MEMBERS(PAUSE)
#undef PAUSE
	while (model->core_count <= core)
		if (!add_core(model))
			return;
	resume_core(model, core);
	/* Another core may have renamed the thread. */
	if (model->thread && !model->is_pending)
		tasks_choose(model);
}

bool model_is_used_elsewhere(const struct guest_model *model, const struct model_stack *stack)
{
	for (uint32_t core = 0; core < model->core_count; core++)
		if (core != model->core && model->paused[core].stack == stack)
			return true;
	return false;
}

bool model_open(struct guest_model *model, struct image *image)
{
	model->image = image;
	if (add_core(model))
		resume_core(model, 0);
	return !model->out_of_memory;
}

void model_close(struct guest_model *model)
{
	for (size_t i = 0; i < model->tasks.count; i++)
		free(model->tasks.items[i]);
	for (size_t i = 0; i < model->stacks.count; i++)
		free(model->stacks.items[i]);
	for (size_t i = 0; i < model->flows.count; i++)
		flow_free(model->flows.items[i]);
	for (size_t i = 0; i < model->threads.count; i++)
		free(model->threads.items[i]);
	vector_free(&model->tasks);
	vector_free(&model->stacks);
	vector_free(&model->flows);
	vector_free(&model->threads);
	vector_free(&model->by_address);
	vector_free(&model->overlapping);
	vector_free(&model->leaders);
	vector_free(&model->namesakes);
	vector_free(&model->space_tasks);
	intern_clear(&model->texts);
	intern_clear(&model->spaces);
	*model = (struct guest_model){ 0 };
}

void model_learn_offset(struct guest_model *model, const struct trace_block *block)
{
	uint32_t paged = BLOCK_SUPERVISOR | BLOCK_IMMU;

	if (!model->kernel_offset && (block->flags & (paged | BLOCK_FETCH_FAULT)) == paged &&
	    block->pc > block->physical_pc) {
		model->kernel_offset = block->pc - block->physical_pc;
		model->layout_changes++;
	}
}

uint32_t model_space(const struct guest_model *model, uint32_t flags)
{
	if (flags & BLOCK_SUPERVISOR || !(flags & BLOCK_DMMU))
		return 0;
	return model->thread && model->thread->task->process ? model->thread->task->process
							     : model->page_table;
}

static void allow_steps(struct guest_model *model)
{
	const struct model_stack *stack = model->stack;
	const struct model_flow *flow = model->flow;

	model->step_span = -1;
	if (stack && !model->was_set && !model->may_switch &&
	    (!flow->search_left || flow_level(flow))) {
		model->step_low = stack->low;
		model->step_span = stack->high - stack->low;
	}
}

static void land(struct guest_model *model, struct landing at)
{
	switches_follow(model, at);
	model->transfer.transfer = TRANSFER_NONE;
	model->is_pending = false;
	tasks_choose(model);
	allow_steps(model);
}

bool model_arrive(struct guest_model *model, const struct trace_block *block)
{
	if (model->is_pending && !model->slot_is_next) {
		model_learn_offset(model, block);
		land(model, (struct landing){ block->pc, block->flags });
	}
	return model->slot_is_next;
}

/* An old compiler's epilogue restores r1 from r2, and must not cost a search for the stack. */
static bool is_in_frame(const struct guest_model *model, uint32_t value)
{
	const struct model_frame *top = model->flow->top;

	return value >= model->sp && value <= top->sp && top->sp <= model->stack->high;
}

static void set_sp(struct guest_model *model, const struct trace_block *block, uint32_t index,
		   uint32_t value)
{
	/* A paged kernel's handler may go on with r1's physical address while the MMU is off. */
	if (model->kernel_offset && value + model->kernel_offset == model->sp)
		return;
	if (model->stack && (value == model->sp || is_in_frame(model, value) ||
			     (value - model->sp + LARGEST_FRAME < 2U * LARGEST_FRAME &&
			      block_derives_sp(block, index))))
		stacks_adjust(model, value, (struct landing){ block->pc, block->flags });
	else
		stacks_replace(model, value);
}

/* l.movhi and l.addi together may load an address. */
static bool completes_constant(const struct trace_block *block, uint32_t index)
{
	return index && word_sets_sp(block->words[index - 1]) &&
	       decode(block->words[index - 1]).opcode == OP_movhi;
}

void model_see_instruction(struct guest_model *model, const struct trace_block *block,
			   uint32_t index, uint32_t value)
{
	uint32_t word = block->words[index];
	int32_t offset;

	if (word_moves_sp(word) && completes_constant(block, index))
		stacks_replace(model, model->sp + (uint32_t)(int16_t)word);
	else if (word_moves_sp(word))
		stacks_move(model, (int16_t)word, block);
	else if (block_accesses_stack(block, index, &offset))
		stacks_access(model, offset, block);
	else if (block_sets_sp(block, index))
		set_sp(model, block, index, value);
	else
		return;
	/* A core's first stack is no switch, so the block that sets it up may as well have it. */
	if (!model->stack && !model->excursion.left && model->excursion.is_used && !model->thread &&
	    (!model->stacks.count || (model->core_count > 1 && !model->flow->stack)))
		stacks_place(model, block->flags, false);
}

void model_end_block(struct guest_model *model, const struct trace_block *block,
		     const struct block_effect *effect)
{
	if (!model->slot_is_next)
		model->transfer = *effect;
	model->slot_is_next = !model->slot_is_next && effect->awaits_slot;
	model->transfer_flags = block->flags;
	model->is_pending = true;
	model->step_span = -1;
}

/* Whether r1 has been to the value and below it before, and the value is in the innermost frame. */
static bool is_known_in_frame(const struct guest_model *model, const struct block_effect *effect,
			      uint32_t value)
{
	return value >= (uint64_t)model->stack->low + effect->below &&
	       value <= model->flow->top->sp;
}

/* Spares most blocks of code with alloca or frame pointers a look at each instruction. */
static bool stays_in_frame(const struct guest_model *model, const struct block_effect *effect,
			   const uint32_t *values)
{
	if (!effect->frame_sets || model->step_span < 0 ||
	    (uint64_t)model->flow->top->sp + effect->above > model->stack->high ||
	    !is_known_in_frame(model, effect, model->sp))
		return false;
	for (uint32_t i = 0; i < effect->frame_sets; i++)
		if (!is_known_in_frame(model, effect, values[i]))
			return false;
	return values[effect->frame_sets - 1] + effect->last_move <= model->flow->top->sp;
}

void model_see_block(struct guest_model *model, const struct trace_block *block,
		     const struct block_effect *effect, const uint32_t *values)
{
	model_arrive(model, block);
	if (stays_in_frame(model, effect, values)) {
		model->sp = values[effect->frame_sets - 1] + effect->last_move;
		model_end_block(model, block, effect);
		return;
	}
	for (uint32_t i = 0; i < block_completed(block); i++)
		model_see_instruction(model, block, i,
				      effect->sets_sp && block_sets_sp(block, i) ? *values++ : 0);
	model_end_block(model, block, effect);
}

/* The mode of interrupted code of which no block has run since l.rfe. */
static uint32_t flags_at(const struct guest_model *model, uint32_t pc)
{
	if (model->transfer.transfer != TRANSFER_RESUME)
		return model->transfer_flags;
	if (model->has_paged_kernel && pc < model->kernel_offset)
		return BLOCK_IMMU | BLOCK_DMMU | BLOCK_FETCH_FAULT;
	return BLOCK_SUPERVISOR | BLOCK_DMMU;
}

static void enter_handler(struct guest_model *model, const struct trace_event *event)
{
	uint32_t vector = event->values[0], pc = event->values[1];
	struct model_flow *flow = model->flow;
	bool may_be_slot =
		!vector_is_interrupt(vector) && model->transfer.transfer != TRANSFER_RESUME;

	/* A jump whose delay slot was cut off runs again. */
	if (model->slot_is_next || (may_be_slot && model->transfer.transfer_pc == pc))
		model->transfer.transfer = TRANSFER_NONE;
	else if (may_be_slot && !model->is_pending && vector >= VECTOR_ILLEGAL &&
		 vector != VECTOR_DTLB_MISS && vector != VECTOR_ITLB_MISS &&
		 flow->top->kind == FRAME_CALL && flow->top->pc == pc && flow->top->sp == model->sp)
		flow->top--;
	model->slot_is_next = false;
	if (model->is_pending)
		land(model, (struct landing){ pc, flags_at(model, pc) });
	model->may_switch = false;
	flow_open_handler(model, event);
	tasks_choose(model);
	allow_steps(model);
}

void model_see_event(struct guest_model *model, const struct trace_event *event)
{
	switch (event->kind) {
	case TRACE_EXCEPTION:
		enter_handler(model, event);
		return;
	case TRACE_CORE:
		model_select_core(model, event->values[0]);
		return;
	case TRACE_IDLE:
		/* A core that is restored asleep has had no block to arrive at. */
		if (model->thread && model->flow->is_first && !model->flow->stack)
			tasks_choose(model);
		return;
	case TRACE_STACK:
		if (event->values[0] == model->sp)
			return;
		stacks_replace(model, event->values[0]);
		break;
	case TRACE_SPACE:
		model->page_table = event->values[0];
		break;
	case TRACE_TASK:
		tasks_see_switch(model, event->values[0]);
		break;
	case TRACE_TASK_INFO:
		tasks_see_info(model, event);
		break;
	case TRACE_TASK_STATE:
		if (event->values[1] == TASK_ENDED)
			tasks_see_end(model, event->values[0]);
		return;
	case TRACE_USER_STACK:
		tasks_see_user_stack(model, event);
		break;
	default:
		if (!restate_see_event(model, event))
			return;
	}
	model->is_pending = true;
	model->step_span = -1;
}

void model_finish(struct guest_model *model)
{
	const uint32_t current = model->core;

	for (uint32_t core = 0; core < model->core_count; core++) {
		model_select_core(model, core);
		if (!model->stack && model->excursion.is_used)
			stacks_place(model, model->excursion.flags, false);
	}
	model_select_core(model, current);
	for (size_t i = 0; i < model->flows.count; i++)
		if (model->flows.items[i]->search_left)
			entry_end_search(model, model->flows.items[i]);
}
