/* Follows r1, and tells from it which stacks there are and how deep each gets. */
#include "tools/guest/internal.h"

/* The least room that a local variable must have below r1 to be taken for a stack. */
enum { SMALLEST_NESTED_STACK = 256 };

static struct model_stack *stack_numbered(const struct guest_model *model, uint32_t space,
					  size_t index)
{
	struct model_stack *stack =
		index < model->by_address.count ? model->by_address.items[index] : NULL;

	return stack && stack->space == space ? stack : NULL;
}

size_t stacks_index(const struct guest_model *model, uint32_t space, uint64_t address)
{
	size_t low = 0, high = model->by_address.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct model_stack *stack = model->by_address.items[middle];

		if (stack->space != space ? stack->space < space : stack->high < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static size_t index_of(const struct guest_model *model, const struct model_stack *stack)
{
	size_t index = stacks_index(model, stack->space, stack->high);

	while (model->by_address.items[index] != stack)
		index++;
	return index;
}

static void list(struct guest_model *model, struct model_stack *stack)
{
	size_t index = stacks_index(model, stack->space, stack->high);

	stack->is_retired = !model_got(model, vector_insert(&model->by_address, index, stack));
	model->layout_changes += stack->is_used;
}

static void retire_at(struct guest_model *model, size_t index)
{
	struct model_stack *stack = model->by_address.items[index];

	vector_remove(&model->by_address, index);
	stack->is_retired = true;
	model->layout_changes++;
	for (size_t i = 0; stack->overlaps; i++) {
		if (model->overlapping.items[i] == stack) {
			vector_remove(&model->overlapping, i);
			stack->overlaps = false;
		}
	}
}

static __attribute__((noinline)) void retire_within(struct guest_model *model, uint32_t space,
						    struct range freed)
{
	size_t index = stacks_index(model, space, freed.start + 1);
	const struct model_stack *stack;

	while ((stack = stack_numbered(model, space, index)) && stack->high <= freed.end)
		retire_at(model, index);
}

/* Each free comes here, and most heaps lie below all stacks. */
void model_release_stacks(struct guest_model *model, uint32_t space, struct range freed)
{
	const struct model_stack *lowest = stack_numbered(model, space, 0);

	if (!lowest || lowest->high <= freed.end)
		retire_within(model, space, freed);
}

/* A search by address finds only the nearest top, so a stack that passes one is listed apart. */
void stacks_note_overlap(struct guest_model *model, struct model_stack *stack)
{
	const struct model_stack *below;

	if (stack->overlaps || stack->is_retired)
		return;
	below = stack_numbered(model, stack->space, index_of(model, stack) - 1);
	if (below && below->high > stack->low)
		stack->overlaps = model_got(model, vector_push(&model->overlapping, stack));
}

struct range model_stack_extent(const struct model_stack *stack)
{
	if (!stack->container.end)
		return (struct range){ stack->low, stack->high };
	return (struct range){ min_u64(stack->low, stack->container.start),
			       max_u64(stack->high, stack->container.end) };
}

static bool narrow_to(const struct model_stack *stack, uint32_t address, struct range *range)
{
	return stack && range_narrow(range, model_stack_extent(stack), address);
}

const struct model_stack *model_stack_at(const struct guest_model *model, uint32_t space,
					 uint32_t address, struct range *range)
{
	size_t above = stacks_index(model, space, address + 1ULL);
	size_t below = above - 1;
	const struct model_stack *stack;

	while ((stack = stack_numbered(model, space, below)) && !stack->is_used)
		below--;
	if (narrow_to(stack, address, range))
		return stack;
	while ((stack = stack_numbered(model, space, above)) && !stack->is_used)
		above++;
	if (narrow_to(stack, address, range))
		return stack;
	for (size_t i = 0; i < model->overlapping.count; i++) {
		stack = model->overlapping.items[i];
		if (stack->space == space && stack->is_used && narrow_to(stack, address, range))
			return stack;
	}
	return NULL;
}

void stacks_mark_used(struct guest_model *model, struct model_stack *stack)
{
	if (stack->is_used)
		return;
	stack->is_used = true;
	containers_find(model, stack);
}

static void deepen(struct guest_model *model, struct model_stack *stack, uint32_t low, uint32_t pc)
{
	const struct model_flow *flow = model->flow;
	uint32_t old_low = stack->low;

	if (low >= old_low)
		return;
	stack->low = low;
	stack->peak_pc = pc;
	stack->peak_task = model->task;
	stack->peak = model_link(model, pc);
	stack->peaked_in_handler = flow_level(flow);
	if (flow_level(flow))
		stack->interrupted =
			model_link(model, flow->base[flow->handlers.items[0].depth].pc);
	model->layout_changes++;
	stacks_mark_used(model, stack);
	stacks_note_overlap(model, stack);
	if (model->hooks.stack_deepened)
		model->hooks.stack_deepened(model->hooks.self, stack, old_low);
}

/* Popping a first frame that was built for a task raises the top, but is no use of the stack. */
static void heighten(struct guest_model *model, struct model_stack *stack, uint32_t high)
{
	bool is_listed = !stack->is_retired;

	if (high <= stack->high)
		return;
	if (is_listed) {
		size_t index = index_of(model, stack);

		vector_remove(&model->by_address, index);
	}
	stack->high = high;
	if (is_listed)
		list(model, stack);
	stacks_note_overlap(model, stack);
	if (stack->is_used && high > stack->container.end)
		containers_find(model, stack);
}

static void reach(struct guest_model *model, uint32_t address, struct landing at)
{
	struct sp_excursion *excursion = &model->excursion;

	if (model->stack) {
		deepen(model, model->stack, address, model_linked(model, at.pc, at.flags));
		heighten(model, model->stack, address);
		return;
	}
	excursion->is_used = true;
	excursion->pc = model_linked(model, at.pc, at.flags);
	excursion->flags = at.flags;
	if (address < excursion->low) {
		excursion->low = address;
		excursion->peak_pc = excursion->pc;
	}
	if (address > excursion->high)
		excursion->high = address;
}

void stacks_adjust(struct guest_model *model, uint32_t value, struct landing at)
{
	model->was_set |= value >= model->sp;
	model->sp = value;
	reach(model, value, at);
}

void stacks_replace(struct guest_model *model, uint32_t value)
{
	struct model_stack *left;

	if (!model->stack && model->excursion.low < model->excursion.origin)
		stacks_place(model, model->excursion.flags, false);
	left = model->stack ? model->stack : model->excursion.left;
	if (model->stack)
		left->saved_sp = model->sp;
	model->excursion =
		(struct sp_excursion){ .origin = value, .low = value, .high = value, .left = left };
	model->stack = NULL;
	model->sp = value;
	model->was_set = true;
}

void stacks_move(struct guest_model *model, int32_t amount, const struct trace_block *block)
{
	uint32_t value = model->sp + (uint32_t)amount;
	bool wraps = (value < model->sp) != (amount < 0);

	/* An unused r1 that goes up is still being computed, as from a stack's start and size. */
	if (wraps || (!model->stack && !model->excursion.is_used && amount > 0)) {
		stacks_replace(model, value);
		return;
	}
	model->sp = value;
	reach(model, value, (struct landing){ block->pc, block->flags });
}

void stacks_access(struct guest_model *model, int32_t offset, const struct trace_block *block)
{
	uint32_t address = model->sp + (uint32_t)offset;

	reach(model, offset < 0 && address < model->sp ? address : model->sp,
	      (struct landing){ block->pc, block->flags });
}

struct model_stack *stacks_add(struct guest_model *model, const struct model_stack *stack)
{
	struct model_stack *added = malloc(sizeof(*added));

	if (!model_got(model, added && vector_push(&model->stacks, added))) {
		free(added);
		return NULL;
	}
	*added = *stack;
	added->number = (uint32_t)model->stacks.count - 1;
	if (!added->is_retired)
		list(model, added);
	return added;
}

static struct model_stack *create(struct guest_model *model, uint32_t space, bool is_nested)
{
	uint32_t top = model->excursion.origin;

	return stacks_add(
		model, &(struct model_stack){
			       .space = space, .low = top, .high = top, .is_nested = is_nested });
}

/* A stack that has overflowed lies partly in another, so r1 where a stack was left counts most. */
static struct model_stack *find(const struct guest_model *model, uint32_t space, uint32_t value)
{
	struct model_stack *found = stack_numbered(model, space, stacks_index(model, space, value));

	if (!stack_holds(found, value))
		found = NULL;
	for (size_t i = 0; i < model->overlapping.count && !(found && found->saved_sp == value);
	     i++) {
		struct model_stack *stack = model->overlapping.items[i];

		if (stack->space == space && stack_holds(stack, value) &&
		    (!found || stack->saved_sp == value))
			found = stack;
	}
	return found;
}

static bool is_in_use(const struct model_flow *flow, const struct model_stack *stack)
{
	for (uint32_t level = 0; level < flow_level(flow); level++)
		if (flow->handlers.items[level].stack == stack)
			return true;
	return flow->stack == stack;
}

/* Whether r1 lies well within the local variables of a function that is waiting for a callee. */
static bool is_among_locals(const struct guest_model *model, const struct model_stack *stack)
{
	const struct model_frame *frame = model->flow->top;

	if (frame->kind != FRAME_CALL || frame->sp >= model->sp || !stack_holds(stack, frame->sp))
		return false;
	while (frame[-1].kind == FRAME_CALL && frame[-1].sp < model->sp)
		frame--;
	return model->sp - frame->sp >= SMALLEST_NESTED_STACK &&
	       model->sp < (frame[-1].kind == FRAME_CALL ? frame[-1].sp : stack->high);
}

static bool is_in_bounds(const struct model_thread *thread, uint32_t value)
{
	return value >= thread->bounds.start && value <= thread->bounds.end;
}

/* The stack that the running thread has had before, if r1 is on it. */
static struct model_stack *find_own(struct guest_model *model, uint32_t space)
{
	const struct model_thread *thread = model->thread;
	struct model_stack *own = space ? thread->user_stack : thread->stack;
	uint32_t origin = model->excursion.origin;

	if (!own || own->space != space ||
	    !(stack_holds(own, origin) || (!space && is_in_bounds(thread, origin))))
		return NULL;
	/* A child of vfork borrows its parent's stack. */
	if (own->is_retired) {
		model_release_stacks(model, space, (struct range){ own->low, own->high });
		list(model, own);
	}
	return own;
}

/* Whether a thread that has no stack yet comes to one that another flow has left. */
static bool is_reused(const struct guest_model *model, const struct model_stack *stack)
{
	const struct model_thread *thread = model->thread;
	const struct model_stack *own = stack->space ? thread->user_stack : thread->stack;

	if (!stack->space && thread->bounds.end && !is_in_bounds(thread, model->sp))
		return false;
	/* A kernel may make a thread of the code that booted it. */
	if (stack->task && !stack->task->thread && stack->saved_sp == model->excursion.origin)
		return false;
	return (!own || own->space != stack->space) && stack->task &&
	       stack->task->thread != thread && !is_in_use(model->flow, stack);
}

static struct model_stack *identify(struct guest_model *model, uint32_t space, bool starts)
{
	struct model_stack *own = model->thread ? find_own(model, space) : NULL;
	struct model_stack *stack = own;

	/* A coroutine's stack may lie within the thread's own. */
	if (!own || (own->overlaps && own->saved_sp != model->excursion.origin))
		stack = find(model, space, model->excursion.origin);
	if (!stack)
		stack = own ? own : find(model, space, model->sp);
	if (stack && stack == model->excursion.left && starts && is_among_locals(model, stack)) {
		struct model_stack *nested = create(model, space, true);

		stacks_note_overlap(model, stack);
		return nested;
	}
	if (stack && !own && model->thread && is_reused(model, stack)) {
		retire_at(model, index_of(model, stack));
		stack = NULL;
	}
	return stack ? stack : create(model, space, false);
}

void stacks_put_on(struct guest_model *model, struct model_stack *stack)
{
	const struct sp_excursion *excursion = &model->excursion;

	model->stack = stack;
	model->may_switch |= stack != excursion->left;
	heighten(model, stack, excursion->high);
	deepen(model, stack, excursion->low, excursion->peak_pc);
}

void stacks_place(struct guest_model *model, uint32_t flags, bool starts)
{
	struct model_stack *stack = identify(model, model_space(model, flags), starts);

	if (stack)
		stacks_put_on(model, stack);
}
