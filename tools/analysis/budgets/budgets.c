#include "tools/analysis/budgets/budgets.h"

#include <assert.h>

#include "support/base/nearest.h"
#include "support/image/source_names.h"
#include "tools/analysis/common/alloc.h"
#include "tools/analysis/guest/schedule.h"
#include "tools/analysis/reports/report.h"

struct measurement {
	double value;
	bool lacks_subject; /* the measuring failed because no such thing ran */
	struct error where;
};

struct function_cost {
	uint64_t cycles, instructions, calls, longest_call;
	bool is_inlined; /* at least one call of the function was inlined */
};

/* A name that matches nothing is an error, or a renamed function's budget would always pass. */
/* One name may mean several functions that call each other, so only the outermost call counts. */
static void add_inclusive(const struct profile *profile, const bool *is_named,
			  struct function_cost *cost)
{
	bool *is_inside = must_calloc(tree_size(profile->tree), sizeof(*is_inside));

	for (uint32_t i = CONTEXT_ROOT + 1; i < tree_size(profile->tree); i++) {
		const struct context *context = tree_context(profile->tree, i);

		is_inside[i] = is_inside[context->parent] || is_named[context->function->number];
		if (is_inside[i]) {
			cost->cycles += totals_cycles(&context->self);
			cost->instructions += context->self.instructions;
		}
	}
	free(is_inside);
}

static bool find_cost(const struct measured_run *run, const char *name, bool is_baseline,
		      struct function_cost *cost, struct error *err)
{
	const struct profile *profile = &run->profile;
	struct nearest nearest = { .wanted = name };
	struct error why;
	bool *is_named;

	*cost = (struct function_cost){ 0 };
	if (!name[0]) {
		cost->cycles = replay_elapsed(profile->replay);
		cost->instructions = profile->totals.instructions;
		return true;
	}
	is_named = must_calloc(names_function_count(profile->names), sizeof(*is_named));
	for (size_t i = 0; i < profile->row_count; i++) {
		const struct profile_row *row = &profile->rows[i];
		const struct symbol *symbol = row->function->symbol;

		nearest_consider(&nearest, row->function->name);
		is_named[row->function->number] = function_is_named(row->function, name);
		if (is_named[row->function->number] &&
		    (!symbol || symbol_is_entered_as(symbol, name))) {
			cost->calls += row->calls;
			cost->longest_call = max_u64(cost->longest_call, row->longest_call);
			cost->is_inlined |= row->function->inlined;
		}
	}
	add_inclusive(profile, is_named, cost);
	free(is_named);
	if (cost->instructions)
		return true;
	nearest_fail(&nearest, "function", &why);
	return fail(err, "%.700s, of those that ran%s", why.message,
		    is_baseline ? " in the baseline" : "");
}

static bool measure_cost(const struct measured_run *run, const struct budget *budget,
			 struct measurement *result, struct error *err)
{
	struct function_cost cost;

	result->lacks_subject = !find_cost(run, budget->name, false, &cost, err);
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

static bool measure_growth(const struct measured_run *run, const struct measured_run *baseline,
			   const struct budget *budget, struct measurement *result,
			   struct error *err)
{
	struct function_cost now;
	struct function_cost before;

