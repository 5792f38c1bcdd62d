#include "tools/check/memory/stacks.h"

#include <stdlib.h>

#include "support/trace/values.h"
#include "tools/check/memory/checker.h"

enum { RED_ZONE = 128 };

/* A stack is first seen where a switch loads r1, which may be below the room of its top. */
static void see_top(struct checker *checker, const struct model_stack *stack)
{
	struct checked_stack *checked = stack->user;

	if (stack->high > checked->room.end) {
		stack_find_room(checker, stack);
		checked->touched =
			(uint32_t)min_u64(max_u64(stack->low, checked->room.start), stack->high);
	}
	checked->high = stack->high;
	if (checked->has_frames)
		shadow_at(&checker->shadow, checked->touched, stack->high - checked->touched);
}

/* NULL if out of memory. */
static struct checked_stack *checked_stack_of(struct checker *checker, struct model_stack *stack)
{
	struct checked_stack *checked = stack->user;

	if (!checked)
		stack->user = checked = calloc(1, sizeof(*checked));
	checker->out_of_memory |= !checked;
	if (checked && checked->high != stack->high)
		see_top(checker, stack);
	return checked;
}

void stacks_find_current(struct checker *checker)
{
	struct model_stack *stack = checker->model.stack;
	struct checked_stack *checked =
		stack && !stack->is_retired ? checked_stack_of(checker, stack) : NULL;

	checker->stacks.current = checked ? checked : &checker->stacks.nowhere;
}

/*
 * A new frame is undefined, even if start-up code cleared the stack or filled it with a pattern.
 * The model may place r1 only after a block has used it, and then it is too late to say so.
 */
static void on_deepened(void *self, struct model_stack *stack, uint32_t old_low)
{
	struct checker *checker = self;
	const struct stack_checker *stacks = &checker->stacks;
	struct checked_stack *checked = checked_stack_of(checker, stack);
	uint8_t *states;

	if (!checked || stack->is_retired)
		return;
	stack_check_limit(checker, stack, old_low,
			  stacks->moving_pc ? stacks->moving_pc : stack->peak_pc);
	stack_touch(checked, stack->low);
	if (!checked->has_frames)
		return;
	states = shadow_at(&checker->shadow, stack->low, old_low - stack->low);
	if (stacks->frame_bytes && checker->model.flow->top->kind != FRAME_EXCEPTION)
		memset(states, FRAME_STATE, min_u64(old_low - stack->low, stacks->frame_bytes));
}

static bool find_block(void *self, uint32_t address, struct range *block)
{
	const struct checker *checker = self;

	return heap_find_block(&checker->heap.tracker, address, block);
}

void stacks_start(struct checker *checker)
{
	checker->out_of_memory |= !model_open(&checker->model, checker->image);
	checker->model.hooks =
		(struct model_hooks){ checker, find_block, .stack_deepened = on_deepened };
	checker->stacks.current = &checker->stacks.nowhere;
}

void stacks_clear(struct checker *checker)
{
	for (size_t i = 0; i < checker->model.stacks.count; i++)
		free(checker->model.stacks.items[i]->user);
	model_close(&checker->model);
	checker->stacks = (struct stack_checker){ 0 };
}

static void note_switch(const struct model_flow *from, const struct model_flow *to)
{
	struct checked_stack *left = from->stack ? from->stack->user : NULL;
	struct checked_stack *entered = to->stack ? to->stack->user : NULL;

	if (left)
		left->was_left = true;
	if (entered)
		entered->was_resumed = entered->was_left;
}

/* Marks the stack below r1 undefined, if the last block returned or resumed. */
static void end_frames(struct checker *checker, bool is_new_task)
{
	enum transfer transfer = checker->stacks.transfer;
	uint32_t sp = checker->model.sp;

	/* Code that is resumed may be using its red zone. */
	uint32_t kept = transfer == TRANSFER_RESUME && !is_new_task ? RED_ZONE : 0;

	checker->stacks.transfer = TRANSFER_NONE;
	checker->stacks.awaits_slot = false;
	if ((transfer == TRANSFER_RETURN || transfer == TRANSFER_RESUME) && sp >= kept)
		stack_clear_below(checker->stacks.current, checker->shadow.bytes, sp - kept);
}

static void see_landing(struct checker *checker, const struct model_flow *before, size_t flow_count)
{
	const struct guest_model *model = &checker->model;

	stacks_find_current(checker);
	if (model->flow != before)
		note_switch(before, model->flow);
	end_frames(checker, model->flows.count != flow_count && !checker->shadow.all_written);
}

bool stacks_arrive(struct checker *checker, const struct trace_block *block)
{
	const struct model_flow *flow = checker->model.flow;
	size_t flow_count = checker->model.flows.count;

	if (model_arrive(&checker->model, block))
		return true;
	see_landing(checker, flow, flow_count);
	return false;
}

void stacks_see_exception(struct checker *checker, const struct trace_event *event)
{
	const struct model_flow *flow = checker->model.flow;
	size_t flow_count = checker->model.flows.count;

	stacks_define_allocator_frames(checker);

	/* A return whose delay slot has not run will itself be run again. */
	if (checker->stacks.awaits_slot)
		checker->stacks.transfer = TRANSFER_NONE;
	model_see_event(&checker->model, event);
	see_landing(checker, flow, flow_count);
}

void stacks_end_block(struct checker *checker, const struct trace_block *block,
		      const struct block_effect *effect)
{
	model_end_block(&checker->model, block, effect);
	if (block_completed(block) != block->insn_count)
		checker->stacks.transfer = TRANSFER_NONE;
	else if (!checker->stacks.awaits_slot)
		checker->stacks.transfer = effect->transfer;
	checker->stacks.awaits_slot = effect->awaits_slot;
}

void stacks_see_instruction(struct checker *checker, const struct trace_block *block,
			    uint32_t index, uint32_t value)
{
	struct stack_checker *stacks = &checker->stacks;
	struct guest_model *model = &checker->model;
	uint32_t word = block->words[index];
	int32_t offset = 0;

	stacks->moving_pc = block->pc + 4 * index;
	stacks->frame_bytes =
		word_moves_sp(word) && (int16_t)word < 0 ? (uint32_t) - (int16_t)word : 0;
	model_see_instruction(model, block, index, value);
	stacks->moving_pc = stacks->frame_bytes = 0;
	stacks_find_current(checker);
	if (!block_accesses_stack(block, index, &offset) || offset > 0)
		offset = 0;
	if (model->stack)
		stack_touch(stacks->current,
			    (uint32_t)max_u64(model->sp + (uint32_t)offset, model->stack->low));
}

void stacks_define_allocator_frames(struct checker *checker)
{
	const struct checked_stack *stack = checker->stacks.current;
	const struct heap_call *call = checker->slow_flags & SLOW_ALLOCATOR
					       ? heap_running_call(&checker->heap.tracker)
					       : NULL;

	if (call && stack->has_frames && stack->touched < call->sp && call->sp <= stack->high)
		memset(checker->shadow.bytes + stack->touched, GUARD_OWNED | SHADOW_OPEN,
		       call->sp - stack->touched);
}

bool stacks_holds_local(const struct checker *checker, uint32_t address)
{
	const struct guest_model *model = &checker->model;

	return model->stack && address >= model->sp && address < model->stack->high;
}
