#include "tools/analysis/guest/stacks.h"

#include <stdlib.h>

#include "tools/analysis/guest/internal.h"

enum {
	LARGEST_ALLOCA = 1 << 24,
	HEADROOM = 512, /* unused bytes that a stack may have at the top of its container */
};

void stacks_free(struct guest_stacks *stacks)
{
	for (struct guest_stack *next; stacks->first; stacks->first = next) {
		next = stacks->first->next;
		free(stacks->first);
	}
	vector_free(&stacks->by_address);
}

static struct guest_stack *stack_numbered(const struct guest_stacks *stacks, uint32_t index)
{
	return index < stacks->by_address.count ? stacks->by_address.items[index] : NULL;
}

/* The index of the first stack whose top is at the address or above it. */
static uint32_t index_of(const struct guest_stacks *stacks, uint32_t space, uint32_t address)
{
	uint32_t low = 0, high = stacks->by_address.count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		const struct guest_stack *stack = stack_numbered(stacks, middle);

		if (stack->space != space ? stack->space < space : stack->high < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool holds(const struct guest_stack *stack, uint32_t space, uint32_t value)
{
	return stack && stack->space == space && value >= stack->low && value <= stack->high;
}

static struct range extent_of(const struct guest_stack *stack)
{
	if (!stack->container.end)
		return (struct range){ stack->low, stack->high };
	return (struct range){ min_u64(stack->low, stack->container.start),
			       max_u64(stack->high, stack->container.end) };
}

static bool narrow_to(const struct guest_stack *stack, uint32_t space, uint32_t address,
		      struct range *range)
{
	return stack && stack->space == space && range_narrow(range, extent_of(stack), address);
}

const struct guest_stack *stacks_at(const struct guest_stacks *stacks, uint32_t space,
				    uint32_t address, struct range *range)
{
	uint32_t above = index_of(stacks, space, address + 1);
	uint32_t below = above - 1;
	const struct guest_stack *stack;

	while ((stack = stack_numbered(stacks, below)) && !stack->object)
		below--;
	if (narrow_to(stack, space, address, range))
		return stack;
	while ((stack = stack_numbered(stacks, above)) && !stack->object)
		above++;
	return narrow_to(stack, space, address, range) ? stack : NULL;
}

void stacks_release(struct guest *guest, struct range block)
{
	struct guest_stacks *stacks = &guest->stacks;
	uint32_t index = index_of(stacks, 0, (uint32_t)block.start + 1);
	const struct guest_stack *stack;

	while ((stack = stack_numbered(stacks, index)) && !stack->space &&
	       stack->high <= block.end) {
		vector_remove(&stacks->by_address, index);
		guest_layout_changed(guest);
	}
}

static void update_object(struct guest *guest, const struct guest_stack *stack)
{
	struct range extent = extent_of(stack);

	*guest_mutable_object(guest, stack->object) =
		(struct guest_object){ OBJECT_STACK, (uint32_t)extent.start,
				       extent.end - extent.start, stack->symbol, NULL };
	guest_layout_changed(guest);
}

/* Takes the stack out of its container, which has turned out to hold several stacks. */
static void leave_container(struct guest *guest, struct guest_stack *stack)
{
	stack->container = (struct range){ 0 };
	stack->container_name = NULL;
	if (stack->thread)
		tasks_name(guest, stack->thread);
	update_object(guest, stack);
}

static void find_container(struct guest *guest, struct guest_stack *stack)
{
	struct range container = ALL_ADDRESSES;
	uint32_t top = stack->high - 1;
	bool alone = true;
	const char *name = NULL;

	if (stack->space)
		return;
	if (!heap_at(&guest->heap, top, &container))
		name = fields_locate_array(guest, top, &container, &stack->symbol);
	if (!container.end)
		return;
	for (uint32_t i = index_of(&guest->stacks, 0, (uint32_t)container.start + 1);; i++) {
		struct guest_stack *other = stack_numbered(&guest->stacks, i);

		if (!other || other->space || other->high > container.end)
			break;
		if (other == stack || !other->object)
			continue;
		alone = false;
		if (other->container.end && other->container.start <= top) {
			leave_container(guest, other);
			stacks_rename(guest, other);
		}
	}
	if (alone && container.end - stack->high <= HEADROOM) {
		stack->container = container;
		stack->container_name = name;
	}
}

void stacks_rename(struct guest *guest, const struct guest_stack *stack)
{
	uint32_t task = stack->thread ? stack->thread->task : guest->state.task;
	const char *name = stack->container_name;

	if (!name && !stack->thread && guest->state.level)
		name = "stack:handlers";
	else if (!name)
		name = guest_text(guest, "stack:%s", guest_name(guest, ENTITY_TASK, task));
	guest_rename(guest, ENTITY_OBJECT, stack->object, name);
	guest_layout_changed(guest);
}

void stacks_make_object(struct guest *guest, struct guest_stack *stack)
{
	if (stack->object)
		return;
	stack->object = guest_add_object(guest, "", (struct guest_object){ 0 });
	if (stack->space)
		stack->task_name = guest_name(guest, ENTITY_TASK, guest->state.task);
	find_container(guest, stack);
	stacks_rename(guest, stack);
	update_object(guest, stack);
}

static struct guest_stack *create(struct guest *guest, uint32_t space, uint32_t top)
{
	struct guest_stacks *stacks = &guest->stacks;
	uint32_t index = index_of(stacks, space, top);
	struct guest_stack *stack;

	if (stacks->count == MAX_STACKS)
		return NULL;
	stack = must_calloc(1, sizeof(*stack));
	must_insert(&stacks->by_address, index, stack);
	*stack = (struct guest_stack){ .space = space, .low = top, .high = top };
	*(stacks->last ? &stacks->last->next : &stacks->first) = stack;
	stacks->last = stack;
	stacks->count++;
	return stack;
}

static void extend_stack(struct guest *guest, uint32_t address, const struct trace_block *block)
{
	struct guest_stack *stack = guest->stacks.sp.stack;

	if (address >= stack->low && address <= stack->high)
		return;
	if (address < stack->low) {
		stack->low = address;
		stack->peak_pc = guest_linked(guest, block->pc, block->flags);
		stack->peak_task = guest->state.task;
		stack->interrupted_pc =
			guest->state.level ? guest->tasks.current->handlers[0].resume_address : 0;
	} else {
		stack->high = address;
	}
	/* Popping a first frame that was built for a task does not make its stack an object yet. */
	if (stack->object)
		update_object(guest, stack);
	else if (address == stack->low)
		stacks_make_object(guest, stack);
}

static struct guest_stack *find(const struct guest_stacks *stacks, uint32_t space, uint32_t value)
{
	struct guest_stack *stack = stack_numbered(stacks, index_of(stacks, space, value));

	return holds(stack, space, value) ? stack : NULL;
}

/* Finds or creates the stack on which r1 is now `value`, after having been set to `origin`. */
static struct guest_stack *identify(struct guest *guest, uint32_t space, uint32_t value,
				    uint32_t origin)
{
	const struct stack_pointer *sp = &guest->stacks.sp;
	struct guest_stack *stack = sp->stack;

	if (stack && (sp->after_alloca ? stack->high - value < LARGEST_ALLOCA : sp->value == value))
		return stack;
	stack = find(&guest->stacks, space, origin);
	if (!stack)
		stack = find(&guest->stacks, space, value);
	return stack ? stack : create(guest, space, origin);
}

void stacks_set_pointer(struct guest *guest, uint32_t value, struct guest_stack *stack,
			const struct trace_block *block)
{
	struct stack_pointer *sp = &guest->stacks.sp;

	if (!stack)
		stack = identify(guest, guest_space(guest, block->flags), value,
				 value - (uint32_t)sp->drift);
	*sp = (struct stack_pointer){ .stack = stack, .value = value, .certain = stack != NULL };
	if (stack)
		extend_stack(guest, value, block);
}

static void set(struct guest_stacks *stacks, struct guest_stack *guess, uint32_t value)
{
	stacks->sp = (struct stack_pointer){ .stack = guess, .value = value };
	stacks->was_set = true;
}

static void move(struct guest *guest, int32_t amount, const struct trace_block *block)
{
	struct stack_pointer *sp = &guest->stacks.sp;
	int64_t drift = (int64_t)sp->drift + amount;

	sp->value += (uint32_t)amount;
	if (sp->certain)
		extend_stack(guest, sp->value, block);
	else
		sp->drift = drift < 0 && drift > -LARGEST_ALLOCA ? (int32_t)drift : 0;
}

static void see_access(struct guest *guest, uint32_t address, int32_t displacement,
		       const struct trace_block *block)
{
	struct stack_pointer *sp = &guest->stacks.sp;
	uint32_t value = address - (uint32_t)displacement;

	/* A paged kernel's handlers use physical addresses until they have turned the MMU on. */
	if (guest->kernel_offset && !(block->flags & BLOCK_DMMU))
		return;
	if (sp->certain && sp->value != value)
		set(&guest->stacks, NULL, 0);
	if (!sp->certain)
		stacks_set_pointer(guest, value, NULL, block);
	if (sp->certain && address < value)
		extend_stack(guest, address, block);
}

static void save_or_load(struct guest_stacks *stacks, const struct stack_action *action,
			 uint32_t address)
{
	struct saved_pointer *saved = &stacks->saved[address / 4 % SAVED_POINTERS];
	const struct stack_pointer *sp = &stacks->sp;

	if (action->kind == ACTION_SAVE)
		*saved = (struct saved_pointer){ address, sp->value,
						 sp->after_alloca ? NULL : sp->stack };
	else
		set(stacks, saved->address == address ? saved->stack : NULL,
		    saved->value + (uint32_t)action->amount);
}

void stacks_follow_actions(struct guest *guest, const struct stack_effect *effect,
			   const struct replay_step *step)
{
	const struct trace_block *block = &step->code->block;
	struct guest_stacks *stacks = &guest->stacks;
	struct stack_pointer *sp = &stacks->sp;

	for (uint32_t i = 0; i < effect->action_count; i++) {
		const struct stack_action *action = &guest->actions.items[effect->first_action + i];

		if (action->kind == ACTION_MOVE)
			move(guest, action->amount, block);
		else if (action->kind == ACTION_ACCESS)
			see_access(guest, step->accesses[action->access].address, action->amount,
				   block);
		else if (action->kind == ACTION_SAVE || action->kind == ACTION_LOAD)
			save_or_load(stacks, action, step->accesses[action->access].address);
		else if (action->kind == ACTION_ALLOCA && (sp->certain || sp->after_alloca))
			*sp = (struct stack_pointer){ .stack = sp->stack, .after_alloca = true };
		else
			set(stacks, NULL, 0);
	}
}
