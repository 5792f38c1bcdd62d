/* Writes a file whole or not at all, so that a failure leaves the old one as it was. */
#ifndef SUPPORT_HOST_REPLACE_H
#define SUPPORT_HOST_REPLACE_H

#include <stdbool.h>
#include <stdio.h>

#include "support/base/error.h"

/* Writes the file's content. replace_file checks the stream for errors. */
typedef bool content_writer(const void *content, FILE *out, struct error *err);

content_writer replace_with_bytes; /* for a content that is a struct bytes */

/*
 * Writes a new file beside `path` and renames it, keeping the old one's permissions and any
 * symbolic link to it. A device, a pipe or a named descriptor is written to directly.
 */
bool replace_file(const char *path, content_writer *write_content, const void *content,
		  struct error *err);

/* Checks in advance that replace_file could write the path. Leaves no file behind. */
bool replace_is_possible(const char *path, struct error *err);

#endif
