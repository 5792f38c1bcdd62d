#include "support/config/value.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/bits.h"
#include "support/config/edit.h"
#include "support/config/lexer.h"

struct named_number {
	const char *name;
	int64_t value;
};

static const struct named_number size_units[] = {
	{ "", 1 },	   { "k", 1 << 10 },   { "kb", 1 << 10 },  { "kib", 1 << 10 },
	{ "m", 1 << 20 },  { "mb", 1 << 20 },  { "mib", 1 << 20 }, { "g", 1 << 30 },
	{ "gb", 1 << 30 }, { "gib", 1 << 30 }, { NULL, 0 },
};

static const struct named_number time_units[] = {
	{ "ps", 1 },	      { "ns", 1000 },	      { "us", 1000000 },
	{ "ms", 1000000000 }, { "s", 1000000000000 }, { NULL, 0 },
};

static const struct named_number flag_words[] = {
	{ "true", 1 }, { "false", 0 }, { "yes", 1 }, { "no", 0 },
	{ "on", 1 },   { "off", 0 },   { NULL, 0 },
};

static bool look_up(const struct named_number *table, const char *name, int64_t *value)
{
	for (; table->name; table++) {
		if (strcasecmp(table->name, name) == 0) {
			*value = table->value;
			return true;
		}
	}
	return false;
}

bool is_unit(const char *word)
{
	int64_t scale;

	return *word && (look_up(size_units, word, &scale) || look_up(time_units, word, &scale));
}

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " ");
}

static bool drop_underscores(const char *text, char *digits, size_t size)
{
	size_t length = 0;

	for (const char *at = text; *at; at++) {
		if (*at == '_' && at > text && isxdigit((unsigned char)at[1]))
			continue;
		if (length + 1 == size)
			return false;
		digits[length++] = *at;
	}
	digits[length] = '\0';
	return true;
}

bool parse_integer(const char *text, int64_t *value)
{
	char digits[96] = "";
	const char *start = digits;
	char *end;
	int64_t number;
	int64_t scale;

	if (!drop_underscores(text, digits, sizeof(digits)))
		return false;
	if (strncasecmp(digits, "0b", 2) == 0 && isdigit((unsigned char)digits[2]))
		start += 2;
	errno = 0;
	number = strtoll(start, &end, start == digits ? 0 : 2);
	if (errno || end == start)
		return false;
	/* Addresses are often copied from a header, with C's suffixes. */
	end += strspn(end, "uUlL");
	return look_up(size_units, skip_spaces(end), &scale) &&
	       !__builtin_mul_overflow(number, scale, value);
}

bool parse_duration(const char *text, int64_t *picoseconds)
{
	char *end;
	double number = strtod(text, &end);
	int64_t scale;

	if (end != text + strspn(text, "0123456789.") ||
	    !look_up(time_units, skip_spaces(end), &scale))
		return false;
	number *= (double)scale;
	if (number < 1 || number > 1e18)
		return false;
	*picoseconds = (int64_t)(number + 0.5);
	return true;
}

static bool parse_flag(const char *text, int64_t *value)
{
	if (!look_up(flag_words, text, value) && !parse_integer(text, value))
		return false;
	*value = *value != 0;
	return true;
}

static bool parse_word(const struct config_key *key, const char *text, int64_t *value)
{
	for (*value = 0; key->words[*value]; ++*value)
		if (strcasecmp(key->words[*value], text) == 0)
			return true;
	return false;
}

static bool in_range(const struct config_key *key, int64_t value)
{
	return value >= key->min && value <= key->max;
}

static bool parse_value(const struct config_key *key, const char *text, int64_t *value)
{
	switch (key->type) {
	case KEY_FLAG:
		return parse_flag(text, value);
	case KEY_NUMBER:
		return parse_integer(text, value) && in_range(key, *value);
	case KEY_POWER_OF_TWO:
		return parse_integer(text, value) && in_range(key, *value) &&
		       is_power_of_two((uint64_t)*value);
	case KEY_DURATION:
		return parse_duration(text, value) && in_range(key, *value);
	case KEY_WORD:
		return parse_word(key, text, value);
	default:
		*value = *text != '\0';
		return true;
	}
}

