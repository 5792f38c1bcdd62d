#include "tools/analysis/reports/profile_tables.h"

#include "support/base/nearest.h"
#include "tools/analysis/query/selection.h"

bool profile_for_report(struct profile *profile, const struct report_request *request,
			struct recording *recording, uint32_t needs, struct error *err)
{
	if (request->inlines)
		needs |= NEEDS_INLINED_ROWS;
	return profile_prepare(profile, recording, needs, err) &&
	       (request->query.where ? profile_run_selected(profile, &request->query, err)
				     : profile_run(profile, err));
}

bool profile_print_table(const struct report_request *request, struct recording *recording,
			 uint32_t needs, profile_table_filler *fill, struct error *err)
{
	struct profile profile;
	struct table table = { 0 };
	bool done = profile_for_report(&profile, request, recording, needs, err) &&
		    fill(&profile, request, &table, err) &&
		    table_print(&table, request->format, request->out, err);

	table_free(&table);
	profile_free(&profile);
	return done;
}

bool request_selects(const struct report_request *request, const struct function *function)
{
	return !request->function || function_is_named(function, request->function);
}

bool request_check_function(const struct profile *profile, const struct report_request *request,
			    struct error *err)
{
	struct nearest nearest = { .wanted = request->function };
	const struct program *program;

	if (!request->function)
		return true;
	for (uint32_t i = 0; i < names_function_count(profile->names); i++) {
		const struct function *function = names_function_numbered(profile->names, i);

		if (request_selects(request, function))
			return true;
		nearest_consider(&nearest, function->name);
	}
	for (uint32_t i = 0; (program = names_program(profile->names, i)); i++) {
		const struct symbol *symbol = image_symbol_named(program->image, request->function);

		if (symbol && symbol->kind == SYMBOL_FUNCTION)
			return fail(err, "%s never ran", request->function);
	}
	return nearest_fail(&nearest, "function", err);
}

void add_cost_columns(struct table *table, const struct report_request *request)
{
	char inclusive[64];

	snprintf(inclusive, sizeof(inclusive), "inclusive_%s", request->measure.name);
	table_add_column(table, request->measure.name, 0);
	table_add_column(table, is_for_people(request) ? "inclusive" : inclusive, 0);
	table_add_column(table, "%", COLUMN_FOR_PEOPLE);
}
