#include "support/image/types.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>

#include "support/base/bytes.h"
#include "support/base/intern.h"
#include "support/image/open_dwarf.h"

enum { MAX_NESTING = 32 };

struct placed_type {
	uint32_t address;
	Dwarf_Die type;
};

struct type_table {
	Dwarf *dwarf;
	bool variables_read, failed;
	struct bytes variables;	     /* by address */
	struct intern_table entries; /* the offsets of the types that have been asked for */
	struct bytes types;	     /* for each of those a struct data_type *, or NULL */
	struct bytes owned;	     /* pointers to free */
};

static bool type_of(Dwarf_Die *entry, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), type) &&
	       dwarf_peel_type(type, type) == 0;
}

static void add_variable(struct type_table *table, Dwarf_Die *entry)
{
	Dwarf_Attribute location;
	Dwarf_Op *operations;
	size_t count;
	struct placed_type variable;

	if (!dwarf_attr(entry, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &operations, &count) != 0 || count != 1 ||
	    operations->atom != DW_OP_addr || !operations->number ||
	    !type_of(entry, &variable.type))
		return;
	variable.address = (uint32_t)operations->number;
	bytes_append(&table->variables, &variable, sizeof(variable));
}

/* NOLINTBEGIN(misc-no-recursion): scopes and types nest, here to at most MAX_NESTING */
static void add_variables(struct type_table *table, Dwarf_Die *scope, uint32_t depth)
{
	Dwarf_Die entry;

	if (depth == MAX_NESTING || dwarf_child(scope, &entry) != 0)
		return;
	do {
		int tag = dwarf_tag(&entry);

		if (tag == DW_TAG_variable)
			add_variable(table, &entry);
		else if (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
			 tag == DW_TAG_namespace)
			add_variables(table, &entry, depth + 1);
	} while (dwarf_siblingof(&entry, &entry) == 0);
}

static void *keep(struct type_table *table, void *memory)
{
	bytes_append(&table->owned, &memory, sizeof(memory));
	table->failed |= !memory || table->owned.failed;
	if (!table->owned.failed)
		return memory;
	free(memory);
	return NULL;
}

static void *keep_list(struct type_table *table, const struct bytes *list)
{
	table->failed |= list->failed;
	return list->data ? keep(table, list->data) : NULL;
}

static const struct data_type *new_type(struct type_table *table, struct data_type type)
{
	struct data_type *copy = keep(table, malloc(sizeof(type)));

	if (copy)
		*copy = type;
	return copy;
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name, Dwarf_Word otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(entry, name, &attribute), &number) == 0 ? number
										  : otherwise;
}

static const struct data_type *convert(struct type_table *table, Dwarf_Die *entry, uint32_t depth);

