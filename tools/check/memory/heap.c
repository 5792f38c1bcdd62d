/* Gives heap blocks their shadow states (shadow.h), as they come and go. */
#include "tools/check/memory/heap.h"

#include <stdlib.h>

#include "tools/check/memory/checker.h"
#include "tools/guest/containers.h"

enum { NEW_BLOCK_STATE = GUARD_OWNED | UNDEFINED_NEW_BLOCK | SHADOW_WRITABLE };

static struct range physical_range(const struct checked_block *block)
{
	return range_at(block->physical_address, block->size);
}

/* The variable, section or memory that the heap lies in, by physical address. */
static __attribute__((noinline)) struct range arena_around(struct checker *checker,
							   uint32_t address, uint32_t physical)
{
	const struct linked_section *section = shadow_section_at(&checker->shadow, address);
	struct stack_variable variable;
	struct range range;

	if (!section)
		return shadow_free_memory_at(&checker->shadow, physical);
	variable = stack_variable_at(checker->image, address);
	if (!variable.symbol)
		range = range_at(section->address, section->size);
	else if (variable.is_member)
		range = variable.range; /* the other members are no part of the heap */
	else
		range = range_at(variable.symbol->address, variable.symbol->size);
	return range_at(physical - min_u64(address - range.start, physical), range_size(range));
}

/* Virtual less physical addresses, in the kernel's linear map. */
static uint32_t linear_offset(const struct checker *checker)
{
	return checker->flags & BLOCK_DMMU ? checker->model.kernel_offset : 0;
}

/*
 * Finds the block's physical address. False unless it lies in RAM, at its own address or in the
 * kernel's linear map.
 */
static bool place(struct checker *checker, const struct heap_block *tracked, uint32_t *physical)
{
	struct heap_checker *heap = &checker->heap;
	uint32_t offset = linear_offset(checker);

	*physical = tracked->address - offset;
	if (tracked->address < offset ||
	    physical_address_of(checker, tracked->address) != *physical)
		return false;
	if (!range_contains(heap->arena, *physical))
		heap->arena = arena_around(checker, tracked->address, *physical);
	return range_contains(heap->arena, *physical) &&
	       ((uint64_t)*physical + tracked->size <= heap->arena.end ||
		bus_memory_extent(checker->shadow.bus, *physical, tracked->size) == tracked->size);
}

static bool guard_margin(uint8_t *state)
{
	if (is_freed_or_margin(*state))
		return true;
	if (guard_of(*state) != GUARD_NONE)
		return false;
	*state = GUARD_MARGIN | (*state & SHADOW_READABLE ? UNDEFINED_RESERVED : 0);
	return true;
}

/* Sets the top bit of each of eight states that has a guard. */
static uint64_t guards_at(const uint8_t *states)
{
	uint64_t word = load_le64(states);

	static_assert(SHADOW_GUARD == 0xe0 && GUARD_NONE == 0, "a guard is in the top three bits");
	return word | word << 1 | word << 2;
}

/*
 * Whether guard_margins would change nothing, as around a reused block. A state with a guard has
 * been classified, and so has all between two that are less than a chunk apart.
 */
static bool has_margins(const uint8_t *states, struct range block)
{
	static_assert(MARGIN_BEFORE == 8 && MARGIN_AFTER == 16, "guards_at takes eight states");
	return block.start >= MARGIN_BEFORE && range_size(block) < CHUNK_BYTES &&
	       !(~(guards_at(states + block.start - 8) & guards_at(states + block.end) &
		   guards_at(states + block.end + 8)) &
		 UINT64_C(0x8080808080808080));
}

/*
 * Where a block's margins may lie: in the arena, unless that has blocks from before a snapshot.
 * Then only the word on either side is surely none of theirs, and only where blocks have headers.
 */
static struct range room_for_margins(const struct heap_checker *heap, const struct heap_call *call,
				     struct range block)
{
	const uint32_t header = call->allocator.family == FAMILY_C_LIBRARY ? sizeof(uint32_t) : 0;

	if (!heap->has_earlier_blocks)
		return heap->arena;
	return (struct range){ max_u64(heap->arena.start + header, block.start) - header,
			       min_u64(heap->arena.end, block.end + header) };
}

static __attribute__((noinline)) void
guard_margins(struct checker *checker, const struct heap_call *call, struct range block)
{
	struct range arena = room_for_margins(&checker->heap, call, block);
	uint64_t start = max_u64(arena.start + MARGIN_BEFORE, block.start) - MARGIN_BEFORE;
	uint64_t end = max_u64(min_u64(arena.end, block.end + MARGIN_AFTER), block.end);
	uint8_t *states = checker->shadow.bytes;

	start = min_u64(start, block.start);
	shadow_at(&checker->shadow, (uint32_t)start, end - start);
	for (uint64_t at = block.end; at < end && guard_margin(&states[at]);)
		at++;
	for (uint64_t at = block.start; at > start && guard_margin(&states[at - 1]);)
		at--;
}

