/* The views --stacks, --heap and --interrupts, as tables. All come after guest_finish. */
#ifndef TOOLS_ANALYSIS_GUEST_REPORTS_H
#define TOOLS_ANALYSIS_GUEST_REPORTS_H

#include "tools/analysis/guest/guest.h"

struct table;

/* The caller destroys the table. NULL without memory. These two need GUEST_OBJECTS. */
struct table *guest_stacks_table(struct guest *guest);
struct table *guest_heap_table(struct guest *guest);

/* These need GUEST_INTERRUPTS: a row for each source, and one for each bucket of its latencies. */
struct table *guest_interrupts_table(struct guest *guest);
struct table *guest_latencies_table(struct guest *guest);

#endif
