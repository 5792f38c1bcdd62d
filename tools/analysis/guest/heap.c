#include "tools/analysis/guest/heap.h"

#include <inttypes.h>

#include "support/trace/allocator.h"
#include "tools/analysis/guest/internal.h"

enum { BOUNDS_STEP = 1 << 12 };

void guest_heap_free(struct guest_heap *heap)
{
	for (uint32_t layer = 0; layer < HEAP_LAYERS; layer++)
		heap_map_free(&heap->layers[layer]);
	vector_free(&heap->blocks);
	vector_free(&heap->spare_handles);
	vector_free(&heap->sites);
	keyed_free(&heap->call_sites);
	vector_free(&heap->listeners);
	intern_clear(&heap->site_names);
}

static struct live_block *block_of(const struct guest_heap *heap, uint32_t handle)
{
	return &heap->blocks.items[handle - 1];
}

const struct heap_block *guest_heap_block(const struct guest *guest, uint32_t handle)
{
	return &block_of(&guest->heap, handle)->block;
}

void guest_listen_to_heap(struct guest *guest, struct heap_listener listener)
{
	must_push(&guest->heap.listeners, listener);
}

uint32_t heap_at(const struct guest_heap *heap, uint32_t address, struct range *range)
{
	uint32_t handle = heap->layers[1].count ? heap_map_at(&heap->layers[1], address, range) : 0;

	return handle ? handle : heap_map_at(&heap->layers[0], address, range);
}

static const char *name_site(struct guest *guest, uint32_t pc)
{
	const struct symbol *function = guest_function(guest, pc);
	struct source_line line;

	if (!function)
		return guest_function_name(guest, pc);
	if (image_line_at(guest->image, pc, &line))
		return guest_text(guest, "%s:%" PRIu32, function->name, line.line);
	return guest_text(guest, "%s+0x%" PRIx32, function->name, pc - function->address);
}

/* Calls on one line of one function share a site. */
static uint32_t add_site(struct guest *guest, uint32_t pc)
{
	struct guest_heap *heap = &guest->heap;
	const char *name = name_site(guest, pc);
	uint32_t number = must_intern(&heap->site_names, name, strlen(name));
	struct heap_site site = { .pc = pc };

	if (number == heap->sites.count) {
		site.object = guest_add_object(guest, guest_text(guest, "heap:%s", name),
					       (struct guest_object){ .kind = OBJECT_HEAP });
		guest_add_name(guest, ENTITY_SITE, name);
		must_push(&heap->sites, site);
	}
	return number + 1;
}

static uint32_t site_of(struct guest *guest, uint32_t pc)
{
	uint32_t *site = keyed_at(&guest->heap.call_sites, &pc, sizeof(pc));

	if (!*site)
		*site = add_site(guest, pc);
	return *site;
}

/* The block's entry in a heap_map. An empty block takes one byte, to own its address. */
static struct heap_entry entry_of(const struct heap_block *block, uint32_t handle)
{
	uint64_t last = (uint64_t)block->address + (block->size ? block->size - 1 : 0);

	return (struct heap_entry){ block->address, (uint32_t)min_u64(last, UINT32_MAX), handle };
}

static void count_allocation(struct heap_use *use, const struct heap_block *block)
{
	if (!use->allocations++ || block->size < use->smallest)
		use->smallest = block->size;
	if (block->size > use->largest)
		use->largest = block->size;
	use->bytes += block->size;
	use->live_bytes += block->size;
	if (use->live_bytes > use->peak_bytes) {
		use->peak_bytes = use->live_bytes;
		use->peak_at = block->allocated_at;
	}
}

static void count_free(struct heap_use *use, const struct heap_block *block)
{
	if (!use->frees++ || block->lifetime < use->shortest_life)
		use->shortest_life = block->lifetime;
	use->longest_life = max_u64(use->longest_life, block->lifetime);
	use->lives += (double)block->lifetime;
	use->live_bytes -= block->size;
}

