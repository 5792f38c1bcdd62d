/* Printing into memory. glibc's open_memstream drops text without an error if it cannot grow. */
#ifndef SUPPORT_BASE_BYTES_STREAM_H
#define SUPPORT_BASE_BYTES_STREAM_H

#include <stdio.h>

#include "support/base/bytes.h"

/* A stream that appends to `text`. NULL without memory. */
FILE *bytes_stream_open(struct bytes *text);

/* False if text was lost or `stream` is NULL. Else a zero follows the text, beyond its size. */
bool bytes_stream_close(FILE *stream, struct bytes *text);

#endif
