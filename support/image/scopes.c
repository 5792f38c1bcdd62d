/* Looking names up in the scopes of a program. */
#include "support/image/internal.h"

enum { MAX_SCOPES = 128 };

/* The scopes around an address, from the compilation unit inwards. */
struct scopes {
	Dwarf_Die each[MAX_SCOPES];
	size_t count;
	size_t function; /* the index of the function that is not inlined, or 0 */
	size_t first;	 /* the function or inlined call that was asked for, or 0 */
};

static bool is_code_scope(int tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
	       tag == DW_TAG_lexical_block;
}

static bool inner_scope(Dwarf_Die *parent, uint32_t address, Dwarf_Die *inner, uint32_t depth)
{
	Dwarf_Die die;

	FOR_CHILDREN(die, parent)
	{
		int tag = libdw.dwarf_tag(&die);

		if (tag == DW_TAG_namespace && depth < MAX_SCOPES &&
		    inner_scope(&die, address, inner, depth + 1))
			return true;
		if (is_code_scope(tag) && libdw.dwarf_haspc(&die, address) == 1 &&
		    !entry_was_discarded(&die)) {
			*inner = die;
			return true;
		}
	}
	return false;
}

/* A unit may have thousands of entries, and callers ask about one instruction after another. */
static bool outermost_scope(struct image *image, Dwarf_Die *unit, uint32_t address,
			    Dwarf_Die *inner)
{
	const struct symbol *function = image_function_at(image, address);
	Dwarf_Die *recent =
		&image->recent_functions[(function ? function->address / 4 : 0) % RECENT_FUNCTIONS];

	if ((recent->cu != unit->cu || libdw.dwarf_haspc(recent, address) != 1) &&
	    !inner_scope(unit, address, recent, 0))
		return false;
	*inner = *recent;
	return true;
}

Dwarf_Die entry_origin(Dwarf_Die *entry)
{
	Dwarf_Die origin = *entry;
	Dwarf_Attribute attribute;

	for (uint32_t i = 0; i < MAX_SCOPES; i++)
		if (!libdw.dwarf_formref_die(
			    libdw.dwarf_attr(&origin, DW_AT_abstract_origin, &attribute), &origin))
			break;
	return origin;
}

/* The unit of the entry's source file. After link-time optimisation another has its addresses. */
static Dwarf_Die source_unit(Dwarf_Die *entry)
{
	Dwarf_Die origin = entry_origin(entry), unit = *entry;

	libdw.dwarf_diecu(&origin, &unit, NULL, NULL);
	return unit;
}

static void find_scopes(struct image *image, uint32_t site, uint32_t depth, struct scopes *scopes)
{
	scopes->function = scopes->first = 0;
	scopes->count = image_unit_at(image, site, &scopes->each[0]);
	if (scopes->count)
		scopes->each[0] = unit_entries(image, &scopes->each[0]);
	for (; scopes->count && scopes->count < MAX_SCOPES; scopes->count++) {
		Dwarf_Die *inner = &scopes->each[scopes->count];

		if (!(scopes->count == 1 ? outermost_scope(image, inner - 1, site, inner)
					 : inner_scope(inner - 1, site, inner, 0)) ||
		    (libdw.dwarf_tag(inner) == DW_TAG_inlined_subroutine && !depth--))
			break;
		if (libdw.dwarf_tag(inner) != DW_TAG_lexical_block)
			scopes->first = scopes->count;
		if (libdw.dwarf_tag(inner) == DW_TAG_subprogram)
			scopes->function = scopes->count;
	}
}

const char *image_file_defining(struct image *image, const struct symbol *symbol)
{
	struct scopes scopes;
	Dwarf_Die entry;

	if (symbol->kind == SYMBOL_FUNCTION) {
		find_scopes(image, symbol->address, 0, &scopes);
		if (!scopes.function)
			return NULL;
		entry = scopes.each[scopes.function];
	} else if (!image_variable_at(image, symbol->address, &entry)) {
		return NULL;
	}
	entry = source_unit(&entry);
	return libdw.dwarf_diename(&entry) ? basename(libdw.dwarf_diename(&entry)) : NULL;
}

