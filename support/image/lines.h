/* Source lines from DWARF, through libdw. */
#ifndef SUPPORT_IMAGE_LINES_H
#define SUPPORT_IMAGE_LINES_H

#include <elfutils/libdw.h>

#include "support/image/image.h"

struct Elf;
struct line_table;

/* NULL if the file has no debugging information. `elf` must outlive the table. */
struct line_table *line_table_open(struct Elf *elf);
void line_table_close(struct line_table *table);

struct source_line line_in_unit(Dwarf_Die *unit, const char *file, uint32_t number);
bool line_table_at(struct line_table *table, uint32_t address, struct source_line *line);

/* The offset of the entry for the compilation unit that has code at the address. */
bool line_table_unit(struct line_table *table, uint32_t address, uint64_t *offset);
struct Dwarf *line_table_dwarf(const struct line_table *table);

#endif
