/* Settings given on the command line. Unlike in a file, an unknown name is an error. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "support/base/bits.h"
#include "support/config/edit.h"

struct assignment {
	const char *section, *key, *value;
	bool indexed;
	size_t index;
};

static char *trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && isspace((unsigned char)end[-1]))
		*--end = '\0';
	return text + strspn(text, " \t");
}

static char *unquote(char *text)
{
	size_t length = strlen(text);

	if (length < 2 || text[0] != '"' || text[length - 1] != '"')
		return text;
	text[length - 1] = '\0';
	return text + 1;
}

/* Splits "section.key=value" in place. */
static bool split(char *text, struct assignment *assignment)
{
	char *name = strsep(&text, "=");
	char *index = strsep(&name, ".");
	char *section = strsep(&index, "[");
	struct number number;
	const char *end;

	if (!text || !name)
		return false;
	*assignment = (struct assignment){ .section = trim(section),
					   .key = trim(name),
					   .value = unquote(trim(text)),
					   .indexed = index != NULL };
	if (!index)
		return true;
	end = number_scan(index, NUMBER_DIGITS, &number);
	assignment->index = (size_t)min_u64(number.whole, SIZE_MAX);
	return end && strcmp(end, "]") == 0;
}

static bool ensure_section(struct config *config, const struct section_type *type, size_t index,
			   const char *origin, struct error *err)
{
	size_t count = config_count(config, type->name);

	if (index < count)
		return true;
	if (type->repetition != SECTION_ADDS)
		return fail(err, "%s: a machine has only one %s section", origin, type->name);
	if (index > count)
		return fail(err, "%s: sections count from 0, and the next one to add is %s[%zu]",
			    origin, type->name, count);
	return config_add_section(config, type, origin) || fail_no_memory(err);
}

static bool apply(struct config *config, const struct assignment *assignment, const char *origin,
		  struct error *err)
{
	const struct section_type *type = config_find_type(config, assignment->section);
	const struct config_key *key = type ? type_find_key(type, assignment->key) : NULL;
	size_t index = 0;

	if (!type)
		return fail(err, "%s: %s", origin,
			    describe_unknown_section(config, assignment->section).message);
	if (!key && !type_ignores_key(type, assignment->key))
		return fail(err, "%s: %s", origin,
			    describe_unknown_key(config, type, assignment->key).message);
	if (!ensure_section(config, type, assignment->index, origin, err))
		return false;
	for (struct section *section = config_section(config, type->name); section;
	     section = section_next_of_type(section), index++) {
		if (assignment->indexed && index != assignment->index)
			continue;
		if (!section->origin)
			section->origin = origin;
		if (key && !section_assign(config, section, key, assignment->value, origin, err))
			return false;
	}
	return true;
}

bool config_override(struct config *config, const char *assignment, const char *origin,
		     struct error *err)
{
	const char *kept_origin = config_keep(config, "%s", origin);
	char *copy = strdup(assignment);
	struct assignment parts;
	bool good;

	if (!kept_origin || !copy)
		good = fail_no_memory(err);
	else if (!split(copy, &parts))
		good = fail(err, "%s: expected SECTION.KEY=VALUE or SECTION[INDEX].KEY=VALUE",
			    origin);
	else
		good = apply(config, &parts, kept_origin, err);
	free(copy);
	return good;
}
