/* Messages for a misspelt section or key. */
#include "support/base/nearest.h"
#include "support/config/edit.h"

struct error describe_unknown_section(const struct config *config, const char *name)
{
	struct nearest search = { .wanted = name };
	struct error description;

	for (size_t i = 0; i < config->type_count; i++)
		nearest_consider(&search, config->types[i]->name);
	error_set(&description, "unknown section \"%.80s\" (the nearest is \"%s\")", name,
		  search.names[0]);
	return description;
}

static const struct section_type *find_owner(const struct config *config, const char *key)
{
	for (size_t i = 0; i < config->type_count; i++)
		if (type_find_key(config->types[i], key))
			return config->types[i];
	return NULL;
}

struct error describe_unknown_key(const struct config *config, const struct section_type *type,
				  const char *name)
{
	const struct section_type *owner = find_owner(config, name);
	struct nearest search = { .wanted = name };
	struct error elsewhere = { "" };
	struct error description;

	for (const struct config_key *key = type->keys; key->name; key++)
		nearest_consider(&search, key->name);
	for (const char *const *key = type->ignored_keys; key && *key; key++)
		nearest_consider(&search, *key);
	if (owner)
		error_set(&elsewhere, "; section %s has such a key", owner->name);
	error_set(&description, "unknown key \"%.80s\" in section %s (the nearest is \"%s\"%s)",
		  name, type->name, search.names[0], elsewhere.message);
	return description;
}
