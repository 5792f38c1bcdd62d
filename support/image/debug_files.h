/*
 * Debugging information that lies outside a program's file: in a separate debugging file, which
 * .gnu_debuglink or the build id names, and in the .dwo files of split DWARF. An image looks for
 * them by itself when a name is first asked for, and takes only those of the same build.
 */
#ifndef SUPPORT_IMAGE_DEBUG_FILES_H
#define SUPPORT_IMAGE_DEBUG_FILES_H

#include "support/base/bytes.h"
#include "support/image/image.h"

/* Empty if the file has none. */
struct cursor image_build_id(const struct image *image);

/*
 * Makes the search for a separate file stay in a sysroot, where the image has the path `path`. Call
 * before the first look-up. False without memory.
 */
bool image_set_root(struct image *image, const char *sysroot, const char *path);

/*
 * Gives an image that lacks DWARF the symbols and DWARF of the file at `path`, if that is its
 * unstripped copy or its debugging file; `adopted` says whether. Call before the first look-up.
 */
bool image_adopt_debug_file(struct image *image, const char *path, bool *adopted,
			    struct error *err);

/* Whether it has symbols other than those of image_adopt_debug_file. */
bool image_came_with_symbols(struct image *image);

/*
 * The program's file and all that were found for it, as bytes for image_open_bytes. They last as
 * long as the image. NULL without memory.
 */
const uint8_t *image_packed(struct image *image, size_t *size);

/* Why some debugging information that was asked for could not be read; or NULL. Accepts NULL. */
const char *image_debug_problem(const struct image *image);

/* The problem, but only the first time, for a warning. */
const char *image_take_debug_problem(struct image *image);

/* What to tell a user who misses source lines: the problem, or to use -g. Accepts NULL. */
const char *image_lines_advice(struct image *image);

#endif
