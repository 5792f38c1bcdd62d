#include "tools/guest/os/static_parts.h"

#include <stdio.h>

/* A table of more pointers than this is no place for handles, and would only slow each search. */
enum { MAX_ELEMENTS = 1 << 14 };

/* NOLINTBEGIN(misc-no-recursion): DWARF's types are read only to a bounded depth */
void find_parts(struct typed_parts *parts, const struct type_filter *filter,
		struct typed_part whole)
{
	const struct data_type *type = whole.type, *element = type->element;
	size_t first = parts->count, each;

	if (filter->accepts(filter->self, type)) {
		(void)vector_push(parts, whole);
		return;
	}
	for (const struct data_member *at = type->members;
	     at && at < type->members + type->member_count; at++)
		find_parts(parts, filter,
			   (struct typed_part){ whole.address + at->offset, at->type });
	if (!element || !type->size)
		return;
	find_parts(parts, filter, (struct typed_part){ whole.address, element });
	each = parts->count - first;
	for (size_t i = 0; i < min_u64(each * (type->size / element->size - 1), MAX_ELEMENTS);
	     i++) {
		struct typed_part next = parts->items[first + i];

		next.address += element->size;
		if (!vector_push(parts, next))
			return;
	}
}
/* NOLINTEND(misc-no-recursion) */

void find_static_parts(struct typed_parts *parts, const struct type_filter *filter,
		       struct image *image)
{
	size_t count;
	const struct symbol *symbols = image_symbols(image, &count);

	for (size_t i = 0; i < count; i++) {
		struct typed_part variable = { .address = symbols[i].address };

		if (symbols[i].kind == SYMBOL_OBJECT)
			variable.type = image_type_at(image, variable.address);
		if (variable.type)
			find_parts(parts, filter, variable);
	}
}

static bool is_same_name(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

bool is_same_structure(const struct data_type *a, const struct data_type *b)
{
	if (!a || !b || !a->member_count || a->member_count != b->member_count ||
	    a->size != b->size || !is_same_name(a->name, b->name))
		return false;
	for (size_t i = 0; a != b && i < a->member_count; i++)
		if (!is_same_name(a->members[i].name, b->members[i].name))
			return false;
	return true;
}

static const struct data_member *member_at(const struct data_type *type, uint32_t offset)
{
	for (size_t i = 0; i < type->member_count; i++)
		if (offset - type->members[i].offset < type->members[i].size)
			return &type->members[i];
	return NULL;
}

bool name_static_part(struct image *image, uint32_t address, const struct data_type *type,
		      char name[OS_NAME_BYTES])
{
	const struct symbol *symbol = image_symbol_at(image, address);
	const struct data_type *part;
	uint32_t offset;

	if (!symbol || symbol->kind != SYMBOL_OBJECT)
		return false;
	part = image_type_at(image, symbol->address);
	offset = address - symbol->address;
	snprintf(name, OS_NAME_BYTES, "%s", symbol->name);
	while (part && (offset || (type ? !is_same_structure(part, type) : !!part->element))) {
		const struct data_member *member = member_at(part, offset);
		size_t length = strlen(name);

		if (part->element) {
			part = part->element;
			snprintf(name + length, OS_NAME_BYTES - length, "[%u]",
				 offset / part->size);
			offset %= part->size;
			continue;
		}
		if (!member)
			return false;
		if (member->name)
			snprintf(name + length, OS_NAME_BYTES - length, ".%s", member->name);
		offset -= member->offset;
		part = member->type;
	}
	return part != NULL;
}

bool is_untyped_memory(struct image *image, uint32_t address)
{
	const struct symbol *symbol = image_symbol_at(image, address);
	const struct data_type *part = symbol ? image_type_at(image, symbol->address) : NULL;
	uint32_t offset = symbol ? address - symbol->address : 0;

	while (part) {
		const struct data_member *member = member_at(part, offset);

		if (part->element &&
		    (part->element->kind == TYPE_UNSIGNED || part->element->kind == TYPE_SIGNED))
			return true;
		if (!part->element && !member)
			return false;
		offset = member ? offset - member->offset : offset % part->element->size;
		part = member ? member->type : part->element;
	}
	return true;
}
