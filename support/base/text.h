/* UTF-8, and writing names from the user's program so that they stay text, whatever they hold. */
#ifndef SUPPORT_BASE_TEXT_H
#define SUPPORT_BASE_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { NOT_UTF8 = 0x110000 };

/* Decodes one character and returns its length. A malformed byte is NOT_UTF8, of length 1. */
size_t text_decode_utf8(const char *text, size_t size, uint32_t *character);

/* The C0 and C1 control characters, and DEL. */
static inline bool text_is_control(uint32_t character)
{
	return character < 0x20 || (character >= 0x7f && character < 0xa0);
}

/* TEXT_NAME is one name. TEXT_LINES is a message, whose newlines and tabs are kept. */
enum text_layout { TEXT_NAME, TEXT_LINES };

typedef void text_sink(void *self, const char *text, size_t size);

/* A sink whose `self` is a FILE. */
text_sink text_file_sink;

/* For a terminal: control characters, C1 included, and bytes that are not UTF-8 become '?'. */
void text_write_plain(text_sink *sink, void *self, const char *text, size_t size,
		      enum text_layout layout);

/* text_write_plain of a name, to a stream. */
void text_put_plain(FILE *out, const char *text);

/* text_put_plain, with '?' also for the character that would end a field of the format. */
void text_put_field(FILE *out, const char *text, char separator);

/* text_write_plain in place. Returns the new size, which is no larger. */
size_t text_make_plain(char *text, size_t size, enum text_layout layout);

#endif
