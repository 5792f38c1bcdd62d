#include "tools/analysis/html/findings.h"

#include <stdarg.h>

void findings_free_tables(struct findings *findings)
{
	for (uint32_t i = 0; i < FINDING_COUNT; i++)
		table_free(&findings->tables[i]);
}

const char *finding_table_name(enum finding finding)
{
	static const char *const names[FINDING_COUNT] = {
		[FINDING_RUN] = "run",
		[FINDING_NOTES] = "notes",
		[FINDING_CAUSES] = "causes",
		[FINDING_REGIONS] = "regions",
		[FINDING_SECTIONS] = "sections",
		[FINDING_PLACES] = "places",
		[FINDING_HEAT] = "heat",
		[FINDING_HEAT_OBJECTS] = "heat_objects",
		[FINDING_HEAT_NAMES] = "heat_names",
		[FINDING_FUNCTIONS] = "functions",
		[FINDING_LINES] = "lines",
		[FINDING_OBJECTS] = "objects",
		[FINDING_TASKS] = "tasks",
		[FINDING_STACKS] = "stacks",
		[FINDING_HEAP] = "heap",
		[FINDING_INTERRUPTS] = "interrupts",
		[FINDING_LATENCIES] = "latencies",
		[FINDING_CONTEXTS] = "contexts",
		[FINDING_MISS_RATES] = "miss_rates",
		[FINDING_WORKING_SET] = "working_set",
		[FINDING_EVICTIONS] = "evictions",
		[FINDING_LISTINGS] = "listings",
		[FINDING_LISTING_LINES] = "listing_lines",
		[FINDING_LISTING_INSTRUCTIONS] = "listing_instructions",
	};

	return names[finding];
}

struct table *findings_start(struct findings *findings, enum finding finding,
			     const char *const *columns)
{
	table_add_columns(&findings->tables[finding], 0, columns);
	return &findings->tables[finding];
}

void findings_note(struct findings *findings, const char *view, const char *format, ...)
{
	struct table *notes = &findings->tables[FINDING_NOTES];
	char text[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (!table_column_count(notes))
		FINDINGS_START(findings, FINDING_NOTES, "view", "text");
	table_add(notes, cell_text(view));
	table_add(notes, cell_text(text));
}
