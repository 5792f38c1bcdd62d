#include "tools/debug/console/expression/lexer.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/base/number.h"

const char *skip_blanks(const char *text)
{
	return text + strspn(text, " \t");
}

static size_t operator_length(const char *text)
{
	static const char *const longer[] = {
		"<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||",
		"->",  "+=",  "-=", "*=", "/=", "%=", "&=", "|=", "^=", "++"
	};

	for (size_t i = 0; i < ARRAY_LENGTH(longer); i++)
		if (strncmp(text, longer[i], strlen(longer[i])) == 0)
			return strlen(longer[i]);
	return 1;
}

bool take_operator(const char **at, const char *op)
{
	const char *text = skip_blanks(*at);
	size_t length = strlen(op);

	if (strncmp(text, op, length) != 0 || operator_length(text) != length)
		return false;
	*at = text + length;
	return true;
}

static bool is_name_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

bool take_name(const char **at, struct name *name)
{
	const char *text = skip_blanks(*at);
	size_t length = *text == '$';

	while (is_name_character(text[length]))
		length++;
	if (!length || length >= sizeof(name->text) || isdigit((unsigned char)*text))
		return false;
	memcpy(name->text, text, length);
	name->text[length] = '\0';
	*at = text + length;
	return true;
}

/* One character in quotes, or an escape, is a constant. */
static bool take_quoted_name(const char **at, struct name *name)
{
	const char *text = skip_blanks(*at);
	const char *end = *text == '\'' && text[1] != '\\' ? strchr(text + 1, '\'') : NULL;

	if (!end || end - text <= 2)
		return false;
	snprintf(name->text, sizeof(name->text), "%.*s", (int)(end - text - 1), text + 1);
	*at = end + 1;
	return true;
}

bool take_symbol_name(const char **at, struct name *name)
{
	bool is_quoted = take_quoted_name(at, name);
	const char *separator = is_quoted && strchr(name->text, '.') ? ":" : "::";
	struct name inner;

	if (!is_quoted && !take_name(at, name))
		return false;
	for (const char *rest = *at; strncmp(rest, "::", 2) == 0; *at = rest, separator = "::") {
		size_t length = strlen(name->text);

		rest += 2;
		if (!take_name(&rest, &inner) ||
		    snprintf(name->text + length, sizeof(name->text) - length, "%s%s", separator,
			     inner.text) < 0)
			break;
	}
	return true;
}

bool take_keyword(const char **at, const char *keyword)
{
	const char *after = *at;
	struct name name;

	if (!take_name(&after, &name) || strcmp(name.text, keyword) != 0)
		return false;
	*at = after;
	return true;
}

char take_escape(const char **at)
{
	static const char letters[] = "abefnrtv", codes[] = "\a\b\033\f\n\r\t\v";
	bool is_hexadecimal = **at == 'x';
	char digits[4] = "", *end;
	const char *letter;
	long code;

	if (!**at)
		return '\\';
	if (!is_hexadecimal && (**at < '0' || **at > '7')) {
		letter = strchr(letters, **at);
		++*at;
		return *(letter ? &codes[letter - letters] : *at - 1);
	}
	*at += is_hexadecimal;
	memcpy(digits, *at, strnlen(*at, is_hexadecimal ? 2 : 3));
	code = strtol(digits, &end, is_hexadecimal ? 16 : 8);
	*at += end - digits;
	return (char)code;
}

static const char *read_character(const char *text, struct value *value)
{
	char c = *text++;

	if (!c)
		return NULL;
	if (c == '\\')
		c = take_escape(&text);
	*value = value_of_number(&type_char, (uint8_t)c);
	return *text == '\'' ? text + 1 : NULL;
}

/* As in C, only a decimal literal becomes 64 bits wide to stay signed. */
static const struct data_type *literal_type(const struct number *number)
{
	bool is_wide = number->whole > UINT32_MAX || number->longs > 1 ||
		       (number->whole > INT32_MAX && number->base == 10 && !number->is_unsigned);

	return type_integer(is_wide ? 8 : 4,
			    !number->is_unsigned &&
				    number->whole <= (is_wide ? INT64_MAX : INT32_MAX));
}

static const char *read_number(const char *text, struct value *value)
{
	struct number number;
	const char *end = number_scan(text, NUMBER_SIZE | NUMBER_OCTAL | NUMBER_UNSPACED, &number);

	if (end && number.is_real && number.unit == NUMBER_BARE) {
		*value = value_of_real(&type_double, (double)number.value);
		return end + (*end == 'f');
	}
	if (!end || !number.is_whole)
		return NULL;
	*value = value_of_number(literal_type(&number), number.whole);
	return end;
}

bool take_literal(const char **at, struct value *value)
{
	const char *text = skip_blanks(*at), *end = NULL;

	if (*text == '\'')
		end = read_character(text + 1, value);
	else if (isdigit((unsigned char)*text))
		end = read_number(text, value);
	if (!end || is_name_character(*end))
		return false;
	*at = end;
	return true;
}
