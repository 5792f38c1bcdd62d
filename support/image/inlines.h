/* Which functions were inlined where, from DWARF. A unit is read when it is first asked about. */
#ifndef SUPPORT_IMAGE_INLINES_H
#define SUPPORT_IMAGE_INLINES_H

#include "support/image/lines.h"

struct inline_table;

/* NULL without memory. `lines` must outlive the table. */
struct inline_table *inline_table_open(struct line_table *lines);
void inline_table_close(struct inline_table *table);

/* Whether something was left out for lack of memory. The table may be NULL. */
bool inline_table_failed(const struct inline_table *table);

size_t inline_table_at(struct inline_table *table, uint32_t address, struct inlined_call *calls,
		       size_t room);

/* Where an inlined call begins, or 0 if it has no code. */
uint32_t inlined_entry(Dwarf_Die *call);

#endif
