/* The views --stacks, --heap and --interrupts. Each fills an empty table, after the replay. */
#ifndef TOOLS_ANALYSIS_REPORTS_GUEST_VIEWS_H
#define TOOLS_ANALYSIS_REPORTS_GUEST_VIEWS_H

#include "tools/analysis/common/table.h"
#include "tools/analysis/guest/guest.h"

/* These need GUEST_OBJECTS. */
void guest_report_stacks(struct guest *guest, struct table *table);
void guest_report_heap(struct guest *guest, struct table *table);

/* These need GUEST_INTERRUPTS: a row for each source, and one for each bucket of its latencies. */
void guest_report_interrupts(struct guest *guest, struct table *table);
void guest_report_latencies(struct guest *guest, struct table *table);

/* For those: adds two cells, the function and the line. */
void guest_report_code(struct guest *guest, struct table *table, bool known, uint32_t pc);

enum guest_view { GUEST_VIEW_STACKS, GUEST_VIEW_HEAP, GUEST_VIEW_INTERRUPTS };

/* Zero-initialised is empty. Do not move it. */
struct guest_tables {
	struct table main;
	struct table latencies; /* follows `main` in the view of interrupts */
};

/* One view, on a replay of its own. Free the tables even on failure. */
bool guest_report(struct recording *recording, enum guest_view view, struct guest_tables *tables,
		  struct error *err);
void guest_tables_free(struct guest_tables *tables);

#endif
