#include "support/text.h"

#include <stdbool.h>
#include <stdint.h>

enum { NOT_UTF8 = 0x110000 };

/* Decodes one character and returns its length. A malformed byte is NOT_UTF8, of length 1. */
static size_t decode_utf8(const char *text, uint32_t *character)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text;
	size_t length = (size_t)__builtin_clz(~((uint32_t)bytes[0] << 24));
	uint32_t value = bytes[0] & 0x7fU >> length;

	*character = length ? NOT_UTF8 : value;
	if (length < 2 || length > 4)
		return 1;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 1;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < least[length] || value >= NOT_UTF8 || (value >= 0xd800 && value < 0xe000))
		return 1;
	*character = value;
	return length;
}

static bool is_control(uint32_t character)
{
	return character < 0x20 || (character >= 0x7f && character < 0xa0);
}

void text_put_plain(FILE *out, const char *text)
{
	for (size_t length; *text; text += length) {
		uint32_t character;

		length = decode_utf8(text, &character);
		if (character == NOT_UTF8 || is_control(character))
			fputc('?', out);
		else
			fwrite(text, 1, length, out);
	}
}

void text_put_json(FILE *out, const char *text)
{
	fputc('"', out);
	for (size_t length; *text; text += length) {
		uint32_t character;

		length = decode_utf8(text, &character);
		if (character == NOT_UTF8)
			fputs("\\ufffd", out);
		else if (is_control(character))
			fprintf(out, "\\u%04x", (unsigned)character);
		else if (character == '"' || character == '\\')
			fprintf(out, "\\%c", *text);
		else
			fwrite(text, 1, length, out);
	}
	fputc('"', out);
}
