#include "tools/guest/heap.h"

/* Linux gives this for a block of no bytes. */
enum { ZERO_SIZE_POINTER = 16 };

enum { LARGEST_ID_GAP = 1 << 20 };

static void free_maps(struct process_heap *process)
{
	for (uint32_t layer = 0; layer < HEAP_LAYERS; layer++) {
		heap_map_free(&process->layers[layer]);
		process->layers[layer] = (struct heap_map){ 0 };
	}
}

static void forget_news(struct heap_news *news)
{
	vector_free(&news->probed_blocks);
	news->seen = 0;
}

void heap_forget(struct heap *heap)
{
	for (struct process_heap *at = heap->processes.items; at != vector_end(&heap->processes);
	     at++) {
		free_maps(at);
		vector_free(&at->allocators);
	}
	free_maps(&heap->kernel);
	vector_free(&heap->processes);
	vector_free(&heap->task_processes);
	vector_free(&heap->blocks);
	vector_free(&heap->spare_handles);
	vector_free(&heap->calls);
	forget_news(&heap->news);
	for (uint32_t core = 0; core < MAX_CORES; core++)
		forget_news(&heap->paused[core]);
}

void heap_free(struct heap *heap)
{
	heap_forget(heap);
	vector_free(&heap->kernel.allocators);
}

/* The index of the first process with this id or a higher one. */
static size_t process_index(const struct heap *heap, uint32_t process)
{
	size_t index = 0;

	for (size_t left = heap->processes.count; left; left /= 2)
		index += heap->processes.items[index + left / 2].process < process ? (left + 1) / 2
										   : 0;
	return index;
}

static struct process_heap *find_process(const struct heap *heap, uint32_t process)
{
	size_t index;

	if (!process)
		return (struct process_heap *)&heap->kernel;
	index = process_index(heap, process);
	return index < heap->processes.count && heap->processes.items[index].process == process
		       ? &heap->processes.items[index]
		       : NULL;
}

const struct process_heap *heap_of_process(const struct heap *heap, uint32_t process)
{
	return find_process(heap, process);
}

/* The index of the first allocator at the address or above it. */
static size_t allocator_index(const struct process_heap *process, uint32_t address)
{
	size_t index = 0;

	for (size_t left = process->allocators.count; left; left /= 2)
		index += process->allocators.items[index + left / 2].address < address
				 ? (left + 1) / 2
				 : 0;
	return index;
}

static const struct recorded_allocator *allocator_at(const struct process_heap *process,
						     uint32_t pc)
{
	size_t index = process ? allocator_index(process, pc) : 0;

	return process && index < process->allocators.count &&
			       process->allocators.items[index].address == pc
		       ? &process->allocators.items[index]
		       : NULL;
}

static const struct recorded_allocator *kernel_allocator_at(struct heap *heap, uint32_t pc)
{
	const struct recorded_allocator *found = allocator_at(&heap->kernel, pc);

	if (found)
		heap->cached_allocators[pc / 4 % CACHED_ALLOCATORS] = *found;
	return found;
}

/* For when the process's allocators change. */
static void clear_cache(struct heap *heap, uint32_t process)
{
	if (!process)
		memset(heap->cached_allocators, 0, sizeof(heap->cached_allocators));
}

/* Finds or adds the process, which may move the others. NULL if out of memory. */
static struct process_heap *need_process(struct heap *heap, uint32_t id)
{
	size_t index = process_index(heap, id);

	if (!id)
		return &heap->kernel;
	if ((index < heap->processes.count && heap->processes.items[index].process == id) ||
	    vector_insert(&heap->processes, index, (struct process_heap){ .process = id }))
		return &heap->processes.items[index];
	heap->out_of_memory = true;
	return NULL;
}

static void add_allocator(struct heap *heap, uint32_t id,
			  const struct recorded_allocator *allocator)
{
	struct process_heap *process = need_process(heap, id);
	size_t index;

	if (!process)
		return;
	clear_cache(heap, id);
	index = allocator_index(process, allocator->address);
	if (allocator_at(process, allocator->address))
		process->allocators.items[index] = *allocator;
	else
		heap->out_of_memory |= !vector_insert(&process->allocators, index, *allocator);
}

