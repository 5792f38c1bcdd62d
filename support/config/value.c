/* Gives a key the value that a text stands for, or says what the key takes. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "support/base/bits.h"
#include "support/base/number.h"
#include "support/config/edit.h"
#include "support/config/lexer.h"

static bool parse_integer(const char *text, int64_t least, int64_t most, int64_t *value)
{
	return number_parse_integer(text, CONFIG_INTEGER, least, most, value);
}

/* A frequency stands for its period. */
static bool parse_duration(const struct config_key *key, const char *text, int64_t *picoseconds)
{
	struct number number;
	long double period;

	if (!number_parse(text, NUMBER_PICOSECONDS | NUMBER_HERTZ, &number) || number.value == 0)
		return false;
	period = number.unit == NUMBER_HERTZ ? 1e12L / number.value : number.value;
	if (period < (long double)key->min || period > (long double)key->max)
		return false;
	*picoseconds = (int64_t)(period + 0.5L);
	return true;
}

static bool parse_frequency(const struct config_key *key, const char *text, int64_t *hertz)
{
	struct number number;

	if (!number_parse(text, NUMBER_HERTZ, &number) || number.value > (long double)key->max)
		return false;
	*hertz = (int64_t)(number.value + 0.5L);
	return *hertz >= key->min;
}

static bool parse_flag(const char *text, int64_t *value)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on" };

	for (size_t i = 0; i < ARRAY_LENGTH(words); i++) {
		if (strcasecmp(words[i], text) == 0) {
			*value = (int64_t)(i % 2);
			return true;
		}
	}
	if (!parse_integer(text, INT64_MIN, INT64_MAX, value))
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

static bool parse_value(const struct config_key *key, const char *text, int64_t *value)
{
	switch (key->type) {
	case KEY_FLAG:
		return parse_flag(text, value);
	case KEY_NUMBER:
		return parse_integer(text, key->min, key->max, value);
	case KEY_POWER_OF_TWO:
		return parse_integer(text, key->min, key->max, value) &&
		       is_power_of_two((uint64_t)*value);
	case KEY_DURATION:
		return parse_duration(key, text, value);
	case KEY_FREQUENCY:
		return parse_frequency(key, text, value);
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
		const int64_t milliseconds = key->max / 1000000000;

		error_set(&list,
			  "a time from 1ps to %" PRId64
			  "%s or a frequency, with its unit, such as 10ns or 50MHz",
			  milliseconds % 1000 ? milliseconds : milliseconds / 1000,
			  milliseconds % 1000 ? "ms" : "s");
	} else if (key->type == KEY_FREQUENCY) {
		error_set(&list,
			  "a frequency from %" PRId64 "Hz to %" PRId64
			  "GHz, with its unit, such as 24MHz",
			  key->min, key->max / 1000000000);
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
	       *number_advice(setting->text, NUMBER_SIZE);
}

bool section_assign(struct config *config, struct section *section, const struct config_key *key,
		    const char *value, const char *origin, struct error *err)
{
	struct setting setting = { .text = config_keep_text(config, value), .origin = origin };

	if (!setting.text)
		return fail_no_memory(err);
	if (key->type == KEY_TEXT && !quotes_around(value))
		return fail(err, "%s: %s.%s holds all four kinds of quote, so it cannot be quoted",
			    origin, section->type->name, key->name);
	if (key->obsolete && strcasecmp(value, key->obsolete) == 0) {
		report_warning(
			&config->reporter,
			"%s: %s.%s = %s is from an early or1ksim; as in later ones it means %s",
			origin, section->type->name, key->name, value,
			key->type == KEY_WORD ? key->words[0] : "0");
	} else if (!parse_value(key, value, &setting.number)) {
		return fail(err, "%s: %s.%s cannot be \"%.80s\"; it must be %s", origin,
			    section->type->name, key->name, value, allowed_values(key).message);
	} else if (is_surprisingly_octal(key, &setting)) {
		report_warning(&config->reporter,
			       "%s: the leading zero makes %s octal, so %s.%s is %" PRId64, origin,
			       value, section->type->name, key->name, setting.number);
	}
	section->settings[key - section->type->keys] = setting;
	return true;
}
