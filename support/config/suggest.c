/* Finds the valid name that is nearest to a misspelt one. */
#include <ctype.h>
#include <string.h>

#include "support/bits.h"
#include "support/config/edit.h"

enum { LONGEST_COMPARED = 40 };

struct search {
	const char *wanted;
	const char *best;
	uint64_t distance;
};

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, substitutions and swaps of neighbours each count one. */
static uint64_t edit_distance(const char *a, const char *b)
{
	size_t rows = strnlen(a, LONGEST_COMPARED);
	size_t columns = strnlen(b, LONGEST_COMPARED);
	uint64_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = { { 0 } };

	for (size_t i = 0; i <= LONGEST_COMPARED; i++)
		cost[i][0] = cost[0][i] = i;
	for (size_t i = 1; i <= rows; i++) {
		for (size_t j = 1; j <= columns; j++) {
			uint64_t best = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);

			best = min_u64(best, min_u64(cost[i - 1][j], cost[i][j - 1]) + 1);
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				best = min_u64(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[rows][columns];
}

/* A name that begins the other, as ic does icache, is nearer than its letters say. */
static void consider(struct search *search, const char *name)
{
	uint64_t distance = edit_distance(search->wanted, name);

	if (strncasecmp(search->wanted, name, min_u64(strlen(search->wanted), strlen(name))) == 0)
		distance = min_u64(distance, 2);
	if (!search->best || distance < search->distance) {
		search->best = name;
		search->distance = distance;
	}
}

struct error describe_unknown_section(const struct config *config, const char *name)
{
	struct search search = { .wanted = name };
	struct error description;

	for (size_t i = 0; i < config->type_count; i++)
		consider(&search, config->types[i]->name);
	error_set(&description, "unknown section \"%.80s\" (the nearest is \"%s\")", name,
		  search.best);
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
	struct search search = { .wanted = name };
	struct error elsewhere = { "" };
	struct error description;

	for (const struct config_key *key = type->keys; key->name; key++)
		consider(&search, key->name);
	for (const char *const *key = type->ignored_keys; key && *key; key++)
		consider(&search, *key);
	if (owner)
		error_set(&elsewhere, "; section %s has such a key", owner->name);
	error_set(&description, "unknown key \"%.80s\" in section %s (the nearest is \"%s\"%s)",
		  name, type->name, search.best, elsewhere.message);
	return description;
}