void heap_add_allocator(struct heap *heap, const struct recorded_allocator *allocator)
{
	add_allocator(heap, 0, allocator);
}

static void withdraw_allocators(struct process_heap *process, struct range range)
{
	size_t index = process ? allocator_index(process, (uint32_t)range.start) : 0;

	while (process && index < process->allocators.count &&
	       process->allocators.items[index].address < range.end)
		vector_remove(&process->allocators, index);
}

static struct heap_block *block_of(const struct heap *heap, uint32_t handle)
{
	return &heap->blocks.items[handle - 1];
}

/* An empty block takes one byte of a heap_map, to own its address. */
static uint32_t last_of(const struct heap_block *block)
{
	return (uint32_t)min_u64((uint64_t)block->address + (block->size ? block->size - 1 : 0),
				 UINT32_MAX);
}

uint32_t heap_block_at(const struct process_heap *heap, uint32_t address, struct range *range)
{
	uint32_t handle = 0;

	for (uint32_t layer = heap->layer_count; !handle && layer--;)
		handle = heap_map_at(&heap->layers[layer], address, range);
	return handle;
}

bool heap_find_block(const struct heap *heap, uint32_t address, struct range *block)
{
	uint32_t handle = heap_block_at(&heap->kernel, address, &ALL_ADDRESSES);

	if (handle)
		*block = heap_block_range(block_of(heap, handle));
	return handle != 0;
}

static void remove_block(struct heap *heap, struct process_heap *process, uint32_t handle,
			 enum heap_release how)
{
	struct heap_block *block = block_of(heap, handle);

	if (heap->listener.released)
		heap->listener.released(heap->listener.self, handle, how);
	heap_map_remove(&process->layers[block->layer], block->address, last_of(block));
	if (how != RELEASE_LEAKED)
		model_release_stacks(heap->model, block->process, heap_block_range(block));
	block->is_live = false;
	if (UNLIKELY(!vector_push(&heap->spare_handles, handle)))
		heap->out_of_memory = true;

	/* Another task may be given a block's memory before its reallocation returns. */
	for (size_t i = 0; i < heap->calls.count; i++)
		if (heap->calls.items[i].block == handle)
			heap->calls.items[i].block = 0;
}

static __attribute__((noinline)) void remove_blocks_inside(struct heap *heap,
							   struct process_heap *process,
							   const struct heap_block *block)
{
	for (uint32_t layer = process->layer_count - 1; layer > block->layer; layer--)
		for (uint32_t inner; (inner = heap_map_overlap(&process->layers[layer],
							       block->address, last_of(block)));)
			remove_block(heap, process, inner, RELEASE_OVERLAID);
}

/* Releases the block, after those that lie inside it. */
static void release(struct heap *heap, struct process_heap *process, uint32_t handle,
		    enum heap_release how)
{
	if (UNLIKELY(block_of(heap, handle)->carved_by))
		remove_blocks_inside(heap, process, block_of(heap, handle));
	remove_block(heap, process, handle, how);
}

/* Nothing is known of how configured allocators are related, so each counts as another. */
static bool is_carved_from(const struct heap_block *inner, const struct heap_block *outer)
{
	bool is_other = inner->family ? inner->family != outer->family
				      : inner->allocator != outer->allocator;

	return is_other && outer->size > inner->size && outer->address <= inner->address &&
	       last_of(outer) >= last_of(inner) && outer->layer + 1 < HEAP_LAYERS;
}

static struct heap_block new_block(const struct process_heap *process, const struct heap_call *call,
				   uint32_t address)
{
	return (struct heap_block){ .address = address,
				    .size = call->size,
				    .process = process->process,
				    .allocator = call->allocator.address,
				    .family = call->allocator.family,
				    .is_live = true };
}

