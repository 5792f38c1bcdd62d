/* The flame graph's table: the calling contexts, each with its parent's row. */
#include <inttypes.h>

#include "tools/analysis/common/alloc.h"
#include "tools/analysis/html/page_data.h"

enum { MOST_CONTEXTS = 20000 };

static uint32_t count_at_least(const struct totals *inclusive, uint32_t count, uint64_t cycles)
{
	uint32_t found = 0;

	for (uint32_t i = 0; i < count; i++)
		found += totals_cycles(&inclusive[i]) >= cycles;
	return found;
}

/* The cost below which contexts are left out. A caller is never cheaper, so a tree remains. */
static uint64_t least_cycles_kept(const struct totals *inclusive, uint32_t count)
{
	uint64_t cycles = 0;

	while (count_at_least(inclusive, count, cycles) > MOST_CONTEXTS)
		cycles += cycles / 4 + 1;
	return cycles;
}

static void add_context(struct table *table, struct cell parent, const struct context *context,
			const struct totals *inclusive)
{
	table_add(table, parent);
	table_add(table, cell_text(context->function ? context->function->name : NULL));
	table_add(table, cell_count(context->calls));
	table_add(table, cell_count(totals_cycles(&context->self)));
	table_add(table, cell_count(totals_cycles(inclusive)));
	table_add(table, cell_count(inclusive->instructions));
	table_add(table, cell_count(inclusive->event_counts[EVENT_COUNTER_IMISS]));
	table_add(table, cell_count(inclusive->event_counts[EVENT_COUNTER_DMISS]));
}

void page_add_contexts(struct page_data *page, const struct call_tree *tree)
{
	struct totals *inclusive = tree_inclusive(tree);
	size_t *row_of = must_calloc(tree_size(tree), sizeof(*row_of));
	struct table *table =
		PAGE_START_TABLE(page, TABLE_CONTEXTS, "parent", "function", "calls", "self",
				 "cycles", "instructions", "imisses", "dmisses");
	uint64_t least = least_cycles_kept(inclusive, tree_size(tree));

	for (uint32_t i = 0; i < tree_size(tree); i++) {
		const struct context *context = tree_context(tree, i);

		row_of[i] = table_row_count(table);
		if (i == CONTEXT_ROOT)
			add_context(table, cell_none(), context, &inclusive[i]);
		else if (totals_cycles(&inclusive[i]) >= least)
			add_context(table, cell_count(row_of[context->parent]), context,
				    &inclusive[i]);
	}
	if (least)
		page_note(page, "flame",
			  "%zu calling contexts of under %" PRIu64
			  " cycles each are left out. Their callers include their cost.",
			  tree_size(tree) - table_row_count(table), least);
	free(inclusive);
	free(row_of);
}
