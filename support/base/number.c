#include "support/base/number.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/base/bits.h"

enum { MOST_DIGITS = 80, LARGEST_EXPONENT = 400 };

/* A unit multiplies by `factor` and by 10^`exponent`. The two are separate to stay exact. */
static const struct number_unit {
	const char *names; /* between spaces, in any letter case */
	enum number_form kind;
	uint32_t factor;
	int exponent;
} units[] = {
	{ "byte bytes", NUMBER_BYTES, 1, 0 }, /* not B: 100b may be hexadecimal that lacks its 0x */
	{ "k kb ki kib", NUMBER_BYTES, 1 << 10, 0 },
	{ "m mb mi mib", NUMBER_BYTES, 1 << 20, 0 },
	{ "g gb gi gib", NUMBER_BYTES, 1 << 30, 0 },
	{ "ps", NUMBER_PICOSECONDS, 1, 0 },
	{ "ns", NUMBER_PICOSECONDS, 1, 3 },
	{ "us \u00b5s \u03bcs", NUMBER_PICOSECONDS, 1, 6 }, /* the micro sign, and Greek mu */
	{ "ms", NUMBER_PICOSECONDS, 1, 9 },
	{ "s sec", NUMBER_PICOSECONDS, 1, 12 },
	{ "min", NUMBER_PICOSECONDS, 60, 12 },
	{ "hz", NUMBER_HERTZ, 1, 0 },
	{ "khz", NUMBER_HERTZ, 1, 3 },
	{ "mhz", NUMBER_HERTZ, 1, 6 },
	{ "ghz", NUMBER_HERTZ, 1, 9 },
	{ "cycle cycles", NUMBER_CYCLES, 1, 0 },
	{ "%", NUMBER_PERCENT, 1, 0 },
};

static const struct number_unit no_unit = { "", NUMBER_BARE, 1, 0 };

/* A number's digits without its point and underscores, and the power of ten that scales them. */
struct digit_string {
	char text[MOST_DIGITS + 1];
	size_t count;
	int exponent;
};

/* Documents put a no-break space, wide or narrow, between a number and its unit. */
static const char *skip_blanks(const char *at)
{
	for (;;) {
		at += strspn(at, " \t");
		if (strncmp(at, "\u00a0", 2) == 0)
			at += 2;
		else if (strncmp(at, "\u202f", 3) == 0)
			at += 3;
		else
			return at;
	}
}

static bool is_digit(char c, uint32_t base)
{
	return base == 16 ? isxdigit((unsigned char)c) : c >= '0' && c < '0' + (int)base;
}

/* With too many digits this returns a pointer to a digit, and so the number is refused. */
static const char *take_digits(const char *at, uint32_t base, struct digit_string *digits)
{
	while (is_digit(*at, base) && digits->count < MOST_DIGITS) {
		digits->text[digits->count++] = *at++;
		at += *at == '_' && is_digit(at[1], base);
	}
	return at;
}

static const char *take_prefix(const char *at, uint32_t *base)
{
	int letter = at[0] == '0' ? tolower((unsigned char)at[1]) : 0;

	*base = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 10;
	if (*base != 10 && is_digit(at[2], *base))
		return at + 2;
	*base = 10;
	return at;
}

static const char *take_fraction_and_exponent(const char *at, struct digit_string *digits)
{
	size_t whole_count = digits->count;
	const char *power;
	int exponent = 0;

	if (*at == '.')
		at = take_digits(at + 1, 10, digits);
	digits->exponent = -(int)(digits->count - whole_count);
	if (tolower((unsigned char)*at) != 'e')
		return at;
	power = at + 1 + (at[1] == '+' || at[1] == '-');
	if (!is_digit(*power, 10))
		return at;
	for (; is_digit(*power, 10) && exponent <= LARGEST_EXPONENT; power++)
		exponent = exponent * 10 + *power - '0';
	digits->exponent += at[1] == '-' ? -exponent : exponent;
	return power;
}

/* Addresses are often copied from a header, with C's suffixes. */
static const char *take_suffixes(const char *at, struct number *number)
{
	size_t length = strspn(at, "uUlL");

	if (isalpha((unsigned char)at[length]))
		return at;
	for (; length; length--, at++) {
		number->is_unsigned |= tolower((unsigned char)*at) == 'u';
		number->longs += tolower((unsigned char)*at) == 'l';
	}
	return at;
}

static bool continues_word(const char *at)
{
	return isalnum((unsigned char)*at) || *at == '_';
}

static const struct number_unit *take_unit(const char **text, uint32_t forms)
{
	const char *at = forms & NUMBER_UNSPACED ? *text : skip_blanks(*text);

	for (const struct number_unit *unit = units; *at && unit < units + ARRAY_LENGTH(units);
	     unit++) {
		for (const char *name = unit->names; forms & unit->kind && *name;) {
			size_t length = strcspn(name, " ");

			if (strncasecmp(at, name, length) == 0 && !continues_word(at + length)) {
				*text = at + length;
				return unit;
			}
			name += length + (name[length] == ' ');
		}
	}
	return &no_unit;
}