/* Returns the new block's layer. What else it overlaps has been freed without a recorded call. */
static __attribute__((noinline)) uint8_t make_room(struct heap *heap, struct process_heap *process,
						   const struct heap_call *call, uint32_t address)
{
	struct heap_block added = new_block(process, call, address);
	uint32_t handle;

	while ((handle = heap_map_overlap(&process->layers[added.layer], added.address,
					  last_of(&added)))) {
		struct heap_block *old = block_of(heap, handle);

		if (is_carved_from(&added, old)) {
			old->carved_by = added.family + 1;
			added.layer++;
		} else {
			release(heap, process, handle, RELEASE_OVERLAID);
		}
	}
	return added.layer;
}

/* The new block's handle, or 0 if out of memory. Its place in its layer must be free. */
static uint32_t insert_block(struct heap *heap, struct process_heap *process,
			     const struct heap_block *block)
{
	struct range *bounds = &process->bounds;
	uint32_t handle = 0;

	if (heap->spare_handles.count)
		handle = heap->spare_handles.items[--heap->spare_handles.count];
	else if (vector_push(&heap->blocks, (struct heap_block){ 0 }))
		handle = (uint32_t)heap->blocks.count;
	if (!handle ||
	    !heap_map_add(&process->layers[block->layer], block->address, last_of(block), handle)) {
		heap->out_of_memory = true;
		return 0;
	}
	/* By members, since the host cannot forward the caller's narrow stores to a wide copy. */
	*block_of(heap, handle) =
		(struct heap_block){ block->address,   block->size,    block->process,
				     block->allocator, block->family,  block->carved_by,
				     block->layer,     .is_live = true };
	heap->block_hints[block->address / 8 % BLOCK_HINTS] = handle;
	bounds->start =
		process->layer_count ? min_u64(bounds->start, block->address) : block->address;
	bounds->end = max_u64(bounds->end, last_of(block) + UINT64_C(1));
	process->layer_count = (uint32_t)max_u64(process->layer_count, block->layer + 1U);
	return handle;
}

static uint32_t add_block(struct heap *heap, struct process_heap *process,
			  const struct heap_call *call, uint32_t address)
{
	struct heap_block block = new_block(process, call, address);

	if (UNLIKELY(heap_map_overlap(&process->layers[0], address, last_of(&block))))
		block.layer = make_room(heap, process, call, address);
	return insert_block(heap, process, &block);
}

/*
 * The block that an allocator of this family means by the address. A pool's first block may start
 * where the block around the pool does, and then the family decides.
 */
static uint32_t block_starting_at(const struct heap *heap, const struct process_heap *process,
				  uint32_t address, uint32_t family)
{
	uint32_t hint = heap->block_hints[address / 8 % BLOCK_HINTS], found = 0;

	if (hint && hint <= heap->blocks.count && process->layer_count == 1) {
		const struct heap_block *block = block_of(heap, hint);

		if (block->is_live && block->address == address &&
		    block->process == process->process && block->family == family)
			return hint;
	}
	for (uint32_t layer = process->layer_count; layer--;) {
		uint32_t handle = heap_map_overlap(&process->layers[layer], address, address);
		const struct heap_block *block = handle ? block_of(heap, handle) : NULL;

		if (!block || block->address != address)
			continue;
		if (block->family == family)
			return handle;
		if (!found && block->carved_by != family + 1)
			found = handle;
	}
	return found;
}

static uint32_t address_or_null(const struct recorded_allocator *allocator, uint32_t address)
{
	return allocator->traits & ALLOCATOR_ZERO_SIZE_POINTER && address == ZERO_SIZE_POINTER
		       ? 0
		       : address;
}

static struct heap_call *last_call(const struct heap *heap)
{
	const struct model_flow *flow = heap->model->flow;

	for (size_t i = 0; i < heap->calls.count; i++)
		if (heap->calls.items[i].flow == flow &&
		    heap->calls.items[i].level == flow_level(flow))
			return &heap->calls.items[i];
	return NULL;
}

const struct heap_call *heap_running_call(const struct heap *heap)
{
	const struct heap_call *call = last_call(heap);

	return call && heap_call_is_on_stack(call) ? call : NULL;
}

