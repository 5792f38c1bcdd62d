/* The types of variables, from DWARF. */
#include "support/image/internal.h"

enum { MAX_NESTING = 32 };

struct static_variable {
	uint32_t address;
	Dwarf_Die entry;
};

static bool follow(struct image *image, Dwarf_Attribute *reference, Dwarf_Die *target)
{
	if (libdw.dwarf_formref_die(reference, target))
		return true;
	if (reference && reference->form == DW_FORM_ref_sig8)
		image_note_problem(image,
				   "types are missing, as when the linker discards the units of "
				   "-fdebug-types-section under -flto and --gc-sections");
	return false;
}

/* Strips typedefs and qualifiers, and goes from a stub to the type in its type unit. */
static bool peel(struct image *image, Dwarf_Die *type, Dwarf_Die *peeled)
{
	Dwarf_Attribute signature;

	*peeled = *type;
	for (uint32_t i = 0; i < MAX_NESTING && libdw.dwarf_peel_type(peeled, peeled) == 0; i++) {
		if (!libdw.dwarf_attr(peeled, DW_AT_signature, &signature))
			return true;
		if (!follow(image, &signature, peeled))
			break;
	}
	return false;
}

static bool type_of(struct image *image, Dwarf_Die *entry, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return follow(image, libdw.dwarf_attr_integrate(entry, DW_AT_type, &attribute), type) &&
	       peel(image, type, type);
}

uint32_t static_address_of(Dwarf_Die *variable)
{
	Dwarf_Attribute location;
	Dwarf_Op *operations;
	uint32_t address;
	size_t count;

	if (libdw.dwarf_tag(variable) != DW_TAG_variable ||
	    !libdw.dwarf_attr(variable, DW_AT_location, &location) ||
	    libdw.dwarf_getlocation(&location, &operations, &count) != 0)
		return 0;
	return count == 1 && address_operand(&location, operations, &address) ? address : 0;
}

/* NOLINTBEGIN(misc-no-recursion): scopes and types nest, here to at most MAX_NESTING */
static void add_variables(struct image *image, Dwarf_Die *scope, uint32_t depth)
{
	Dwarf_Die entry;

	if (depth == MAX_NESTING)
		return;
	FOR_CHILDREN(entry, scope)
	{
		struct static_variable variable = { static_address_of(&entry), entry };
		int tag = libdw.dwarf_tag(&entry);

		if (variable.address)
			image_allocated(image, vector_push(&image->variables, variable));
		else if (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
			 tag == DW_TAG_namespace)
			add_variables(image, &entry, depth + 1);
	}
}

/* Makes the memory last as long as the image. NULL if it is NULL, or if memory runs out. */
static void *keep(struct image *image, void *memory)
{
	if (image_allocated(image, memory && vector_push(&image->type_memory, memory)))
		return memory;
	free(memory);
	return NULL;
}

static const struct data_type *new_type(struct image *image, struct data_type type)
{
	struct data_type *copy = keep(image, malloc(sizeof(type)));

	if (copy)
		*copy = type;
	return copy;
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name, Dwarf_Word otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return libdw.dwarf_formudata(libdw.dwarf_attr(entry, name, &attribute), &number) == 0
		       ? number
		       : otherwise;
}

static const struct data_type *convert(struct image *image, Dwarf_Die *entry, uint32_t depth);

/* An array of several dimensions becomes an array of arrays. */
static const struct data_type *convert_array(struct image *image, Dwarf_Die *array, uint32_t depth)
{
	Dwarf_Word lengths[MAX_NESTING];
	uint32_t dimensions = 0;
	Dwarf_Die entry;
	const struct data_type *type =
		type_of(image, array, &entry) ? convert(image, &entry, depth) : NULL;

	for (int end = libdw.dwarf_child(array, &entry); !end && dimensions < MAX_NESTING;
	     end = libdw.dwarf_siblingof(&entry, &entry))
		lengths[dimensions++] = number_of(
			&entry, DW_AT_count, number_of(&entry, DW_AT_upper_bound, UINT64_MAX) + 1);
	while (type && type->size && dimensions--)
		type = new_type(image, (struct data_type){
					       .size = (uint32_t)(type->size * lengths[dimensions]),
					       .element = type,
					       .kind = TYPE_ARRAY });
	return type;
}

