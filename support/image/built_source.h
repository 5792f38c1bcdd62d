/* What the debugging information knows of the text that a source file had when it was compiled. */
#ifndef SUPPORT_IMAGE_BUILT_SOURCE_H
#define SUPPORT_IMAGE_BUILT_SOURCE_H

#include <stdio.h>

#include "support/image/image.h"

enum checksum_verdict { CHECKSUM_ABSENT, CHECKSUM_SAME, CHECKSUM_DIFFERENT };

/* Compares the rest of the stream with the MD5 that a line table of DWARF 5 may have. */
enum checksum_verdict image_compare_source(struct image *image, const struct source_line *place,
					   FILE *stream);

typedef bool code_line_test(const void *self, uint32_t line, bool is_assembly);

/* Whether `test` holds for each line of place's file that has code in its compilation unit. */
bool image_test_code_lines(struct image *image, const struct source_line *place,
			   code_line_test *test, const void *self);

#endif
