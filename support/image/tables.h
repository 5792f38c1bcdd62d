/* An image's tables, for the files of this folder. NULL without debugging information. */
#ifndef SUPPORT_IMAGE_TABLES_H
#define SUPPORT_IMAGE_TABLES_H

#include "support/image/lines.h"
#include "support/image/types.h"

struct line_table *image_line_table(struct image *image);
struct type_table *image_type_table(struct image *image);

/* The compilation unit that has code at the address. */
bool image_unit_at(struct image *image, uint32_t address, Dwarf_Die *unit);

/* Gives one unit at each call. `cursor` starts as NULL. */
bool image_next_unit(struct image *image, Dwarf_CU **cursor, Dwarf_Die *unit);

/* The rows of a unit's line table. */
bool image_unit_rows(struct image *image, Dwarf_Die *unit, Dwarf_Lines **rows, size_t *count);

#endif