/* DWARF 2 gives the offset as an expression, and later versions give a bit field's in bits. */
static uint32_t offset_of(Dwarf_Die *member)
{
	Dwarf_Attribute location;
	Dwarf_Op *operations;
	size_t count;

	if (libdw.dwarf_attr(member, DW_AT_data_member_location, &location) &&
	    libdw.dwarf_getlocation(&location, &operations, &count) == 0 && count == 1)
		return (uint32_t)operations->number;
	return (uint32_t)(number_of(member, DW_AT_data_bit_offset, 0) / 8);
}

/* False for an entry that is no data member. */
static bool convert_member(struct image *image, Dwarf_Die *entry, uint32_t depth,
			   struct data_member *member)
{
	Dwarf_Word bits = number_of(entry, DW_AT_bit_size, 0);
	Dwarf_Word first_bit = number_of(entry, DW_AT_data_bit_offset, 0) % 8;
	Dwarf_Die type;

	if ((libdw.dwarf_tag(entry) != DW_TAG_member &&
	     libdw.dwarf_tag(entry) != DW_TAG_inheritance) ||
	    libdw.dwarf_hasattr(entry, DW_AT_declaration) || !type_of(image, entry, &type))
		return false;
	*member = (struct data_member){
		.name = libdw.dwarf_diename(entry),
		.offset = offset_of(entry),
		.size = (uint32_t)(first_bit + bits + 7) / 8,
		.type = convert(image, &type, depth),
		.first_bit = (uint32_t)number_of(entry, DW_AT_bit_offset, first_bit),
		.bits = (uint32_t)bits,
	};
	if (member->type && !libdw.dwarf_hasattr(entry, DW_AT_data_bit_offset))
		member->size = member->type->size;
	return member->type != NULL;
}

static const struct data_type *convert_members(struct image *image, Dwarf_Die *record,
					       uint32_t depth)
{
	struct data_type type = { .size = (uint32_t)number_of(record, DW_AT_byte_size, 0),
				  .kind = libdw.dwarf_tag(record) == DW_TAG_union_type
						  ? TYPE_UNION
						  : TYPE_STRUCT,
				  .name = libdw.dwarf_diename(record) };
	VECTOR(struct data_member) members = { 0 };
	struct data_member member;
	Dwarf_Die entry;

	FOR_CHILDREN(entry, record)
	{
		if (convert_member(image, &entry, depth, &member))
			image_allocated(image, vector_push(&members, member));
	}
	type.members = members.count ? keep(image, members.items) : NULL;
	type.member_count = type.members ? members.count : 0;
	return new_type(image, type);
}

static enum type_kind kind_of_scalar(Dwarf_Die *entry)
{
	Dwarf_Word encoding = number_of(entry, DW_AT_encoding, DW_ATE_unsigned);

	if (libdw.dwarf_tag(entry) == DW_TAG_subroutine_type)
		return TYPE_FUNCTION;
	if (libdw.dwarf_tag(entry) == DW_TAG_pointer_type ||
	    libdw.dwarf_tag(entry) == DW_TAG_reference_type)
		return TYPE_POINTER;
	if (encoding == DW_ATE_signed || encoding == DW_ATE_signed_char)
		return TYPE_SIGNED;
	if (encoding == DW_ATE_float)
		return TYPE_FLOAT;
	return encoding == DW_ATE_boolean ? TYPE_BOOLEAN : TYPE_UNSIGNED;
}