/* shadow_fill with fewer branches, since the host cannot predict the sizes of heap blocks. */
static ALWAYS_INLINE void fill_block(uint8_t *states, uint8_t state, size_t size)
{
	const size_t last = size - 16, step = min_u64(last / 6, 16);

	if (size < 16 || size > 128) {
		shadow_fill(states, state, size);
		return;
	}
#pragma GCC unroll 4
	for (size_t i = 0; i < 4; i++) {
		memset(states + i * step, state, 16);
		memset(states + last - i * step, state, 16);
	}
}

/* Keeps the block for reports. NULL if out of memory. */
static struct freed_block *remember(struct checker *checker, const struct checked_block *block)
{
	struct heap_checker *heap = &checker->heap;
	uint32_t *bucket = &checker->shadow.buckets[block->address / BUCKET_BYTES];
	struct freed_block *freed;

	if (!*bucket) {
		checker->out_of_memory |= !vector_push(&heap->freed, (struct freed_block){ 0 });
		if (checker->out_of_memory)
			return NULL;
		*bucket = (uint32_t)heap->freed.count;
	}
	freed = &heap->freed.items[*bucket - 1];
	freed->block = *block;
	freed->freed.depth = 0;
	return freed;
}

static void mark_freed(struct checker *checker, struct checked_block *block)
{
	bool is_own_stack = checker->model.sp - block->address < block->size;
	struct freed_block *freed;

	freed = remember(checker, block);
	block->is_live = false;
	if (freed) {
		freed->block.is_live = false;
		freed->freed.depth = stacks_site(checker, checker->pc, freed->freed.pcs);
	}
	/* A task that frees its own stack runs on it a little longer, so that stays accessible. */
	fill_block(checker->shadow.bytes + block->physical_address,
		   is_own_stack ? SHADOW_OPEN : GUARD_FREED, block->size);
}

static __attribute__((noinline)) void see_unknown_pointer(struct checker *checker,
							  const struct heap_call *call)
{
	uint32_t number = checker->shadow.buckets[call->pointer / BUCKET_BYTES];
	const struct freed_block *freed = number ? &checker->heap.freed.items[number - 1] : NULL;

	if (freed && freed->block.address != call->pointer)
		freed = NULL;
	if (freed ? freed->freed.depth
		  : !checker->shadow.all_written && !checker->heap.has_unseen_blocks)
		heap_report_bad_free(checker, call, freed);
}

/* The allocator may give the old block to another task before it returns, so that is freed now. */
static __attribute__((noinline)) void begin_reallocation(struct checker *checker,
							 struct checked_block *block)
{
	uint8_t *states = malloc(block->size + 1ULL);

	checker->out_of_memory |= !states;
	if (states)
		memcpy(states, checker->shadow.bytes + block->physical_address, block->size);
	mark_freed(checker, block);
	free(block->states);
	block->states = states;
}

static void on_entered(void *self, const struct heap_call *call)
{
	struct checker *checker = self;
	struct heap_checker *heap = &checker->heap;

	heap->log.count = 0;
	heap->log.is_on = call->allocator.family != FAMILY_C_LIBRARY;
	if (call->pointer && !call->block && call->allocator.role != ROLE_MEASURE)
		see_unknown_pointer(checker, call);
	if (call->block && call->allocator.role == ROLE_REALLOCATE &&
	    heap->blocks.items[call->block].is_live)
		begin_reallocation(checker, &heap->blocks.items[call->block]);
}

__attribute__((flatten)) static void on_released(void *self, uint32_t handle, enum heap_release how)
{
	struct checker *checker = self;
	struct checked_block *block = &checker->heap.blocks.items[handle];

	if (how == RELEASE_REALLOCATED)
		checker->heap.moved = *block;
	else if (block->states)
		free(block->states);
	block->states = NULL;
	if (checker->stacks.current->in_block &&
	    range_contains(heap_block_range(heap_block(&checker->heap.tracker, handle)),
			   checker->stacks.current->top))
		checker->stacks.current->has_frames = false;
	if (block->is_live && how == RELEASE_FREED)
		mark_freed(checker, block);
	else if (block->is_live)
		remember(checker, block);
	block->is_live = false;
}

/* Whether the allocator has initialised the block. One of unknown habits is judged by its stores.
 */
static bool has_filled(const struct heap_checker *heap, const struct heap_call *call,
		       const struct checked_block *block)
{
	uint32_t inside = 0;

	if (call->allocator.traits & ALLOCATOR_CLEARS || (call->pointer && !heap->moved.states))
		return true;
	if (call->allocator.family == FAMILY_C_LIBRARY || call->pointer)
		return false;
	for (uint32_t i = 0; i < heap->log.count && i < LOGGED_STORES; i++)
		inside += heap->log.stores[i] - block->physical_address < block->size;
	return inside >= min_u64((block->size + 3) / 4, LOGGED_STORES / 4);
}