	assert(baseline->profile.timing_model); /* budget_request_check demands a baseline */
	if (!find_cost(baseline, budget->name, true, &before, err))
		return false;
	result->lacks_subject = !find_cost(run, budget->name, false, &now, err);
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

/* Whether the row has the wanted name. A stack also matches by its task or entry function. */
static bool row_is_named(const struct table *table, size_t row, struct nearest *nearest)
{
	static const char *const stack_columns[] = { "stack", "task", "entry", NULL };
	static const char *const interrupt_columns[] = { "interrupt", NULL };
	bool is_named = !nearest->wanted[0];

	for (const char *const *column = text_in(table, row, "stack") ? stack_columns
								      : interrupt_columns;
	     *column; column++) {
		const char *name = text_in(table, row, *column);

		if (name && name_answers_to(name, nearest->wanted))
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
		struct cell cell = table_row(table, row)[index];
		const char *function = text_in(table, row, "function");
		const char *line = text_in(table, row, "line");

		if (cell.type != CELL_COUNT || !row_is_named(table, row, &nearest) ||
		    (double)cell.count <= result->value)
			continue;
		result->value = (double)cell.count;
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

static void describe_wait(const struct schedule *schedule, uint32_t task, struct error *where)
{
	const struct task_wait *wait = &schedule->tasks.items[task].longest;
	bool is_held = wait->holder != NO_TASK;

	if (wait->cycles)
		error_set(where, "%s for %s%s%s, from cycle %llu",
			  guest_name(schedule->guest, ENTITY_TASK, task),
			  wait->object ? wait->object : "the processor",
			  is_held ? ", held by " : "",
			  is_held ? guest_name(schedule->guest, ENTITY_TASK, wait->holder) : "",
			  (unsigned long long)wait->start);
}

/* "worker" stands for "worker#2" too. */
static bool measure_wait(const struct schedule *schedule, const struct budget *budget,
			 struct measurement *result, struct error *err)
{
	const struct guest_model *model = guest_model(schedule->guest);
	const char *why = why_waits_are_unknown(schedule);
	struct nearest nearest = { .wanted = budget->name };
	uint64_t possible = 0;

	if (why)
		return fail(err, "the budget '%s' cannot be judged: %s", budget->text, why);
	result->value = -1;
	for (uint32_t i = 0; i < schedule->tasks.count; i++) {
		const struct task_times *times = &schedule->tasks.items[i];
		const struct model_task *task = model->tasks.items[i];

		if (!times->has_states)
			continue;
		nearest_consider(&nearest, task->name);
		if (strcmp(task->name, budget->name) != 0 &&
		    strcmp(task->base_name, budget->name) != 0)
			continue;
		possible = max_u64(possible, times->longest_possible_wait);
		if ((double)times->longest.cycles > result->value) {
			result->value = (double)times->longest.cycles;
			describe_wait(schedule, i, &result->where);
		}
	}
	result->lacks_subject = result->value < 0;
	if (result->lacks_subject)
		return nearest_fail(&nearest, "task", err);
	return (double)possible <= result->value ||
	       fail(err,
		    "the budget '%s' cannot be judged: the task was woken by a function that "
		    "os.state_functions does not list",
		    budget->text);
}

static struct error describe_site(const struct mask_site *site)
{
	struct error text;

	if (site->line.file)
		error_set(&text, "%.200s at %.100s:%u", site->function->name,
			  basename(site->line.file), (unsigned)site->line.line);
	else
		error_set(&text, "%.200s", site->function ? site->function->name : "a debugger");
	return text;
}

static bool measure_masked(const struct measured_run *run, const struct budget *budget,
			   struct measurement *result, struct error *err)
{
	uint32_t kinds = 0;

	for (enum mask_kind kind = 0; kind < MASK_KINDS; kind++)
		if (!budget->name[0] || strcmp(budget->name, mask_kinds_name(1U << kind)) == 0)
			kinds |= 1U << kind;
	result->lacks_subject = !(kinds & run->enabled_kinds);
	if (result->lacks_subject)
		return fail(err, "the run enabled no interrupt for the budget '%s'", budget->text);
	for (const struct masked_stretch *at = run->stretches;
	     at < run->stretches + run->stretch_count; at++)
		if (at->kinds & kinds) {
			result->value = (double)at->cycles;
			error_set(&result->where, "from %.320s to %.320s",
				  describe_site(&at->begin).message,
				  at->is_open ? "the end" : describe_site(&at->end).message);
			break;
		}
	return true;
}

static bool measure(const struct measured_run *run, const struct measured_run *baseline,
		    const struct budget *budget, struct measurement *result, struct error *err)
{
	switch (budget->measure) {
	case BUDGET_STACK:
		return measure_worst(&run->stacks, "depth", "stack", budget, result, err);
	case BUDGET_LATENCY:
		return measure_worst(&run->interrupts, "max_latency", "interrupt", budget, result,
				     err);
	case BUDGET_MASKED:
		return measure_masked(run, budget, result, err);
	case BUDGET_WAIT:
		return measure_wait(run->schedule, budget, result, err);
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

/* A partial run can exceed any budget but a mean, since the other measures only grow. */
static bool is_exceeded(const struct measured_run *run, const struct budget *budget,
			const struct measurement *result, double limit)
{
	return !result->lacks_subject && result->value > limit &&
	       !(run->why_partial && budget->measure == BUDGET_CALL);
}

/* True if the budget is exceeded. */
static bool add_row(struct table *table, const struct measured_run *run,
		    const struct budget *budget, const struct measurement *result)
{
	uint64_t period = max_u64(run->replay->context->clock_period_ps, 1);
	double limit = budget->limit / (double)(budget->is_time ? period : 1);
	bool exceeded = is_exceeded(run, budget, result, limit);

	table_add(table, cell_text(budget->text));
	table_add(table, cell_text(exceeded ? "exceeded" : run->why_partial ? "unknown" : "ok"));
	table_add(table, result->lacks_subject ? cell_none() : amount(result->value));
	table_add(table, amount(limit));
	table_add(table, cell_text(budget->unit));
	table_add(table, cell_text(result->where.message[0] ? result->where.message : NULL));
	return exceeded;
}

struct baseline {
	struct recording recording;
	struct measured_run run;
};

struct judging {
	const struct budget_request *request;
	const struct measured_run *run;
	struct baseline *baselines; /* one for each of the request's */
	struct table table;
	bool exceeded;
};

static bool judge_against(struct judging *judging, const struct budget *budget, size_t baseline,
			  struct error *err)
{
	const struct baselines *paths = &judging->request->baselines;
	struct measurement result = { 0 };

	if (!measure(judging->run, &judging->baselines[baseline].run, budget, &result, err) &&
	    !(judging->run->why_partial && result.lacks_subject))
		return false;
	if (budget->measure == BUDGET_GROWTH && paths->count > 1) {
		struct error change = result.where;

		error_set(&result.where, "since %s%s%.200s", paths->paths[baseline],
			  change.message[0] ? ", " : "", change.message);
	}
	judging->exceeded |= add_row(&judging->table, judging->run, budget, &result);
	return true;
}

/* A budget of growth gets a row for each baseline. */
static bool fill_table(struct judging *judging, struct error *err)
{
	const struct budget_request *request = judging->request;

	TABLE_ADD_COLUMNS(&judging->table, 0, "budget", "result", "measured", "limit", "unit",
			  "where");
	for (size_t i = 0; i < request->count; i++) {
		struct budget budget;
		size_t rows;

		if (!budget_parse(&budget, request->texts[i], err))
			return false;
		rows = budget.measure == BUDGET_GROWTH ? request->baselines.count : 1;
		for (size_t row = 0; row < rows; row++)
			if (!judge_against(judging, &budget, row, err))
				return false;
	}
	return true;
}

static bool read_baseline(struct baseline *baseline, const char *path,
			  const struct reporter *reporter, struct error *err)
{
	struct measured_run *run = &baseline->run;

	return recording_open(&baseline->recording, path, reporter, err) &&
	       measured_run_read(run, &baseline->recording, 1U << BUDGET_GROWTH, err) &&
	       (!run->why_partial ||
		fail(err, "%s %s, so it cannot be a baseline", path, run->why_partial));
}

bool budgets_judge(const struct budget_request *request, const struct measured_run *run,
		   enum table_format format, FILE *out, bool *exceeded, struct error *err)
{
	const struct reporter *reporter = &run->replay->recording->reporter;
	struct judging judging = { request, run,
				   .baselines =
					   must_calloc(MAX_BASELINES, sizeof(struct baseline)) };
	bool done = true;

	for (size_t i = 0; done && i < request->baselines.count; i++)
		done = read_baseline(&judging.baselines[i], request->baselines.paths[i], reporter,
				     err);
	done = done && fill_table(&judging, err) && table_print(&judging.table, format, out, err);
	*exceeded |= judging.exceeded;
	table_free(&judging.table);
	for (size_t i = 0; i < request->baselines.count; i++) {
		measured_run_free(&judging.baselines[i].run);
		recording_close(&judging.baselines[i].recording);
	}
	free(judging.baselines);
	return done && (*exceeded || !run->why_partial ||
			fail(err,
			     "the recording %s, so no budget can pass; "
			     "a script's 'exit' ends a guest that runs for ever",
			     run->why_partial));
}

bool budgets_report(struct report_request *request, struct recording *recording, struct error *err)
{
	struct measured_run run = { 0 };
	bool done = measured_run_read(&run, recording, request->budgets.measures, err) &&
		    budgets_judge(&request->budgets, &run, request->format, request->out,
				  &request->over_budget, err);

	measured_run_free(&run);
	return done;
}
