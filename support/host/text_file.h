/* Reads text that a person wrote, with whatever editor. */
#ifndef SUPPORT_HOST_TEXT_FILE_H
#define SUPPORT_HOST_TEXT_FILE_H

#include <stddef.h>
#include <stdio.h>

#include "support/base/error.h"

/*
 * The whole of a file or pipe ("-" is standard input) as a string to free, or NULL. UTF-16 becomes
 * UTF-8, a byte-order mark goes, and every line, the last one too, ends in a lone "\n". Other
 * bytes stay as they are. `kind` is for messages: "configuration", "script".
 */
char *text_file_read(const char *path, const char *kind, size_t max_bytes, struct error *err);

/* The same for a file that is open already, and stays so. */
char *text_file_read_from(FILE *file, const char *name, const char *kind, size_t max_bytes,
			  struct error *err);

#endif
