#include "tools/analysis/budgets/budgets.h"

#include "support/base/nearest.h"
#include "tools/analysis/budgets/ending.h"
#include "tools/analysis/calls/profile.h"
#include "tools/analysis/reports/guest_views.h"

/* Each part is made when a budget first needs it. */
struct run {
	const char *path;
	const struct reporter *reporter;
	const char *shortfall; /* why it is not a whole run, or NULL */
	uint64_t clock_period_ps;
	bool is_baseline;
	bool has_profile;
	struct recording recording; /* of the profile */
	struct profile profile;
	struct guest_tables stacks, interrupts;
};

struct measurement {
	double value;
	bool lacks_subject; /* the measuring failed because no such thing ran */
	struct error where;
};

static bool need_profile(struct run *run, struct error *err)
{
	if (run->has_profile)
		return true;
	run->has_profile = true;
	if (!recording_open(&run->recording, run->path, run->reporter, err) ||
	    !profile_gather(&run->profile, &run->recording,
			    NEEDS_INLINES | NEEDS_INLINED_ROWS | NEEDS_LONGEST_CALLS, err))
		return false;
	run->clock_period_ps = run->profile.replay->context->clock_period_ps;
	return true;
}

static bool need_guest(struct run *run, enum guest_view view, struct guest_tables *tables,
		       struct error *err)
{
	struct recording recording;
	bool done;

	if (table_column_count(&tables->main))
		return true;
	done = recording_open(&recording, run->path, run->reporter, err) &&
	       guest_report(&recording, view, tables, err);
	if (done)
		run->clock_period_ps = reader_context(recording.reader)->clock_period_ps;
	recording_close(&recording);
	return done;
}

static void release(struct run *run)
{
	profile_free(&run->profile);
	recording_close(&run->recording);
	guest_tables_free(&run->stacks);
	guest_tables_free(&run->interrupts);
}

struct function_cost {
	uint64_t cycles, instructions, calls, longest_call;
	bool is_inlined; /* somewhere */
};

/* A name that matches nothing is an error, or a renamed function would pass for ever. */
static bool find_cost(const struct run *run, const char *name, struct function_cost *cost,
		      struct error *err)
{
	const struct profile *profile = &run->profile;
	struct nearest nearest = { .wanted = name };
	struct error why;

	*cost = (struct function_cost){ 0 };
	if (!name[0]) {
		cost->cycles = totals_cycles(&profile->totals);
		cost->instructions = profile->totals.instructions;
		return true;
	}
	for (size_t i = 0; i < profile->row_count; i++) {
		const struct profile_row *row = &profile->rows[i];

		nearest_consider(&nearest, row->function->name);
		if (function_is_named(row->function, name)) {
			cost->cycles += totals_cycles(&row->inclusive);
			cost->instructions += row->inclusive.instructions;
			cost->calls += row->calls;
			cost->longest_call = max_u64(cost->longest_call, row->longest_call);
			cost->is_inlined |= row->function->inlined;
		}
	}
	if (cost->instructions)
		return true;
	nearest_fail(&nearest, "function", &why);
	return fail(err, "%.700s, of those that ran%s", why.message,
		    run->is_baseline ? " in the baseline" : "");
}

static bool measure_cost(struct run *run, const struct budget *budget, struct measurement *result,
			 struct error *err)
{
	struct function_cost cost;

	if (!need_profile(run, err))
		return false;
	result->lacks_subject = !find_cost(run, budget->name, &cost, err);
	if (result->lacks_subject)
		return false;
	result->value =
		(double)(budget->measure == BUDGET_INSTRUCTIONS ? cost.instructions : cost.cycles);
	if (budget->measure != BUDGET_CALL && budget->measure != BUDGET_WORST)
		return true;
	if (!cost.calls || cost.is_inlined)
		return fail(err,
			    "the calls of %s cannot be counted, as it is inlined; use cycles:%s",
			    budget->name, budget->name);
	if (budget->measure == BUDGET_WORST)
		result->value = (double)cost.longest_call;
	else
		result->value /= (double)cost.calls;
	error_set(&result->where, "the %s of %llu calls",
		  budget->measure == BUDGET_WORST ? "longest" : "mean",
		  (unsigned long long)cost.calls);
	return true;
}

static bool measure_growth(struct run *run, struct run *baseline, const struct budget *budget,
			   struct measurement *result, struct error *err)
{
	struct function_cost now;
	struct function_cost before;

	if (!need_profile(run, err) || !need_profile(baseline, err) ||
	    !find_cost(baseline, budget->name, &before, err))
		return false;
	result->lacks_subject = !find_cost(run, budget->name, &now, err);
	if (result->lacks_subject)
		return false;
	if (strcmp(run->profile.timing_model, baseline->profile.timing_model) != 0)
		return fail(err, "the baseline was timed as '%s', and this run as '%s'",
			    baseline->profile.timing_model, run->profile.timing_model);
	result->value = 100 * ((double)now.cycles - (double)before.cycles) /
			(double)max_u64(before.cycles, 1);
	error_set(&result->where, "from %llu to %llu cycles", (unsigned long long)before.cycles,
		  (unsigned long long)now.cycles);
	return true;
}

static const char *text_in(const struct table *table, size_t row, const char *column)
{
	size_t index = table_find_column(table, column);
	const struct cell *cell = index == SIZE_MAX ? NULL : &table_row(table, row)[index];

	return cell && cell->type == CELL_TEXT ? cell->text : NULL;
}

