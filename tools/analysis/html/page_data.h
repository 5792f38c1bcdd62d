/*
 * Everything that the page shows, as tables, and what fills them. The scripts in page/ know the
 * tables by name.
 */
#ifndef TOOLS_ANALYSIS_HTML_PAGE_DATA_H
#define TOOLS_ANALYSIS_HTML_PAGE_DATA_H

#include "tools/analysis/calls/instructions.h"
#include "tools/analysis/calls/tree.h"
#include "tools/analysis/common/table.h"

enum page_table {
	TABLE_RUN, /* only facts: the machine, the program and the totals */
	TABLE_NOTES,
	TABLE_CAUSES,
	TABLE_REGIONS,
	TABLE_SECTIONS,
	TABLE_PLACES, /* by region and section */
	TABLE_HEAT,
	TABLE_HEAT_OBJECTS,
	TABLE_HEAT_NAMES,
	TABLE_FUNCTIONS,
	TABLE_LINES,
	TABLE_OBJECTS,
	TABLE_TASKS,
	TABLE_STACKS,
	TABLE_HEAP,
	TABLE_INTERRUPTS,
	TABLE_LATENCIES,
	TABLE_MASKED,
	TABLE_CONTEXTS,
	TABLE_MISS_RATES,
	TABLE_WORKING_SET,
	TABLE_EVICTIONS,
	TABLE_LISTINGS,
	TABLE_LISTING_LINES,
	TABLE_LISTING_INSTRUCTIONS,
	PAGE_TABLES
};

/* Zero-initialised is empty. A table stays empty if the recording cannot give it. */
struct page_data {
	struct table tables[PAGE_TABLES];
};

const char *page_table_name(enum page_table which);

/* Returns a table of the page, after adding columns with these names. */
#define PAGE_START_TABLE(page, which, ...) \
	page_start_table((page), (which), (const char *const[]){ __VA_ARGS__, NULL })
struct table *page_start_table(struct page_data *page, enum page_table which,
			       const char *const *columns);

/* Adds a note on what is missing, above a view of page/main.js, or above all if `view` is NULL. */
void page_note(struct page_data *page, const char *view, const char *format, ...) PRINTF_LIKE(3);

/* data_pass.c: fills all tables in one pass over the recording. Free them even on failure. */
bool page_gather(struct recording *recording, struct page_data *page, struct error *err);

/* overview.c: the machine, the image, and notes on what the recording lacks. Call it last. */
void page_add_overview(struct page_data *page, const struct recording *recording);

/* overview.c: the run's totals, from those of a query that kept every access. */
void page_add_totals(struct page_data *page, const struct table *counted);

/* contexts.c and listings.c: the flame graph and annotated source, of the costliest code only. */
void page_add_contexts(struct page_data *page, const struct call_tree *tree);
void page_add_listings(struct page_data *page, const struct instructions *instructions,
		       const struct recording *recording);

/* The query results from which the heat map is made. */
struct heat_rows {
	struct table by_time;	/* by "interval,address", or by "address" if `interval` is 0 */
	struct table by_object; /* by "address,object", or empty */
	uint64_t interval;
	uint32_t group_bits; /* of the coarser table */
};

/* heat.c: adds the heat map, merging neighbouring addresses until its cells are few enough. */
void page_add_heat(struct page_data *page, const struct heat_rows *rows);

#endif
