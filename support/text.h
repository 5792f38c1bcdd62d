/* Writing names from the user's program so that they stay text, whatever is in them. */
#ifndef SUPPORT_TEXT_H
#define SUPPORT_TEXT_H

#include <stdio.h>

/* For a terminal: control characters and bytes that are not UTF-8 become '?'. */
void text_put_plain(FILE *out, const char *text);

/* A string with its quotes. Bytes that are not UTF-8 become U+FFFD. */
void text_put_json(FILE *out, const char *text);

#endif
