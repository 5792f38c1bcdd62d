#include "tools/analysis/call_stacks.h"

#include "support/bits.h"

enum {
	NO_ADDRESS = 1,
	MAX_FRAMES = 1 << 22, /* for code that calls and never returns */
	SWITCH_FRAMES = 16,   /* how many frames of a scheduler all tasks may have in common */
};

struct frame {
	struct function *caller;
	uint32_t return_address;
	uint32_t open_before; /* functions opened later close when it returns: tail calls too */
	uint32_t landing;     /* where its latest setjmp returned */
};

static size_t depth_of(const struct call_stack *stack)
{
	return stack->frames.size / sizeof(struct frame);
}

/* Counted from the top. */
static struct frame *frame_at(const struct call_stack *stack, size_t level)
{
	return (struct frame *)(void *)(stack->frames.data + stack->frames.size) - 1 - level;
}

static uint32_t open_count(const struct call_stack *stack)
{
	return (uint32_t)(stack->open.size / sizeof(struct function *));
}

static struct function **open_functions(const struct call_stack *stack)
{
	return (void *)stack->open.data;
}

/* Stops the clocks of all but the first `kept` open functions. */
static void settle(struct call_stacks *stacks, uint32_t kept)
{
	for (uint32_t i = kept; i < open_count(&stacks->running); i++) {
		struct function *function = open_functions(&stacks->running)[i];

		function->inclusive_cycles += stacks->now - function->since;
		function->place = 0;
	}
}

static void close_functions(struct call_stacks *stacks, uint32_t kept)
{
	settle(stacks, kept);
	stacks->running.open.size = kept * sizeof(struct function *);
}

static void *push(struct call_stacks *stacks, struct bytes *array, size_t size)
{
	void *room = array->capacity - array->size >= size ? array->data + array->size
							   : bytes_reserve(array, size);

	if (room)
		array->size += size;
	else
		stacks->out_of_memory = true;
	return room;
}

static void enter(struct call_stacks *stacks, struct function *function)
{
	struct call_stack *stack = &stacks->running;
	struct function **slot;

	stack->current = function;
	if (function->place)
		return;
	slot = push(stacks, &stack->open, sizeof(struct function *));
	if (slot) {
		*slot = function;
		function->place = open_count(stack);
		function->since = stacks->now;
	}
}

static void push_frame(struct call_stacks *stacks, uint32_t return_address)
{
	struct call_stack *stack = &stacks->running;
	struct frame *frame = push(stacks, &stack->frames, sizeof(*frame));

	if (frame)
		*frame = (struct frame){ stack->current, return_address, open_count(stack),
					 NO_ADDRESS };
}

static void pop_frames(struct call_stacks *stacks, size_t count)
{
	struct call_stack *stack = &stacks->running;

	if (!count)
		return;
	close_functions(stacks, frame_at(stack, count - 1)->open_before);
	stack->current = frame_at(stack, count - 1)->caller;
	stack->frames.size -= count * sizeof(struct frame);
}

/* To an entry this is a tail call. Elsewhere it may come back from one, as cold code does. */
static void jump(struct call_stacks *stacks, const struct code_place *target)
{
	struct function *function = target->function;

	if (function == stacks->running.current)
		return;
	if (target->is_entry)
		function->calls++;
	else if (function->place > frame_at(&stacks->running, 0)->open_before)
		close_functions(stacks, function->place);
	enter(stacks, function);
}

static void call(struct call_stacks *stacks, uint32_t return_address,
		 const struct code_place *target)
{
	/* Position-independent code learns its address by calling the next instruction. */
	if (target->pc == return_address && !target->is_entry) {
		jump(stacks, target);
		return;
	}
	if (target->function->is_setjmp)
		frame_at(&stacks->running, 0)->landing = return_address;
	if (depth_of(&stacks->running) == MAX_FRAMES)
		pop_frames(stacks, 1);
	push_frame(stacks, return_address);
	target->function->calls++;
	enter(stacks, target->function);
}

static void free_stack(struct call_stack *stack)
{
	bytes_free(&stack->frames);
	bytes_free(&stack->open);
	stack->current = NULL;
}

static void discard_running(struct call_stacks *stacks)
{
	settle(stacks, 0);
	free_stack(&stacks->running);
}

static struct call_stack take_parked(struct call_stacks *stacks, uint32_t index)
{
	struct call_stack stack = stacks->parked[index];

	stacks->parked_count--;
	memmove(stacks->parked + index, stacks->parked + index + 1,
		(stacks->parked_count - index) * sizeof(stack));
	return stack;
}

static bool parking_is_full(const struct call_stacks *stacks)
{
	size_t frames = 0;

	for (uint32_t i = 0; i < stacks->parked_count; i++)
		frames += stacks->parked[i].frames.capacity / sizeof(struct frame);
	return stacks->parked_count == MAX_PARKED_STACKS || frames > MAX_FRAMES;
}

