#include "tools/guest/allocators.h"

#include <string.h>

#include "support/base/nearest.h"
#include "support/image/debug_info.h"
#include "support/image/members.h"
#include "tools/guest/allocator_table.h"

#define LINUX_SUFFIX "_noprof"
#define ARGUMENT_KEY(key) NUMBER_KEY(key, 0, 0, ALLOCATOR_ARGUMENTS)

/* The first three words of the key `role` are numbered as in enum allocator_role. */
enum { CONFIGURED_WALKER = ROLE_REALLOCATE + 1 };

const struct config_key allocator_keys[] = {
	{ FLAG_KEY("enabled", 1) },
	{ TEXT_KEY("function") },
	{ WORD_KEY("role", ROLE_ALLOCATE, NAMES("malloc", "free", "realloc", "walker")) },
	{ ARGUMENT_KEY("size_arg") },
	{ ARGUMENT_KEY("count_arg") },
	{ ARGUMENT_KEY("pointer_arg") },
	{ NUMBER_KEY("size", 1, 1, UINT32_MAX) },
	{ .name = NULL },
};

/* What one name in allocator_list.names stands for. */
struct wanted {
	struct allocator allocator;
	const struct section *section; /* NULL if it is built in */
	bool is_walker, is_found, has_clone;
};

struct search {
	struct allocator_list *list;
	struct image *image;
	enum allocator_scope scope;
	VECTOR(struct wanted) wanted; /* by the name's number */
	bool out_of_memory;
};

/* The first meaning that a name is given stays, so the configuration overrides the table. */
static void want(struct search *search, struct wanted wanted)
{
	const char *name = wanted.allocator.name;
	uint32_t number = intern(&search->list->names, name, strlen(name));

	if (number == INTERN_FAILED || (number == search->wanted.count &&
					!(vector_push(&search->wanted, wanted) &&
					  vector_push(&search->list->is_walker, wanted.is_walker))))
		search->out_of_memory = true;
}

static uint32_t argument(const struct section *section, const char *key, uint32_t otherwise)
{
	return section_sets(section, key) ? section_u32(section, key) : otherwise;
}

/* Unless the section says otherwise, the arguments are those of malloc, free or realloc. */
static struct recorded_allocator describe_section(const struct section *section)
{
	uint32_t role = section_u32(section, "role");
	uint32_t usual_size = role == ROLE_REALLOCATE ? 2 : 1;

	if (role == ROLE_FREE || section_sets(section, "size"))
		usual_size = 0;
	return (struct recorded_allocator){
		.role = role,
		.size_argument = argument(section, "size_arg", usual_size),
		.count_argument = section_u32(section, "count_arg"),
		.bytes = section_u32(section, "size"),
		.pointer_argument = argument(section, "pointer_arg", role != ROLE_ALLOCATE),
	};
}

static bool want_configured(struct search *search, const struct config *config, struct error *err)
{
	for (const struct section *section = config_section(config, "allocator"); section;
	     section = section_next_of_type(section)) {
		const char *name = section_text(section, "function", NULL);

		if (!section_is_enabled(section))
			continue;
		if (!name)
			return fail(err, "%s: an allocator needs the key 'function'",
				    section->origin);
		want(search, (struct wanted){ { describe_section(section), .name = name },
					      section,
					      .is_walker = section_u32(section, "role") ==
							   CONFIGURED_WALKER });
	}
	return true;
}

/* Where a pool keeps the size of its blocks. False if that is not known. */
static bool find_pool_offset(struct image *image, const struct allocator_library *library,
			     uint32_t function, uint32_t *offset)
{
	const struct data_type *type =
		image_find_type(image, function, "struct", library->pool_struct);
	struct data_member member;
	bool is_found = type && type_find_member(type, library->pool_member, &member);

	*offset = is_found ? member.offset : library->pool_offset;
	return is_found || *offset;
}

static const struct allocator_library *library_of(const struct recorded_allocator *function)
{
	return &allocator_libraries[function->family - 1];
}

