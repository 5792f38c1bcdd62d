#include "tools/analysis/guest/places.h"

#include "tools/analysis/guest/internal.h"

/* An answer, for an address as the image knows it. */
struct finding {
	uint32_t address;
	struct span span;
	uint32_t number, block;
	bool fleeting; /* it depends on the heap or on a mapping */
};

uint32_t places_add_object(struct guest *guest, const char *name, struct guest_object object)
{
	bytes_append(&guest->objects, &object, sizeof(object));
	guest->out_of_memory |= guest->objects.failed;
	return guest->objects.failed ? 0 : guest_add_name(guest, NOUN_OBJECT, name);
}

struct guest_object guest_object(const struct guest *guest, uint32_t object)
{
	return *places_object(guest, object);
}

static struct finding start(const struct guest *guest, uint32_t address, uint32_t flags)
{
	struct finding finding = { .address = address, .span = ALL_ADDRESSES };
	struct span physical = span_of(0, (uint32_t)-guest->kernel_offset);

	if (guest->kernel_offset && !(flags & BLOCK_DMMU) &&
	    span_narrow(&finding.span, physical, address)) {
		finding.address += guest->kernel_offset;
		finding.span.first = guest->kernel_offset;
		finding.span.end = ALL_ADDRESSES.end;
	}
	return finding;
}

static struct place conclude(const struct guest *guest, uint32_t address,
			     const struct finding *finding)
{
	const uint64_t *watched = finding->fleeting ? &guest->changes.any : &guest->changes.layout;

	return (struct place){
		.first = address - (uint32_t)(finding->address - finding->span.first),
		.size = (uint32_t)min_u64(finding->span.end - finding->span.first, UINT32_MAX),
		.number = finding->number,
		.block = finding->block,
		.watched = watched,
		.seen = *watched,
	};
}

static void find_register(struct guest *guest, uint32_t address, uint32_t flags,
			  struct finding *finding)
{
	struct span span = ALL_ADDRESSES;
	uint32_t physical;
	bool mapped = replay_physical(guest->replay, flags, address, &physical);

	if (flags & BLOCK_DMMU) {
		span = span_of(physical - physical % PAGE_BYTES, PAGE_BYTES);
		finding->fleeting = true;
	}
	if (mapped)
		finding->number = statics_register_at(guest, physical, &span);
	else
		span = span_of(physical, 1);
	finding->span.first = finding->address - min_u64(physical - span.first,
							 finding->address - finding->span.first);
	finding->span.end = min_u64(finding->span.end, finding->address + (span.end - physical));
}

/* A stack may lie in a heap block, and the heap in a variable. */
static struct finding find_object(struct guest *guest, uint32_t address, uint32_t flags)
{
	struct finding finding = start(guest, address, flags);
	uint32_t space = guest_space(guest, flags);
	const struct stack *stack =
		stacks_at(&guest->stacks, space, finding.address, &finding.span);

	if (span_narrow(&finding.span, guest->heap.hull, finding.address))
		finding.block = heap_at(&guest->heap, finding.address, &finding.span);
	finding.fleeting = space || (finding.address >= guest->heap.hull.first &&
				     finding.address < guest->heap.hull.end);
	if (stack)
		finding.number = stack->object;
	else if (finding.block)
		finding.number =
			heap_site(&guest->heap, guest_heap_block(guest, finding.block)->site)
				->object;
	else
		finding.number = statics_symbol_at(guest, finding.address, &finding.span);
	if (!finding.number)
		find_register(guest, address, flags, &finding);
	return finding;
}

struct place guest_object_at(struct guest *guest, uint32_t address, uint32_t flags)
{
	struct finding finding = find_object(guest, address, flags);

	return conclude(guest, address, &finding);
}

struct place guest_field_at(struct guest *guest, uint32_t address, uint32_t flags)
{
	struct finding finding = find_object(guest, address, flags);

	finding.number = fields_at(guest, finding.number, finding.address, &finding.span);
	return conclude(guest, address, &finding);
}

struct place guest_section_at(struct guest *guest, uint32_t address, uint32_t flags)
{
	struct finding finding = start(guest, address, flags);

	finding.number = statics_section_at(&guest->statics, finding.address, &finding.span);
	return conclude(guest, address, &finding);
}
