/* profiler --annotate: the source and instructions of every function with one name. */
#include <inttypes.h>

#include "tools/analysis/calls/annotation.h"
#include "tools/analysis/reports/profile_tables.h"

enum { MAX_MEASURES = 3 };

struct listing {
	const struct report_request *request;
	struct table *table;
	const struct function *function;
	struct measure measures[MAX_MEASURES];
	size_t measure_count;
};

static bool add_columns(struct listing *listing, struct error *err)
{
	const char *wanted[MAX_MEASURES] = { listing->request->measure.name, "imisses", "dmisses" };

	TABLE_ADD_COLUMNS(listing->table, COLUMN_FOR_PROGRAMS, "function", "row", "file", "line",
			  "address");
	for (size_t i = 0; i < MAX_MEASURES; i++) {
		if (i && strcmp(wanted[i], wanted[0]) == 0)
			continue;
		if (!measure_named(wanted[i], &listing->measures[listing->measure_count++], err))
			return false;
		table_add_column(listing->table, wanted[i], i ? COLUMN_SPARSE : 0);
	}
	table_add_column(listing->table, "executions", 0);
	table_add_column(listing->table, is_for_people(listing->request) ? "code" : "text", 0);
	return true;
}

/* Adds all but the last cell of a row. Without a cost the numbers are blank. */
static void start_row(const struct listing *listing, const char *kind,
		      const struct source_line *place, struct cell address,
		      const struct totals *cost, uint64_t executions)
{
	struct table *table = listing->table;
	struct cell blank = is_for_people(listing->request) ? cell_text("") : cell_none();

	table_add(table, cell_text(listing->function->name));
	table_add(table, cell_text(kind));
	table_add(table, cell_text(place->file));
	table_add(table, place->file ? cell_count(place->line) : cell_none());
	table_add(table, address);
	for (size_t i = 0; i < listing->measure_count; i++)
		table_add(table, cost ? cell_count(measure_of(listing->measures[i], cost)) : blank);
	table_add(table, cost ? cell_count(executions) : blank);
}

static void add_heading(const struct listing *listing, const struct source_line *place)
{
	start_row(listing, "", place, cell_none(), NULL, 0);
	table_add_format(listing->table, "%s, in %s", listing->function->name,
			 place->file ? place->file : "code without source lines");
}

static void add_line(const struct listing *listing, const struct annotated_line *line)
{
	bool for_people = is_for_people(listing->request);

	if (line->place.file) {
		start_row(listing, "line", &line->place, cell_none(),
			  line->insn_count ? &line->cost : NULL, line->executions);
		if (for_people)
			table_add_format(listing->table, "%5" PRIu32 "%s%s", line->place.line,
					 line->text && *line->text ? "  " : "",
					 line->text ? line->text : "");
		else
			table_add(listing->table, cell_text(line->text));
	}
	for (size_t i = 0; i < line->insn_count; i++) {
		const struct annotated_insn *insn = &line->insns[i];

		start_row(listing, "instruction", &line->place, cell_address(insn->address),
			  &insn->cost, insn->executions);
		if (for_people)
			table_add_format(listing->table, "%16s| %08" PRIx32 "  %s", "",
					 insn->address, insn->text);
		else
			table_add(listing->table, cell_text(insn->text));
	}
}

static void add_function(const struct listing *listing, const struct profile *profile)
{
	struct annotation_sources sources = { .folder = listing->request->source_folder };
	struct annotation annotation;

	annotation_build(&annotation, profile->instructions, listing->function, &sources);
	for (size_t i = 0; i < annotation.line_count; i++) {
		const struct annotated_line *line = &annotation.lines[i];
		bool starts_file = !i || compare_source_files(&line->place, &line[-1].place);

		if (is_for_people(listing->request) && starts_file)
			add_heading(listing, &line->place);
		add_line(listing, line);
		if (starts_file && line->place.file && line->state != SOURCE_READ)
			report_warning(
				&profile->replay->recording->reporter, "%s",
				source_problem(line->state, line->place.file, "--source").message);
	}
	annotation_free(&annotation);
	annotation_sources_free(&sources);
}

static void look_up_symbol(const struct profile *profile, const struct program *program,
			   const struct symbol *symbol)
{
	for (uint32_t i = 0; i < program->section_count; i++)
		if (symbol->address - program->sections[i].address < program->sections[i].size)
			names_function(profile->names,
				       (struct code_origin){ program, symbol->address, i });
}

/* Adds to the profile's names the functions that were only inlined, and `name` if it never ran. */
static void look_up(const struct profile *profile, const char *name)
{
	const struct function *inlined[MAX_INLINE_DEPTH];
	const struct program *program;
	size_t count;
	const struct instruction *all = instructions_all(profile->instructions, &count);

	for (size_t i = 0; i < count; i++)
		names_inlined(profile->names, all[i].origin, inlined);
	for (uint32_t i = 0; (program = names_program(profile->names, i)); i++)
		for (const struct symbol *at = NULL;
		     (at = image_next_named(program->image, name, at));)
			look_up_symbol(profile, program, at);
}

static bool tabulate(const struct profile *profile, const struct report_request *request,
		     struct table *table, struct error *err)
{
	struct listing listing = { .request = request, .table = table };

	look_up(profile, request->function);
	if (!request_check_function(profile, request, err) || !add_columns(&listing, err))
		return false;
	for (uint32_t i = 0; i < names_function_count(profile->names); i++) {
		listing.function = names_function_numbered(profile->names, i);
		if (request_selects(request, listing.function))
			add_function(&listing, profile);
	}
	return true;
}

bool annotate_report(struct report_request *request, struct recording *recording, struct error *err)
{
	request->function = request->argument;
	return profile_print_table(request, recording, NEEDS_INSTRUCTIONS, tabulate, err);
}
