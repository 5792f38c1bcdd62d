/* The types of variables from DWARF, through libdw. */
#ifndef SUPPORT_IMAGE_TYPES_H
#define SUPPORT_IMAGE_TYPES_H

#include <elfutils/libdw.h>

#include "support/image/image.h"

struct Elf;
struct type_table;

/* NULL if the file has no debugging information. `elf` must outlive the table. */
struct type_table *type_table_open(struct Elf *elf);
void type_table_close(struct type_table *table);

/* Whether something was left out for lack of memory. The table may be NULL. */
bool type_table_failed(const struct type_table *table);

const struct data_type *type_table_at(struct type_table *table, uint32_t address);

/* The type that an entry is, and the one that it has. NULL for void, and if the table is NULL. */
const struct data_type *type_table_convert(struct type_table *table, Dwarf_Die *type);
const struct data_type *type_table_of(struct type_table *table, Dwarf_Die *entry);

#endif