static bool is_named(Dwarf_Die *die, const char *name)
{
	const char *own = libdw.dwarf_diename(die);

	return own && strcmp(own, name) == 0;
}

struct variable_search {
	struct image *image;
	const struct activation *activation;
	const char *name; /* or NULL for all */
	struct scopes scopes;
	struct variable *found;
	size_t count, room;
};

static void add_variable(struct variable_search *search, Dwarf_Die *die, bool is_local)
{
	struct scopes *scopes = &search->scopes;
	struct variable variable = { .name = libdw.dwarf_diename(die),
				     .is_parameter =
					     libdw.dwarf_tag(die) == DW_TAG_formal_parameter };
	Dwarf_Die placed = *die;

	if (search->count == search->room || !variable.name ||
	    (search->name && strcmp(search->name, variable.name) != 0) ||
	    libdw.dwarf_hasattr(die, DW_AT_declaration))
		return;
	if (die->cu != scopes->each[0].cu)
		placed = image_placed_variable(search->image, die);
	die = &placed;
	if (!is_local && !libdw.dwarf_hasattr(die, DW_AT_location) &&
	    libdw.dwarf_hasattr_integrate(die, DW_AT_external))
		return;
	variable.type = image_type_of(search->image, die);
	if (!variable.type)
		return;
	variable.storage = storage_of(die, variable.type->size,
				      scopes->function ? &scopes->each[scopes->function] : NULL,
				      search->activation);
	search->found[search->count++] = variable;
}

static void add_scope(struct variable_search *search, Dwarf_Die *scope, bool is_local)
{
	Dwarf_Die die;

	FOR_CHILDREN(die, scope)
	{
		if (libdw.dwarf_tag(&die) == DW_TAG_variable ||
		    libdw.dwarf_tag(&die) == DW_TAG_formal_parameter)
			add_variable(search, &die, is_local);
	}
}

static void add_locals(struct variable_search *search)
{
	struct scopes *scopes = &search->scopes;

	find_scopes(search->image, search->activation->site, search->activation->inline_depth,
		    scopes);
	for (size_t i = scopes->count; scopes->first && i-- > scopes->first;)
		add_scope(search, &scopes->each[i], true);
}

size_t image_locals(struct image *image, const struct activation *activation,
		    struct variable *variables, size_t room)
{
	struct variable_search search = { image, activation, .found = variables, .room = room };

	add_locals(&search);
	return search.count;
}

/* Adds the static variables. An inlined or cloned function has its own in its abstract entry. */
static void add_statics(struct variable_search *search)
{
	struct scopes *scopes = &search->scopes;
	Dwarf_Die origin = entry_origin(&scopes->each[scopes->first]), unit = source_unit(&origin);

	if (scopes->first)
		add_scope(search, &origin, true);
	add_scope(search, &unit, false);
}

bool image_find_variable(struct image *image, const struct activation *activation, const char *name,
			 struct variable *variable)
{
	struct variable_search search = { image, activation, name, .found = variable, .room = 1 };

	add_locals(&search);
	if (!search.count && search.scopes.count)
		add_statics(&search);
	return search.count;
}

struct entry_search {
	int tag;
	const char *name;
	Dwarf_Die found, parent;
};

static bool search_children(struct entry_search *search, Dwarf_Die *parent, bool nested)
{
	Dwarf_Die die;

	FOR_CHILDREN(die, parent)
	{
		int tag = libdw.dwarf_tag(&die);

		if (tag == search->tag && is_named(&die, search->name) &&
		    !libdw.dwarf_hasattr(&die, DW_AT_declaration)) {
			search->found = die;
			search->parent = *parent;
			return true;
		}
		if (!nested && tag == DW_TAG_enumeration_type && search->tag == DW_TAG_enumerator &&
		    search_children(search, &die, true))
			return true;
	}
	return false;
}

/* A .dwo file has type units of its own. */
static bool search_split_units(struct entry_search *search, Dwarf *dwo)
{
	Dwarf_Die unit;

	for (Dwarf_CU *at = NULL; !libdw.dwarf_get_units(dwo, at, &at, NULL, NULL, &unit, NULL);)
		if (search_children(search, &unit, false))
			return true;
	return false;
}

