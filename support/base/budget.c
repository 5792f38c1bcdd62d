#include "support/base/budget.h"

#include <stdio.h>
#include <string.h>

#include "support/base/bits.h"
#include "support/base/nearest.h"
#include "support/base/number.h"

#define BIT_OF(measure) (1U << BUDGET_##measure)
#define TIMED (BIT_OF(CYCLES) | BIT_OF(CALL) | BIT_OF(WORST) | BIT_OF(LATENCY))

static bool parse_measure(struct budget *budget, const char *word, struct error *err)
{
	static const char *const names[] = {
		[BUDGET_CYCLES] = "cycles",   [BUDGET_CALL] = "call",
		[BUDGET_STACK] = "stack",     [BUDGET_INSTRUCTIONS] = "instructions",
		[BUDGET_LATENCY] = "latency", [BUDGET_GROWTH] = "growth",
		[BUDGET_WORST] = "worst",
	};
	struct nearest nearest = { .wanted = word };

	for (budget->measure = 0; budget->measure < ARRAY_LENGTH(names); budget->measure++) {
		if (strcmp(word, names[budget->measure]) == 0)
			return true;
		nearest_consider(&nearest, names[budget->measure]);
	}
	return nearest_fail(&nearest, "kind of budget", err);
}

static uint32_t units_of(enum budget_measure measure)
{
	if (TIMED >> measure & 1)
		return NUMBER_BARE | NUMBER_CYCLES | NUMBER_PICOSECONDS;
	if (measure == BUDGET_GROWTH)
		return NUMBER_BARE | NUMBER_PERCENT;
	return measure == BUDGET_STACK ? NUMBER_SIZE : NUMBER_BARE;
}

static bool parse_limit(struct budget *budget, const char *text, struct error *err)
{
	uint32_t units = units_of(budget->measure);
	struct number number;

	if (!number_parse(text, units, &number) || number.value >= 0x1p63L)
		return fail(err,
			    "the limit of the budget '%s' is no number in a unit that suits it%s",
			    budget->text, number_advice(text, units));
	budget->limit = (double)number.value;
	budget->is_time = number.unit == NUMBER_PICOSECONDS;
	return true;
}

/* "<=" may stand for "=". A name may have either in it, as "operator<=" does. */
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
	return parse_limit(budget, equals + 1, err);
}

bool budget_request_add(struct budget_request *request, const char *text, struct error *err)
{
	struct budget budget;

	if (request->count == MAX_BUDGETS)
		return fail(err, "there can be at most %d budgets", MAX_BUDGETS);
	request->texts[request->count++] = text;
	return budget_parse(&budget, text, err);
}

bool budget_request_check(const struct budget_request *request, struct error *err)
{
	bool has_growth = false;
	struct budget budget;

	for (size_t i = 0; i < request->count; i++)
		has_growth |= budget_parse(&budget, request->texts[i], err) &&
			      budget.measure == BUDGET_GROWTH;
	if (has_growth && !request->baseline)
		return fail(err, "a budget of growth needs --baseline=RECORDING");
	return has_growth || !request->baseline ||
	       fail(err, "--baseline needs a budget such as --budget=growth=2%%");
}
