#include "support/base/text.h"

#include <string.h>

size_t text_decode_utf8(const char *text, size_t size, uint32_t *character)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text;
	size_t length = (size_t)__builtin_clz(~((uint32_t)bytes[0] << 24));
	uint32_t value = bytes[0] & 0x7fU >> length;

	*character = length ? NOT_UTF8 : value;
	if (length < 2 || length > 4 || length > size)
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

void text_write_plain(text_sink *sink, void *self, const char *text, size_t size,
		      enum text_layout layout)
{
	size_t start = 0;

	for (size_t at = 0, length; at < size; at += length) {
		uint32_t character;

		length = text_decode_utf8(text + at, size - at, &character);
		if ((character != NOT_UTF8 && !text_is_control(character)) ||
		    (layout == TEXT_LINES && (character == '\n' || character == '\t')))
			continue;
		sink(self, text + start, at - start);
		sink(self, "?", 1);
		start = at + length;
	}
	sink(self, text + start, size - start);
}

void text_file_sink(void *file, const char *text, size_t size)
{
	fwrite(text, 1, size, file);
}

void text_put_plain(FILE *out, const char *text)
{
	text_write_plain(text_file_sink, out, text, strlen(text), TEXT_NAME);
}

void text_put_field(FILE *out, const char *text, char separator)
{
	for (const char *end; *text; text = end + (*end != '\0')) {
		end = strchrnul(text, separator);
		text_write_plain(text_file_sink, out, text, (size_t)(end - text), TEXT_NAME);
		if (*end)
			fputc('?', out);
	}
}

static void move_text(void *cursor, const char *text, size_t size)
{
	char **to = cursor;

	memmove(*to, text, size);
	*to += size;
}

size_t text_make_plain(char *text, size_t size, enum text_layout layout)
{
	char *end = text;

	text_write_plain(move_text, &end, text, size, layout);
	return (size_t)(end - text);
}