static void see_result(struct heap *heap, const struct heap_call *call, uint32_t result)
{
	struct process_heap *process = find_process(heap, call->process);
	uint32_t role = call->allocator.role;
	uint32_t address = address_or_null(&call->allocator, result);
	uint32_t handle = 0;

	if (role == ROLE_REALLOCATE && call->block && (address || !call->size))
		release(heap, process, call->block, RELEASE_REALLOCATED);
	if (address && allocator_allocates(&call->allocator))
		handle = add_block(heap, process, call, address);
	if (heap->listener.returned && !heap->out_of_memory)
		heap->listener.returned(heap->listener.self, call, handle, result);
}

/* All the blocks of a call that works in bulk, but the last. */
static __attribute__((noinline)) void see_bulk_results(struct heap *heap,
						       const struct heap_call *call)
{
	for (size_t i = 0; i + 1 < heap->news.probed_blocks.count; i++)
		see_result(heap, call, heap->news.probed_blocks.items[i]);
}

static void end_call(struct heap *heap, struct heap_call *call, uint32_t result)
{
	if (UNLIKELY(heap->news.probed_blocks.count))
		see_bulk_results(heap, call);
	see_result(heap, call, result);
	if (--heap->calls.count)
		*call = heap->calls.items[heap->calls.count];
}

__attribute__((flatten, noinline)) const struct heap_call *
heap_see_return(struct heap *heap, uint32_t pc, uint32_t result)
{
	struct heap_call *call = last_call(heap);

	if (!call || call->return_address != pc || (call->has_frame && heap_call_is_on_stack(call)))
		return heap_running_call(heap);
	end_call(heap, call, result);
	return NULL;
}

/* An allocator may free other blocks than its argument: those that it queued, or a wrapper's parts.
 */
static __attribute__((noinline)) void see_inner_call(struct heap *heap, struct heap_call *outer,
						     struct process_heap *process,
						     const struct recorded_allocator *allocator,
						     const uint32_t *values)
{
	uint32_t pointer = allocator_pointer(allocator, values);
	uint32_t handle;

	if (allocator->role != ROLE_FREE || pointer == outer->pointer)
		return;
	handle = block_starting_at(heap, process, pointer, allocator->family);
	if (handle && block_of(heap, handle)->family == allocator->family)
		release(heap, process, handle, RELEASE_FREED);
}

static void place_call(const struct heap *heap, struct heap_call *call,
		       const struct process_heap *process, uint32_t return_address)
{
	const struct model_flow *flow = heap->model->flow;

	call->process = process->process;
	call->return_address = return_address;
	call->flow = flow;
	call->level = flow_level(flow);
	call->depth = flow_depth(flow);
	call->sp = heap->model->sp;
	call->has_frame = flow->top->return_address == return_address;
}

static __attribute__((noinline)) void free_in_bulk(struct heap *heap, struct process_heap *process,
						   uint32_t family)
{
	for (size_t i = 0; i < heap->news.probed_blocks.count; i++) {
		uint32_t address = heap->news.probed_blocks.items[i];
		uint32_t handle = block_starting_at(heap, process, address, family);

		if (handle)
			release(heap, process, handle, RELEASE_FREED);
		heap->stray_frees += address && !handle;
	}
}

static void begin_call(struct heap *heap, struct heap_call *call, struct process_heap *process,
		       const struct recorded_allocator *allocator, const uint32_t *values)
{
	const uint32_t pointer = address_or_null(allocator, allocator_pointer(allocator, values));
	const uint32_t block =
		pointer ? block_starting_at(heap, process, pointer, allocator->family) : 0;
	const uint32_t role = allocator->role;

	call->size = allocator->traits & ALLOCATOR_PROBED_SIZE
			     ? heap->news.probed_size
			     : allocator_size_asked(allocator, values);
	call->allocator = *allocator;
	call->pointer = pointer;
	call->block = block;
	place_call(heap, call, process, values[ALLOCATOR_ARGUMENTS]);
	if (UNLIKELY(pointer && !block && role != ROLE_MEASURE))
		heap->stray_frees++;
	if (heap->listener.entered)
		heap->listener.entered(heap->listener.self, call);
	if (role != ROLE_FREE)
		return;

	/* On entry, since another task may be given the block before the call returns. */
	if (block)
		release(heap, process, block, RELEASE_FREED);
	if (call->allocator.traits & ALLOCATOR_PROBED_RESULT)
		free_in_bulk(heap, process, call->allocator.family);
}

