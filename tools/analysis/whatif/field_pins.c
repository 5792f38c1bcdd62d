#include "tools/analysis/whatif/field_pins.h"

#include <stdarg.h>

#include "support/image/aggregates.h"

enum { MOST_NAMED = 8 };

void pin_bytes(struct field_pins *pins, uint32_t bytes, const char *reason_format, ...)
{
	va_list arguments;

	if (bytes <= pins->bytes)
		return;
	pins->bytes = bytes;
	va_start(arguments, reason_format);
	vsnprintf(pins->reason, sizeof(pins->reason), reason_format, arguments);
	va_end(arguments);
}

static bool names_are_equal(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

/* How many leading members two structs have in the same places. */
static size_t common_members(const struct data_type *a, const struct data_type *b, bool by_name)
{
	size_t count = 0;

	for (; count < a->member_count && count < b->member_count; count++) {
		const struct data_member *left = &a->members[count], *right = &b->members[count];

		if (left->offset != right->offset || left->size != right->size ||
		    (by_name && !names_are_equal(left->name, right->name)))
			break;
	}
	return count;
}

static uint32_t end_of_members(const struct data_type *type, size_t count)
{
	return count ? type->members[count - 1].offset + type->members[count - 1].size : 0;
}

/* Each compilation unit has its own copy of a type. */
static bool is_same_struct(const struct data_type *a, const struct data_type *b)
{
	return a->kind == b->kind && a->member_count == b->member_count &&
	       names_are_equal(a->name, b->name) && common_members(a, b, true) == a->member_count;
}

static const char *title_of(const struct data_type *type)
{
	return type->name ? type->name : "(unnamed)";
}

/*
 * The leading bytes of a struct that can be reached through another member of a union. C lets
 * structs share their common leading members, and any other type overlays as much as its size.
 */
/* NOLINTNEXTLINE(misc-no-recursion): types nest, as deeply as image.h lets them */
static uint32_t overlaid_bytes(const struct data_type *type, const struct data_type *other)
{
	uint32_t bytes = 0;

	if (is_same_struct(innermost_element(other), type))
		return 0;
	if (other->kind == TYPE_STRUCT)
		return end_of_members(other, common_members(other, type, false));
	if (other->kind != TYPE_UNION)
		return other->size;
	for (size_t i = 0; i < other->member_count; i++)
		bytes = (uint32_t)max_u64(bytes, overlaid_bytes(type, other->members[i].type));
	return bytes;
}

static void pin_in_union(struct field_pins *pins, const struct data_type *type,
			 const struct data_type *holder)
{
	for (size_t i = 0; i < holder->member_count; i++)
		if (is_same_struct(innermost_element(holder->members[i].type), type))
			pin_bytes(pins, overlaid_bytes(type, holder), "union %s overlays that part",
				  title_of(holder));
}

struct pinning {
	const struct struct_uses *uses;
	struct field_pins *pins;
};

static void pin_by_aggregate(void *context, const struct data_type *other)
{
	const struct pinning *pinning = context;

	for (size_t i = 0; i < pinning->uses->shapes.count; i++) {
		const struct data_type *type = pinning->uses->shapes.items[i].type;
		struct field_pins *pins = &pinning->pins[i];

		if (other->kind == TYPE_UNION)
			pin_in_union(pins, type, other);
		else if (!is_same_struct(other, type))
			pin_bytes(pins, end_of_members(other, common_members(other, type, true)),
				  "struct %s begins in the same way", title_of(other));
	}
}

/* An array of one element at the end is C89's flexible array member. */
static bool has_open_end(const struct data_type *type)
{
	while (type->kind == TYPE_STRUCT && type->member_count)
		type = type->members[type->member_count - 1].type;
	return !type->size || (type->element && type->size == type->element->size);
}

void pin_by_types(const struct struct_uses *uses, struct field_pins *pins)
{
	for (size_t i = 0; i < uses->shapes.count; i++) {
		const struct struct_shape *shape = &uses->shapes.items[i];
		const struct data_member *first = shape->type->members;

		if (first->type->kind == TYPE_STRUCT || first->type->kind == TYPE_UNION)
			pin_bytes(&pins[i], first->size,
				  "a pointer to the first member may be cast to the whole");
		pins[i].has_open_end = shape->is_overrun || has_open_end(shape->type);
	}
	for (size_t i = 0; i < uses->images.count; i++)
		image_visit_aggregates(uses->images.items[i], pin_by_aggregate,
				       &(struct pinning){ uses, pins });
}

/* NOLINTNEXTLINE(misc-no-recursion): types nest, as deeply as image.h lets them */
static bool holds_struct(const struct data_type *holder, const struct data_type *type)
{
	holder = innermost_element(holder);
	for (size_t i = 0; i < holder->member_count; i++)
		if (holds_struct(holder->members[i].type, type))
			return true;
	return is_same_struct(holder, type);
}

static bool starts_as_zeros(struct image *image, const struct symbol *variable)
{
	uint32_t count;
	const struct code_section *sections = image_code_sections(image, &count);

	for (uint32_t i = 0; i < count; i++) {
		uint64_t first = variable->address - sections[i].address;

		for (uint64_t at = first; at < min_u64(first + variable->size, sections[i].size);
		     at++)
			if (sections[i].bytes[at])
				return false;
	}
	return true;
}

static char *append_name(char *list, const char *name)
{
	char *longer = must_asprintf("%s%s%s", list ? list : "", list ? ", " : "", name);

	free(list);
	return longer;
}

char *initialized_variables(const struct struct_uses *uses, const struct struct_shape *shape)
{
	char *list = NULL;
	size_t found = 0;

	for (size_t i = 0; i < uses->images.count; i++) {
		struct image *image = uses->images.items[i];
		size_t count;
		const struct symbol *symbols = image_symbols(image, &count);

		for (size_t j = 0; j < count && found <= MOST_NAMED; j++) {
			const struct data_type *type;

			if (symbols[j].kind != SYMBOL_OBJECT || starts_as_zeros(image, &symbols[j]))
				continue;
			type = image_type_at(image, symbols[j].address);
			if (type && holds_struct(type, shape->type))
				list = append_name(list, found++ < MOST_NAMED ? symbols[j].name
									      : "and others");
		}
	}
	return list;
}
