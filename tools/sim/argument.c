#include "tools/sim/argument.h"

#include <string.h>
#include <strings.h>

#include "support/base/number.h"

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

static bool read_integer(const struct argument *argument, uint32_t forms, int64_t least,
			 int64_t most, const char *allowed, uint64_t *value)
{
	struct error wanted;
	int64_t number;

	if (number_parse_integer(argument->value, forms, least, most, &number)) {
		*value = (uint64_t)number;
		return true;
	}
	error_set(&wanted, "%s%s", allowed, number_advice(argument->value, forms));
	return refuse_value(argument, wanted.message);
}

bool argument_count(const struct argument *argument, uint64_t *count)
{
	return read_integer(argument, NUMBER_BARE, 0, 1LL << 62,
			    "a whole number up to 2^62, such as 5000 or 2e9", count);
}

bool argument_seconds(const struct argument *argument, double *seconds)
{
	struct number number;

	*seconds = 0;
	if (number_parse(argument->value, NUMBER_BARE | NUMBER_PICOSECONDS, &number))
		*seconds =
			(double)(number.unit == NUMBER_BARE ? number.value : number.value / 1e12L);
	return (*seconds > 0 && *seconds <= 1e9) ||
	       refuse_value(argument,
			    "a number of seconds above 0 or a time, such as 10, 0.5 or 200ms");
}

/* The option is or1ksim's, where it takes a C integer. */
bool argument_memory_size(const struct argument *argument, uint64_t *size)
{
	return read_integer(argument, NUMBER_SIZE | NUMBER_OCTAL, 1, 1LL << 32,
			    "a size from 1 to 4G, such as 8M", size);
}

bool argument_history_size(const struct argument *argument, uint64_t *size)
{
	static const char allowed[] = "0 or a size of at least 1M, such as 64M";

	return read_integer(argument, NUMBER_SIZE, 0, INT64_MAX, allowed, size) &&
	       (!*size || *size >= 1 << 20 || refuse_value(argument, allowed));
}

bool argument_address(const struct argument *argument, uint32_t *address)
{
	uint64_t number = 0;

	if (!read_integer(argument, NUMBER_SIZE, 0, UINT32_MAX, "an address from 0 to 0xffffffff",
			  &number))
		return false;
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