static void retire(const struct guest_heap *heap, uint32_t handle)
{
	const struct heap_listener *listeners = heap->listeners.items;

	for (uint32_t i = 0; i < heap->listeners.count; i++)
		listeners[i].retire(listeners[i].self, handle, &block_of(heap, handle)->block);
}

static void free_block(struct guest *guest, uint32_t handle)
{
	struct guest_heap *heap = &guest->heap;
	struct live_block *live = block_of(heap, handle);
	struct heap_block *block = &live->block;

	block->lifetime = guest->replay->cycle - block->allocated_at;
	count_free(&heap->use, block);
	count_free(&heap_site(heap, block->site)->use, block);
	retire(heap, handle);
	heap_map_remove(&heap->layers[live->layer], entry_of(block, handle));
	stacks_release(guest, range_at(block->address, block->size));
	live->allocator = NULL;
	must_push(&heap->spare_handles, handle);
	guest->changes.any++;
}

static void free_overlapping(struct guest *guest, uint32_t layer, struct heap_entry entry)
{
	const struct heap_map *map = &guest->heap.layers[layer];

	for (uint32_t handle;
	     map->count && (handle = heap_map_overlap(map, entry.first, entry.last));)
		free_block(guest, handle);
}

static void release(struct guest *guest, uint32_t handle)
{
	const struct live_block *live = block_of(&guest->heap, handle);

	if (!live->layer)
		free_overlapping(guest, 1, entry_of(&live->block, handle));
	free_block(guest, handle);
}

/*
 * Returns the new block's layer: 1 if it lies within another allocator's block. Frees any other
 * block that it overlaps, since the guest must have freed that without a recorded call.
 */
static uint32_t make_room(struct guest *guest, const struct live_block *added)
{
	struct heap_entry entry = entry_of(&added->block, 0);
	uint32_t handle;

	free_overlapping(guest, 1, entry);
	while ((handle = heap_map_overlap(&guest->heap.layers[0], entry.first, entry.last))) {
		const struct live_block *old = block_of(&guest->heap, handle);

		if (old->allocator != added->allocator && old->block.size > added->block.size &&
		    old->block.address <= entry.first &&
		    entry_of(&old->block, 0).last >= entry.last)
			return 1;
		release(guest, handle);
	}
	return 0;
}

static uint32_t take_handle(struct guest_heap *heap)
{
	if (heap->spare_handles.count)
		return heap->spare_handles.items[--heap->spare_handles.count];
	must_push(&heap->blocks, (struct live_block){ 0 });
	return heap->blocks.count;
}

static struct range join(struct range range, struct range other)
{
	if (range.start == range.end)
		return other;
	return (struct range){ min_u64(range.start, other.start), max_u64(range.end, other.end) };
}

static void extend_bounds(struct guest *guest, const struct heap_block *block)
{
	struct range *bounds = &guest->heap.bounds;
	struct range range = range_at(block->address, block->size ? block->size : 1);
	struct guest_object *object =
		guest_mutable_object(guest, heap_site(&guest->heap, block->site)->object);
	struct range all = join(range_at(object->first, object->size), range);

	object->first = (uint32_t)all.start;
	object->size = all.end - all.start;
	guest->changes.any++;
	if (range.start < bounds->start || range.end > bounds->end) {
		*bounds = join(*bounds, (struct range){ range.start, range.end + BOUNDS_STEP });
		guest_layout_changed(guest);
	}
}

static void allocate(struct guest *guest, const struct heap_call *call, uint32_t address)
{
	struct guest_heap *heap = &guest->heap;
	struct live_block live = {
		.block = { address, call->size, call->site, guest->replay->cycle, STILL_LIVE },
		.allocator = call->allocator,
	};
	uint32_t handle;

	live.layer = make_room(guest, &live);
	handle = take_handle(heap);
	check_allocation(heap_map_add(&heap->layers[live.layer], entry_of(&live.block, handle)));
	*block_of(heap, handle) = live;
	count_allocation(&heap->use, &live.block);
	count_allocation(&heap_site(heap, call->site)->use, &live.block);
	extend_bounds(guest, &live.block);
}