/* A stack also goes by its task and by that task's first function. */
static bool row_is_named(const struct table *table, size_t row, struct nearest *nearest)
{
	static const char *const stack_columns[] = { "stack", "task", "entry", NULL };
	static const char *const interrupt_columns[] = { "interrupt", NULL };
	bool is_named = !nearest->wanted[0];

	for (const char *const *column = text_in(table, row, "stack") ? stack_columns
								      : interrupt_columns;
	     *column; column++) {
		const char *name = text_in(table, row, *column);

		if (name && strcmp(name, nearest->wanted) == 0)
			is_named = true;
		else if (name)
			nearest_consider(nearest, name);
	}
	return is_named;
}

static bool measure_worst(const struct table *table, const char *column, const char *noun,
			  const struct budget *budget, struct measurement *result,
			  struct error *err)
{
	struct nearest nearest = { .wanted = budget->name };
	size_t index = table_find_column(table, column);

	result->value = -1;
	for (size_t row = 0; row < table_row_count(table); row++) {
		const struct cell *cell = &table_row(table, row)[index];
		const char *function = text_in(table, row, "function");
		const char *line = text_in(table, row, "line");

		if (cell->type != CELL_COUNT || !row_is_named(table, row, &nearest) ||
		    (double)cell->count <= result->value)
			continue;
		result->value = (double)cell->count;
		error_set(&result->where, "%s%s%s%s%s", text_in(table, row, noun),
			  function ? " in " : "", function ? function : "", line ? " at " : "",
			  line ? line : "");
	}
	if (result->value >= 0)
		return true;
	result->lacks_subject = true;
	return nearest.names[0]
		       ? nearest_fail(&nearest, noun, err)
		       : fail(err, "the run had no %s for the budget '%s'", noun, budget->text);
}

static bool measure(struct run *run, struct run *baseline, const struct budget *budget,
		    struct measurement *result, struct error *err)
{
	switch (budget->measure) {
	case BUDGET_STACK:
		return need_guest(run, GUEST_VIEW_STACKS, &run->stacks, err) &&
		       measure_worst(&run->stacks.main, "depth", "stack", budget, result, err);
	case BUDGET_LATENCY:
		return need_guest(run, GUEST_VIEW_INTERRUPTS, &run->interrupts, err) &&
		       measure_worst(&run->interrupts.main, "max_latency", "interrupt", budget,
				     result, err);
	case BUDGET_GROWTH:
		return measure_growth(run, baseline, budget, result, err);
	default:
		return measure_cost(run, budget, result, err);
	}
}

static struct cell amount(double value)
{
	return value >= 0 && value == (double)(uint64_t)value ? cell_count((uint64_t)value)
							      : cell_real(value);
}

/* The rest of a run can only add to a measure, except to the mean of the calls. */
static bool is_exceeded(const struct run *run, const struct budget *budget,
			const struct measurement *result, double limit)
{
	return !result->lacks_subject && result->value > limit &&
	       !(run->shortfall && budget->measure == BUDGET_CALL);
}

/* True if the budget is exceeded. */
static bool add_row(struct table *table, const struct run *run, const struct budget *budget,
		    const struct measurement *result)
{
	static const char *const units[] = {
		[BUDGET_CYCLES] = "cycles",  [BUDGET_CALL] = "cycles",
		[BUDGET_STACK] = "bytes",    [BUDGET_INSTRUCTIONS] = "instructions",
		[BUDGET_LATENCY] = "cycles", [BUDGET_GROWTH] = "percent",
		[BUDGET_WORST] = "cycles",
	};
	double limit =
		budget->limit / (double)(budget->is_time ? max_u64(run->clock_period_ps, 1) : 1);
	bool exceeded = is_exceeded(run, budget, result, limit);

	table_add(table, cell_text(budget->text));
	table_add(table, cell_text(exceeded ? "exceeded" : run->shortfall ? "unknown" : "ok"));
	table_add(table, result->lacks_subject ? cell_none() : amount(result->value));
	table_add(table, amount(limit));
	table_add(table, cell_text(units[budget->measure]));
	table_add(table, cell_text(result->where.message[0] ? result->where.message : NULL));
	return exceeded;
}

static bool find_shortfalls(struct run *run, struct run *baseline, struct error *err)
{
	if (baseline->path && !ending_find_shortfall(baseline->path, &baseline->shortfall, err))
		return false;
	if (baseline->shortfall)
		return fail(err, "%s %s, so it cannot be a baseline", baseline->path,
			    baseline->shortfall);
	return ending_find_shortfall(run->path, &run->shortfall, err);
}

bool budgets_check(const struct budget_request *request, const char *path,
		   const struct reporter *reporter, struct table *table,
		   struct budget_verdict *verdict, struct error *err)
{
	struct run run = { .path = path, .reporter = reporter };
	struct run baseline = { .path = request->baseline,
				.reporter = reporter,
				.is_baseline = true };
	bool done = find_shortfalls(&run, &baseline, err);

	*verdict = (struct budget_verdict){ .shortfall = run.shortfall };
	TABLE_ADD_COLUMNS(table, 0, "budget", "result", "measured", "limit", "unit", "where");
	for (size_t i = 0; done && i < request->count; i++) {
		struct measurement result = { 0 };
		struct budget budget;

		done = budget_parse(&budget, request->texts[i], err) &&
		       (measure(&run, &baseline, &budget, &result, err) ||
			(run.shortfall && result.lacks_subject));
		if (done)
			verdict->exceeded += add_row(table, &run, &budget, &result);
	}
	release(&run);
	release(&baseline);
	return done;
}