/*
 * A call starts over after an exception, or is made again after a C++ one. That is harmless for an
 * allocation, whose size may be new. Any other counts as inner, as a tail call does.
 */
static bool repeats(const struct heap_call *call, const struct recorded_allocator *allocator)
{
	return allocator->address == call->allocator.address && allocator->role == ROLE_ALLOCATE &&
	       flow_depth(call->flow) == call->depth;
}

static __attribute__((noinline)) const struct heap_call *
see_any_call(struct heap *heap, uint32_t pc, const uint32_t *values)
{
	struct heap_call *call = last_call(heap);
	struct process_heap *process = &heap->kernel;
	const struct recorded_allocator *allocator = heap_cached_allocator(heap, pc);

	if (!allocator)
		allocator = kernel_allocator_at(heap, pc);
	if (!allocator) {
		process = find_process(heap, model_interrupted_task(heap->model)->process);
		allocator = allocator_at(process, pc);
	}
	if (allocator && allocator->role == ROLE_GIVE_BACK && heap->listener.given_back)
		heap->listener.given_back(heap->listener.self, allocator_pointer(allocator, values),
					  allocator_size_asked(allocator, values));
	if (!allocator || allocator->role == ROLE_GIVE_BACK)
		return heap_running_call(heap);

	if (call && heap_call_is_on_stack(call) && !repeats(call, allocator)) {
		see_inner_call(heap, call, process, allocator, values);
		return call;
	}
	if (!call) {
		heap->out_of_memory |= !vector_reserve(&heap->calls, heap->calls.count + 1);
		if (heap->out_of_memory)
			return NULL;
		call = &heap->calls.items[heap->calls.count++];
	}
	begin_call(heap, call, process, allocator, values);
	return call;
}

/* The usual call is the only one open. */
__attribute__((flatten, noinline)) const struct heap_call *
heap_see_call(struct heap *heap, uint32_t pc, const uint32_t *values)
{
	const struct recorded_allocator *allocator = heap_cached_allocator(heap, pc);
	struct heap_call *call = heap->calls.items;

	if (UNLIKELY(!allocator || allocator->role == ROLE_GIVE_BACK || heap->calls.count || !call))
		return see_any_call(heap, pc, values);
	heap->calls.count = 1;
	begin_call(heap, call, &heap->kernel, allocator, values);
	return call;
}

const struct heap_call *heap_see_block(struct heap *heap, uint32_t pc)
{
	const struct heap_call *running = NULL;

	if (heap->news.seen & SEEN_RETURN && !heap->out_of_memory)
		running = heap_see_return(heap, pc, heap->news.result);
	if (heap->news.seen & SEEN_CALL && !heap->out_of_memory)
		running = heap_see_call(heap, pc, heap->news.call);
	heap->news.seen = 0;
	heap->news.probed_blocks.count = 0;
	return running;
}

static void inherit_blocks(struct heap *heap, uint32_t child_id, uint32_t parent_id)
{
	struct process_heap *child =
		parent_id && find_process(heap, parent_id) ? need_process(heap, child_id) : NULL;
	const struct process_heap *parent = find_process(heap, parent_id);

	if (!child || !child_id || child->layer_count)
		return;
	for (uint32_t layer = 0; layer < parent->layer_count; layer++) {
		uint32_t original, handle;

		for (uint64_t at = parent->bounds.start;
		     at < parent->bounds.end && !heap->out_of_memory &&
		     (original = heap_map_overlap(&parent->layers[layer], (uint32_t)at,
						  (uint32_t)(parent->bounds.end - 1)));) {
			struct heap_block block = *block_of(heap, original);

			block.process = child_id;
			handle = insert_block(heap, child, &block);
			if (handle && heap->listener.inherited)
				heap->listener.inherited(heap->listener.self, handle, original);
			at = last_of(&block) + UINT64_C(1);
		}
	}
}

