/*
 * Everything that the page shows, as tables, and what fills them. The scripts in page/ know the
 * tables by name, and README.md lists them.
 */
#ifndef TOOLS_ANALYSIS_HTML_PAGE_DATA_H
#define TOOLS_ANALYSIS_HTML_PAGE_DATA_H

#include "tools/analysis/calls/instructions.h"
#include "tools/analysis/html/breakdown.h"
#include "tools/analysis/reports/report.h"

struct page_table {
	const char *name; /* not the table's own, which the code that fills it may set */
	struct table table;
};

/* Zero-initialised is empty. It lacks the tables that the recording cannot give. */
struct page_data {
	VECTOR(struct page_table *) tables;
};

void page_free(struct page_data *page);

/* The table of this name, added empty if it is new. The name must outlive the page. */
struct table *page_table(struct page_data *page, const char *name);

/* The same, after adding columns with these names. */
#define PAGE_START_TABLE(page, name, ...) \
	page_start_table((page), (name), (const char *const[]){ __VA_ARGS__, NULL })
struct table *page_start_table(struct page_data *page, const char *name,
			       const char *const *columns);

/* Adds a note on what is missing, above a view of page/main.js, or above all if `view` is NULL. */
void page_note(struct page_data *page, const char *view, const char *format, ...) PRINTF_LIKE(3);

/*
 * Orders a cube's keys, which are below `keys`, by their best rank in any metric, so that a cut
 * loses no leader. Returns `*count` keys, without those that cost nothing. The caller frees them.
 */
uint32_t *rank_cube_keys(const struct cube *cube, uint32_t keys, uint32_t *count);

/* Cuts a table to `most` rows by such a ranking of its counts and changes, keeping their order. */
void page_keep_leaders(struct table *table, uint32_t most);

/* data_pass.c: fills all tables in one pass over the recording. Free them even on failure. */
bool page_gather(const struct report_request *request, struct recording *recording,
		 struct page_data *page, struct error *err);

/* overview.c: the inputs, the machine, the image, and notes on what the recording lacks. */
void page_add_overview(struct page_data *page, const struct report_request *request,
		       const struct recording *recording);

/* overview.c: facts on the program and its machine, for a compact recording. */
void page_describe_machine(struct table *facts, const struct recording *recording);

/* cube_tables.c: the cubes with the names of their keys, the slices and the run's totals. */
void page_add_breakdown(struct page_data *page, struct breakdown *breakdown);

/* cube_tables.c: only the heat map and the totals, after breakdown_count_classic. */
void page_add_classic_heat(struct page_data *page, struct breakdown *breakdown);

/* listings.c: the annotated source of the costliest functions. Call after page_add_breakdown. */
void page_add_listings(struct page_data *page, const struct instructions *instructions,
		       const struct cube *by_function, const struct report_request *request);

/* comparison.c: the queries of --compare, which read the baseline and then join the replay. */
struct comparison;
struct comparison *comparison_attach(const struct report_request *request, struct replay *replay,
				     struct page_data *page, struct error *err);
bool page_add_comparison(struct page_data *page, struct comparison *comparison, struct error *err);
void comparison_destroy(struct comparison *comparison);

#endif
