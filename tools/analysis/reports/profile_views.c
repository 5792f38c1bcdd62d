#include "tools/analysis/reports/profile_views.h"

#include "support/base/nearest.h"

bool view_selects(const struct view_request *request, const struct function *function)
{
	return !request->function || function_is_named(function, request->function);
}

bool view_check_function(const struct profile *profile, const struct view_request *request,
			 struct error *err)
{
	struct nearest nearest = { .wanted = request->function };
	const struct program *program;

	if (!request->function)
		return true;
	for (uint32_t i = 0; i < names_function_count(profile->names); i++) {
		const struct function *function = names_function_numbered(profile->names, i);

		if (view_selects(request, function))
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

void view_add_cost_columns(struct table *table, const struct view_request *request)
{
	char inclusive[64];

	snprintf(inclusive, sizeof(inclusive), "inclusive_%s", request->measure.name);
	table_add_column(table, request->measure.name, 0);
	table_add_column(table, request->for_people ? "inclusive" : inclusive, 0);
	table_add_column(table, "%", COLUMN_FOR_PEOPLE);
}
