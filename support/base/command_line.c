#include "support/base/command_line.h"

#include <assert.h>
#include <limits.h>
#include <string.h>

/* "--memory (-m)", as either may have been typed. */
static struct error option_name(const struct command_line *line, int code)
{
	const struct option *option = line->options;
	struct error name;

	while (option->val != code)
		option++;
	if (code <= UCHAR_MAX)
		error_set(&name, "--%s (-%c)", option->name, code);
	else
		error_set(&name, "--%s", option->name);
	return name;
}

static size_t find(const struct command_line *line, int code)
{
	size_t index = 0;

	while (index < line->count && line->given[index].code != code)
		index++;
	return index;
}

static bool is_repeatable(const struct command_line *line, int code)
{
	for (const int *at = line->repeatable; *at; at++)
		if (*at == code)
			return true;
	return false;
}

bool command_line_note(struct command_line *line, int code, const char *value, struct error *err)
{
	size_t index = find(line, code);
	struct given_option *given = &line->given[index];

	if (index == line->count) {
		assert(line->count < MOST_OPTIONS);
		line->count++;
		given->code = code;
	}
	if (!value)
		return true;
	if (given->value && strcmp(given->value, value) != 0 && !is_repeatable(line, code))
		return fail(
			err,
			"%s is given twice, as '%.200s' and '%.200s'; it may be given only once",
			option_name(line, code).message, given->value, value);
	given->value = value;
	return true;
}

bool command_line_require(const struct command_line *line, int code, bool applies, const char *need,
			  struct error *err)
{
	return applies || find(line, code) == line->count ||
	       fail(err, "%s needs %s", option_name(line, code).message, need);
}
