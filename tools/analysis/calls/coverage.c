#include "tools/analysis/calls/coverage.h"

#include <stdlib.h>

#include "tools/analysis/common/list.h"
#include "tools/analysis/reports/profile_views.h"

static void visit_section(const struct profile *profile, struct code_origin origin,
			  coverage_visitor *visit, void *self)
{
	for (struct instruction insn = { .origin = origin }; origin_word(insn.origin, &insn.word);
	     insn = (struct instruction){ .origin = origin_plus(insn.origin, 1) }) {
		size_t count;
		const struct instruction *ran =
			instructions_at(profile->instructions, insn.origin, &count);

		for (size_t i = 0; i < count; i++) {
			insn.executions += max_u64(ran[i].executions, 1);
			insn.taken += ran[i].taken;
			insn.not_taken += ran[i].not_taken;
		}
		insn.function = names_function(profile->names, insn.origin);
		if (insn.function && insn.function->symbol &&
		    (count || !word_is_padding(insn.word)))
			visit(self, &insn);
	}
}

void coverage_visit(const struct profile *profile, coverage_visitor *visit, void *self)
{
	const struct program *program;

	for (uint32_t i = 0; (program = names_program(profile->names, i)); i++)
		for (uint32_t j = 0; j < program->section_count; j++)
			visit_section(
				profile,
				(struct code_origin){ program, program->sections[j].address, j },
				visit, self);
}

enum { INSNS, INSNS_MISSED, OUTCOMES, OUTCOMES_MISSED, COUNTS };

struct function_coverage {
	const struct function *function;
	uint64_t counts[COUNTS];
};

static void count_insn(void *self, const struct instruction *insn)
{
	struct function_coverage *row = list_reach(self, insn->function->number, sizeof(*row));

	if (!row)
		return;
	row->function = insn->function;
	row->counts[INSNS]++;
	row->counts[INSNS_MISSED] += !insn->executions;
	if (word_is_branch(insn->word)) {
		row->counts[OUTCOMES] += 2;
		row->counts[OUTCOMES_MISSED] += !insn->taken + !insn->not_taken;
	}
}

static int most_missed_first(const void *left, const void *right)
{
	const struct function_coverage *a = left, *b = right;

	if (!a->function || !b->function)
		return !a->function - !b->function;
	if (a->counts[INSNS_MISSED] != b->counts[INSNS_MISSED])
		return a->counts[INSNS_MISSED] < b->counts[INSNS_MISSED] ? 1 : -1;
	return strcmp(a->function->name, b->function->name);
}

static void fill_table(const struct function_coverage *rows, size_t count,
		       const struct view_request *request, struct table *table)
{
	static const char *const names[COUNTS] = { "instructions", "never_ran", "outcomes",
						   "never_happened" };
	uint64_t totals[COUNTS] = { 0 };

	TABLE_ADD_COLUMNS(table, 0, "function", "ran");
	for (size_t i = 0; i < COUNTS; i++)
		table_add_column(table, names[i], 0);
	for (const struct function_coverage *row = rows; row < rows + count; row++) {
		if (!row->function || !view_selects(request, row->function))
			continue;
		table_add(table, cell_text(row->function->name));
		table_add(table, cell_flag(row->counts[INSNS_MISSED] < row->counts[INSNS]));
		for (size_t i = 0; i < COUNTS; i++) {
			table_add(table, cell_count(row->counts[i]));
			totals[i] += row->counts[i];
		}
	}
	for (size_t i = 0; i < COUNTS; i++)
		table_set_total(table, 2 + i, cell_count(totals[i]));
	table_keep(table, request->top);
}

bool coverage_view(const struct profile *profile, const struct view_request *request,
		   struct table *table, struct error *err)
{
	struct bytes rows = { 0 };
	size_t count;
	bool done;

	coverage_visit(profile, count_insn, &rows);
	count = LIST_COUNT(struct function_coverage, rows);
	if (rows.failed || names_failed(profile->names))
		done = fail_no_memory(err);
	else if (!count)
		done = fail(err, "coverage needs the symbols of an ELF file that is not stripped");
	else
		done = view_check_function(profile, request, err);
	if (done) {
		qsort(rows.data, count, sizeof(struct function_coverage), most_missed_first);
		fill_table((const void *)rows.data, count, request, table);
	}
	bytes_free(&rows);
	return done;
}
