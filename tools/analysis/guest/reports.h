/* The views --stacks, --heap and --interrupts. Each fills an empty table, after the replay. */
#ifndef TOOLS_ANALYSIS_GUEST_REPORTS_H
#define TOOLS_ANALYSIS_GUEST_REPORTS_H

#include "tools/analysis/guest/guest.h"
#include "tools/analysis/table.h"

/* These need GUEST_OBJECTS. */
void guest_report_stacks(struct guest *guest, struct table *table);
void guest_report_heap(struct guest *guest, struct table *table);

/* These need GUEST_INTERRUPTS: a row for each source, and one for each bucket of its latencies. */
void guest_report_interrupts(struct guest *guest, struct table *table);
void guest_report_latencies(struct guest *guest, struct table *table);

enum guest_view { GUEST_VIEW_STACKS, GUEST_VIEW_HEAP, GUEST_VIEW_INTERRUPTS };

/* Replays the source and prints the view. `sort` is a column or NULL; a `top` of 0 is all. */
bool guest_print_view(struct source *source, enum guest_view view, const char *sort, uint64_t top,
		      enum table_format format, struct error *err);

#endif
