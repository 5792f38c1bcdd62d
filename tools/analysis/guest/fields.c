#include "tools/analysis/guest/fields.h"

#include "tools/analysis/guest/internal.h"

/* A field's type and members. All elements of an array share one set of fields. */
struct field_layout {
	const struct data_type *type; /* or NULL */
	uint32_t first_member; /* the field of the first member, which the others follow; or 0 */
};

void fields_free(struct fields *fields)
{
	vector_free(&fields->of_objects);
	vector_free(&fields->layouts);
	keyed_free(&fields->of_blocks);
}

static struct field_layout *layout_of(const struct guest *guest, uint32_t field)
{
	return &guest->fields.layouts.items[field - 1];
}

static uint32_t add_field(struct guest *guest, const char *name, const struct data_type *type)
{
	must_push(&guest->fields.layouts, (struct field_layout){ type, 0 });
	return guest_add_name(guest, ENTITY_FIELD, name);
}

static uint32_t whole_object(struct guest *guest, uint32_t object)
{
	const struct guest_object *facts = guest_mutable_object(guest, object);
	uint32_t *field = must_at(&guest->fields.of_objects, object);

	if (!object)
		return 0;
	if (!*field)
		*field = add_field(guest, guest_name(guest, ENTITY_OBJECT, object),
				   facts->kind == OBJECT_GLOBAL && facts->image
					   ? image_type_at(facts->image, facts->symbol->address)
					   : NULL);
	return *field;
}

static const struct data_type *innermost_element(const struct data_type *type)
{
	while (type->element)
		type = type->element;
	return type;
}

static void add_members(struct guest *guest, uint32_t field)
{
	const struct data_type *type = layout_of(guest, field)->type;
	const char *name = guest_name(guest, ENTITY_FIELD, field);

	for (; type->element; type = type->element)
		name = guest_text(guest, "%s[]", name);
	layout_of(guest, field)->first_member = guest_count(guest, ENTITY_FIELD);
	for (const struct data_member *at = type->members; at < type->members + type->member_count;
	     at++)
		add_field(guest, at->name ? guest_text(guest, "%s.%s", name, at->name) : name,
			  at->type);
}

/* In a union the first member that reaches the address stands for all. NULL for padding. */
static const struct data_member *member_at(const struct data_type *type, uint64_t start,
					   uint32_t address, struct range *range)
{
	for (size_t i = 0; i < type->member_count; i++)
		if (range_narrow(range,
				 range_at(start + type->members[i].offset, type->members[i].size),
				 address))
			return &type->members[i];
	return NULL;
}

static uint32_t innermost_field(struct guest *guest, uint32_t field, uint32_t start,
				uint32_t address, struct range *range)
{
	while (field && layout_of(guest, field)->type) {
		const struct data_type *type = innermost_element(layout_of(guest, field)->type);
		const struct data_member *member;

		if (!type->member_count || !type->size)
			break;
		start = address - (address - start) % type->size;
		range_narrow(range, range_at(start, type->size), address);
		member = member_at(type, start, address, range);
		if (!member)
			break;
		if (!layout_of(guest, field)->first_member)
			add_members(guest, field);
		field = layout_of(guest, field)->first_member + (uint32_t)(member - type->members);
		start += member->offset;
	}
	return field;
}

uint32_t fields_at(struct guest *guest, uint32_t object, uint32_t start, uint32_t address,
		   struct range *range)
{
	return innermost_field(guest, whole_object(guest, object), start, address, range);
}

/* A struct's last member, if that is an array of no stated length; or NULL. */
static const struct data_member *flexible_member(const struct data_type *type)
{
	const struct data_member *last = &type->members[type->member_count - 1];

	return type->kind == TYPE_STRUCT && last->type->element && !last->size ? last : NULL;
}

/* Unless the block is an array, what follows its struct is untyped, or its flexible member. */
uint32_t fields_in_block(struct guest *guest, uint32_t object, uint32_t handle, uint32_t address,
			 struct range *range)
{
	const struct heap_block *block = heap_block(&guest->allocations.heap, handle);
	bool is_array = false;
	const struct data_type *type = allocation_type(guest, handle, &is_array);
	const struct data_member *flexible = type ? flexible_member(type) : NULL;
	const uintptr_t key[] = { object, (uintptr_t)type };
	uint32_t *whole, field;

	if (!type)
		return whole_object(guest, object);
	whole = keyed_at(&guest->fields.of_blocks, key, sizeof(key));
	if (!*whole)
		*whole = add_field(guest, guest_name(guest, ENTITY_OBJECT, object), type);
	field = *whole;
	if ((!flexible && is_array) ||
	    range_narrow(range, range_at(block->address, flexible ? flexible->offset : type->size),
			 address))
		return innermost_field(guest, field, block->address, address, range);
	if (!flexible)
		return field;
	if (!layout_of(guest, field)->first_member)
		add_members(guest, field);
	return innermost_field(
		guest, layout_of(guest, field)->first_member + (uint32_t)type->member_count - 1,
		block->address + flexible->offset, address, range);
}
