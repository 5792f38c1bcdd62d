/*
 * Reads text that a person wrote. Text is UTF-8, or what its byte-order mark declares. Bytes that
 * are not UTF-8 stay as they are, so that a Latin-1 letter in a comment does no harm.
 */
#ifndef SUPPORT_HOST_TEXT_FILE_H
#define SUPPORT_HOST_TEXT_FILE_H

#include <stddef.h>
#include <stdio.h>

#include "support/base/bytes.h"
#include "support/base/error.h"

/* Why a file with a zero byte is refused. */
#define NOT_TEXT_REASON "it is not a text file, or is UTF-16 without a byte-order mark"

/*
 * Fills the empty `text` with a string: UTF-8 without a byte-order mark, in which every line, the
 * last one too, ends in a lone "\n". On failure either `text->failed` or `why` is set.
 */
bool text_decode(struct cursor raw, struct bytes *text, struct error *why);

/*
 * Reads a whole file or pipe ("-" is standard input) through text_decode. The caller frees the
 * string. NULL on failure. `kind` is for messages: "configuration", "script".
 */
char *text_file_read(const char *path, const char *kind, size_t max_bytes, struct error *err);

/* As text_file_read, for a file that is open already, and stays so. */
char *text_file_read_from(FILE *file, const char *name, const char *kind, size_t max_bytes,
			  struct error *err);

#endif