static struct allocator describe_known(const struct allocator_library *library,
				       const struct known_allocator *known)
{
	struct allocator allocator = {
		.function = { .role = known->role,
			      .size_argument = known->size,
			      .count_argument = known->count,
			      .bytes = known->unit ? known->unit : 1,
			      .pointer_argument = known->pointer,
			      .family = (uint32_t)(library - allocator_libraries) + 1,
			      .traits = (known->clears ? ALLOCATOR_CLEARS : 0) |
					(library->is_linux ? ALLOCATOR_ZERO_SIZE_POINTER : 0) |
					(known->result ? ALLOCATOR_PROBED_RESULT : 0) },
		.result_argument = known->result,
		.name = known->name,
	};

	if (known->pool || known->size > ALLOCATOR_ARGUMENTS) {
		allocator.function.traits |= ALLOCATOR_PROBED_SIZE;
		allocator.function.size_argument = 0;
		allocator.size = (struct probed_size){ known->pool ? known->pool : known->size,
						       .is_in_pool = known->pool != 0 };
	}
	return allocator;
}

static bool applies(const struct allocator_library *library, struct image *image)
{
	const char *const *name = library->evidence;

	while (name && *name && !image_symbol_named(image, *name))
		name++;
	return library->is_linux == image_is_linux_kernel(image) && (!name || *name);
}

static void want_library(struct search *search, const struct allocator_library *library)
{
	for (const struct known_allocator *known = library->functions; known->name; known++)
		want(search, (struct wanted){ .allocator = describe_known(library, known) });
	for (const char *const *name = library->walkers; name && *name; name++)
		want(search, (struct wanted){ .allocator.name = *name, .is_walker = true });
}

/* Old toolchains put an underscore before every name, and Linux 6.10 a suffix after some. */
static uint32_t number_of(const struct allocator_list *list, const char *name, size_t length)
{
	size_t stem = length - strlen(LINUX_SUFFIX);
	uint32_t number = intern_find(&list->names, name, length);

	if (number == INTERN_FAILED && length && name[0] == '_')
		number = intern_find(&list->names, name + 1, length - 1);
	if (number == INTERN_FAILED && stem < length &&
	    memcmp(name + stem, LINUX_SUFFIX, length - stem) == 0)
		number = intern_find(&list->names, name, stem);
	return number;
}

/* A pool whose layout is unknown is left out, and so is a library that has nothing else. */
static bool is_usable(struct search *search, struct allocator *allocator)
{
	const struct recorded_allocator *function = &allocator->function;
	const struct allocator_library *library = function->family ? library_of(function) : NULL;

	if (search->scope == ALLOCATORS_OF_PROCESS && function->traits & ALLOCATOR_PROBED)
		return false;
	return !library || !library->pool_struct ||
	       (library->is_linux && !allocator->size.is_in_pool) ||
	       find_pool_offset(search->image, library, function->address, &allocator->size.offset);
}

/* Where aliases share an address, the first to be added wins. */
static void add_symbol(struct search *search, const struct symbol *symbol, struct wanted *wanted)
{
	struct allocator allocator = wanted->allocator;

	wanted->is_found = true;
	allocator.function.address = symbol->address;
	if (!wanted->is_walker && !allocators_at(search->list, symbol->address) &&
	    is_usable(search, &allocator))
		search->out_of_memory |= !vector_push(search->list, allocator);
}

/* The name is as a user writes it. A clone may take other arguments, so none is hooked. */
static void add_configured(struct search *search, struct wanted *wanted)
{
	const struct symbol *symbol = NULL;

	while ((symbol = image_next_named(search->image, wanted->allocator.name, symbol)))
		if (symbol->kind == SYMBOL_FUNCTION && !symbol->is_clone && !symbol->is_part &&
		    !symbol->stub)
			add_symbol(search, symbol, wanted);
		else
			wanted->has_clone |= symbol->is_clone;
}