static void park_running(struct call_stacks *stacks, uint32_t resume_address)
{
	settle(stacks, 0);
	while (parking_is_full(stacks)) {
		struct call_stack oldest = take_parked(stacks, 0);

		free_stack(&oldest);
	}
	stacks->running.resume_address = resume_address;
	stacks->parked[stacks->parked_count++] = stacks->running;
	stacks->running = (struct call_stack){ 0 };
}

static void run(struct call_stacks *stacks, const struct call_stack *stack)
{
	stacks->running = *stack;
	for (uint32_t i = 0; i < open_count(stack); i++) {
		open_functions(stack)[i]->place = i + 1;
		open_functions(stack)[i]->since = stacks->now;
	}
}

static void start(struct call_stacks *stacks, const struct code_place *target)
{
	discard_running(stacks);
	push_frame(stacks, NO_ADDRESS);
	target->function->calls += target->is_entry;
	enter(stacks, target->function);
}

/* A handler may also resume further on, as when it has emulated an instruction. */
static int find_interrupted(const struct call_stacks *stacks, const struct code_place *target)
{
	int nearby = -1;

	for (int i = (int)stacks->parked_count - 1; i >= 0; i--) {
		const struct call_stack *stack = &stacks->parked[i];

		if (stack->resume_address == target->pc)
			return i;
		if (nearby < 0 && stack->current == target->function && !target->is_entry)
			nearby = i;
	}
	return nearby;
}

static void resume(struct call_stacks *stacks, const struct code_place *target)
{
	int index = find_interrupted(stacks, target);
	struct call_stack stack;

	if (index >= 0) {
		stack = take_parked(stacks, (uint32_t)index);
		discard_running(stacks);
		run(stacks, &stack);
		jump(stacks, target);
	} else if (target->function != stacks->running.current) {
		start(stacks, target);
	}
}

/* A stack with no call on it has nothing to come back to. */
static void leave_task(struct call_stacks *stacks)
{
	if (depth_of(&stacks->running) > 1)
		park_running(stacks, NO_ADDRESS);
	else
		discard_running(stacks);
}

/* Switches to the task that has a recent call with this return address, if there is one. */
static bool return_to_parked(struct call_stacks *stacks, uint32_t address)
{
	for (uint32_t i = stacks->parked_count; i--;) {
		size_t levels = min_u64(depth_of(&stacks->parked[i]) - 1, SWITCH_FRAMES);

		for (size_t level = 0; level < levels; level++) {
			struct call_stack stack;

			if (frame_at(&stacks->parked[i], level)->return_address != address)
				continue;
			stack = take_parked(stacks, i);
			leave_task(stacks);
			run(stacks, &stack);
			pop_frames(stacks, level + 1);
			return true;
		}
	}
	return false;
}

/* Leaves all calls up to the setjmp that returned to the target, or else its nearest frame. */
static void unwind(struct call_stacks *stacks, const struct code_place *target)
{
	struct call_stack *stack = &stacks->running;
	struct function *function = target->function;

	for (size_t level = 0; level < depth_of(stack); level++) {
		if (frame_at(stack, level)->landing == target->pc) {
			pop_frames(stacks, level);
			return;
		}
		if (frame_at(stack, level)->open_before < function->place)
			break;
	}
	while (stack->current != function && frame_at(stack, 0)->open_before >= function->place)
		pop_frames(stacks, 1);
}

/* The first that fits: jump table, return, tail call, longjmp, task switch. */
static void jump_to_register(struct call_stacks *stacks, enum transfer_kind kind,
			     const struct code_place *target)
{
	const struct call_stack *stack = &stacks->running;
	bool returns = kind == TRANSFER_RETURN;
	bool stays = target->function == stack->current;

	if (frame_at(stack, 0)->return_address == target->pc && depth_of(stack) > 1 &&
	    (returns || !stays)) {
		pop_frames(stacks, 1);
	} else if (stays || (target->is_entry && !returns)) {
		/* No frame changes. */
	} else if (target->function->place && !target->is_entry) {
		unwind(stacks, target);
	} else if (!return_to_parked(stacks, target->pc) && returns) {
		leave_task(stacks);
		start(stacks, target);
	}
	if (!stacks->out_of_memory)
		jump(stacks, target);
}

void call_stacks_follow(struct call_stacks *stacks, struct transfer transfer,
			const struct code_place *target)
{
	stacks->out_of_memory |= !target->function;
	if (stacks->out_of_memory)
		return;
	switch (transfer.kind) {
	case TRANSFER_JUMP:
		jump(stacks, target);
		break;
	case TRANSFER_CALL:
		call(stacks, transfer.return_address, target);
		break;
	case TRANSFER_RETURN:
	case TRANSFER_INDIRECT:
		jump_to_register(stacks, transfer.kind, target);
		break;
	case TRANSFER_RESUME:
		resume(stacks, target);
		break;
	case TRANSFER_START:
		start(stacks, target);
		break;
	}
}

void call_stacks_interrupt(struct call_stacks *stacks, uint32_t resume_address)
{
	if (!stacks->out_of_memory)
		park_running(stacks, resume_address);
}

void call_stacks_finish(struct call_stacks *stacks)
{
	discard_running(stacks);
	while (stacks->parked_count)
		free_stack(&stacks->parked[--stacks->parked_count]);
}
