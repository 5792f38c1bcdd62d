/* The source view's tables: the costliest functions, with their lines and instructions. */
#include "tools/analysis/calls/annotation.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/html/page_data.h"

enum { MOST_LISTINGS = 300, MOST_ROWS = 50000, LONGEST_LINE = 400 };

struct listings {
	struct table *functions, *lines, *instructions;
	const char *unread[SOURCE_STATES]; /* for each reason, a file whose text is lacking */
};

static void add_costs(struct table *table, uint64_t executions, const struct totals *cost)
{
	table_add(table, cell_count(executions));
	table_add(table, cell_count(totals_cycles(cost)));
	table_add(table, cell_count(cost->event_counts[EVENT_COUNTER_IMISS]));
	table_add(table, cell_count(cost->event_counts[EVENT_COUNTER_DMISS]));
}

/* Most of a large function's code may never have run, and would crowd out other functions. */
static size_t shown_insns(const struct annotated_line *line)
{
	return totals_cycles(&line->cost) ? line->insn_count : 0;
}

static bool is_shown(const struct annotated_line *line)
{
	return line->text || shown_insns(line);
}

/* A long line is cut between two characters of UTF-8. */
static void add_text(struct table *table, const char *text)
{
	size_t length = strnlen(text, LONGEST_LINE);

	while (length && ((uint8_t)text[length] & 0xc0) == 0x80)
		length--;
	table_add_format(table, "%.*s%s", (int)length, text, text[length] ? "..." : "");
}

/* `file` is NULL unless the line starts another file. Instructions refer to a line by its id. */
static void add_line(struct listings *listings, const struct annotated_line *line, const char *file)
{
	struct cell id = cell_count(table_row_count(listings->lines));

	table_add(listings->lines, id);
	table_add(listings->lines, cell_count(table_row_count(listings->functions)));
	table_add(listings->lines, cell_text(file));
	table_add(listings->lines, cell_count(line->place.file ? line->place.line : 0));
	if (line->text)
		add_text(listings->lines, line->text);
	else
		table_add(listings->lines, cell_none());
	add_costs(listings->lines, line->executions, &line->cost);
	if (line->place.file && !listings->unread[line->state])
		listings->unread[line->state] = line->place.file;
	for (size_t i = 0; i < shown_insns(line); i++) {
		const struct annotated_insn *insn = &line->insns[i];

		table_add(listings->instructions, id);
		table_add(listings->instructions, cell_address(insn->address));
		table_add(listings->instructions, cell_text(insn->text));
		add_costs(listings->instructions, insn->executions, &insn->cost);
	}
}

static bool fits(const struct listings *listings, const struct annotation *annotation)
{
	size_t rows = table_row_count(listings->lines) + table_row_count(listings->instructions);

	for (size_t i = 0; i < annotation->line_count; i++)
		rows += is_shown(&annotation->lines[i]) + shown_insns(&annotation->lines[i]);
	return rows <= MOST_ROWS;
}

static void add_listing(struct listings *listings, const struct function *function,
			const struct annotation *annotation)
{
	const char *previous = "";

	for (size_t i = 0; i < annotation->line_count; i++) {
		const struct annotated_line *line = &annotation->lines[i];
		const char *file = line->place.file ? line->place.file : "(no source line)";

		if (!is_shown(line))
			continue;
		add_line(listings, line, strcmp(file, previous) == 0 ? NULL : file);
		previous = file;
	}
	table_add(listings->functions, cell_count(function->number));
	table_add(listings->functions, cell_count(totals_cycles(&annotation->cost)));
}

static void add_notes(struct page_data *page, const struct listings *listings, size_t ran)
{
	size_t listed = table_row_count(listings->functions);

	if (listed < ran)
		page_note(page, "source",
			  "Of %zu functions that ran, %zu of the costliest are listed. "
			  "'profiler --annotate NAME' shows any other.",
			  ran, listed);
	for (enum source_state state = 0; state < SOURCE_READ; state++)
		if (listings->unread[state])
			page_note(
				page, "source", "Some lines show only instructions: %s.",
				source_problem(state, listings->unread[state], "--source").message);
}

void page_add_listings(struct page_data *page, const struct instructions *instructions,
		       const struct cube *by_function, const struct report_request *request)
{
	struct listings listings = {
		PAGE_START_TABLE(page, "listings", "function", "cycles"),
		PAGE_START_TABLE(page, "listing_lines", "id", "listing", "file", "line", "text",
				 "executions", "cycles", "imisses", "dmisses"),
		PAGE_START_TABLE(page, "listing_instructions", "id", "address", "text",
				 "executions", "cycles", "imisses", "dmisses"),
		{ 0 },
	};
	struct names *names = instructions_names(instructions);
	struct annotation_sources sources = { request->source_folder, .is_confined = true };
	uint32_t count, ran = 0;
	uint32_t *ranked = rank_cube_keys(by_function, names_function_count(names), &count);
	const char *outside;

	for (uint32_t i = 0; i < count; i++) {
		const struct function *function = names_function_numbered(names, ranked[i]);
		struct annotation annotation;

		if (!function->symbol || ran++ >= MOST_LISTINGS)
			continue;
		annotation_build(&annotation, instructions, function, &sources);
		if (fits(&listings, &annotation))
			add_listing(&listings, function, &annotation);
		annotation_free(&annotation);
	}
	add_notes(page, &listings, ran);
	outside = listings.unread[SOURCE_OUT_OF_BOUNDS];
	if (outside)
		report_warning(&request->reporter, "the page leaves out source text: %s",
			       source_problem(SOURCE_OUT_OF_BOUNDS, outside, "--source").message);
	annotation_sources_free(&sources);
	free(ranked);
}