static uint32_t block_starting_at(struct guest_heap *heap, uint32_t address)
{
	uint32_t handle = address ? heap_at(heap, address, &ALL_ADDRESSES) : 0;

	if (handle && block_of(heap, handle)->block.address == address)
		return handle;
	heap->stray_frees += address != 0;
	return 0;
}

static void finish_call(struct guest *guest, const struct heap_call *call, uint32_t result)
{
	struct guest_heap *heap = &guest->heap;
	const struct live_block *old = call->old_block ? block_of(heap, call->old_block) : NULL;

	/* Another task may have been given the old block's memory by now. */
	if (old && old->allocator && old->block.allocated_at == call->old_allocated_at &&
	    (result || !call->size))
		release(guest, call->old_block);
	if (call->site && result) {
		allocate(guest, call, result);
	} else if (call->site && call->size) {
		heap->use.failures++;
		heap_site(heap, call->site)->use.failures++;
	}
}

static void start_call(struct guest *guest, struct heap_call *call, const struct trace_block *block)
{
	const uint32_t *arguments = guest->heap.called.values;
	const struct recorded_allocator *allocator = call->allocator;
	uint32_t pc = call->return_address - (block->flags & BLOCK_NO_DELAY_SLOT ? 4 : 8);
	uint32_t old = block_starting_at(&guest->heap, allocator_pointer(allocator, arguments));

	if (allocator->role == ROLE_FREE) {
		if (old)
			release(guest, old);
		return;
	}
	call->site = site_of(guest, pc);
	call->size = allocator_size_asked(allocator, arguments);
	call->old_block = old;
	call->old_allocated_at = old ? block_of(&guest->heap, old)->block.allocated_at : 0;
}

/* Whether the call is part of `outer`: deeper in the stack, a tail call, or a restart of it. */
static bool is_within(const struct heap_call *outer, const struct heap_call *call)
{
	return outer->allocator && (call->return_address == outer->return_address || !call->sp ||
				    !outer->sp || call->sp < outer->sp);
}

static void see_call(struct guest *guest, struct heap_call *open, const struct trace_block *block)
{
	const struct recording_context *context = guest->replay->context;
	const struct stack_pointer *sp = &guest->stacks.sp;
	struct heap_call call = { .return_address = guest->heap.called.values[3],
				  .sp = sp->certain ? sp->value : 0 };

	if (is_within(open, &call))
		return;
	for (size_t i = 0; i < context->allocator_count && !call.allocator; i++)
		if (context->allocators[i].address == block->pc &&
		    context->allocators[i].role != ROLE_MEASURE &&
		    !(context->allocators[i].traits & ALLOCATOR_PROBED))
			call.allocator = &context->allocators[i];
	*open = call;
	if (call.allocator)
		start_call(guest, open, block);
}

void heap_arrive(struct guest *guest, const struct trace_block *block)
{
	struct guest_heap *heap = &guest->heap;
	struct thread *thread = guest->tasks.current;
	struct heap_call *open = &thread->heap_calls[thread->level];

	if (heap->returned.kind && open->allocator && open->return_address == block->pc) {
		finish_call(guest, open, heap->returned.values[0]);
		open->allocator = NULL;
	}
	if (heap->called.kind)
		see_call(guest, open, block);
	heap->returned.kind = heap->called.kind = 0;
}

void heap_finish(struct guest *guest)
{
	const struct guest_heap *heap = &guest->heap;

	for (uint32_t handle = 1; handle <= heap->blocks.count; handle++)
		if (block_of(heap, handle)->allocator)
			retire(heap, handle);
}
