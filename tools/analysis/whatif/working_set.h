/* How many distinct bytes of code, or of data, a run touches in each interval of its time. */
#ifndef TOOLS_ANALYSIS_WHATIF_WORKING_SET_H
#define TOOLS_ANALYSIS_WHATIF_WORKING_SET_H

#include "support/base/range.h"
#include "tools/analysis/common/table.h"
#include "tools/analysis/whatif/memsys.h"

enum { WORKING_LINE_BYTES = 32, WORKING_LINES = PAGE_BYTES / WORKING_LINE_BYTES };

/*
 * Each line has a bit for each of 64 intervals, which merge in pairs when the run outgrows them.
 * Start with all zero, and call working_set_advance before the first touch.
 */
struct working_set {
	uint64_t now_bit;
	struct range interval; /* in cycles */
	uint64_t last_cycle;   /* that it has been moved to; with several cores, time may go back */
	uint32_t doublings;
	VECTOR(struct working_page *) pages; /* those of `page_at` that exist */
	struct working_page {
		uint64_t lines[WORKING_LINES];
	} * page_at[PAGE_COUNT];
};

void working_set_free(struct working_set *set);

/* Moves to the interval of `cycle`. Needed whenever the clock has left `interval`. */
void working_set_advance(struct working_set *set, uint64_t cycle);

struct working_page *working_set_add_page(struct working_set *set, uint32_t address);

static inline void working_set_touch(struct working_set *set, uint32_t address)
{
	struct working_page *page = set->page_at[address >> PAGE_BITS];

	if (UNLIKELY(!page))
		page = working_set_add_page(set, address);
	page->lines[address / WORKING_LINE_BYTES % WORKING_LINES] |= set->now_bit;
}

/* Fills an empty table. Both sets must have been advanced to the same cycle. */
void working_set_report(const struct working_set sets[SIDE_COUNT], struct table *table);

#endif
