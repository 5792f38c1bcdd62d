#include "tools/analysis/html/page_data.h"

#include <stdarg.h>

const char *page_table_name(enum page_table which)
{
	static const char *const names[PAGE_TABLES] = {
		[TABLE_RUN] = "run",
		[TABLE_NOTES] = "notes",
		[TABLE_CAUSES] = "causes",
		[TABLE_REGIONS] = "regions",
		[TABLE_SECTIONS] = "sections",
		[TABLE_PLACES] = "places",
		[TABLE_HEAT] = "heat",
		[TABLE_HEAT_OBJECTS] = "heat_objects",
		[TABLE_HEAT_NAMES] = "heat_names",
		[TABLE_FUNCTIONS] = "functions",
		[TABLE_LINES] = "lines",
		[TABLE_OBJECTS] = "objects",
		[TABLE_TASKS] = "tasks",
		[TABLE_STACKS] = "stacks",
		[TABLE_HEAP] = "heap",
		[TABLE_INTERRUPTS] = "interrupts",
		[TABLE_LATENCIES] = "latencies",
		[TABLE_MASKED] = "masked",
		[TABLE_CONTEXTS] = "contexts",
		[TABLE_MISS_RATES] = "miss_rates",
		[TABLE_WORKING_SET] = "working_set",
		[TABLE_EVICTIONS] = "evictions",
		[TABLE_LISTINGS] = "listings",
		[TABLE_LISTING_LINES] = "listing_lines",
		[TABLE_LISTING_INSTRUCTIONS] = "listing_instructions",
	};

	return names[which];
}

struct table *page_start_table(struct page_data *page, enum page_table which,
			       const char *const *columns)
{
	table_add_columns(&page->tables[which], 0, columns);
	return &page->tables[which];
}

void page_note(struct page_data *page, const char *view, const char *format, ...)
{
	struct table *notes = &page->tables[TABLE_NOTES];
	char text[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (!table_column_count(notes))
		PAGE_START_TABLE(page, TABLE_NOTES, "view", "text");
	table_add(notes, cell_text(view));
	table_add(notes, cell_text(text));
}