static void append_choice(struct error *list, const char *choice, bool last)
{
	size_t length = strlen(list->message);
	const char *separator = last ? " or " : ", ";

	snprintf(list->message + length, sizeof(list->message) - length, "%s%s",
		 length ? separator : "", choice);
}

static struct error allowed_values(const struct config_key *key)
{
	struct error list = { "" };
	char number[24];

	if (key->type == KEY_WORD) {
		for (const char *const *word = key->words; *word; word++)
			append_choice(&list, *word, !word[1]);
	} else if (key->type == KEY_POWER_OF_TWO) {
		for (int64_t value = key->min; value <= key->max; value *= 2) {
			snprintf(number, sizeof(number), "%" PRId64, value);
			append_choice(&list, number, value == key->max);
		}
		if (key->max > 2 * key->min)
			strncat(list.message, " (a power of two)", sizeof(number));
	} else if (key->type == KEY_FLAG) {
		error_set(&list, "0 or 1");
	} else if (key->type == KEY_DURATION) {
		error_set(&list, "a time from 1ps to 1s with its unit, such as 10ns");
	} else if (key->max >= UINT32_MAX) {
		error_set(&list, "an integer from %" PRId64 " to 0x%" PRIx64, key->min, key->max);
	} else {
		error_set(&list, "an integer from %" PRId64 " to %" PRId64, key->min, key->max);
	}
	return list;
}

static bool is_surprisingly_octal(const struct config_key *key, const struct setting *setting)
{
	return (key->type == KEY_NUMBER || key->type == KEY_POWER_OF_TWO) &&
	       setting->text[0] == '0' && isdigit((unsigned char)setting->text[1]) &&
	       setting->number > 7;
}

bool section_assign(struct config *config, struct section *section, const struct config_key *key,
		    const char *value, const char *origin, struct error *err)
{
	struct setting setting = { .text = config_keep(config, "%s", value), .origin = origin };

	if (!setting.text)
		return fail_no_memory(err);
	if (key->type == KEY_TEXT && !quotes_around(value))
		return fail(err, "%s: %s.%s holds all four kinds of quote, so it cannot be quoted",
			    origin, section->type->name, key->name);
	if (!parse_value(key, value, &setting.number))
		return fail(err, "%s: %s.%s cannot be \"%.80s\"; it must be %s", origin,
			    section->type->name, key->name, value, allowed_values(key).message);
	if (is_surprisingly_octal(key, &setting))
		report_warning(&config->reporter,
			       "%s: the leading zero makes %s octal, so %s.%s is %" PRId64, origin,
			       value, section->type->name, key->name, setting.number);
	section->settings[key - section->type->keys] = setting;
	return true;
}

bool key_substitute(const struct config_key *key, const char *value, struct substitute *substitute)
{
	int64_t number = key->initial;

	substitute->reason = "";
	if (!(key->traits & (KEY_LENIENT | KEY_CUT | KEY_CLAMPED)) ||
	    (key->type == KEY_NUMBER && !parse_integer(value, &number)))
		return false;
	if (key->traits & KEY_CUT) {
		number &= key->max;
		substitute->reason = "its low bits, ";
	} else if (key->traits & KEY_CLAMPED) {
		number = number < key->min ? key->min : key->max;
	} else {
		number = key->initial;
	}
	if (key->type == KEY_WORD)
		snprintf(substitute->text, sizeof(substitute->text), "%s", key->words[number]);
	else
		snprintf(substitute->text, sizeof(substitute->text), "%" PRId64 "%s", number,
			 key->type == KEY_DURATION ? "ps" : "");
	return true;
}
