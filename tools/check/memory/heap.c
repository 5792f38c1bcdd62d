/* Follows the calls of allocators. */
#include "tools/check/memory/heap.h"

#include <stdlib.h>

#include "support/trace/allocator.h"
#include "tools/check/memory/checker.h"

/* A hook with r1 at most this many bytes below an allocator call's counts as inside that call. */
enum { INNER_FRAMES = 64 };

static void drop_call(struct allocator_calls *calls)
{
	free(calls->each[--calls->count].old_states);
}

static const struct allocator_call *innermost_call(const struct allocator_calls *calls)
{
	return calls->count ? &calls->each[calls->count - 1] : NULL;
}

void allocator_calls_clear(struct allocator_calls *calls)
{
	while (calls->count)
		drop_call(calls);
}

void heap_refresh(struct checker *checker)
{
	const struct checked_stack *stack = checker->stacks.current;
	const struct allocator_call *call = innermost_call(&stack->allocator_calls);
	bool running = call != NULL;

	for (const struct shadow_frame *at = stack->top; running && at - stack->base > call->depth;
	     at--)
		running = !at->vector;
	set_slow_flag(checker, SLOW_ALLOCATOR, running);
}

static struct allocator *allocator_at(const struct heap_checker *heap, uint32_t pc)
{
	for (struct allocator *at = heap->allocators.items; at != vector_end(&heap->allocators);
	     at++)
		if (at->function.address == pc && !at->is_disproved)
			return at;
	return NULL;
}

/*
 * A message queue's functions may look like malloc and free. If the first pointer that a guessed
 * allocator frees is one that it never returned, the guess was wrong.
 */
static void see_unknown_pointer(struct checker *checker, const struct allocator_call *call,
				uint32_t address)
{
	struct allocator *allocators = checker->heap.allocators.items;

	if (!call->allocator->is_guess || call->allocator->has_freed) {
		if (!checker->shadow.all_written && !checker->heap.has_unseen_blocks)
			heap_report_bad_free(checker, call, address, NULL);
		return;
	}
	for (size_t i = 0; i < checker->heap.allocators.count; i++)
		if (allocators[i].family == call->allocator->family)
			allocators[i].is_disproved = true;
}

/* Frees the block on entry to the call, since another task may get it before the call returns. */
static void release_argument(struct checker *checker, struct allocator_call *call, uint32_t address)
{
	struct checked_block *block = heap_block_at(checker, call->allocator, address);

	if (!block) {
		see_unknown_pointer(checker, call, address);
		return;
	}
	call->allocator->has_freed = true;
	if (!block->is_live) {
		heap_report_bad_free(checker, call, address, block);
		return;
	}
	if (call->allocator->function.role == ROLE_REALLOCATE) {
		call->old_states = malloc(block->size + 1ULL);
		checker->out_of_memory |= !call->old_states;
		if (call->old_states)
			memcpy(call->old_states, checker->shadow.bytes + address, block->size);
		call->old_address = address;
		call->old_size = block->size;
	}
	heap_release_block(checker, block, &call->site);
}

static void enter(struct checker *checker, struct allocator *allocator, uint32_t pc)
{
	const struct cpu *cpu = checker->machine->cpu;
	struct checked_stack *stack = checker->stacks.current;
	struct allocator_call *call = &stack->allocator_calls.each[stack->allocator_calls.count++];
	const uint32_t arguments[ALLOCATOR_ARGUMENTS] = { cpu_gpr(cpu, FIRST_ARGUMENT),
							  cpu_gpr(cpu, FIRST_ARGUMENT + 1),
							  cpu_gpr(cpu, FIRST_ARGUMENT + 2) };
	uint32_t pointer = allocator_pointer(&allocator->function, arguments);

	*call = (struct allocator_call){ .allocator = allocator,
					 .return_address = cpu_gpr(cpu, LINK_REGISTER),
					 .sp = checker->stacks.sp,
					 .depth = (uint32_t)(stack->top - stack->base),
					 .size = allocator_size_asked(&allocator->function,
								      arguments) };
	call->site.depth = stacks_backtrace(&checker->stacks, pc, call->site.pcs, SITE_DEPTH);
	checker->heap.store_count = 0;
	checker->heap.logs_stores = !allocator->is_standard;
	if (pointer)
		release_argument(checker, call, pointer);
}

/* Whether the allocator has initialised the block. A custom one is judged by its stores. */
static bool has_filled(const struct heap_checker *heap, const struct allocator_call *call,
		       const struct checked_block *block)
{
	uint32_t inside = 0;

	if (call->allocator->is_standard)
		return call->allocator->function.role == ROLE_ALLOCATE &&
		       call->allocator->function.count_argument;
	for (uint32_t i = 0; i < heap->store_count && i < LOGGED_STORES; i++)
		inside += heap->stores[i] - block->address < block->size;
	return inside >= min_u64((block->size + 3) / 4, LOGGED_STORES / 4);
}

static void leave(struct checker *checker, const struct allocator_call *call, uint32_t result)
{
	bool has_failed = !result && call->old_states && call->size;
	const struct checked_block *block = NULL;

	if (call->allocator->function.role == ROLE_FREE)
		return;
	if (has_failed)
		block = heap_add_block(checker, call, call->old_address, call->old_size);
	else if (result)
		block = heap_add_block(checker, call, result, call->size);
	if (!block)
		return;

	uint8_t *states = checker->shadow.bytes + block->address;

	if (call->old_states)
		memcpy(states, call->old_states, min_u64(call->old_size, block->size));
	else if (has_filled(&checker->heap, call, block))
		memset(states, GUARD_OWNED | SHADOW_OPEN, block->size);
}

bool heap_is_inner_hook(const struct checker *checker, uint32_t pc, uint32_t sp)
{
	const struct allocator_call *call =
		innermost_call(&checker->stacks.current->allocator_calls);

	return checker->slow_flags & SLOW_ALLOCATOR && call && pc != call->return_address &&
	       call->sp - sp <= INNER_FRAMES;
}

void heap_see_hook(struct checker *checker, uint32_t pc)
{
	struct allocator_calls *calls = &checker->stacks.current->allocator_calls;
	uint32_t sp = checker->stacks.sp;
	const struct allocator_call *call;
	struct allocator *allocator;

	while ((call = innermost_call(calls)) && call->sp < sp)
		drop_call(calls);
	if (call && call->return_address == pc && call->sp == sp) {
		leave(checker, call, cpu_gpr(checker->machine->cpu, RETURN_VALUE));
		drop_call(calls);
	}
	heap_refresh(checker);
	if (checker->slow_flags & SLOW_ALLOCATOR || calls->count == MAX_ALLOCATOR_CALLS)
		return;
	allocator = allocator_at(&checker->heap, pc);
	if (allocator) {
		enter(checker, allocator, pc);
		checker->slow_flags |= SLOW_ALLOCATOR;
	}
}

void heap_forget_blocks(struct heap_checker *heap)
{
	heap->blocks.count = 0;
	heap->allocations = 0;
}

void heap_free(struct heap_checker *heap)
{
	intern_clear(&heap->variables);
	intern_clear(&heap->non_helpers);
	intern_clear(&heap->helpers);
	vector_free(&heap->blocks);
	vector_free(&heap->allocators);
}
