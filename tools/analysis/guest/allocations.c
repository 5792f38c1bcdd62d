#include "tools/analysis/guest/allocations.h"

#include "support/trace/block.h"
#include "tools/analysis/guest/internal.h"

enum { BOUNDS_STEP = 1 << 12 };

void allocations_free(struct allocations *allocations)
{
	heap_free(&allocations->heap);
	vector_free(&allocations->blocks);
	vector_free(&allocations->listeners);
	sites_free(&allocations->sites);
}

const struct allocation *guest_allocation(const struct guest *guest, uint32_t handle)
{
	return &guest->allocations.blocks.items[handle];
}

void guest_listen_to_heap(struct guest *guest, struct allocation_listener listener)
{
	must_push(&guest->allocations.listeners, listener);
}

uint32_t allocation_at(const struct guest *guest, uint32_t address, struct range *range,
		       bool *is_volatile)
{
	const struct allocations *allocations = &guest->allocations;
	uint32_t id = model_interrupted_task(&guest->model)->process;
	const struct process_heap *process = id ? heap_of_process(&allocations->heap, id) : NULL;

	if (range_narrow(range, allocations->bounds, address)) {
		*is_volatile = true;
		return heap_block_at(&allocations->heap.kernel, address, range);
	}
	/* A process's memory is also reached from its system calls, and differs from the next
	 * one's. */
	*is_volatile |= range_narrow(
		range, range_at(0, guest->model.has_paged_kernel ? guest->model.kernel_offset : 0),
		address);
	return process && range_narrow(range, process->bounds, address)
		       ? heap_block_at(process, address, range)
		       : 0;
}

const struct data_type *allocation_type(struct guest *guest, uint32_t handle, bool *is_array)
{
	const struct allocation *block = guest_allocation(guest, handle);
	const struct result_use *use = sites_use(&guest->allocations.sites, &block->origin);

	if (!use || !use->type || !use->type->size || use->type->size > block->size)
		return NULL;
	*is_array = result_is_array(use, block->size);
	return use->type;
}

static void count_earlier(struct heap_use *use, const struct allocation *block)
{
	use->earlier++;
	use->peak_bytes = use->live_bytes += block->size;
}

static void count_allocation(struct heap_use *use, const struct allocation *block)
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

static void count_release(struct heap_use *use, const struct allocation *block)
{
	use->live_bytes -= block->size;
	if (block->lifetime == STILL_LIVE) {
		use->lost_bytes += block->size;
		return;
	}
	if (!use->frees++ || block->lifetime < use->shortest_life)
		use->shortest_life = block->lifetime;
	use->longest_life = max_u64(use->longest_life, block->lifetime);
	use->lives += (double)block->lifetime;
}

static void retire(const struct allocations *allocations, uint32_t handle)
{
	const struct allocation_listener *listeners = allocations->listeners.items;

	for (uint32_t i = 0; i < allocations->listeners.count; i++)
		listeners[i].retire(listeners[i].self, handle, &allocations->blocks.items[handle]);
}

static void on_released(void *self, uint32_t handle, enum heap_release how)
{
	struct guest *guest = self;
	struct allocations *allocations = &guest->allocations;
	struct allocation *block = &allocations->blocks.items[handle];
	struct heap_use *uses[] = { &allocations->use,
				    &site_numbered(&allocations->sites, block->site)->use };
	const int64_t age = (int64_t)(guest->replay->cycle - block->allocated_at);

	/* The core that frees a block may be behind the one that got it. */
	if (how != RELEASE_LEAKED)
		block->lifetime = age < 0 ? 0 : (uint64_t)age;
	for (size_t i = 0; i < ARRAY_LENGTH(uses) && !block->is_inherited; i++)
		count_release(uses[i], block);
	retire(allocations, handle);
	guest_block_changed(guest, handle);
}

/* The copy's accesses count for the site, but it is no allocation. */
static void on_inherited(void *self, uint32_t handle, uint32_t original)
{
	struct guest *guest = self;
	struct allocation *block = must_at(&guest->allocations.blocks, handle);

	*block = guest->allocations.blocks.items[original];
	block->is_inherited = true;
	guest->changes.any++;
}

