/* The source files that an image's lines point to. */
#ifndef TOOLS_ANALYSIS_CALLS_SOURCE_TEXT_H
#define TOOLS_ANALYSIS_CALLS_SOURCE_TEXT_H

#include "support/bytes.h"
#include "support/image.h"

/*
 * Where the file is: under `source_folder`, which may be NULL, by as much of its name as fits
 * there, or else where it was compiled. The caller frees it. NULL without memory.
 */
char *source_text_path(const struct source_line *place, const char *source_folder);

/* By name, as for qsort. Code without a line comes last. */
int compare_source_files(const struct source_line *a, const struct source_line *b);

/* A recording may name anything, so this is only true of a regular file of a sensible size. */
bool source_text_is_readable(const char *path);

/* Zero-initialised is empty. */
struct source_text {
	struct bytes characters, starts;
};

/* Leaves it empty if the file cannot be read. Tabs become spaces. False without memory. */
bool source_text_read(struct source_text *text, const char *path);
void source_text_free(struct source_text *text);

/* Counted from 1. NULL if there is no such line. */
const char *source_text_line(const struct source_text *text, uint32_t line);

#endif