static bool exact_value(const struct digit_string *digits, uint32_t base, uint64_t *value)
{
	*value = 0;
	for (const char *at = digits->text; *at; at++) {
		int digit = is_digit(*at, 10) ? *at - '0' : tolower((unsigned char)*at) - 'a' + 10;

		if (__builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit, value))
			return false;
	}
	return true;
}

/* strtold is given digits and an exponent but no point, so that the locale does not matter. */
static bool evaluate(const struct digit_string *digits, const struct number_unit *unit,
		     struct number *number)
{
	int exponent = digits->exponent + unit->exponent;
	char text[MOST_DIGITS + 32];
	bool fits = exact_value(digits, number->base, &number->whole);

	if (!fits && !number->is_real)
		return false;
	if (fits && !exponent) {
		number->value = (long double)number->whole * unit->factor;
	} else {
		if (number->base == 10)
			snprintf(text, sizeof(text), "%se%d", digits->text, exponent);
		else
			snprintf(text, sizeof(text), "%" PRIu64 "e%d", number->whole, exponent);
		number->value = strtold(text, NULL) * unit->factor;
	}
	fits = fits && !__builtin_mul_overflow(number->whole, unit->factor, &number->whole);
	for (; fits && exponent > 0; exponent--)
		fits = !__builtin_mul_overflow(number->whole, 10, &number->whole);
	for (; fits && exponent < 0; exponent++, number->whole /= 10)
		fits = number->whole % 10 == 0;
	number->is_whole = fits;
	return true;
}

/*
 * Decides whether a leading 0 means octal; false if the number is invalid or ambiguous. Up to 07
 * both readings agree, and 08 cannot be octal. Times and rates are never octal.
 */
static bool settle_leading_zero(const struct digit_string *digits, uint32_t forms,
				struct number *number)
{
	bool could_be_octal = !digits->text[strspn(digits->text, "01234567")];

	if (number->base != 10 || number->is_real || digits->text[0] != '0' ||
	    number->unit & (NUMBER_PICOSECONDS | NUMBER_HERTZ))
		return true;
	if (forms & NUMBER_OCTAL) {
		number->base = 8;
		return could_be_octal;
	}
	return !could_be_octal || digits->count - strspn(digits->text, "0") <= 1;
}

const char *number_scan(const char *text, uint32_t forms, struct number *number)
{
	const struct number_unit *unit = &no_unit;
	struct digit_string digits = { 0 };
	const char *at = text;

	*number = (struct number){ .base = 10 };
	if (!(forms & NUMBER_DIGITS))
		at = take_prefix(at, &number->base);
	at = take_digits(at, number->base, &digits);
	if (!(forms & NUMBER_DIGITS)) {
		const char *end = number->base == 10 ? take_fraction_and_exponent(at, &digits) : at;

		number->is_real = end != at;
		at = number->is_real ? end : take_suffixes(at, number);
		unit = take_unit(&at, forms);
	}
	number->unit = unit->kind;
	if (!digits.count || is_digit(*at, 10) || !(forms & (unit->kind | NUMBER_DIGITS)) ||
	    !settle_leading_zero(&digits, forms, number) || !evaluate(&digits, unit, number))
		return NULL;
	/* 1.000 is not taken as a whole number, since much of the world writes a thousand so. */
	if (unit == &no_unit && at - text > 4 && at[-4] == '.' && digits.exponent == -3)
		number->is_whole = false;
	return at;
}

bool number_parse(const char *text, uint32_t forms, struct number *number)
{
	const char *end = number_scan(skip_blanks(text), forms, number);

	return end && !*skip_blanks(end);
}

bool number_parse_integer(const char *text, uint32_t forms, int64_t least, int64_t most,
			  int64_t *value)
{
	const char *start = skip_blanks(text);
	bool negative = *start == '-';
	struct number number;

	if (!number_parse(start + (negative || *start == '+'), forms, &number) ||
	    !number.is_whole || __builtin_mul_overflow(number.whole, negative ? -1 : 1, value))
		return false;
	return *value >= least && *value <= most;
}

bool number_parse_index(const char *text, uint64_t limit, uint32_t *index)
{
	struct number number;
	const char *end = number_scan(text, NUMBER_DIGITS, &number);

	*index = (uint32_t)number.whole;
	return end && !*end && number.whole < limit && number.whole <= UINT32_MAX;
}

const char *number_advice(const char *text, uint32_t forms)
{
	struct number number;

	text += strspn(text, " +-");
	if (!number_scan(text, forms, &number) && number_scan(text, forms | NUMBER_OCTAL, &number))
		return "; a leading 0 may or may not mean octal, so leave it out, or write 0o or "
		       "0x";
	if (!(forms & NUMBER_BYTES) && number_parse(text, NUMBER_BYTES, &number) &&
	    !strpbrk(text, "bB"))
		return "; K, M and G are for sizes, so write a million as 1e6";
	return "";
}
