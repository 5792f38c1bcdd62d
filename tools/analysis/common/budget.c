#include "tools/analysis/common/budget.h"

#include <string.h>

#include "support/base/bits.h"
#include "support/base/nearest.h"
#include "support/base/number.h"

enum { DURATION = NUMBER_BARE | NUMBER_CYCLES | NUMBER_PICOSECONDS };

static const struct {
	const char *name, *unit;
	uint32_t forms; /* enum number_form, for the limit */
} measures[] = {
	[BUDGET_CYCLES] = { "cycles", "cycles", DURATION },
	[BUDGET_CALL] = { "call", "cycles", DURATION },
	[BUDGET_WORST] = { "worst", "cycles", DURATION },
	[BUDGET_INSTRUCTIONS] = { "instructions", "instructions", NUMBER_BARE },
	[BUDGET_STACK] = { "stack", "bytes", NUMBER_SIZE },
	[BUDGET_LATENCY] = { "latency", "cycles", DURATION },
	[BUDGET_MASKED] = { "masked", "cycles", DURATION },
	[BUDGET_WAIT] = { "wait", "cycles", DURATION },
	[BUDGET_GROWTH] = { "growth", "percent", NUMBER_BARE | NUMBER_PERCENT },
};

static bool parse_measure(struct budget *budget, const char *word, struct error *err)
{
	struct nearest nearest = { .wanted = word };

	for (budget->measure = 0; budget->measure < ARRAY_LENGTH(measures); budget->measure++) {
		if (strcmp(word, measures[budget->measure].name) == 0)
			return true;
		nearest_consider(&nearest, measures[budget->measure].name);
	}
	return nearest_fail(&nearest, "kind of budget", err);
}

static bool parse_limit(struct budget *budget, const char *text, struct error *err)
{
	uint32_t forms = measures[budget->measure].forms;
	struct number number;

	if (!number_parse(text, forms, &number) || number.value >= 0x1p63L)
		return fail(err,
			    "the limit of the budget '%s' is no number in a unit that suits it%s",
			    budget->text, number_advice(text, forms));
	budget->unit = measures[budget->measure].unit;
	budget->limit = (double)number.value;
	budget->is_time = number.unit == NUMBER_PICOSECONDS;
	return true;
}

/* Splits at the last "=" or "<=", since a name such as "operator<=" may contain one too. */
bool budget_parse(struct budget *budget, const char *text, struct error *err)
{
	const char *equals = strrchr(text, '=');
	size_t length = equals ? (size_t)(equals - text) : 0;
	char subject[sizeof(budget->name)];
	char *name = subject;

	*budget = (struct budget){ .text = text };
	while (length && strchr("< ", text[length - 1]))
		length--;
	if (!length || length >= sizeof(subject))
		return fail(err,
			    "a budget is MEASURE[:NAME]=LIMIT, such as cycles:main=5000, not '%s'",
			    text);
	snprintf(subject, sizeof(subject), "%.*s", (int)length, text);
	if (!parse_measure(budget, strsep(&name, ":"), err))
		return false;
	snprintf(budget->name, sizeof(budget->name), "%s", name ? name : "");
	if ((budget->measure == BUDGET_CALL || budget->measure == BUDGET_WORST) && !budget->name[0])
		return fail(err, "the budget '%s' needs a function, as in call:main=5000", text);
	if (budget->measure == BUDGET_MASKED && budget->name[0] &&
	    strcmp(budget->name, "tick") != 0 && strcmp(budget->name, "external") != 0)
		return fail(err, "the budget '%s' can name only tick or external", text);
	if (budget->measure == BUDGET_WAIT && !budget->name[0])
		return fail(err, "the budget '%s' needs a task, as in wait:sensor=2ms", text);
	return parse_limit(budget, equals + 1, err);
}

bool budget_request_add(const struct argument *argument)
{
	struct budget_request *request = argument_member(argument);
	struct budget budget;

	if (request->count == MAX_BUDGETS)
		return fail(argument->err, "there can be at most %d budgets", MAX_BUDGETS);
	if (!budget_parse(&budget, argument->value, argument->err))
		return false;
	request->texts[request->count++] = argument->value;
	request->measures |= 1U << budget.measure;
	return true;
}

bool baselines_add(struct baselines *baselines, const struct argument *argument)
{
	if (!argument->value[0])
		return argument_refuse(argument, "the name of a file");
	for (size_t i = 0; i < baselines->count; i++)
		if (strcmp(baselines->paths[i], argument->value) == 0)
			return true;
	if (baselines->count == MAX_BASELINES)
		return fail(argument->err, "there can be at most %d baselines", MAX_BASELINES);
	baselines->paths[baselines->count++] = argument->value;
	return true;
}

bool budget_request_add_baseline(const struct argument *argument)
{
	return baselines_add(argument_member(argument), argument);
}

bool budget_request_check(const struct budget_request *request, struct error *err)
{
	bool has_growth = request->measures & 1U << BUDGET_GROWTH;

	if (has_growth && !request->baselines.count)
		return fail(err, "a budget of growth needs --baseline=RECORDING");
	return has_growth || !request->baselines.count ||
	       fail(err, "--baseline needs a budget such as --budget=growth=2%%");
}