static void add_by_linkage_name(struct search *search)
{
	size_t count;
	const struct symbol *symbols = image_symbols(search->image, &count);

	for (const struct symbol *symbol = symbols; count--; symbol++) {
		uint32_t number = symbol->kind == SYMBOL_FUNCTION && !symbol->stub
					  ? number_of(search->list, symbol->linkage_name,
						      strlen(symbol->linkage_name))
					  : INTERN_FAILED;

		if (number < search->wanted.count)
			add_symbol(search, symbol, &search->wanted.items[number]);
	}
}

static void warn_of_absence(const struct config *config, struct image *image,
			    const struct wanted *wanted)
{
	struct nearest nearest = { .wanted = wanted->allocator.name };
	struct error advice;
	size_t count;
	const struct symbol *symbols = image_symbols(image, &count);

	for (size_t i = 0; i < count; i++)
		if (symbols[i].kind == SYMBOL_FUNCTION)
			nearest_consider(&nearest, symbols[i].name);
	if (wanted->has_clone)
		error_set(&advice,
			  "the compiler has cloned '%s' and may have changed its arguments; give "
			  "it the attribute noipa",
			  nearest.wanted);
	else
		nearest_fail(&nearest, "function", &advice);
	report_warning(&config->reporter, "%s: allocator not recorded: %s",
		       section_setting(wanted->section, "function")->origin, advice.message);
}

bool allocators_find(struct allocator_list *list, const struct config *config, struct image *image,
		     enum allocator_scope scope, struct error *err)
{
	struct search search = { .list = list, .image = image, .scope = scope };
	bool is_valid = want_configured(&search, config, err);
	size_t configured = search.wanted.count;

	for (const struct allocator_library *library = allocator_libraries; library->functions;
	     library++)
		if (applies(library, image))
			want_library(&search, library);
	for (size_t i = 0; i < configured; i++)
		add_configured(&search, &search.wanted.items[i]);
	add_by_linkage_name(&search);

	/* Under Linux the configuration may name the functions of user programs. */
	if (is_valid && scope == ALLOCATORS_OF_MACHINE && !image_is_linux_kernel(image))
		for (size_t i = 0; i < configured; i++)
			if ((!search.wanted.items[i].is_found ||
			     search.wanted.items[i].has_clone) &&
			    !search.wanted.items[i].is_walker)
				warn_of_absence(config, image, &search.wanted.items[i]);
	vector_free(&search.wanted);
	return is_valid && (!search.out_of_memory || fail_no_memory(err));
}

void allocators_free(struct allocator_list *list)
{
	intern_clear(&list->names);
	vector_free(&list->is_walker);
	vector_free(list);
}

const struct allocator *allocators_at(const struct allocator_list *list, uint32_t address)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i].function.address == address)
			return &list->items[i];
	return NULL;
}

enum allocator_part allocators_classify(const struct allocator_list *list, const char *name)
{
	uint32_t number = number_of(list, name, strcspn(name, "."));

	if (number >= list->is_walker.count)
		return NO_ALLOCATOR;
	return list->is_walker.items[number] ? ALLOCATOR_WALKER : ALLOCATOR_ITSELF;
}

static bool is_in_namespace(const char *name, const char *prefix)
{
	return strncmp(name, prefix, strlen(prefix)) == 0;
}

bool allocator_is_wrapper(struct image *image, const char *name)
{
	if (is_in_namespace(name, "std::") || is_in_namespace(name, "__gnu_cxx::"))
		return true;
	for (const struct allocator_library *library = allocator_libraries; library->functions;
	     library++)
		for (const char *const *wrapper = library->wrappers; wrapper && *wrapper;
		     wrapper++) {
			size_t length = strlen(*wrapper);

			if (strncmp(name, *wrapper, length) == 0 &&
			    (!name[length] || strcmp(name + length, LINUX_SUFFIX) == 0))
				return applies(library, image);
		}
	return false;
}
