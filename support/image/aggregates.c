#include "support/image/aggregates.h"

#include "support/image/internal.h"

enum { MAX_NESTING = 32 };

struct aggregate_walk {
	struct image *image;
	aggregate_visitor *visit;
	void *context;
	struct intern_table seen; /* see is_new */
};

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	libdw.dwarf_formudata(libdw.dwarf_attr(entry, name, &attribute), &number);
	return number;
}

static const char *name_of(Dwarf_Die *entry)
{
	const char *name = libdw.dwarf_diename(entry);

	return name ? name : "";
}

/* Tells definitions apart without converting them, as most are repeated in every unit. */
static bool is_new(struct aggregate_walk *walk, Dwarf_Die *aggregate, Dwarf_Die *first_member)
{
	char key[256];
	uint32_t known = walk->seen.count, number;

	snprintf(key, sizeof(key), "%u %u %u %s %s",
		 (unsigned)number_of(aggregate, DW_AT_byte_size),
		 (unsigned)number_of(aggregate, DW_AT_decl_line),
		 (unsigned)number_of(aggregate, DW_AT_decl_column), name_of(aggregate),
		 name_of(first_member));
	number = intern(&walk->seen, key, strlen(key));
	return image_allocated(walk->image, number != INTERN_FAILED) && number == known;
}

/* False if the definition is empty, or has been visited. */
static bool visit_aggregate(struct aggregate_walk *walk, Dwarf_Die *entry)
{
	const struct data_type *type;
	Dwarf_Die first;

	if (libdw.dwarf_child(entry, &first) != 0 || !is_new(walk, entry, &first))
		return false;
	type = image_convert_type(walk->image, entry);
	if (type && type->member_count)
		walk->visit(walk->context, type);
	return true;
}

/* NOLINTBEGIN(misc-no-recursion): scopes nest, here to at most MAX_NESTING */
static void walk_scope(struct aggregate_walk *walk, Dwarf_Die *scope, uint32_t depth)
{
	Dwarf_Die entry;

	if (depth == MAX_NESTING)
		return;
	FOR_CHILDREN(entry, scope)
	{
		int tag = libdw.dwarf_tag(&entry);
		bool is_aggregate = tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
				    tag == DW_TAG_class_type;

		if (is_aggregate ? visit_aggregate(walk, &entry)
				 : tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
					   tag == DW_TAG_namespace)
			walk_scope(walk, &entry, depth + 1);
	}
}
/* NOLINTEND(misc-no-recursion) */

void image_visit_aggregates(struct image *image, aggregate_visitor *visit, void *context)
{
	struct aggregate_walk walk = { image, visit, .context = context };
	Dwarf_Die unit;

	for (Dwarf_CU *cursor = NULL; image_next_entries(image, &cursor, &unit);)
		walk_scope(&walk, &unit, 0);
	intern_clear(&walk.seen);
}

bool image_code_has_types(struct image *image, uint32_t address)
{
	Dwarf_Die unit;

	return image_unit_at(image, address, &unit) && !unit_is_assembly(&unit);
}
