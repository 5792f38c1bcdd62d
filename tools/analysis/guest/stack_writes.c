#include "tools/analysis/guest/stack_writes.h"

#include "tools/analysis/common/alloc.h"
#include "tools/analysis/guest/guest.h"

struct stack_writes {
	const struct replay *replay;
	const struct guest_model *model;
	VECTOR(uint32_t) lowest; /* by stack; 0 before its first write */
	bool lacks_start;
};

uint32_t stack_writes_lowest(const struct stack_writes *writes, const struct model_stack *stack)
{
	const uint32_t lowest =
		stack->number < writes->lowest.count ? writes->lowest.items[stack->number] : 0;

	return lowest ? lowest : model_stack_top(stack);
}

bool stack_writes_are_known(const struct stack_writes *writes)
{
	return !writes->lacks_start;
}

static void see_event(void *self, const struct trace_event *event)
{
	struct stack_writes *writes = self;

	writes->lacks_start |= event->kind == TRACE_PART && (event->values[0] || event->values[1]);
}

/* `number` counts the block's data accesses. */
static bool is_write(const struct trace_block *block, uint32_t number)
{
	for (uint32_t i = 0; i < block_completed(block); i++)
		if (block->accesses[i] && !number--)
			return block->accesses[i] & ACCESS_WRITE;
	return false;
}

static void see_access(struct stack_writes *writes, const struct model_stack *stack,
		       const struct trace_block *block, const struct batch_access *access)
{
	if (access->address < stack->low || access->address >= stack_writes_lowest(writes, stack) ||
	    !is_write(block, access_number(access)))
		return;
	check_allocation(vector_extend(&writes->lowest, (size_t)stack->number + 1));
	writes->lowest.items[stack->number] = access->address;
}

/* The model has no running stack after a block that replaces r1, which may write to two. */
static void see_switch(struct stack_writes *writes, const struct block_batch *batch,
		       struct step_range range)
{
	const struct batch_access *end = batch_accesses(batch, range.end);

	for (const struct batch_access *at = batch_accesses(batch, range.first); at < end; at++) {
		const struct trace_block *block =
			&writes->replay->chunk->variants[access_variant(batch, at)].code->block;
		struct range same = ALL_ADDRESSES;
		const struct model_stack *stack =
			model_stack_at(writes->model, model_space(writes->model, block->flags),
				       at->address, &same);

		if (stack)
			see_access(writes, stack, block, at);
	}
}

/* The model has seen these steps, and only the first can have changed the stack or its depth. */
static uint32_t see_steps(void *self, const struct block_batch *batch, struct step_range range)
{
	struct stack_writes *writes = self;
	const struct model_stack *stack = writes->model->stack;
	const struct chunk_variant *variants = writes->replay->chunk->variants;
	const struct batch_access *end = batch_accesses(batch, range.end);
	uint32_t unwritten;

	if (!stack) {
		see_switch(writes, batch, range);
		return range.end;
	}
	unwritten = stack_writes_lowest(writes, stack) - stack->low;
	for (const struct batch_access *at = batch_accesses(batch, range.first); at < end; at++)
		if (UNLIKELY(at->address - stack->low < unwritten))
			see_access(writes, stack, &variants[access_variant(batch, at)].code->block,
				   at);
	return range.end;
}

static bool open_tracker(void *self, struct replay *replay, struct error *err)
{
	struct stack_writes *writes = self;
	struct guest *guest = guest_of(replay, GUEST_TASKS, err);

	writes->replay = replay;
	writes->model = guest ? guest_model(guest) : NULL;
	return guest != NULL;
}

static void close_tracker(void *self)
{
	struct stack_writes *writes = self;

	vector_free(&writes->lowest);
}

const struct tracker_type stack_writes_tracker = {
	sizeof(struct stack_writes),
	open_tracker,
	close_tracker,
	{ .needs_addresses = true, .steps = see_steps, .event = see_event },
};