/* An array of several dimensions becomes an array of arrays. */
static const struct data_type *convert_array(struct type_table *table, Dwarf_Die *array,
					     uint32_t depth)
{
	Dwarf_Word lengths[MAX_NESTING];
	uint32_t dimensions = 0;
	Dwarf_Die entry;
	const struct data_type *type =
		type_of(array, &entry) ? convert(table, &entry, depth) : NULL;

	for (int end = dwarf_child(array, &entry); !end && dimensions < MAX_NESTING;
	     end = dwarf_siblingof(&entry, &entry))
		lengths[dimensions++] = number_of(
			&entry, DW_AT_count, number_of(&entry, DW_AT_upper_bound, UINT64_MAX) + 1);
	while (type && type->size && dimensions--)
		type = new_type(table, (struct data_type){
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

	if (dwarf_attr(member, DW_AT_data_member_location, &location) &&
	    dwarf_getlocation(&location, &operations, &count) == 0 && count == 1)
		return (uint32_t)operations->number;
	return (uint32_t)(number_of(member, DW_AT_data_bit_offset, 0) / 8);
}

static void add_member(struct type_table *table, struct bytes *members, Dwarf_Die *entry,
		       uint32_t depth)
{
	Dwarf_Word bits = number_of(entry, DW_AT_bit_size, 0);
	struct data_member member = { .name = dwarf_diename(entry), .offset = offset_of(entry) };
	Dwarf_Die type;

	if ((dwarf_tag(entry) != DW_TAG_member && dwarf_tag(entry) != DW_TAG_inheritance) ||
	    dwarf_hasattr(entry, DW_AT_declaration) || !type_of(entry, &type))
		return;
	member.type = convert(table, &type, depth);
	if (!member.type)
		return;
	member.size = member.type->size;
	if (dwarf_hasattr(entry, DW_AT_data_bit_offset))
		member.size =
			(uint32_t)(number_of(entry, DW_AT_data_bit_offset, 0) % 8 + bits + 7) / 8;
	member.bits = (uint32_t)bits;
	member.first_bit = (uint32_t)number_of(entry, DW_AT_bit_offset,
					       number_of(entry, DW_AT_data_bit_offset, 0) % 8);
	bytes_append(members, &member, sizeof(member));
}

static const struct data_type *convert_members(struct type_table *table, Dwarf_Die *record,
					       uint32_t depth)
{
	struct data_type type = { .size = (uint32_t)number_of(record, DW_AT_byte_size, 0),
				  .kind = dwarf_tag(record) == DW_TAG_union_type ? TYPE_UNION
										 : TYPE_STRUCT,
				  .name = dwarf_diename(record) };
	struct bytes members = { 0 };
	Dwarf_Die entry;

	for (int end = dwarf_child(record, &entry); !end; end = dwarf_siblingof(&entry, &entry))
		add_member(table, &members, &entry, depth);
	type.members = keep_list(table, &members);
	type.member_count = type.members ? members.size / sizeof(*type.members) : 0;
	return new_type(table, type);
}

static enum type_kind kind_of_scalar(Dwarf_Die *entry)
{
	Dwarf_Word encoding = number_of(entry, DW_AT_encoding, DW_ATE_unsigned);

	if (dwarf_tag(entry) == DW_TAG_subroutine_type)
		return TYPE_FUNCTION;
	if (dwarf_tag(entry) == DW_TAG_pointer_type || dwarf_tag(entry) == DW_TAG_reference_type)
		return TYPE_POINTER;
	if (encoding == DW_ATE_signed || encoding == DW_ATE_signed_char)
		return TYPE_SIGNED;
	if (encoding == DW_ATE_float)
		return TYPE_FLOAT;
	return encoding == DW_ATE_boolean ? TYPE_BOOLEAN : TYPE_UNSIGNED;
}

static void add_enumerators(struct type_table *table, struct data_type *type, Dwarf_Die *parent)
{
	struct bytes list = { 0 };
	Dwarf_Die entry;

	for (int end = dwarf_child(parent, &entry); !end; end = dwarf_siblingof(&entry, &entry))
		if (dwarf_diename(&entry))
			bytes_append(
				&list,
				&(struct enumerator){ dwarf_diename(&entry),
						      number_of(&entry, DW_AT_const_value, 0) },
				sizeof(struct enumerator));
	type->enumerators = keep_list(table, &list);
	type->enumerator_count = type->enumerators ? list.size / sizeof(struct enumerator) : 0;
}

/* A pointer's target waits until it is asked for, or one variable would draw in every type. */
static const struct data_type *convert_scalar(struct type_table *table, Dwarf_Die *entry)
{
	struct data_type type = { .kind = kind_of_scalar(entry), .name = dwarf_diename(entry) };
	Dwarf_Word size = 0;

	dwarf_aggregate_size(entry, &size);
	type.size = (uint32_t)size;
	if (dwarf_tag(entry) == DW_TAG_enumeration_type)
		add_enumerators(table, &type, entry);
	if (type.kind == TYPE_POINTER)
		type.entry = keep(table, malloc(sizeof(*entry)));
	if (type.entry)
		*(Dwarf_Die *)type.entry = *entry;
	return new_type(table, type);
}

static const struct data_type *convert_anew(struct type_table *table, Dwarf_Die *entry,
					    uint32_t depth)
{
	int tag = dwarf_tag(entry);

	if (tag == DW_TAG_array_type)
		return convert_array(table, entry, depth);
	if (tag == DW_TAG_structure_type || tag == DW_TAG_union_type || tag == DW_TAG_class_type)
		return convert_members(table, entry, depth);
	return convert_scalar(table, entry);
}

static const struct data_type **converted(const struct type_table *table)
{
	return (void *)table->types.data;
}

static const struct data_type *convert(struct type_table *table, Dwarf_Die *entry, uint32_t depth)
{
	uint32_t known = table->entries.count;
	uint32_t number = intern(&table->entries, &entry->addr, sizeof(entry->addr));
	const struct data_type *type = NULL;

	if (number == known)
		bytes_append(&table->types, &type, sizeof(const struct data_type *));
	if (number == INTERN_FAILED || table->types.failed) {
		table->failed = true;
		return NULL;
	}
	if (number == known && depth < MAX_NESTING) {
		type = convert_anew(table, entry, depth + 1);
		converted(table)[number] = type;
	}
	return converted(table)[number];
}
/* NOLINTEND(misc-no-recursion) */

static int by_address(const void *left, const void *right)
{
	uint32_t a = ((const struct placed_type *)left)->address;
	uint32_t b = ((const struct placed_type *)right)->address;

	return (a > b) - (a < b);
}

static void read_variables(struct type_table *table)
{
	Dwarf_CU *cursor = NULL;
	Dwarf_Die unit;

	table->variables_read = true;
	while (next_unit(table->dwarf, &cursor, &unit, &table->failed))
		add_variables(table, &unit, 0);
	if (table->variables.size)
		qsort(table->variables.data, table->variables.size / sizeof(struct placed_type),
		      sizeof(struct placed_type), by_address);
}

struct type_table *type_table_open(struct Elf *elf)
{
	struct type_table *table = calloc(1, sizeof(*table));

	if (!table)
		return NULL;
	table->dwarf = open_dwarf(elf);
	if (table->dwarf)
		return table;
	type_table_close(table);
	return NULL;
}

void type_table_close(struct type_table *table)
{
	if (!table)
		return;
	for (size_t i = 0; i < table->owned.size / sizeof(void *); i++)
		free(((void **)(void *)table->owned.data)[i]);
	bytes_free(&table->owned);
	bytes_free(&table->types);
	bytes_free(&table->variables);
	intern_clear(&table->entries);
	dwarf_end(table->dwarf);
	free(table);
}

bool type_table_failed(const struct type_table *table)
{
	return table && (table->failed || table->variables.failed);
}

const struct data_type *type_table_at(struct type_table *table, uint32_t address)
{
	struct placed_type *variable = NULL;

	if (!table->variables_read)
		read_variables(table);
	if (table->variables.size)
		variable = bsearch(&(struct placed_type){ .address = address },
				   table->variables.data, table->variables.size / sizeof(*variable),
				   sizeof(*variable), by_address);
	return variable ? convert(table, &variable->type, 0) : NULL;
}

const struct data_type *type_table_convert(struct type_table *table, Dwarf_Die *type)
{
	Dwarf_Die peeled;

	return table && dwarf_peel_type(type, &peeled) == 0 ? convert(table, &peeled, 0) : NULL;
}

const struct data_type *type_table_of(struct type_table *table, Dwarf_Die *entry)
{
	Dwarf_Die type;

	return table && type_of(entry, &type) ? convert(table, &type, 0) : NULL;
}