static bool find_entry(struct image *image, uint32_t site, struct entry_search *search)
{
	struct scopes scopes;
	Dwarf_Die unit;

	find_scopes(image, site, UINT32_MAX, &scopes);
	if (scopes.count)
		scopes.each[0] = source_unit(&scopes.each[scopes.first]);
	while (scopes.count--)
		if (search_children(search, &scopes.each[scopes.count], false))
			return true;
	for (Dwarf_CU *cursor = NULL; image_next_entries(image, &cursor, &unit);)
		if (unit.cu == cursor
			    ? search_children(search, &unit, false)
			    : search_split_units(search, libdw.dwarf_cu_getdwarf(unit.cu)))
			return true;
	return false;
}

bool image_find_enumerator(struct image *image, uint32_t site, const char *name,
			   struct variable *variable)
{
	struct entry_search search = { .tag = DW_TAG_enumerator, .name = name };

	if (!find_entry(image, site, &search))
		return false;
	*variable = (struct variable){ .name = name,
				       .type = image_convert_type(image, &search.parent) };
	if (variable->type)
		variable->storage = storage_of(&search.found, variable->type->size, NULL,
					       &(struct activation){ 0 });
	return variable->type != NULL;
}

const struct data_type *image_find_type(struct image *image, uint32_t site, const char *keyword,
					const char *name)
{
	struct entry_search search = { .tag = DW_TAG_typedef, .name = name };

	if (strcmp(keyword, "struct") == 0)
		search.tag = DW_TAG_structure_type;
	else if (strcmp(keyword, "union") == 0)
		search.tag = DW_TAG_union_type;
	else if (strcmp(keyword, "enum") == 0)
		search.tag = DW_TAG_enumeration_type;
	return find_entry(image, site, &search) ? image_convert_type(image, &search.found) : NULL;
}

const struct data_type *image_result_type(struct image *image, uint32_t address)
{
	struct scopes scopes;

	find_scopes(image, address, 0, &scopes);
	return scopes.function ? image_type_of(image, &scopes.each[scopes.function]) : NULL;
}

/* A structure that one source file only declares may be defined in another. */
const struct data_type *image_pointer_target(struct image *image, const struct data_type *pointer)
{
	const struct data_type *target = pointer->target, *defined = NULL;

	if (!target && pointer->entry)
		target = image_type_of(image, pointer->entry);
	if (target && target->kind == TYPE_STRUCT && !target->size && target->name)
		defined = image_find_type(image, 0, "struct", target->name);
	return defined ? defined : target;
}

static void add_copies(struct image *image, Dwarf_Die *parent, uint32_t depth)
{
	Dwarf_Die die;

	FOR_CHILDREN(die, parent)
	{
		int tag = libdw.dwarf_tag(&die);
		const char *name =
			tag == DW_TAG_inlined_subroutine ? entry_source_name(image, &die) : NULL;

		if (name)
			image_allocated(image, vector_push(&image->inlined_copies,
							   (struct inlined_copy){ name, die }));
		if ((is_code_scope(tag) || tag == DW_TAG_namespace) && depth < MAX_SCOPES &&
		    !entry_was_discarded(&die))
			add_copies(image, &die, depth + 1);
	}
}

static void read_copies(struct image *image)
{
	Dwarf_Die unit;

	if (image->copies_read)
		return;
	for (Dwarf_CU *cursor = NULL; image_next_entries(image, &cursor, &unit);)
		add_copies(image, &unit, 0);
	image->copies_read = true;
}

size_t image_inlined_copies(struct image *image, const char *name, uint32_t *addresses, size_t room)
{
	const bool has_file = strchr(name, ':');
	size_t count = 0;

	read_copies(image);
	for (size_t i = 0; i < image->inlined_copies.count && count < room; i++) {
		struct inlined_copy *copy = &image->inlined_copies.items[i];

		if (image_name_matches(image, copy->name,
				       has_file ? entry_file(image, &copy->entry) : NULL, name) &&
		    inlined_entry(&copy->entry))
			addresses[count++] = inlined_entry(&copy->entry);
	}
	return count;
}