static struct range join(struct range range, struct range other)
{
	if (range.start == range.end)
		return other;
	return (struct range){ min_u64(range.start, other.start), max_u64(range.end, other.end) };
}

static void extend_bounds(struct guest *guest, const struct heap_block *block,
			  const struct site *site)
{
	struct range *bounds = &guest->allocations.bounds;
	struct range range = range_at(block->address, block->size ? block->size : 1);
	struct guest_object *object = guest_mutable_object(guest, site->object);
	struct range all = join(range_at(object->first, object->size), range);

	object->first = (uint32_t)all.start;
	object->size = all.end - all.start;
	if (guest->heap_layers != guest->allocations.heap.kernel.layer_count) {
		guest->heap_layers = guest->allocations.heap.kernel.layer_count;
		guest_layout_changed(guest);
	}
	if (!block->process && (range.start < bounds->start || range.end > bounds->end)) {
		*bounds = join(*bounds, (struct range){ range.start, range.end + BOUNDS_STEP });
		guest_layout_changed(guest);
	}
}

static void on_returned(void *self, const struct heap_call *call, uint32_t handle, uint32_t result)
{
	struct guest *guest = self;
	struct allocations *allocations = &guest->allocations;
	void (*count)(struct heap_use *, const struct allocation *) =
		allocations->age.kind ? count_earlier : count_allocation;
	struct allocation *block;
	struct site *site;

	(void)result;
	if (!allocator_allocates(&call->allocator) || (!handle && !call->size))
		return;
	block = must_at(&allocations->blocks, handle); /* no block has handle 0 */
	*block = (struct allocation){ .size = call->size,
				      .allocated_at = guest->replay->cycle,
				      .lifetime = STILL_LIVE };
	block->site = sites_find(guest, call->process, heap_call_site(call, allocations->flags),
				 allocations->flags, &block->origin);
	site = site_numbered(&allocations->sites, block->site);
	if (!handle) {
		allocations->use.failures++;
		site->use.failures++;
		return;
	}
	if (allocations->age.kind) {
		block->allocated_at -= trace_event_cycles(&allocations->age); /* wraps */
		block->is_inherited = allocations->age.values[3];
	}
	if (!block->is_inherited) {
		count(&allocations->use, block);
		count(&site->use, block);
	}
	guest_block_changed(guest, handle);
	extend_bounds(guest, heap_block(&allocations->heap, handle), site);
}

void allocations_open(struct guest *guest)
{
	const struct recording_context *context = guest->replay->context;
	struct heap *heap = &guest->allocations.heap;

	heap->model = &guest->model;
	for (size_t i = 0; i < context->allocator_count; i++)
		heap_add_allocator(heap, &context->allocators[i]);
}

void allocations_count(struct guest *guest)
{
	guest->allocations.heap.listener =
		(struct heap_listener){ guest, .released = on_released, .inherited = on_inherited,
					.returned = on_returned };
}

void allocations_see_event(struct guest *guest, const struct trace_event *event)
{
	struct allocations *allocations = &guest->allocations;

	heap_see_event(&allocations->heap, event);
	allocations->age.kind = 0;
	if (event->kind == TRACE_EARLIER_AGE) {
		allocations->age = *event;
		allocations->flags = (uint8_t)event->values[2];
	}
}

void allocations_see_block(struct guest *guest, const struct trace_block *block)
{
	guest->allocations.flags = block->flags;
	heap_see_block(&guest->allocations.heap, block->pc);
}

void allocations_finish(struct guest *guest)
{
	const struct allocations *allocations = &guest->allocations;

	check_allocation(!allocations->heap.out_of_memory);
	for (uint32_t handle = 1; handle <= allocations->heap.blocks.count; handle++)
		if (heap_block(&allocations->heap, handle)->is_live)
			retire(allocations, handle);
	sites_warn_of_unused_wrappers(guest);
}
