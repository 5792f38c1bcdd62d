/* Writing names from the user's program so that they stay text, whatever is in them. */
#ifndef SUPPORT_BASE_TEXT_H
#define SUPPORT_BASE_TEXT_H

#include <stdio.h>

/* What the text is: one name, or a message whose newlines and tabs are to stay. */
enum text_layout { TEXT_NAME, TEXT_LINES };

typedef void text_sink(void *self, const char *text, size_t size);

/* For a terminal: control characters, C1 included, and bytes that are not UTF-8 become '?'. */
void text_write_plain(text_sink *sink, void *self, const char *text, size_t size,
		      enum text_layout layout);

/* The same for a name, to a stream. */
void text_put_plain(FILE *out, const char *text);

/* The same, with '?' also for the character that would end a field of the format. */
void text_put_field(FILE *out, const char *text, char separator);

/* The same in place. Returns the new size, which is no larger. */
size_t text_make_plain(char *text, size_t size, enum text_layout layout);

/* A string with its quotes. Bytes that are not UTF-8 become U+FFFD. */
void text_put_json(FILE *out, const char *text);

#endif