/* Releases the blocks of a process that has lost its last task. */
static void end_process(struct heap *heap, uint32_t id)
{
	struct process_heap *process = id ? find_process(heap, id) : NULL;
	size_t index;

	for (size_t i = 0; process && i < heap->task_processes.count; i++)
		if (heap->task_processes.items[i] == id)
			return;
	if (!process)
		return;
	for (uint32_t layer = process->layer_count; layer--;)
		for (uint32_t handle, at = (uint32_t)process->bounds.start;
		     (handle = heap_map_overlap(&process->layers[layer], at,
						(uint32_t)(process->bounds.end - 1)));) {
			at = block_of(heap, handle)->address;
			remove_block(heap, process, handle, RELEASE_LEAKED);
		}
	for (size_t i = heap->calls.count; i--;)
		if (heap->calls.items[i].process == id)
			vector_remove(&heap->calls, i);
	free_maps(process);
	vector_free(&process->allocators);
	index = process_index(heap, id);
	vector_remove(&heap->processes, index);
}

static void move_task(struct heap *heap, uint32_t task, uint32_t process)
{
	uint32_t old;

	/* Ids are dense, so a large gap is damage. */
	if (heap->out_of_memory || task > heap->task_processes.count + LARGEST_ID_GAP)
		return;
	heap->out_of_memory = !vector_extend(&heap->task_processes, (size_t)task + 1);
	if (heap->out_of_memory)
		return;
	old = heap->task_processes.items[task];
	heap->task_processes.items[task] = process;
	if (old != process)
		end_process(heap, old);
}

/* Makes a call again that was open when the recorded part began, or whose block was live. */
static void see_earlier_allocation(struct heap *heap, const uint32_t *values)
{
	struct process_heap *process = need_process(heap, values[0]);
	const struct recorded_allocator *allocator = allocator_at(process, values[1]);
	struct heap_call *call;

	heap->out_of_memory |= !vector_reserve(&heap->calls, heap->calls.count + 1);
	if (!process || heap->out_of_memory)
		return;
	call = &heap->calls.items[heap->calls.count++];
	*call = (struct heap_call){ .size = values[3], .pointer = values[4] };
	/* A child of fork has its parent's blocks before its allocators are announced. */
	call->allocator = allocator ? *allocator
				    : (struct recorded_allocator){ .address = values[1],
								   .family = values[6] };
	place_call(heap, call, process, values[2]);
	if (call->pointer)
		call->block =
			block_starting_at(heap, process, call->pointer, call->allocator.family);
	if (heap->listener.entered)
		heap->listener.entered(heap->listener.self, call);
	if (values[5])
		end_call(heap, call, values[5]);
}

void heap_see_event(struct heap *heap, const struct trace_event *event)
{
	const uint32_t *values = event->values;
	struct recorded_allocator announced;

	switch (event->kind) {
	case TRACE_CORE:
		heap->paused[heap->core] = heap->news;
		heap->core = values[0];
		heap->news = heap->paused[heap->core];
		heap->paused[heap->core] = (struct heap_news){ 0 };
		break;
	case TRACE_ALLOCATOR:
		announced = allocator_announced(event);
		add_allocator(heap, values[0], &announced);
		break;
	case TRACE_UNMAP:
		clear_cache(heap, values[0]);
		withdraw_allocators(find_process(heap, values[0]), range_at(values[1], values[2]));
		break;
	case TRACE_EARLIER_ALLOCATION:
		see_earlier_allocation(heap, values);
		break;
	case TRACE_FORK:
		inherit_blocks(heap, values[0], values[1]);
		break;
	case TRACE_TASK_INFO:
		move_task(heap, values[0], values[4]);
		break;
	case TRACE_TASK_STATE:
		if (values[1] == TASK_ENDED)
			move_task(heap, values[0], 0);
		break;
	default:
		if (event_is_of_allocator(event->kind))
			heap_see_allocator_event(heap, event->kind, values);
	}
}
