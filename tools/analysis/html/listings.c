#include <stdlib.h>

#include "tools/analysis/calls/annotation.h"
#include "tools/analysis/html/code.h"

enum { MOST_LISTINGS = 100, MOST_ROWS = 30000, LONGEST_LINE = 400 };

struct candidate {
	const struct function *function;
	uint64_t cycles;
};

struct listings {
	struct table *functions, *lines, *instructions;
	const char *unread[SOURCE_STATES]; /* for each reason, a file whose text is lacking */
};

static int costliest_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	if (a->cycles != b->cycles)
		return a->cycles > b->cycles ? -1 : 1;
	return a->cycles ? (int)a->function->number - (int)b->function->number : 0;
}

/* The functions that ran and have a symbol. The caller frees them. NULL without memory. */
static struct candidate *rank_functions(const struct instructions *instructions, size_t *count)
{
	size_t known = names_function_count(instructions_names(instructions)), insn_count;
	const struct instruction *insns = instructions_all(instructions, &insn_count);
	struct candidate *candidates = calloc(known + 1, sizeof(*candidates));

	if (!candidates)
		return NULL;
	for (size_t i = 0; i < insn_count; i++) {
		const struct function *function = insns[i].function;

		if (function->symbol) {
			candidates[function->number].function = function;
			candidates[function->number].cycles += totals_cycles(&insns[i].cost);
		}
	}
	qsort(candidates, known, sizeof(*candidates), costliest_first);
	for (*count = 0; candidates[*count].cycles;)
		++*count;
	return candidates;
}

static void add_costs(struct table *table, uint64_t executions, const struct totals *cost)
{
	table_add(table, cell_count(executions));
	table_add(table, cell_count(totals_cycles(cost)));
	table_add(table, cell_count(cost->event_counts[EVENT_COUNTER_IMISS]));
	table_add(table, cell_count(cost->event_counts[EVENT_COUNTER_DMISS]));
}

/* `file` is NULL unless the line starts another file. Its instructions refer to it by its id. */
static void add_line(struct listings *listings, const struct annotated_line *line, const char *file)
{
	struct cell id = cell_count(table_row_count(listings->lines));

	table_add(listings->lines, id);
	table_add(listings->lines, cell_count(table_row_count(listings->functions)));
	table_add(listings->lines, cell_text(file));
	table_add(listings->lines, cell_count(line->place.file ? line->place.line : 0));
	if (line->text)
		table_add_format(listings->lines, "%.*s%s", LONGEST_LINE, line->text,
				 strlen(line->text) > LONGEST_LINE ? "..." : "");
	else
		table_add(listings->lines, cell_none());
	add_costs(listings->lines, line->executions, &line->cost);
	if (line->place.file && !listings->unread[line->state])
		listings->unread[line->state] = line->place.file;
	for (size_t i = 0; i < line->insn_count; i++) {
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
		rows += 1 + annotation->lines[i].insn_count;
	return rows <= MOST_ROWS;
}

static void add_listing(struct listings *listings, const char *name,
			const struct annotation *annotation)
{
	const char *previous = "";

	for (size_t i = 0; i < annotation->line_count; i++) {
		const struct annotated_line *line = &annotation->lines[i];
		const char *file = line->place.file ? line->place.file : "(no source line)";

		add_line(listings, line, strcmp(file, previous) == 0 ? NULL : file);
		previous = file;
	}
	table_add(listings->functions, cell_text(name));
	table_add(listings->functions, cell_count(totals_cycles(&annotation->cost)));
}

static void add_notes(struct findings *findings, const struct listings *listings, size_t ran)
{
	size_t listed = table_row_count(listings->functions);

	if (listed < ran)
		findings_note(findings, "source",
			      "Of %zu functions that ran, %zu of the costliest are listed. "
			      "'profiler --annotate NAME' shows any other.",
			      ran, listed);
	for (enum source_state state = 0; state < SOURCE_READ; state++)
		if (listings->unread[state])
			findings_note(
				findings, "source", "Some lines show only instructions: %s.",
				source_problem(state, listings->unread[state], "--source").message);
}

bool code_add_listings(struct findings *findings, const struct instructions *instructions,
		       const char *source_folder)
{
	struct listings listings = {
		FINDINGS_START(findings, FINDING_LISTINGS, "function", "cycles"),
		FINDINGS_START(findings, FINDING_LISTING_LINES, "id", "listing", "file", "line",
			       "text", "executions", "cycles", "imisses", "dmisses"),
		FINDINGS_START(findings, FINDING_LISTING_INSTRUCTIONS, "id", "address", "text",
			       "executions", "cycles", "imisses", "dmisses"),
		{ 0 },
	};
	size_t count = 0;
	struct candidate *candidates = rank_functions(instructions, &count);
	bool has_room = candidates != NULL;

	for (size_t i = 0; has_room && i < count && i < MOST_LISTINGS; i++) {
		struct annotation annotation = { 0 };

		has_room = annotation_build(&annotation, instructions, candidates[i].function,
					    source_folder, true);
		if (has_room && fits(&listings, &annotation))
			add_listing(&listings, candidates[i].function->name, &annotation);
		annotation_free(&annotation);
	}
	add_notes(findings, &listings, count);
	free(candidates);
	return has_room;
}
