/* What the guest's reports share. */
#ifndef TOOLS_ANALYSIS_GUEST_REPORT_PARTS_H
#define TOOLS_ANALYSIS_GUEST_REPORT_PARTS_H

#include "tools/analysis/guest/reports.h"

#define REPORT_COLUMNS(table, flags, ...)                             \
	report_columns((table), (const char *const[]){ __VA_ARGS__ }, \
		       ARRAY_LENGTH(((const char *const[]){ __VA_ARGS__ })), (flags))

void report_columns(struct table *table, const char *const *names, size_t count, uint32_t flags);

/* Two cells: the function and the line. */
void report_code(struct guest *guest, struct table *table, bool known, uint32_t pc);

/* Says what is missing. */
void report_note(struct table *table, const char *note);

static inline struct cell cell_if(bool known, struct cell cell)
{
	return known ? cell : cell_none();
}

#endif