static void add_block(struct checker *checker, const struct heap_call *call, uint32_t handle)
{
	struct heap_checker *heap = &checker->heap;
	const struct heap_block *tracked = heap_block(&heap->tracker, handle);
	struct checked_block *block = &heap->blocks.items[handle];
	uint8_t *states;
	bool is_filled;

	block->is_live = place(checker, tracked, &block->physical_address);
	heap->has_unseen_blocks |= !block->is_live;
	if (!block->is_live)
		return;
	block->address = tracked->address;
	block->size = tracked->size;
	block->serial = ++heap->allocations;
	block->allocated.depth = stacks_returned_site(checker, call, block->allocated.pcs);
	if (!has_margins(checker->shadow.bytes, physical_range(block)))
		guard_margins(checker, call, physical_range(block));
	states = checker->shadow.bytes + block->physical_address;
	is_filled = has_filled(heap, call, block);
	fill_block(states, is_filled ? GUARD_OWNED | SHADOW_OPEN : NEW_BLOCK_STATE, block->size);
	if (!is_filled && heap->moved.states)
		memcpy(states, heap->moved.states, min_u64(heap->moved.size, block->size));
}

static void undo_reallocation(struct checker *checker, struct checked_block *block)
{
	memcpy(checker->shadow.bytes + block->physical_address, block->states, block->size);
	free(block->states);
	block->states = NULL;
	block->is_live = true;
}

/* A program that has asked for a block's real size may use all of that. */
static void enlarge(struct checker *checker, struct checked_block *block, uint32_t size)
{
	uint8_t *states;

	if (bus_memory_extent(checker->shadow.bus, block->physical_address, size) < size)
		return;
	states = shadow_at(&checker->shadow, block->physical_address, size);
	memset(states + block->size, NEW_BLOCK_STATE, size - block->size);
	block->size = size;
}

static __attribute__((flatten, noinline)) void
see_result(struct checker *checker, const struct heap_call *call, uint32_t handle, uint32_t result)
{
	struct heap_checker *heap = &checker->heap;
	enum allocator_role role = call->allocator.role;

	if (call->block) {
		struct checked_block *argument = &heap->blocks.items[call->block];

		if (role == ROLE_REALLOCATE && argument->states)
			undo_reallocation(checker, argument);
		else if (role == ROLE_MEASURE && argument->is_live && result > argument->size)
			enlarge(checker, argument, result);
	}
	if (handle && !vector_extend(&heap->blocks, (size_t)handle + 1))
		checker->out_of_memory = heap->tracker.out_of_memory = true;
	else if (handle)
		add_block(checker, call, handle);
	if (heap->moved.states)
		free(heap->moved.states);
	heap->moved.states = NULL;
}

static void on_returned(void *self, const struct heap_call *call, uint32_t handle, uint32_t result)
{
	if (call->allocator.role != ROLE_FREE)
		see_result(self, call, handle, result);
}

static void on_given_back(void *self, uint32_t address, uint32_t size)
{
	struct checker *checker = self;
	uint32_t physical = address - linear_offset(checker);
	uint64_t extent = bus_memory_extent(checker->shadow.bus, physical, size);
	uint8_t *states = shadow_at(&checker->shadow, physical, extent);

	for (uint64_t i = 0; i < extent; i++)
		if (is_freed_or_margin(states[i]))
			states[i] = SHADOW_OPEN;
}

static void advise(void *reporter, const char *line)
{
	report_notice(reporter, "%s", line);
}

bool heap_checks_open(struct checker *checker, struct error *err)
{
	struct heap_checker *heap = &checker->heap;
	struct machine *machine = checker->machine;
	const struct allocator_list *list = &machine->allocators.list;

	/* Linux gives its heap's pages to other uses without a call. */
	bool checks_blocks = !image_is_linux_kernel(checker->image);

	heap->tracker.model = &checker->model;
	if (checks_blocks)
		heap->tracker.listener = (struct heap_listener){ checker, on_entered, on_released,
								 .returned = on_returned,
								 .given_back = on_given_back };
	if (!allocator_probes_find(machine, err))
		return false;
	allocator_probes_start(machine);
	for (size_t i = 0; i < list->count; i++)
		heap_add_allocator(&heap->tracker, &list->items[i].function);
	if (checks_blocks && allocator_code_open(&heap->code, checker->image, list) &&
	    checker->wanted & FINDING_BIT(FINDING_HEAP_OVERRUN))
		allocator_code_suggest(&heap->code, advise, &machine->setup.config->reporter);
	return !(heap->code.out_of_memory || heap->tracker.out_of_memory) || fail_no_memory(err);
}

void heap_checks_forget(struct heap_checker *heap)
{
	for (size_t i = 0; i < heap->blocks.count; i++)
		free(heap->blocks.items[i].states);
	vector_free(&heap->blocks);
	vector_free(&heap->freed);
	heap_forget(&heap->tracker);
}

void heap_checks_close(struct heap_checker *heap)
{
	heap_checks_forget(heap);
	heap_free(&heap->tracker);
	allocator_code_close(&heap->code);
	intern_clear(&heap->judged);
	vector_free(&heap->verdicts);
}
