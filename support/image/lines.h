/* Source lines from DWARF, through libdw. */
#ifndef SUPPORT_IMAGE_LINES_H
#define SUPPORT_IMAGE_LINES_H

#include "support/image.h"

struct Elf;
struct line_table;

/* NULL if the file has no debugging information. `elf` must outlive the table. */
struct line_table *line_table_open(struct Elf *elf);
void line_table_close(struct line_table *table);

bool line_table_at(struct line_table *table, uint32_t address, struct source_line *line);

#endif
