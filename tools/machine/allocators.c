#include "tools/machine/allocators.h"

#include <string.h>

#include "support/base/bits.h"
#include "support/base/nearest.h"

#define ARGUMENT_KEY(key) NUMBER_KEY(key, 0, 0, ALLOCATOR_ARGUMENTS)

const struct config_key allocator_keys[] = {
	{ FLAG_KEY("enabled", 1) },
	{ TEXT_KEY("function") },
	{ WORD_KEY("role", ROLE_ALLOCATE, NAMES("malloc", "free", "realloc")) },
	{ ARGUMENT_KEY("size_arg") },
	{ ARGUMENT_KEY("count_arg") },
	{ ARGUMENT_KEY("pointer_arg") },
	{ NUMBER_KEY("size", 1, 1, UINT32_MAX) },
	{ .name = NULL },
};

static const struct library_function {
	const char *name;
	enum allocator_role role;
	uint32_t size, count, pointer; /* which arguments, counting from 1; 0 for none */
} library[] = {
	{ "malloc", ROLE_ALLOCATE, 1, 0, 0 },
	{ "_malloc_r", ROLE_ALLOCATE, 2, 0, 0 },
	{ "calloc", ROLE_ALLOCATE, 2, 1, 0 },
	{ "_calloc_r", ROLE_ALLOCATE, 3, 2, 0 },
	{ "memalign", ROLE_ALLOCATE, 2, 0, 0 },
	{ "_memalign_r", ROLE_ALLOCATE, 3, 0, 0 },
	{ "valloc", ROLE_ALLOCATE, 1, 0, 0 },
	{ "_valloc_r", ROLE_ALLOCATE, 2, 0, 0 },
	{ "pvalloc", ROLE_ALLOCATE, 1, 0, 0 },
	{ "_pvalloc_r", ROLE_ALLOCATE, 2, 0, 0 },
	{ "realloc", ROLE_REALLOCATE, 2, 0, 1 },
	{ "_realloc_r", ROLE_REALLOCATE, 3, 0, 2 },
	{ "free", ROLE_FREE, 0, 0, 1 },
	{ "_free_r", ROLE_FREE, 0, 0, 2 },
	{ "aligned_alloc", ROLE_ALLOCATE, 2, 0, 0 },
	{ "reallocarray", ROLE_REALLOCATE, 3, 2, 1 },
	/* C++: new, new[], delete and delete[], the last two also with a size. */
	{ "_Znwj", ROLE_ALLOCATE, 1, 0, 0 },
	{ "_Znaj", ROLE_ALLOCATE, 1, 0, 0 },
	{ "_ZdlPv", ROLE_FREE, 0, 0, 1 },
	{ "_ZdaPv", ROLE_FREE, 0, 0, 1 },
	{ "_ZdlPvj", ROLE_FREE, 0, 0, 1 },
	{ "_ZdaPvj", ROLE_FREE, 0, 0, 1 },
};

/* Old toolchains put an underscore before every name. */
static bool has_name(const struct symbol *symbol, const char *name)
{
	return symbol->kind == SYMBOL_FUNCTION &&
	       (strcmp(symbol->name, name) == 0 ||
		(symbol->name[0] == '_' && strcmp(symbol->name + 1, name) == 0));
}

static bool is_listed(const struct allocator_list *list, uint32_t address)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i].address == address)
			return true;
	return false;
}

/* Adds each function of this name that is not listed yet. False if there is none. */
static bool add(struct allocator_list *list, struct image *image, const char *name,
		struct recorded_allocator entry)
{
	size_t count;
	const struct symbol *symbols = image_symbols(image, &count);
	bool found = false;

	for (size_t i = 0; i < count; i++) {
		if (!has_name(&symbols[i], name))
			continue;
		found = true;
		entry.address = symbols[i].address;
		if (!is_listed(list, entry.address))
			(void)vector_push(list, entry);
	}
	return found;
}

static uint32_t argument(const struct section *section, const char *key, uint32_t otherwise)
{
	return section_sets(section, key) ? section_u32(section, key) : otherwise;
}

/* Unless the section says otherwise, the arguments are those of malloc, free or realloc. */
static struct recorded_allocator describe(const struct section *section)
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

static void warn_of_absence(const struct config *config, const struct section *section,
			    struct image *image, const char *name)
{
	struct nearest nearest = { .wanted = name };
	struct error advice;
	size_t count;
	const struct symbol *symbols = image_symbols(image, &count);

	for (size_t i = 0; i < count; i++)
		if (symbols[i].kind == SYMBOL_FUNCTION)
			nearest_consider(&nearest, symbols[i].name);
	nearest_fail(&nearest, "function", &advice);
	report_warning(&config->reporter, "%s: allocator not recorded: %s",
		       section_setting(section, "function")->origin, advice.message);
}

bool allocators_find(struct allocator_list *list, const struct config *config, struct image *image,
		     struct error *err)
{
	for (const struct section *section = config_section(config, "allocator"); section;
	     section = section_next_of_type(section)) {
		const char *name = section_text(section, "function", NULL);

		if (!section_is_enabled(section))
			continue;
		if (!name)
			return fail(err, "%s: an allocator needs the key 'function'",
				    section->origin);
		if (!add(list, image, name, describe(section)))
			warn_of_absence(config, section, image, name);
	}
	for (const struct library_function *at = library; at < library + ARRAY_LENGTH(library);
	     at++)
		add(list, image, at->name,
		    (struct recorded_allocator){ .role = at->role,
						 .size_argument = at->size,
						 .count_argument = at->count,
						 .bytes = 1,
						 .pointer_argument = at->pointer });
	return !vector_failed(list) || fail_no_memory(err);
}

bool allocator_is_standard(struct image *image, uint32_t address)
{
	size_t count;
	const struct symbol *symbols = image_symbols(image, &count);

	for (const struct symbol *symbol = symbols; count--; symbol++)
		for (size_t i = 0; symbol->address == address && i < ARRAY_LENGTH(library); i++)
			if (has_name(symbol, library[i].name))
				return true;
	return false;
}
