#include "tools/sim/command/argument.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/config/value.h"

static bool refuse_value(const struct argument *argument, const char *allowed)
{
	return fail(argument->err, "--%s cannot be \"%s\"; it must be %s", argument->name,
		    argument->value, allowed);
}

bool argument_choose(const struct argument *argument, const char *const *words, const char *allowed,
		     uint32_t *choice)
{
	for (*choice = 0; words[*choice]; ++*choice)
		if (strcasecmp(words[*choice], argument->value) == 0)
			return true;
	return refuse_value(argument, allowed);
}

/* Suffixes are left out because 1M could as well be a million as 2^20. */
bool argument_count(const struct argument *argument, uint64_t *count)
{
	char *end;
	long double number = strtold(argument->value, &end);

	if (!isdigit((unsigned char)argument->value[0]) || *end || number > 0x1p62L ||
	    number != (long double)(uint64_t)number)
		return refuse_value(argument, "a whole number up to 2^62, such as 5000 or 2e9");
	*count = (uint64_t)number;
	return true;
}

bool argument_seconds(const struct argument *argument, double *seconds)
{
	char *end;

	*seconds = strtod(argument->value, &end);
	if ((*end && strcmp(end, "s") != 0) || !(*seconds > 0 && *seconds <= 1e9))
		return refuse_value(argument, "a number of seconds above 0, such as 10 or 0.5");
	return true;
}

bool argument_memory_size(const struct argument *argument, uint64_t *size)
{
	int64_t number;

	if (!parse_integer(argument->value, &number) || number < 1 || number > 1LL << 32)
		return refuse_value(argument, "a size from 1 to 4G, such as 8M");
	*size = (uint64_t)number;
	return true;
}

bool argument_history_size(const struct argument *argument, uint64_t *size)
{
	int64_t number;

	if (!parse_integer(argument->value, &number) || (number && number < 1 << 20))
		return refuse_value(argument, "0 or a size of at least 1M, such as 64M");
	*size = (uint64_t)number;
	return true;
}

bool argument_address(const struct argument *argument, uint32_t *address)
{
	int64_t number;

	if (!parse_integer(argument->value, &number) || number < 0 || number > UINT32_MAX)
		return refuse_value(argument, "an address from 0 to 0xffffffff");
	*address = (uint32_t)number;
	return true;
}

bool argument_path(const struct argument *argument, const char **path)
{
	if (argument->has_value && !argument->value[0])
		return refuse_value(argument, "the name of a file");
	if (argument->has_value)
		*path = argument->value;
	return true;
}
