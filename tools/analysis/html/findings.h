/* Everything that the page shows, as tables. The scripts in page/ know them by name. */
#ifndef TOOLS_ANALYSIS_HTML_FINDINGS_H
#define TOOLS_ANALYSIS_HTML_FINDINGS_H

#include "tools/analysis/common/table.h"

enum finding {
	FINDING_RUN, /* only facts: the machine, the program and the totals */
	FINDING_NOTES,
	FINDING_CAUSES,
	FINDING_REGIONS,
	FINDING_SECTIONS,
	FINDING_PLACES, /* by region and section */
	FINDING_HEAT,
	FINDING_HEAT_OBJECTS,
	FINDING_HEAT_NAMES,
	FINDING_FUNCTIONS,
	FINDING_LINES,
	FINDING_OBJECTS,
	FINDING_TASKS,
	FINDING_STACKS,
	FINDING_HEAP,
	FINDING_INTERRUPTS,
	FINDING_LATENCIES,
	FINDING_CONTEXTS,
	FINDING_MISS_RATES,
	FINDING_WORKING_SET,
	FINDING_EVICTIONS,
	FINDING_LISTINGS,
	FINDING_LISTING_LINES,
	FINDING_LISTING_INSTRUCTIONS,
	FINDING_COUNT
};

/* Zero-initialised is empty. A table that stays so is one that the recording cannot give. */
struct findings {
	struct table tables[FINDING_COUNT];
};

void findings_free_tables(struct findings *findings);
const char *finding_table_name(enum finding finding);

/* Gives the finding's table, after adding columns with these names. */
#define FINDINGS_START(findings, finding, ...) \
	findings_start((findings), (finding), (const char *const[]){ __VA_ARGS__, NULL })
struct table *findings_start(struct findings *findings, enum finding finding,
			     const char *const *columns);

/* Says what is missing or was left out, above one of the views in page/main.js, or NULL for all. */
void findings_note(struct findings *findings, const char *view, const char *format, ...)
	PRINTF_LIKE(3);

#endif
