#include "tools/analysis/guest/objects.h"

#include "tools/analysis/guest/internal.h"

/* A look-up in progress, with the address and range translated to where the image was linked. */
struct linked_lookup {
	uint32_t address;
	struct range range;
	uint32_t number, block;
	uint32_t start;	  /* of a global */
	bool is_volatile; /* the answer depends on the heap or on a mapping */
	bool is_of_block; /* but of the heap only on `block` */
};

uint32_t guest_add_object(struct guest *guest, const char *name, struct guest_object object)
{
	must_push(&guest->objects, object);
	return guest_add_name(guest, ENTITY_OBJECT, name);
}

struct guest_object guest_object(const struct guest *guest, uint32_t object)
{
	return *guest_mutable_object(guest, object);
}

static struct linked_lookup begin_lookup(const struct guest *guest, uint32_t address,
					 uint32_t flags)
{
	struct linked_lookup lookup = { .address = address, .range = ALL_ADDRESSES };
	struct range physical = range_at(0, (uint32_t)-guest->model.kernel_offset);

	if (guest->model.kernel_offset && !(flags & BLOCK_DMMU) &&
	    range_narrow(&lookup.range, physical, address)) {
		lookup.address += guest->model.kernel_offset;
		lookup.range.start = guest->model.kernel_offset;
		lookup.range.end = ALL_ADDRESSES.end;
	}
	return lookup;
}

static struct data_lookup end_lookup(const struct guest *guest, uint32_t address,
				     const struct linked_lookup *lookup)
{
	const uint64_t *watched =
		lookup->is_of_block ? &guest->changes.of_block[lookup->block % BLOCK_CHANGE_COUNTS]
		: lookup->is_volatile ? &guest->changes.any
				      : &guest->changes.layout;

	return (struct data_lookup){
		.first = address - (uint32_t)(lookup->address - lookup->range.start),
		.size = (uint32_t)min_u64(lookup->range.end - lookup->range.start, UINT32_MAX),
		.number = lookup->number,
		.block = lookup->block,
		.watched = watched,
		.seen = *watched,
	};
}

static void find_register(struct guest *guest, uint32_t address, uint32_t flags,
			  struct linked_lookup *lookup)
{
	struct range range = ALL_ADDRESSES;
	uint32_t physical;
	bool mapped = replay_physical(guest->replay, flags, address, &physical);

	if (flags & BLOCK_DMMU) {
		range = range_at(physical - physical % PAGE_BYTES, PAGE_BYTES);
		lookup->is_volatile = true;
	}
	if (mapped)
		lookup->number = statics_register_at(guest, physical, &range);
	else
		range = range_at(physical, 1);
	lookup->range.start = lookup->address - min_u64(physical - range.start,
							lookup->address - lookup->range.start);
	lookup->range.end = min_u64(lookup->range.end, lookup->address + (range.end - physical));
}

static void find_symbol(struct guest *guest, uint32_t flags, struct linked_lookup *lookup)
{
	struct linked_address linked =
		replay_linked(guest->replay, lookup->address, flags, &lookup->range);
	const struct symbol *symbol;

	lookup->number = statics_symbol_at(guest, linked, lookup->address, &lookup->range);
	lookup->is_volatile |= linked.program && linked.program->source != PROGRAM_LOADED;
	symbol = guest_mutable_object(guest, lookup->number)->symbol;
	if (symbol)
		lookup->start = lookup->address - (linked.address - symbol->address);
}

/* Whether no other block, and no switch of process, can take the block's addresses. */
static bool is_innermost_for_all(const struct guest *guest, uint32_t handle)
{
	const struct heap_block *block = heap_block(&guest->allocations.heap, handle);

	return !block->process && block->layer + 1U == guest->heap_layers;
}

/* Tries the innermost kind first: a stack may lie in a heap block, and the heap in a variable. */
static struct linked_lookup find_object(struct guest *guest, uint32_t address, uint32_t flags)
{
	struct linked_lookup lookup = begin_lookup(guest, address, flags);
	uint32_t space = model_space(&guest->model, flags);
	const struct model_stack *stack =
		model_stack_at(&guest->model, space, lookup.address, &lookup.range);

	lookup.is_volatile = space;
	lookup.block = allocation_at(guest, lookup.address, &lookup.range, &lookup.is_volatile);
	lookup.is_of_block = lookup.block && !space && !(flags & BLOCK_DMMU) &&
			     is_innermost_for_all(guest, lookup.block);
	if (stack)
		lookup.number = guest_stack_object(guest, stack);
	else if (lookup.block)
		lookup.number = site_numbered(&guest->allocations.sites,
					      guest_allocation(guest, lookup.block)->site)
					->object;
	else
		find_symbol(guest, flags, &lookup);
	if (!lookup.number)
		find_register(guest, address, flags, &lookup);
	return lookup;
}

struct data_lookup guest_object_at(struct guest *guest, uint32_t address, uint32_t flags)
{
	struct linked_lookup lookup = find_object(guest, address, flags);

	return end_lookup(guest, address, &lookup);
}

struct data_lookup guest_field_at(struct guest *guest, uint32_t address, uint32_t flags)
{
	struct linked_lookup lookup = find_object(guest, address, flags);

	if (guest_mutable_object(guest, lookup.number)->kind == OBJECT_HEAP)
		lookup.number = fields_in_block(guest, lookup.number, lookup.block, lookup.address,
						&lookup.range);
	else
		lookup.number = fields_at(guest, lookup.number, lookup.start, lookup.address,
					  &lookup.range);
	return end_lookup(guest, address, &lookup);
}

struct typed_lookup guest_type_at(struct guest *guest, uint32_t address, uint32_t flags)
{
	struct linked_lookup lookup = find_object(guest, address, flags);
	const struct guest_object *object = guest_mutable_object(guest, lookup.number);
	struct typed_lookup found = { .lookup = end_lookup(guest, address, &lookup) };

	if (object->kind == OBJECT_HEAP) {
		found.type = allocation_type(guest, lookup.block, &found.is_array);
		lookup.start = heap_block(&guest->allocations.heap, lookup.block)->address;
	} else if (object->kind == OBJECT_GLOBAL && object->image) {
		found.type = image_type_at(object->image, object->symbol->address);
		found.is_array = found.type && found.type->element;
	}
	found.start = address - (lookup.address - lookup.start);
	return found;
}

struct data_lookup guest_section_at(struct guest *guest, uint32_t address, uint32_t flags)
{
	struct linked_lookup lookup = begin_lookup(guest, address, flags);
	struct linked_address linked =
		replay_linked(guest->replay, lookup.address, flags, &lookup.range);
	struct data_lookup found;

	lookup.number = statics_section_at(guest, linked, lookup.address, &lookup.range);
	found = end_lookup(guest, address, &lookup);
	found.watched = &guest->replay->images.changes;
	found.seen = *found.watched;
	return found;
}