static void add_enumerators(struct image *image, struct data_type *type, Dwarf_Die *parent)
{
	VECTOR(struct enumerator) list = { 0 };
	Dwarf_Die entry;

	FOR_CHILDREN(entry, parent)
	{
		struct enumerator item = { libdw.dwarf_diename(&entry),
					   number_of(&entry, DW_AT_const_value, 0) };

		if (item.name)
			image_allocated(image, vector_push(&list, item));
	}
	type->enumerators = list.count ? keep(image, list.items) : NULL;
	type->enumerator_count = type->enumerators ? list.count : 0;
}

/* Leaves a pointer's target to image_pointer_target, or one variable would pull in every type. */
static const struct data_type *convert_scalar(struct image *image, Dwarf_Die *entry)
{
	struct data_type type = { .kind = kind_of_scalar(entry),
				  .name = libdw.dwarf_diename(entry) };
	Dwarf_Word size = 0;

	libdw.dwarf_aggregate_size(entry, &size);
	type.size = (uint32_t)size;
	if (libdw.dwarf_tag(entry) == DW_TAG_enumeration_type)
		add_enumerators(image, &type, entry);
	if (type.kind == TYPE_POINTER)
		type.entry = keep(image, malloc(sizeof(*entry)));
	if (type.entry)
		*(Dwarf_Die *)type.entry = *entry;
	return new_type(image, type);
}

static const struct data_type *convert_anew(struct image *image, Dwarf_Die *entry, uint32_t depth)
{
	int tag = libdw.dwarf_tag(entry);

	if (tag == DW_TAG_array_type)
		return convert_array(image, entry, depth);
	if (tag == DW_TAG_structure_type || tag == DW_TAG_union_type || tag == DW_TAG_class_type)
		return convert_members(image, entry, depth);
	return convert_scalar(image, entry);
}

/* A type is NULL while it is being converted, which ends a cycle in damaged DWARF. */
static const struct data_type *convert(struct image *image, Dwarf_Die *entry, uint32_t depth)
{
	uint32_t known = image->type_entries.count;
	uint32_t number = intern(&image->type_entries, &entry->addr, sizeof(entry->addr));

	if (!image_allocated(image, number != INTERN_FAILED &&
					    vector_extend(&image->types, (size_t)number + 1)))
		return NULL;
	if (number == known && depth < MAX_NESTING) {
		const struct data_type *type = convert_anew(image, entry, depth + 1);

		image->types.items[number] = type;
	}
	return image->types.items[number];
}
/* NOLINTEND(misc-no-recursion) */

static int by_address(const void *left, const void *right)
{
	const struct static_variable *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

static void read_variables(struct image *image)
{
	Dwarf_Die unit;

	if (image->variables_read)
		return;
	for (Dwarf_CU *cursor = NULL; image_next_entries(image, &cursor, &unit);)
		add_variables(image, &unit, 0);
	vector_sort(&image->variables, by_address);
	image->variables_read = true;
}

bool image_variable_at(struct image *image, uint32_t address, Dwarf_Die *entry)
{
	struct static_variable wanted = { .address = address }, *variable;

	read_variables(image);
	variable = vector_search(&image->variables, &wanted, by_address);
	if (variable)
		*entry = variable->entry;
	return variable != NULL;
}

Dwarf_Die image_placed_variable(struct image *image, Dwarf_Die *abstract)
{
	read_variables(image);
	for (size_t i = 0; i < image->variables.count; i++)
		if (entry_origin(&image->variables.items[i].entry).addr == abstract->addr)
			return image->variables.items[i].entry;
	return *abstract;
}

const struct data_type *image_type_at(struct image *image, uint32_t address)
{
	Dwarf_Die variable;

	return image_variable_at(image, address, &variable) ? image_type_of(image, &variable)
							    : NULL;
}

const struct data_type *image_convert_type(struct image *image, Dwarf_Die *type)
{
	Dwarf_Die peeled;

	return peel(image, type, &peeled) ? convert(image, &peeled, 0) : NULL;
}

const struct data_type *image_type_of(struct image *image, Dwarf_Die *entry)
{
	Dwarf_Die type;

	return type_of(image, entry, &type) ? convert(image, &type, 0) : NULL;
}
