/* profiler --coverage: how much of each function ran. */
#include "tools/analysis/calls/coverage.h"

#include "tools/analysis/common/alloc.h"
#include "tools/analysis/reports/profile_tables.h"

enum { INSNS, INSNS_MISSED, OUTCOMES, OUTCOMES_MISSED, COUNTS };

struct function_coverage {
	const struct function *function;
	uint64_t counts[COUNTS];
};

struct coverage_rows {
	VECTOR_MEMBERS(struct function_coverage); /* by the number of the function */
};

static void count_insn(void *self, const struct instruction *insn)
{
	struct coverage_rows *rows = self;
	struct function_coverage *row = must_at(rows, insn->function->number);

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
		       const struct report_request *request, struct table *table)
{
	static const char *const names[COUNTS] = { "instructions", "never_ran", "outcomes",
						   "never_happened" };
	uint64_t totals[COUNTS] = { 0 };

	TABLE_ADD_COLUMNS(table, 0, "function", "ran");
	for (size_t i = 0; i < COUNTS; i++)
		table_add_column(table, names[i], 0);
	for (const struct function_coverage *row = rows; row < rows + count; row++) {
		if (!row->function || !request_selects(request, row->function))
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

static bool tabulate(const struct profile *profile, const struct report_request *request,
		     struct table *table, struct error *err)
{
	struct coverage_rows rows = { 0 };
	bool done;

	coverage_visit(profile, count_insn, &rows);
	if (!rows.count)
		done = fail(err, "coverage needs the symbols of an ELF file that is not stripped");
	else
		done = request_check_function(profile, request, err);
	if (done) {
		vector_sort(&rows, most_missed_first);
		fill_table(rows.items, rows.count, request, table);
	}
	vector_free(&rows);
	return done;
}

bool coverage_report(struct report_request *request, struct recording *recording, struct error *err)
{
	return profile_print_table(request, recording, NEEDS_INSTRUCTIONS, tabulate, err);
}
